"""The ToM tasks: a belief about how far the game has come, and how the partner answers given both beliefs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from graphlib import TopologicalSorter
from math import exp, log

import numpy as np

from cpa.core.events import Question
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.plan import made_from
from cpa.environments.crafting.vocabulary import NOT_SURE, YES_NO
from cpa.predictors.listener.crafting.belief import Belief
from cpa.predictors.listener.crafting.chat.claims import Reading
from cpa.predictors.listener.logit import Case, Logit

Stage = frozenset[str]  # The products that have been made so far.
_MOST_STAGES = 256


class Progress(StrEnum):
    """The features of a product that has been made. The values name the weights in a run's summary."""

    MADE = "it is made"
    TIME = "time has passed"
    GOAL = "it is the goal"
    GIVEN_LONG_AGO = "its recipe was given a while ago"
    NAMED_LATELY = "it was named lately"
    CALLED_DONE = "it was called done"
    TALK_MOVED_ON = "the talk has moved on to what it goes into"
    LACKED_UNTOLD = "one of you lacks it, and nobody has given it"


_PROGRESS_WEIGHTS = {  # Before training.
    Progress.MADE: -1.0,
    Progress.TIME: 1.0,
    Progress.GOAL: -2.0,
    Progress.GIVEN_LONG_AGO: 1.0,
    Progress.NAMED_LATELY: -0.5,
    Progress.CALLED_DONE: 1.0,
    Progress.TALK_MOVED_ON: 1.0,
    Progress.LACKED_UNTOLD: -1.0,
}
PROGRESS = {feature.value: weight for feature, weight in _PROGRESS_WEIGHTS.items()}


class Fact(StrEnum):
    """The features of a material that an answer may depend on. The values name the weights in a run's summary."""

    ALWAYS = "always"
    TIME = "time has passed"
    NOT_IN_PLAN = "it is in no recipe"
    MINED = "it is mined"
    GOAL = "it is the goal"
    MADE = "it is made"
    NEXT = "it is next"
    MINED_AND_TIME = "it is mined and time has passed"
    MINED_FOR_MADE = "it is mined for something made"
    MINED_FOR_NEXT = "it is mined for what is next"
    PARTNER_LACKS = "the partner lacks it, untold"
    YOU_LACK = "you lack it, untold"
    GIVEN = "its recipe was given"
    YOU_ASKED = "you asked for it"
    PARTNER_NAMED = "the partner named it"
    YOU_NAMED = "you named it"
    EVER_NAMED = "it was ever named"
    PARTNER_CALLED_DONE = "the partner called it done"
    YOU_CALLED_DONE = "you called it done"
    PARTNER_NAMED_LATELY = "the partner named it lately"
    YOU_NAMED_LATELY = "you named it lately"
    WANTED_LATELY = "it was wanted lately"
    LATEST_PRODUCT = "it is the latest product named"


class NotSure(StrEnum):
    """The features of the Intention answer that names no material."""

    ALWAYS = "not sure"
    TIME = "not sure, as time has passed"
    SILENCE = "not sure, as nothing was named lately"


# Status and Knowledge ask about one material. Each of their answers has a weight for each of these facts about it.
_SUBJECT_FACTS = {
    Task.STATUS: (
        Fact.ALWAYS,
        Fact.MINED,
        Fact.MADE,
        Fact.MINED_FOR_MADE,
        Fact.MINED_AND_TIME,
        Fact.PARTNER_NAMED,
        Fact.YOU_NAMED,
        Fact.PARTNER_CALLED_DONE,
        Fact.YOU_CALLED_DONE,
        Fact.NOT_IN_PLAN,
    ),
    Task.KNOWLEDGE: (
        Fact.ALWAYS,
        Fact.MINED,
        Fact.GOAL,
        Fact.PARTNER_LACKS,
        Fact.YOU_LACK,
        Fact.GIVEN,
        Fact.YOU_ASKED,
        Fact.PARTNER_NAMED,
        Fact.YOU_NAMED,
        Fact.TIME,
        Fact.NOT_IN_PLAN,
    ),
}
# Intention is answered with a material. All materials share the weights of these facts.
_INTENTION_FACTS = (
    Fact.MINED,
    Fact.GOAL,
    Fact.NEXT,
    Fact.MADE,
    Fact.MINED_FOR_NEXT,
    Fact.PARTNER_NAMED_LATELY,
    Fact.YOU_NAMED_LATELY,
    Fact.WANTED_LATELY,
    Fact.LATEST_PRODUCT,
    Fact.EVER_NAMED,
    Fact.PARTNER_LACKS,
    Fact.YOU_LACK,
)
_INTENTION_FEATURES = (*_INTENTION_FACTS, *NotSure)
_FORMS = ("of themselves", "of you")


