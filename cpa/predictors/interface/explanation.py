"""What a predictor with a belief shows of it on Predictions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cpa.core.tasks import Edge

_LEAST_EFFECT = 0.05  # In log odds.


class Evidence(NamedTuple):
    name: str
    effect: float


@dataclass(frozen=True)
class BeliefRow:
    """One row of an explanation's table."""

    cells: Mapping[str, str]  # By column.
    is_true: Callable[[Any], bool]  # Of the whole game. The page asks, since the predictor cannot know.


@dataclass(frozen=True)
class Explanation:
    title: str
    beliefs: Sequence[BeliefRow]
    evidence: Mapping[Edge, Sequence[Evidence]]  # The strongest first. An edge that the rules settle is absent.
    evidence_note: str  # What an effect is. All are in log odds.


def strongest(names: Iterable[str], effects: Iterable[float]) -> list[Evidence]:
    """Those worth showing, the strongest first."""
    evidence = [Evidence(name, float(effect)) for name, effect in zip(names, effects, strict=True)]
    return sorted((item for item in evidence if abs(item.effect) >= _LEAST_EFFECT), key=lambda item: -abs(item.effect))
