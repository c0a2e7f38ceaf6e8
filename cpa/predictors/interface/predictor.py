"""The one interface of rules, trained models and outside systems. docs/models.md is its manual."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.environments.registry import environment_named
from cpa.predictors.interface import options as declared_options
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.interface.spec import Spec

if TYPE_CHECKING:
    from numpy.typing import NDArray

# For OMK and PMK: the accepted edges, each edge's probability, or its probability and whether it is accepted.
EdgePrediction = Set[Edge] | Mapping[Edge, float] | Mapping[Edge, tuple[float, bool]]
# For ToM, one a question: the answer, or the probabilities of answers, of which the highest counts.
AnswerPrediction = Sequence[str | Mapping[str, float]]
Prediction = EdgePrediction | AnswerPrediction


@dataclass(frozen=True)
class Inputs:
    """A view, with the ToM input that travels beside it."""

    view: View
    features: Mapping[Task, Any] = field(default_factory=dict)  # Arrays from `tom_features`.
    labels: Mapping[Task, Sequence[str]] = field(default_factory=dict)  # An oracle: one answer a question.


@dataclass(frozen=True)
class Truth:
    """What a view should yield. Only `fit` and `loss` are given it."""

    plan: frozenset[Edge]
    missing: frozenset[Edge]  # The task's target.
    answers: Sequence[str]
    game: Any = None  # The whole game, for what an environment's own models learn from.


@dataclass(frozen=True)
class Example:
    inputs: Inputs
    truth: Truth

    @property
    def view(self) -> View:
        return self.inputs.view


class Predictor:
    """Predicts from one player's view. Only `predict` is required."""

    Options: ClassVar[type[declared_options.Options]] = declared_options.Options
    environments: ClassVar[Sequence[str]] = ()  # The names of those that it works in. Empty for any.
    tasks: ClassVar[Sequence[str]] = tuple(Task)
    reads: ClassVar[str | None] = None  # Modalities, such as "D+M". With None it gets all that the corpus has.
    seeded: ClassVar[bool | None] = None  # Whether seeds matter. With None, they do if it has `fit`.
    threshold: ClassVar[bool] = True  # Whether edges are accepted one by one, by their probability.
    tom_inputs: ClassVar[Sequence[str]] = ()  # "labels", and "features" if it has `tom_features`.
    probing: ClassVar[bool] = False  # Whether it has `probe`.
    version: ClassVar[int] = 1  # Raise it when a change outside the model's own files alters its results.

    # The rest serves the shipped predictors, and is not public.
    _traits: ClassVar[dict[str, Any]] = {}  # Further fields of its `Declaration`.
    _changes: ClassVar[dict[int, Callable[[Spec], bool]]] = {}  # By version: the specs whose results it changed.

    options: Any

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec, self.task, self.seed = spec, spec.task, spec.seed
        self.environment = environment_named(spec.environment)
        self.options = self.Options.model_validate(spec.resolved_options, by_name=True)
        # Logs a row. One with "epoch" joins the curve.
        self.report: Callable[[dict[str, float]], None] = lambda row: None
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

    def predict(self, view: View) -> Prediction:
        raise NotImplementedError(f"{type(self).__name__} needs a method predict(self, view).")

    def predict_batch(self, batch: Sequence[Inputs]) -> Sequence[Prediction]:
        """Override it to batch the work, or to read ToM input."""
        return [_answers_in_time(self, item.view) if self.task.is_tom else self.predict(item.view) for item in batch]

    def choose_plan(self, view: View) -> Set[Edge] | None:
        """The whole plan that it would propose. An OMK run is scored on it where plans have a quality."""
        return None

    def state(self) -> Mapping[str, Any] | None:
        """What `fit` learnt, as named arrays. With None, it is fitted again whenever it must predict anew."""
        return None

    def load_state(self, state: Mapping[str, Any]) -> None:
        raise NotImplementedError(f"{type(self).__name__} has state(), so it needs load_state(self, state) too.")

    def tom_features(self, views: Sequence[View]) -> Sequence["NDArray[Any]"]:
        """For each view, what this ToM model hands to the CPA models of its class."""
        raise NotImplementedError(f'{type(self).__name__} takes "features", so it needs tom_features(self, views).')

    def probe(self, views: Sequence[View], task: Task) -> "NDArray[Any]":
        """A row of hidden state for each question of these views, for a probe on `task`."""
        raise NotImplementedError(f"{type(self).__name__} declares probing, so it needs probe(self, views, task).")

    def _use_device(self, device: str) -> None:
        """Only a predictor that is declared `on_device` is given a GPU."""

    def _forecast(self, batch: Sequence[Inputs]) -> tuple[int, int]:
        """For a `costly` predictor: the calls that these inputs still need, and their tokens."""
        return 0, 0

    def _explain(self, inputs: Inputs) -> Explanation | None:
        """What Predictions shows beside the edges."""
        return None

    def _transcript(self, inputs: Inputs) -> dict[str, Any] | None:
        """For a `costly` predictor: what it asked and was told, as JSON, to be stored with the run."""
        return None


def _answers_in_time(predictor: Predictor, view: View) -> Prediction:
    """Each question is answered from the view as it stood then, so that no later message can leak in."""
    answers = []
    for place, question in enumerate(view.questions):
        given = predictor.predict(then := view.until(question.second))
        if not isinstance(given, list | tuple) or len(given) != len(then.questions):
            return []  # The caller reports the broken contract.
        answers.append(given[place])
    return answers
