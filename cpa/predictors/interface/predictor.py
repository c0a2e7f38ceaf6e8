"""The one interface of rules, trained models and outside systems. docs/models.md is its manual."""

from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

from pydantic import ValidationError

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.game import Game, views_of
from cpa.core.players import PLAYERS
from cpa.core.splits import TRAINING, VALIDATION
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.plugins.source import is_packaged, source_of
from cpa.predictors.interface import options as declared_options
from cpa.predictors.interface.by_hand import spec_by_hand
from cpa.predictors.interface.declaration import Traits
from cpa.predictors.interface.declaring import definer, overrides
from cpa.predictors.interface.examples import Example, Inputs, is_asked, truth_of
from cpa.predictors.interface.guard import guard_methods, guarded
from cpa.predictors.interface.spec import Spec, checked_options
from cpa.predictors.redrawing import redrawn_games

# For OMK and PMK: the accepted edges, each edge's probability, or its probability and whether it is accepted.
EdgePrediction = Set[Edge] | Mapping[Edge, float] | Mapping[Edge, tuple[float, bool]]
# For ToM, one a question: the answer, or the probabilities of answers, of which the highest counts.
AnswerPrediction = Sequence[str | Mapping[str, float]]
Prediction = EdgePrediction | AnswerPrediction
_FIELDS = {"environment", "modalities", "size", "epochs", "text_encoder"}


def _ignore(row: dict[str, float]) -> None:
    return


class Predictor:
    """Predicts from one player's view. Only `predict` is required, and `parts` has what it may add."""

    Options: ClassVar[type[declared_options.Options]] = declared_options.Options
    environments: ClassVar[Sequence[str]] = ()  # The names of those that it works in. Empty for any.
    tasks: ClassVar[Sequence[str]] = ()  # Empty for all.
    reads: ClassVar[str | None] = None  # Modalities, such as "D+M". With None it gets the text.
    default_reads: ClassVar[str | None] = None  # The part of `reads` that it gets unless a run asks for more.
    seeded: ClassVar[bool | None] = None  # Whether seeds matter. With None, they do if it has `fit`.
    threshold: ClassVar[bool] = True  # Whether edges are accepted one by one, by their probability.
    tom_inputs: ClassVar[Sequence[str]] = ()  # Any of "features", "guesses", "joint" and "labels".
    probing: ClassVar[bool] = False  # Whether it has `probe`.
    version: ClassVar[int] = 1  # Raise it to set its runs apart from those before a change in its data.
    traits: ClassVar[Traits] = Traits()

    spec: Spec
    options: Any
    # Whoever calls the predictor sets these: how a view gets its ToM input, and the modules that its file imports.
    _with_tom_input: Callable[[View], Inputs] = Inputs
    _inputs_of_redrawn: Callable[[Sequence[Game]], list[Inputs]] | None = None
    _surroundings: Callable[[], AbstractContextManager[Any]] = nullcontext

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not is_packaged(cls):
            source_of(cls)
        guard_methods(cls, Predictor)
        _keep_inherited_options(cls)

    def __init__(self, task: str, options: Mapping[str, Any] | None = None, seed: int = 1, **fields: Any) -> None:
        """`fields` are `environment`, `modalities`, `size`, `epochs` and `text_encoder`."""
        super().__init__()
        if not isinstance(options, Mapping | None):
            raise CpaError(f"options is {options!r}. Give names with values, such as {{'rate': 0.01}}.")
        if unknown := fields.keys() - _FIELDS:
            name = min(unknown)
            raise CpaError(f"{name!r} is no field of a predictor. Give an option as options={{{name!r}: ...}}.")
        if "spec" not in vars(self):
            self.spec = spec_by_hand(type(self), task, options or {}, seed, **fields)
        elif options is not None and options != dict(self.spec.options):  # A subclass's constructor changed them.
            self.spec = replace(self.spec, options=checked_options(self.spec.predictor, self.spec.task, options))
        self.task = self.spec.task
        self.seed = self.spec.seed
        self.environment = self.spec.fitted_in
        self.options = validated_options(self.Options, self.spec.predictor.name, self.spec.resolved_options)
        self.report: Callable[[dict[str, float]], None] = _ignore  # Logs a row. One with "epoch" joins the curve.
        self.summary: dict[str, Any] = {}  # Stored with the run.
        self.build()

    @classmethod
    def defaults(cls, task: Task, size: str) -> dict[str, Any]:
        """The options whose default depends on the task or the size."""
        return {}

    def build(self) -> None:
        """Sets up what the predictor needs. `task`, `options` and `seed` are set by now."""

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        """Learns from the training views. The validation views are for choosing."""

    def fit_on(self, corpus: Corpus) -> Self:
        """Calls `fit` with the corpus's training and validation games. Nothing is stored."""
        if not isinstance(corpus, Corpus):
            raise CpaError(f"{corpus!r:.80} is not an open corpus. Open it with cpa.load_corpus first.")
        if not self.spec.predictor.works_in(corpus.environment.name):
            raise CpaError(f"{type(self).__name__} does not work on {corpus.environment.name} games.")
        if corpus.environment.vocabulary != self.spec.vocabulary:  # A network has a weight for each name.
            self.spec = replace(self.spec, vocabulary=corpus.environment.vocabulary)
            self.environment = self.spec.fitted_in
            self.build()
        parts = []
        for split in (TRAINING, VALIDATION):
            views = [view for view in views_of(corpus.part(split)) if is_asked(view, self.task)]
            truths = [truth_of(corpus.game(view.game), view.player, self.task) for view in views]
            parts.append([Example(self.inputs_for(view), truth) for view, truth in zip(views, truths, strict=True)])
        self.fit(*parts)
        return self

    def redrawn(self, training: Sequence[Example], count: int) -> list[Example]:
        """The examples of `count` further games, each with the chat of one of these. Empty if none can be redrawn."""
        games = redrawn_games(training, count, self.spec)
        views = views_of(games)
        inputs = self._inputs_of_redrawn(games) if self._inputs_of_redrawn else map(self.inputs_for, views)
        truths = (truth_of(game, player, self.task, self.spec.joint_tasks) for game in games for player in PLAYERS)
        examples = (Example(item, truth, is_redrawn=True) for item, truth in zip(inputs, truths, strict=True))
        return [example for example in examples if is_asked(example.view, self.task)]

    def inputs_for(self, view: View) -> Inputs:
        """What `predict_batch` and `explain` take for this view."""
        return self._with_tom_input(self.spec.visible(view))

    @guarded
    def predict(self, view: View) -> Prediction:
        if not overrides(type(self), "predict_batch"):
            raise NotImplementedError(f"{type(self).__name__} needs a method predict(self, view).")
        return self.predict_batch([self.inputs_for(view)])[0]

    def predict_batch(self, batch: Sequence[Inputs]) -> Sequence[Prediction]:
        """Override it to batch the work, or to read ToM input."""
        return _one_by_one(self, batch)