def answer_features(task: Task) -> dict[str, float]:
    """Each weight is shared by both forms of the question, and has a further part for each."""
    if task is Task.INTENTION:
        shared = [feature.value for feature in _INTENTION_FEATURES]
    else:
        shared = [f"{answer}: {fact.value}" for answer in YES_NO for fact in _SUBJECT_FACTS[task]]
    by_form = [f"{name} ({form})" for form in _FORMS for name in shared]
    return dict.fromkeys(shared + by_form, 0.0)


@dataclass(frozen=True, eq=False)
class Moment:
    """A view at the second of one question."""

    view: View
    question: Question
    turns: Sequence[Reading]
    belief: Belief

    @cached_property
    def recipes(self) -> Mapping[str, tuple[str, ...]]:
        return self.belief.likeliest_recipes

    def _recency(self, turns: Sequence[Reading], decay_seconds: int = 60) -> float:
        """1 if the last of the turns was just now, falling towards 0 with its age. 0 if there is none."""
        if not turns:
            return 0.0
        age = max(self.question.second - turns[-1].second, 0)
        return exp(-age / decay_seconds)

    @cached_property
    def _turns_naming(self) -> dict[str, list[Reading]]:
        return {name: [turn for turn in self.turns if name in turn.named] for name in self.view.plan.materials}

    @cached_property
    def _given(self) -> dict[str, Reading]:
        """By product, the first turn that named all ingredients of its recipe."""
        given = {}
        for product, parts in self.recipes.items():
            naming_all = [turn for turn in self._turns_naming[parts[0]] if set(parts) <= set(turn.named)]
            if naming_all:
                given[product] = naming_all[0]
        return given

    @cached_property
    def _log_time(self) -> float:
        """0 at four minutes into the game, and constant during its first 30 seconds."""
        return log(max(self.question.second, 30) / 240)

    @cached_property
    def _partner_lacks_untold(self) -> dict[str, float]:
        """For each known recipe that nobody has given, the chance that the partner lacks it."""
        return {product: chance for product, chance in self.belief.partner_lacks.items() if product not in self._given}

    def _player_lacks_untold(self, product: str) -> bool:
        return product in self.view.plan.hidden and product in self.recipes and product not in self._given

    def _possible_stages(self) -> list[Stage]:
        """The sets of products in which each has its ingredients."""
        stages = [Stage()]
        for product in TopologicalSorter(self.recipes).static_order():
            if product not in self.recipes:
                continue
            needed = {ingredient for ingredient in self.recipes[product] if ingredient in self.recipes}
            grown = [stage | {product} for stage in stages if needed <= stage]
            if len(stages) < _MOST_STAGES:
                stages += grown
            else:
                stages += grown[-1:]  # Only the stage with all products so far.
        return stages

    def _progress_features(self, product: str) -> list[float]:
        naming = self._turns_naming[product]
        given_long_ago = 0.0
        if product in self._given:
            given_long_ago = 1 - self._recency([self._given[product]], decay_seconds=90)
        later_recipes_given = [
            turn
            for later_product, turn in self._given.items()
            if later_product != product and product in made_from(self.recipes, later_product)
        ]
        talk_moved_on = max((1 - self._recency([turn], decay_seconds=45) for turn in later_recipes_given), default=0)
        features: dict[Progress, float] = {
            Progress.MADE: 1,
            Progress.TIME: self._log_time,
            Progress.GOAL: product == self.view.plan.goal,
            Progress.GIVEN_LONG_AGO: given_long_ago,
            Progress.NAMED_LATELY: self._recency(naming),
            Progress.CALLED_DONE: any(turn.done and not turn.asks and len(turn.named) == 1 for turn in naming),
            Progress.TALK_MOVED_ON: talk_moved_on,
            Progress.LACKED_UNTOLD: self._partner_lacks_untold.get(product, 0.0) + self._player_lacks_untold(product),
        }
        return [features[feature] for feature in _PROGRESS_WEIGHTS]

    @cached_property
    def stages(self) -> tuple[list[Stage], np.ndarray]:
        """The sets of products that can have been made by now, each with the sum of its products' features."""
        stages = self._possible_stages()
        members = np.array([[product in stage for product in self.recipes] for stage in stages], float)
        rows = [self._progress_features(product) for product in self.recipes]
        features_by_product = np.array(rows, float).reshape(len(self.recipes), len(PROGRESS))
        return stages, members @ features_by_product

    def _is_next(self, product: str, stage: Stage) -> bool:
        """Whether the product is still to be made, and its ingredients are there."""
        if product in stage:
            return False
        return all(ingredient in stage or ingredient not in self.recipes for ingredient in self.recipes[product])

    def progress_case(self, task: Task, answer: str) -> Case:
        """The stages that agree with an answer. Most answers about a mined material agree with all."""
        stages, features = self.stages
        product = self.question.subject(task) or answer  # Intention has no subject: its answer is a material.
        if product not in self.recipes or answer == "MAYBE":
            return Case(features, np.ones(len(stages), bool))
        if task is Task.STATUS:
            return Case(features, np.array([(product in stage) == (answer == "YES") for stage in stages]))
        return Case(features, np.array([self._is_next(product, stage) for stage in stages]))

    def _progress_chances(self, progress: Logit) -> tuple[dict[str, float], dict[str, float]]:
        """By product: the chance that it has been made, and the chance that it is next."""
        stages, features = self.stages
        belief = list(zip(stages, progress.probabilities(features).tolist(), strict=True))
        chance_made: dict[str, float] = {}
        chance_next: dict[str, float] = {}
        for product in self.recipes:
            chance_made[product] = sum(chance for stage, chance in belief if product in stage)
            chance_next[product] = sum(chance for stage, chance in belief if self._is_next(product, stage))
        return chance_made, chance_next

    @cached_property
    def _latest_product(self) -> str | None:
        """The last material that a turn named as a product, or named alone."""
        for turn in reversed(self.turns):
            if turn.product or len(turn.named) == 1:
                return turn.product or turn.named[0]
        return None

    def _facts(
        self, material: str, chance_made: Mapping[str, float], chance_next: Mapping[str, float]
    ) -> dict[Fact, float]:
        plan = self.view.plan
        naming = self._turns_naming.get(material, [])
        by_partner = [turn for turn in naming if turn.speaker != self.view.player]
        by_player = [turn for turn in naming if turn.speaker == self.view.player]
        wanting = [turn for turn in naming if turn.product == material or (turn.wants and len(turn.named) == 1)]
        products = [product for product, recipe in self.recipes.items() if material in recipe]
        product_is_made = max((chance_made.get(product, 0) for product in products), default=0)
        product_is_next = max((chance_next.get(product, 0) for product in products), default=0)
        is_mined = material in plan.mined
        return {
            Fact.ALWAYS: 1,
            Fact.TIME: self._log_time,
            Fact.NOT_IN_PLAN: material not in plan.materials,
            Fact.MINED: is_mined,
            Fact.GOAL: material == plan.goal,
            Fact.MADE: chance_made.get(material, 0),
            Fact.NEXT: chance_next.get(material, 0),
            Fact.MINED_AND_TIME: self._log_time if is_mined else 0.0,
            Fact.MINED_FOR_MADE: product_is_made if is_mined else 0.0,
            Fact.MINED_FOR_NEXT: product_is_next if is_mined else 0.0,
            Fact.PARTNER_LACKS: self._partner_lacks_untold.get(material, 0.0),
            Fact.YOU_LACK: self._player_lacks_untold(material),
            Fact.GIVEN: material in self._given,
            Fact.YOU_ASKED: any(turn.asks for turn in by_player),
            Fact.PARTNER_NAMED: bool(by_partner),
            Fact.YOU_NAMED: bool(by_player),
            Fact.EVER_NAMED: bool(naming),
            Fact.PARTNER_CALLED_DONE: any(turn.done for turn in by_partner),
            Fact.YOU_CALLED_DONE: any(turn.done for turn in by_player),
            Fact.PARTNER_NAMED_LATELY: self._recency(by_partner),
            Fact.YOU_NAMED_LATELY: self._recency(by_player),
            Fact.WANTED_LATELY: self._recency(wanting),
            Fact.LATEST_PRODUCT: material == self._latest_product,
        }

    def _intention_rows(self, chance_made: Mapping[str, float], chance_next: Mapping[str, float]) -> np.ndarray:
        """A row for each material of the plan, and a last one for "not sure"."""
        rows = []
        for material in self.view.plan.materials:
            facts = self._facts(material, chance_made, chance_next)
            rows.append([facts[fact] for fact in _INTENTION_FACTS] + [0.0] * len(NotSure))
        not_sure = {
            NotSure.ALWAYS: 1.0,
            NotSure.TIME: self._log_time,
            NotSure.SILENCE: 1 - self._recency([turn for turn in self.turns if turn.named]),
        }
        rows.append([0.0] * len(_INTENTION_FACTS) + [not_sure[feature] for feature in NotSure])
        return np.array(rows, float)

    def alternatives(self, task: Task, progress: Logit) -> tuple[Sequence[str], np.ndarray]:
        """The answers that the partner may give, each with its `answer_features`."""
        chance_made: dict[str, float] = {}
        chance_next: dict[str, float] = {}
        if task is not Task.KNOWLEDGE:
            chance_made, chance_next = self._progress_chances(progress)

        answers: Sequence[str]
        if subject := self.question.subject(task):
            answers = YES_NO
            facts = self._facts(subject, chance_made, chance_next)
            # Each answer has the same facts, in a block of columns of its own.
            rows = np.kron(np.eye(len(YES_NO)), [facts[fact] for fact in _SUBJECT_FACTS[task]])
        else:
            answers = (*self.view.plan.materials, NOT_SURE)
            rows = self._intention_rows(chance_made, chance_next)

        # The shared columns, and then those of each of `_FORMS`.
        zeros = np.zeros_like(rows)
        if self.question.form(task) == "partner":  # The partner gets the opposite form, so is asked of themselves.
            return answers, np.hstack([rows, rows, zeros])
        return answers, np.hstack([rows, zeros, rows])
