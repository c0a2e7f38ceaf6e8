"""Which of several predictors to show or speak of first."""

from collections.abc import Iterable

from cpa.analysis.scores.conditions import Condition
from cpa.runs.spec import RunSpec


def preference(spec: RunSpec, f1: float | None) -> tuple[bool, bool, float]:
    """A key to sort by. Nobody could use an oracle, and move labels know more than was said, so those come last."""
    return spec.is_oracle, spec.may_read_moves, -(f1 or 0)


def best(conditions: Iterable[Condition]) -> Condition:
    """Of models the best on validation, and of rules the strongest."""
    return min(conditions, key=lambda each: preference(each.spec, each.validation_f1 if each.runs else each.f1))