def _keep_inherited_options(cls: type[Predictor]) -> None:
    """A packaged class needs its options, so a subclass's `Options` adds to them and cannot replace them."""
    declared = cls.Options
    if not (isinstance(declared, type) and issubclass(declared, declared_options.Options)):
        return  # `declare` says what is wrong.
    parents = (base for base in cls.__mro__[1:] if issubclass(base, Predictor) and is_packaged(base))
    inherited = next(parents).Options
    if not issubclass(declared, inherited):
        names = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.Options"}
        cls.Options = type("Options", (declared, inherited), names)


def require_own_members(predictor: Predictor) -> None:
    """A run needs these as the constructor set them."""
    for name, kind in (("spec", Spec), ("task", Task), ("summary", dict)):
        if not isinstance(getattr(predictor, name), kind):
            raise CpaError(f"{type(predictor).__name__} sets self.{name}, which a run needs. Use another name.")


def validated_options(declared: type[declared_options.Options], name: str, options: Mapping[str, Any]) -> Any:
    """Runs the class's own validators."""
    try:
        return declared.model_validate(options, by_name=True)
    except ValidationError as error:
        first = error.errors()[0]
        option = "".join(map(str, first["loc"][:1]))
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise CpaError(f"{name} refuses its option {option}: {problem}.") from None


def predictions_of(predictor: Predictor, batch: Sequence[Inputs]) -> Sequence[Prediction]:
    """A packaged model works in batches, which would pass over the `predict` of a user's subclass."""
    cls = type(predictor)
    if is_packaged(definer(cls, "predict_batch")) and not is_packaged(definer(cls, "predict")):
        return _one_by_one(predictor, batch)
    return predictor.predict_batch(batch)


def _one_by_one(predictor: Predictor, batch: Sequence[Inputs]) -> list[Prediction]:
    predict = partial(_answers_in_time, predictor) if predictor.task.is_tom else predictor.predict
    return [with_tom_input_of(item, predictor, predict) for item in batch]


def with_tom_input_of(item: Inputs, predictor: Predictor, method: Callable[[View], Any]) -> Any:
    """Calls a method that takes a view alone. Within it, `inputs_for` gives this item's ToM input."""
    usual = predictor._with_tom_input
    predictor._with_tom_input = partial(Inputs, features=item.features, labels=item.labels, guesses=item.guesses)
    try:
        return method(item.view)
    finally:
        predictor._with_tom_input = usual


def _answers_in_time(predictor: Predictor, view: View) -> Prediction:
    """Each question is answered from the view as it stood then, so that no later message can leak in."""
    answers = []
    for place, question in enumerate(view.questions):
        then = view.until(question.second)
        given = predictor.predict(then)
        if not isinstance(given, list | tuple) or len(given) != len(then.questions):
            return []  # The caller reports the broken contract.
        answers.append(given[place])
    return answers


def from_spec(cls: type[Predictor], spec: Spec) -> Predictor:
    """How a run makes it. The constructor is called as by hand, and finds the rest of the spec in place."""
    predictor = cls.__new__(cls)
    vars(predictor)["spec"] = spec
    constructor: Callable[..., None] = cls.__init__
    constructor(predictor, spec.task, dict(spec.options), spec.seed)
    if "summary" not in vars(predictor):
        raise CpaError(f"{cls.__name__}.__init__ must call super().__init__(task, options, seed). Or use `build`.")
    require_own_members(predictor)
    return predictor
