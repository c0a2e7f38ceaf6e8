"""Rules that need no training, and the two ToM baselines. They stand beside the models in every table and plot."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from cpa.core.game import View
from cpa.core.tasks import CPA_TASKS, TOM_TASKS, Task, candidates, question_features
from cpa.environments.crafting.completions import BEAM, Recipe, best_expected_f1, completions
from cpa.environments.crafting.plan import Edge
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, STATES_RECIPE
from cpa.predictors.interface.predictor import Example, Inputs, Prediction, Predictor


class Rule(Predictor):
    tasks: ClassVar[Sequence[str]] = CPA_TASKS
    reads: ClassVar[str | None] = ""
    threshold = False

    def predict(self, view: View) -> set[Edge]:
        return self.omk(view) if self.task is Task.OMK else self.pmk(view)

    def omk(self, view: View) -> set[Edge]:
        return set(candidates(view, Task.OMK))

    def pmk(self, view: View) -> set[Edge]:
        return set(view.plan.edges)


class AllCandidates(Rule):
    """Accepts every candidate edge."""


class PlanRule(Rule):
    """Reads no chat: every unused material goes into every hidden recipe, and the partner lacks all but the goal."""

    def omk(self, view: View) -> set[Edge]:
        return {(start, end) for start in view.plan.unused for end in view.plan.hidden if start != end}

    def pmk(self, view: View) -> set[Edge]:
        return {edge for edge in view.plan.edges if edge[1] != view.plan.goal}


def _stated_by_partner(view: View) -> dict[str, list[str]]:
    """For each hidden recipe, the last one that the partner's moves state with two plan materials."""
    stated = {}
    for said in view.utterances:
        if said.speaker != view.player and said.move and said.move.name == STATES_RECIPE:
            product, *parts = said.move.args
            if product in view.plan.hidden and all(part in view.plan.materials for part in parts):
                stated[str(product)] = list(map(str, parts))
    return stated


def _products_in(view: View, moves: Sequence[str], *, own: bool) -> set[str | None]:
    chat = (said for said in view.utterances if (said.speaker == view.player) == own)
    return {said.move.args[0] for said in chat if said.move and said.move.name in moves}


class Copy(PlanRule):
    """Copies the recipes that the move labels state."""

    reads = "M"

    def omk(self, view: View) -> set[Edge]:
        return {(part, product) for product, parts in _stated_by_partner(view).items() for part in parts}

    def pmk(self, view: View) -> set[Edge]:
        raised = _products_in(view, (STATES_RECIPE,), own=True) | _products_in(view, LACKS_RECIPE, own=False)
        return {edge for edge in super().pmk(view) if edge[1] in raised}


class CopyElsePlan(Copy):
    """Copies the recipes that the move labels state, and guesses the rest from the plan."""

    tasks = (Task.OMK,)

    def omk(self, view: View) -> set[Edge]:
        copied = super().omk(view)
        starts, ends = {start for start, _ in copied}, {end for _, end in copied}
        return copied | {
            (start, end) for start, end in PlanRule.omk(self, view) if start not in starts and end not in ends
        }


class PlanSearch(PlanRule):
    """Reads no chat: of all completions of the plan that the game allows, the one with the best expected F1."""

    def heard(self, view: View) -> Mapping[str, Sequence[str]]:
        """The ingredients that the partner gave for hidden recipes."""
        return {}

    def asked_and_stated(self, view: View) -> tuple[set[Any], set[Any]]:
        """The products that the partner asked for or lacked, and those whose recipe the partner gave."""
        return set(), set()

    def omk(self, view: View) -> set[Edge]:
        heard = self.heard(view)
        told = {(part, product) for product, parts in heard.items() for part in parts}
        stated: frozenset[Recipe] = frozenset((made, min(parts), max(parts)) for made, parts in heard.items())
        options = [{(part, made) for made, *parts in own for part in parts} for own in completions(view.plan, stated)]
        most = max(len(edges & told) for edges in options)
        options = [edges for edges in options if len(edges & told) == most]
        every = sorted(set().union(*options))
        members = np.array([[edge in edges for edge in every] for edges in options], np.float32)
        return options[best_expected_f1(members, np.full(len(options), 1 / len(options)), BEAM)]

    def pmk(self, view: View) -> set[Edge]:
        own = super().pmk(view) if view.plan.hidden else set()
        asked, stated = self.asked_and_stated(view)
        return {edge for edge in own if edge[1] in asked} or {edge for edge in own if edge[1] not in stated} or own


class PlanAndMoves(PlanSearch):
    """The best completion among those that agree most with the move labels."""

    reads = "M"

    def heard(self, view: View) -> Mapping[str, Sequence[str]]:
        return _stated_by_partner(view)

    def asked_and_stated(self, view: View) -> tuple[set[Any], set[Any]]:
        return _products_in(view, LACKS_RECIPE, own=False), _products_in(view, (STATES_RECIPE,), own=False)


class PlanAndWords(PlanSearch):
    """The best completion among those that agree most with the materials that messages name."""

    reads = "D"

    def _recipes(self, view: View) -> list[tuple[str, list[str]]]:
        """A partner's message that names three materials is the recipe that the player knows, or else a hidden one."""
        found, plan = [], view.plan
        for named in (said.materials for said in view.utterances if said.speaker != view.player):
            if len(named) == 3:
                known = [name for name in named if {name, *plan.recipes.get(name, ())} == set(named)]
                products = known or [name for name in (named[0], named[2], named[1]) if name in plan.hidden]
                found += [(made, [name for name in named if name != made]) for made in products[:1]]
        return found

    def heard(self, view: View) -> Mapping[str, Sequence[str]]:
        return {product: parts for product, parts in self._recipes(view) if product in view.plan.hidden}

    def asked_and_stated(self, view: View) -> tuple[set[Any], set[Any]]:
        chat = [said for said in view.utterances if said.speaker != view.player and len(said.materials) == 1]
        asked = {said.materials[0] for said in chat if "?" in said.text or "how" in said.text.lower().split()}
        return asked, {product for product, _ in self._recipes(view)}


class Majority(Predictor):
    """Gives the commonest answer of the training games."""

    tasks = TOM_TASKS
    reads = ""
    seeded = False

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        self.answers = [answer for example in training for answer in example.truth.answers]

    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]:
        return [self.predict(item.view) for item in batch]  # It reads no chat, so the view need not be cut.

    def predict(self, view: View) -> Sequence[Mapping[str, float]]:
        answer, count = Counter(self.answers).most_common(1)[0]
        return [{answer: count / len(self.answers)}] * len(view.questions)


class QuestionOnly(Majority):
    """A logistic regression on the question's form and subject."""

    def _features(self, views: Sequence[View]) -> np.ndarray:
        return np.array(
            [question_features(question, self.task) for view in views for question in view.questions], float
        )

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        from sklearn.linear_model import LogisticRegression  # A second to import, and rarely needed.

        super().fit(training, validation)
        self.classifier = None
        if len(set(self.answers)) > 1:
            self.classifier = LogisticRegression(max_iter=500).fit(
                self._features([e.view for e in training]), self.answers
            )

    def predict(self, view: View) -> Sequence[Mapping[str, float]]:
        if self.classifier is None:
            return super().predict(view)
        answers = self.classifier.classes_.tolist()
        return [dict(zip(answers, row, strict=True)) for row in self.classifier.predict_proba(self._features([view]))]
