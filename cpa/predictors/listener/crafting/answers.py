"""The ToM tasks: a belief about how far the game has come, and how the partner answers given both beliefs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from math import exp, log

import numpy as np

from cpa.core.events import Question
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.conversation import Turn
from cpa.environments.crafting.plan import made_from
from cpa.environments.crafting.vocabulary import NOT_SURE, YES_NO
from cpa.predictors.listener.crafting.belief import Belief
from cpa.predictors.listener.logit import Case, Logit

_MOST_STAGES = 256
# Each feature of a product that has been made, with its weight before training.
PROGRESS = {
    "it is made": -1.0,
    "time has passed": 1.0,
    "it is the goal": -2.0,
    "its recipe was given a while ago": 1.0,
    "it was named lately": -0.5,
    "it was called done": 1.0,
    "the talk has moved on to what it goes into": 1.0,
    "one of you lacks it, and nobody has given it": -1.0,
}
_OF_SUBJECT = {
    Task.STATUS: (
        *("always", "it is mined", "it is made", "it is mined for something made", "it is mined and time has passed"),
        *(
            "the partner named it",
            "you named it",
            "the partner called it done",
            "you called it done",
            "it is in no recipe",
        ),
    ),
    Task.KNOWLEDGE: (
        *(
            "always",
            "it is mined",
            "it is the goal",
            "the partner lacks it, untold",
            "you lack it, untold",
            "its recipe was given",
        ),
        *("you asked for it", "the partner named it", "you named it", "time has passed", "it is in no recipe"),
    ),
}
_OF_MATERIAL = (
    *("it is mined", "it is the goal", "it is next", "it is made", "it is mined for what is next"),
    *("the partner named it lately", "you named it lately", "it was wanted lately", "it is the latest product named"),
    *("it was ever named", "the partner lacks it, untold", "you lack it, untold"),
)
_OF_NOT_SURE = ("not sure", "not sure, as time has passed", "not sure, as nothing was named lately")
_FORMS = ("of themselves", "of you")


def answer_features(task: Task) -> dict[str, float]:
    """Each weight is shared by both forms of the question, and has a further part for each."""
    names = (
        [*_OF_MATERIAL, *_OF_NOT_SURE]
        if task is Task.INTENTION
        else [f"{a}: {n}" for a in YES_NO for n in _OF_SUBJECT[task]]
    )
    return dict.fromkeys([*names, *(f"{name} ({form})" for form in _FORMS for name in names)], 0.0)


@dataclass(frozen=True, eq=False)
class Moment:
    """A view at the second of one question."""

    view: View
    question: Question
    turns: Sequence[Turn]
    belief: Belief

    @cached_property
    def recipes(self) -> Mapping[str, tuple[str, str]]:
        return self.belief.likeliest_recipes

    def _age(self, turn: Turn) -> int:
        return self.question.second - turn.second

    def _lately(self, turns: Sequence[Turn], seconds: int = 60) -> float:
        return exp(-max(self._age(turns[-1]), 0) / seconds) if turns else 0.0

    @cached_property
    def _naming(self) -> dict[str, list[Turn]]:
        return {name: [turn for turn in self.turns if name in turn.named] for name in self.view.plan.materials}

    @cached_property
    def _given(self) -> dict[str, Turn]:
        """The first turn that named both ingredients of each recipe."""
        found = ((made, [turn for turn in self._naming[a] if b in turn.named]) for made, (a, b) in self.recipes.items())
        return {made: turns[0] for made, turns in found if turns}

    @cached_property
    def _time(self) -> float:
        return log(max(self.question.second, 30) / 240)

    @cached_property
    def _untold(self) -> dict[str, tuple[float, float]]:
        """For each recipe that nobody has given: the chance that the partner lacks it, and whether the player does."""
        theirs, mine = self.belief.partner_lacks, self.view.plan.hidden
        return {made: (theirs.get(made, 0.0), made in mine) for made in self.recipes if made not in self._given}

    @cached_property
    def stages(self) -> tuple[list[frozenset[str]], np.ndarray]:
        """The sets of products that can have been made by now, each with its PROGRESS features."""
        recipes, stages = self.recipes, [frozenset[str]()]
        for product in (name for name in TopologicalSorter(recipes).static_order() if name in recipes):
            needed = {part for part in recipes[product] if part in recipes}
            grown = [stage | {product} for stage in stages if needed <= stage]
            stages += grown if len(stages) < _MOST_STAGES else grown[-1:]
        rows = []
        for product in recipes:
            later = (made for made in self._given if made != product and product in made_from(recipes, made))
            rows.append(
                [
                    *(1, self._time, product == self.view.plan.goal),
                    1 - self._lately([self._given[product]], 90) if product in self._given else 0,
                    self._lately(self._naming[product]),
                    any(turn.done and not turn.asks and len(turn.named) == 1 for turn in self._naming[product]),
                    max((1 - self._lately([self._given[made]], 45) for made in later), default=0),
                    sum(self._untold.get(product, ())),
                ]
            )
        members = np.array([[product in stage for product in recipes] for stage in stages], float)
        return stages, members @ np.array(rows, float).reshape(len(recipes), len(PROGRESS))

    def _is_next(self, product: str, stage: frozenset[str]) -> bool:
        return product not in stage and all(part in stage or part not in self.recipes for part in self.recipes[product])

    def progress_case(self, task: Task, answer: str) -> Case:
        """The stages that agree with an answer. Most answers about a mined material agree with all."""
        (stages, features), product = self.stages, self.question.subject(task) or answer
        if product not in self.recipes or answer == "MAYBE":
            return Case(features, np.ones(len(stages), bool))
        if task is Task.STATUS:
            return Case(features, np.array([(product in stage) == (answer == "YES") for stage in stages]))
        return Case(features, np.array([self._is_next(product, stage) for stage in stages]))

    def _facts(self, name: str, made: Mapping[str, float], coming: Mapping[str, float]) -> dict[str, float]:
        plan, naming = self.view.plan, self._naming.get(name, [])
        theirs, mine = ([turn for turn in naming if (turn.speaker == self.view.player) == own] for own in (False, True))
        users, mined = [product for product, parts in self.recipes.items() if name in parts], name in plan.mined
        products = [turn.product or turn.named[0] for turn in self.turns if turn.product or len(turn.named) == 1]
        return {
            "always": 1,
            "time has passed": self._time,
            "it is in no recipe": name not in plan.materials,
            "it is mined": mined,
            "it is the goal": name == plan.goal,
            "it is made": made.get(name, 0),
            "it is next": coming.get(name, 0),
            "it is mined and time has passed": mined * self._time,
            "it is mined for something made": mined * max((made.get(user, 0) for user in users), default=0),
            "it is mined for what is next": mined * max((coming.get(user, 0) for user in users), default=0),
            "the partner lacks it, untold": self._untold.get(name, (0, 0))[0],
            "you lack it, untold": self._untold.get(name, (0, 0))[1],
            "its recipe was given": name in self._given,
            "you asked for it": any(turn.asks for turn in mine),
            "the partner named it": bool(theirs),
            "you named it": bool(mine),
            "it was ever named": bool(naming),
            "the partner called it done": any(turn.done for turn in theirs),
            "you called it done": any(turn.done for turn in mine),
            "the partner named it lately": self._lately(theirs),
            "you named it lately": self._lately(mine),
            "it was wanted lately": self._lately(
                [t for t in naming if t.product == name or (t.wants and len(t.named) == 1)]
            ),
            "it is the latest product named": products[-1:] == [name],
        }

    def alternatives(self, task: Task, progress: Logit) -> tuple[Sequence[str], np.ndarray]:
        """The answers that the partner may give, each with its `answer_features`."""
        made, coming = {}, {}
        answers: Sequence[str]
        if task is not Task.KNOWLEDGE:
            believed = list(zip(self.stages[0], progress.probabilities(self.stages[1]).tolist(), strict=True))
            made = {name: sum(p for stage, p in believed if name in stage) for name in self.recipes}
            coming = {name: sum(p for stage, p in believed if self._is_next(name, stage)) for name in self.recipes}
        if about := self.question.subject(task):
            facts = self._facts(about, made, coming)
            answers, rows = YES_NO, np.kron(np.eye(len(YES_NO)), [facts[name] for name in _OF_SUBJECT[task]])
        else:
            answers = (*self.view.plan.materials, NOT_SURE)
            rows = np.zeros((len(answers), len(_OF_MATERIAL) + len(_OF_NOT_SURE)))
            for row, facts in zip(rows, (self._facts(name, made, coming) for name in answers[:-1]), strict=False):
                row[: len(_OF_MATERIAL)] = [facts[name] for name in _OF_MATERIAL]
            rows[-1, len(_OF_MATERIAL) :] = 1, self._time, 1 - self._lately([turn for turn in self.turns if turn.named])
        of_themselves = self.question.form(task) == "partner"  # The partner gets the opposite form.
        return answers, np.hstack([rows, rows * of_themselves, rows * (not of_themselves)])
