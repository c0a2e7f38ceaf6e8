"""What a predictor is given: a view with its ToM input, and in training its truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cpa.core.game import Game, target_answers, target_edges
from cpa.core.tasks import Edge, Task
from cpa.core.view import View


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


def truth_of(game: Game, player: int, task: Task) -> Truth:
    if task.is_tom:
        return Truth(game.plan_edges, frozenset(), target_answers(game, player, task), game)
    return Truth(game.plan_edges, target_edges(game, player, task), [], game)


def is_asked(view: View, task: Task) -> bool:
    """A ToM task passes over the views that have no questions."""
    return bool(view.questions) or not task.is_tom
