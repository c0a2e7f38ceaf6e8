"""What a predictor with a belief shows of it on Predictions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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
    is_true: Callable[[Any], bool] | None = None  # Of the whole game. We ask, since the predictor cannot know.


@dataclass(frozen=True)
class Explanation:
    title: str
    beliefs: Sequence[BeliefRow] = ()
    # The strongest first. An edge that the rules settle is absent.
    evidence: Mapping[Edge, Sequence[Evidence]] = field(default_factory=dict)
    evidence_note: str = ""  # What an effect is. All are in log odds.

    def as_json(self, game: Any) -> dict[str, Any]:
        """With the beliefs that are true of this game marked."""
        beliefs = []
        for belief in self.beliefs:
            cells = {str(column): str(text) for column, text in belief.cells.items()}
            if cells and belief.is_true and belief.is_true(game):
                cells[next(iter(cells))] += " ✓ true"
            beliefs.append(cells)
        evidence = [
            [*edge, [[str(name), float(effect)] for name, effect in items]] for edge, items in self.evidence.items()
        ]
        return {"title": self.title, "beliefs": beliefs, "evidence": evidence, "evidence_note": self.evidence_note}

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Explanation":
        beliefs = [BeliefRow(cells) for cells in stored["beliefs"]]
        evidence = {(source, target): list(map(Evidence._make, items)) for source, target, items in stored["evidence"]}
        return Explanation(stored["title"], beliefs, evidence, stored["evidence_note"])


def strongest(names: Iterable[str], effects: Iterable[float]) -> list[Evidence]:
    """Those worth showing, the strongest first."""
    evidence = [Evidence(name, float(effect)) for name, effect in zip(names, effects, strict=True)]
    return sorted((item for item in evidence if abs(item.effect) >= _LEAST_EFFECT), key=lambda item: -abs(item.effect))
