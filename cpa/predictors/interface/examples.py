"""What a predictor is given: a view with its ToM input, and in training its truth."""

from collections.abc import Collection, Mapping, Sequence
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
    # For each question, a ToM model's answer and its probability. That model was not trained on this game.
    guesses: Mapping[Task, Sequence[tuple[str, float]]] = field(default_factory=dict)

    def without(self, tasks: Collection[str]) -> "Inputs":
        """Without the ToM input of these tasks."""

        def rest(by_task: Mapping[Task, Any]) -> dict[Task, Any]:
            return {task: given for task, given in by_task.items() if task not in tasks}

        return Inputs(self.view, rest(self.features), rest(self.labels), rest(self.guesses))


@dataclass(frozen=True)
class Truth:
    """What a view should yield. Only `fit` and `loss` are given it."""

    plan: frozenset[Edge]
    missing: frozenset[Edge]  # The task's target.
    answers: Sequence[str]
    game: Any = None  # The whole game, for what an environment's own models learn from.
    tom_answers: Mapping[Task, Sequence[str]] = field(default_factory=dict)  # For joint training.


@dataclass(frozen=True)
class Example:
    inputs: Inputs
    truth: Truth
    is_redrawn: bool = False

    @property
    def view(self) -> View:
        return self.inputs.view


def truth_of(game: Game, player: int, task: Task, joint_tasks: Sequence[Task] = ()) -> Truth:
    if task.is_tom:
        return Truth(game.plan_edges, frozenset(), target_answers(game, player, task), game)
    tom_answers = {joint: target_answers(game, player, joint) for joint in joint_tasks}
    return Truth(game.plan_edges, target_edges(game, player, task), [], game, tom_answers)


def is_asked(view: View, task: Task) -> bool:
    """A ToM task passes over the views that have no questions."""
    return bool(view.questions) or not task.is_tom
