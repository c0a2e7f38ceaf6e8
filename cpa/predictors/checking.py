"""Turns what `Predictor.predict` returned into rows. It raises ValueError for one that breaks the contract.

The error's text follows the words "the model NAME".
"""

from collections.abc import Mapping, Sequence, Set
from numbers import Real
from typing import Any

from cpa.core.environment import Environment
from cpa.core.tasks import THRESHOLD, Task
from cpa.core.view import View, candidates
from cpa.predictors.predictions import AnswerRow, EdgeRow, Rows

_SLACK = 1e-6  # A sum of probabilities may pass 1 by float error.
_MOSTLY = 10  # Times as many.


def as_rows(prediction: Any, view: View, task: Task, environment: Environment) -> Rows:
    if task.is_tom:
        return _answer_rows(prediction, view, task, environment.allowed_answers(view, task))
    return edge_rows(prediction, view, task, environment)


def _scalar(value: Any) -> Any:
    """The one number in an array or a tensor, as Python's. Anything else stays as it is."""
    shape = getattr(value, "shape", None)
    holds_one = shape is not None and all(length == 1 for length in shape)
    return value.item() if holds_one else value


def _probability(value: Any, of: object) -> float:
    number = _scalar(value)
    is_number = not hasattr(number, "shape") and hasattr(number, "__float__")
    if not is_number or not 0 <= float(number) <= 1 + _SLACK:
        raise ValueError(f"gave {of} the probability {value!r:.80}. It must be a number from 0 to 1")
    return min(float(number), 1.0)


def _judgement(value: Any, edge: object) -> tuple[float, bool]:
    """The edge's probability, and whether it is accepted."""
    if not (isinstance(value, tuple) and len(value) == 2):
        chance = _probability(value, edge)
        return chance, chance >= THRESHOLD
    chance = _probability(value[0], edge)
    accepted = _scalar(value[1])
    # 0 and 1 may stand for False and True, unless the pair could be the probabilities of no and of yes.
    is_flag = isinstance(accepted, Real) and accepted in (0, 1) and abs(chance + float(accepted) - 1) > _SLACK
    if not (isinstance(accepted, bool) or is_flag):
        raise ValueError(
            f"gave {edge} the pair {value!r:.80}. A pair is (probability, accepted), with True or False second. "
            "If these are the probabilities of no and yes, give the second alone"
        )
    return chance, bool(accepted)


def _check_edge(edge: Any, view: View, environment: Environment) -> None:
    sources, targets = view.plan.sources, view.plan.targets
    is_pair = isinstance(edge, tuple) and len(edge) == 2
    if is_pair and edge[0] in sources and edge[1] in targets:
        return
    ends = ", ".join(environment.end_names)
    if is_pair and edge[1] in sources and edge[0] in targets:
        raise ValueError(f"gave the reversed edge {edge!r}. An edge is ({ends}), so this one is {edge[::-1]!r}")
    raise ValueError(f"gave the edge {edge!r:.80}. An edge is ({ends}), from view.plan.sources and .targets")


def edge_rows(prediction: Any, view: View, task: Task, environment: Environment) -> list[EdgeRow]:
    if isinstance(prediction, Set | list | tuple) and all(isinstance(edge, tuple) for edge in prediction):
        for edge in prediction:
            _check_edge(edge, view, environment)
        prediction = dict.fromkeys(candidates(view, task), 0.0) | dict.fromkeys(prediction, 1.0)
    if not isinstance(prediction, Mapping):
        raise ValueError(f"gave {type(prediction).__name__}. For {task} it must give edges, or a probability by edge")
    rows = []
    for edge, value in prediction.items():
        _check_edge(edge, view, environment)
        rows.append(EdgeRow(edge[0], edge[1], *_judgement(value, edge)))
    return sorted(rows)


def check_direction(views: Sequence[View], rows: Sequence[Rows], task: Task, environment: Environment) -> None:
    """Where sources can be targets too, a reversed edge looks like a wrong guess. Nearly all reversed is a fault."""
    forward = 0
    backward = []
    for view, view_rows in zip(views, rows, strict=True):
        offered = set(candidates(view, task))
        for row in view_rows:
            if isinstance(row, EdgeRow) and (row.predicted or row.probability > 0):
                is_offered = row.edge in offered
                is_opposite_offered = (row.target, row.source) in offered
                if is_offered and not is_opposite_offered:
                    forward += 1
                elif is_opposite_offered and not is_offered:
                    backward.append((view, row.edge))
    if len(backward) > _MOSTLY * forward:
        view, edge = backward[0]
        raise ValueError(
            f"gave {len(backward)} reversed edges, such as {edge!r} on {view.game}, where only the opposite can be "
            f"missing. An edge is ({', '.join(environment.end_names)})"
        )


def _answer_rows(prediction: Any, view: View, task: Task, answers: Sequence[str]) -> list[AnswerRow]:
    if not isinstance(prediction, list | tuple) or len(prediction) != len(view.questions):
        raise ValueError(f"must give a list with an answer for each of the {len(view.questions)} in view.questions")
    rows = []
    for question, given in zip(view.questions, prediction, strict=True):
        by_answer = given if isinstance(given, Mapping) and given else {str(given): 1.0}
        unknown = [answer for answer in by_answer if answer not in answers]
        if unknown:
            raise ValueError(f"gave the answer {unknown[0]!r:.80}. It must be one of {', '.join(answers)}")
        chances = {str(answer): _probability(chance, answer) for answer, chance in by_answer.items()}
        likeliest = max(chances, key=chances.__getitem__)
        rows.append(AnswerRow(question.second, question.subject(task), likeliest, chances[likeliest]))
    return rows
