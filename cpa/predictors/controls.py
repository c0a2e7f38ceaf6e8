"""Rules that need no training, and the two ToM baselines. They stand beside the models in every table and plot."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import ClassVar

import numpy as np

from cpa.core.environment import Rule
from cpa.core.tasks import Edge
from cpa.core.view import View, candidates
from cpa.environments.extensions.features import Features
from cpa.predictors.interface.declaration import Traits
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.predictor import Prediction, Predictor

ALL_CANDIDATES = Rule(
    "all-candidates",
    "Accepts every edge that could be missing.",
    lambda view, task: set(candidates(view, task)),
    reads="",
)


class RulePredictor(Predictor):
    rule: ClassVar[Rule]
    threshold = False

    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]:
        return [self.rule.accept(item.view, self.task) - self._ruled_out(item) for item in batch]

    def _ruled_out(self, inputs: Inputs) -> Set[Edge]:
        if self.rule.ruled_out and self.rule.labels and self.rule.labels in inputs.labels:
            return self.rule.ruled_out(inputs.view, inputs.labels[self.rule.labels])
        return frozenset()

    def choose_plan(self, view: View) -> Set[Edge] | None:
        return self.rule.choose_plan(view) if self.rule.choose_plan else None


def rule_predictor(rule: Rule) -> type[Predictor]:
    members: dict[str, object] = {
        "__module__": __name__,
        "rule": rule,
        "__doc__": rule.description,
        "tasks": rule.tasks,
        "reads": rule.reads,
    }
    if rule.labels:
        members |= {"tom_inputs": ("labels",), "traits": Traits(oracle=rule.labels)}
    return type(rule.name, (RulePredictor,), members)


class Majority(Predictor):
    """Gives the commonest answer of the training games."""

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
    """Guesses the answer from the question's wording and subject alone, by a logistic regression."""

    def _features(self, views: Sequence[View]) -> np.ndarray:
        questions = [question for view in views for question in view.questions]
        return np.array([Features.of(self.environment).question_alone(question, self.task) for question in questions])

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
