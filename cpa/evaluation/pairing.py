"""Any two predictors, paired on the test games that both have."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cpa.core.errors import CpaError
from cpa.evaluation.conditions import run_cautions
from cpa.evaluation.contenders import Contender
from cpa.evaluation.edges import judged_rows
from cpa.evaluation.statistics import SEEDLESS, TOLERANCE
from cpa.evaluation.verdict import MARGIN, Comparison, Verdict, compare
from cpa.runs.scoring import game_shares

_WORDS = {Verdict.HELPS: "A is better", Verdict.HURTS: "B is better"}


def shares(tests: dict[int, pd.DataFrame]) -> pd.DataFrame:
    """A row a seed and a column a game. A single seed is taken as the predictor itself, so games alone vary."""
    table = pd.DataFrame({seed: game_shares(test) for seed, test in tests.items() if not test.empty}).T.dropna(axis=1)
    return table.set_axis([SEEDLESS]) if len(table) == 1 else table


def compare_shares(first: pd.DataFrame, second: pd.DataFrame, margin: float = MARGIN) -> Comparison | None:
    if min(len(first), len(second)) > 1 and len(first.index.intersection(second.index)) < 2:
        # Other seeds are independent draws, so any pairing of them will do.
        first, second = first.reset_index(drop=True), second.reset_index(drop=True)
    return compare({"": first}, second, margin).get("")


@dataclass(frozen=True, eq=False)
class Pair:
    a: Contender
    b: Contender
    margin: float = MARGIN

    @cached_property
    def games(self) -> list[str]:
        tested = [set(test["game"].tolist()) for side in (self.a, self.b) for test in side.condition.tests.values()]
        if not (self.a.condition.tests and self.b.condition.tests and (shared := set.intersection(*tested))):
            raise CpaError(f"{self.a.label} and {self.b.label} share no test game. Choose two with the same folds.")
        return sorted(shared)

    @cached_property
    def _shares(self) -> list[pd.DataFrame]:
        return [
            shares({seed: test[test["game"].isin(self.games)] for seed, test in side.condition.tests.items()})
            for side in (self.a, self.b)
        ]

    @property
    def scores(self) -> list[float]:
        """Over the seeds that are paired."""
        both = self._shares[0].index.intersection(self._shares[1].index)
        return [float((own.loc[both] if len(both) > 1 else own).to_numpy().mean()) for own in self._shares]

    @cached_property
    def comparison(self) -> Comparison:
        found = compare_shares(self._shares[0], self._shares[1], self.margin)
        assert found
        return found

    @property
    def sentence(self) -> str:
        comparison = self.comparison
        head, _, rest = comparison.sentence.partition(":")
        return f"{_WORDS.get(comparison.verdict, head)}:{rest}"

    @property
    def differences(self) -> dict[str, tuple[object, object]]:
        """What differs between them. An option that only one has counts if it is not at its default."""
        one, two = self.a.fields, self.b.fields
        changed = {name for side in (self.a, self.b) for name, _ in side.condition.spec.options}
        changed |= {name for side in (self.a, self.b) for setting in side.sweep for name, _ in setting.spec.options}
        names = [name for name in ("model", *one, *two) if (name in one and name in two) or name in changed]
        names = [
            name for name in names if name != "version" or self.a.condition.spec.model == self.b.condition.spec.model
        ]
        return {
            name: (one.get(name), two.get(name)) for name in names if (one.get(name) or None) != (two.get(name) or None)
        }

    @property
    def cautions(self) -> list[str]:
        found, environment = [], self.a.condition.corpus.environment
        for name, side in (("A", self.a), ("B", self.b)):
            spec, seeds = side.condition.spec, list(side.condition.tests)
            notes = {
                "has one seed, so the interval is for that run, and says nothing of other seeds": spec.is_seeded
                and len(seeds) == 1,
                f"reads {environment.modalities.get('M')}, which {environment.moves_caution}": "M" in spec.modalities,
                "is given true answers, as an oracle": spec.tom_input == "labels",
                "learnt nothing that beats the trivial control": side.condition.learnt_nothing,
            }
            found += [f"{name} {note}." for note, applies in notes.items() if applies]
            found += run_cautions(side.condition.runs)
        if self.a.folds != self.b.folds:
            found.append("They have different folds, so they were trained on different games.")
        return found

    def summary(self) -> dict[str, Any]:
        comparison = self.comparison
        low, high = comparison.interval or (None, None)
        return {
            **{
                "a": self.a.label,
                "b": self.b.label,
                "task": self.a.condition.spec.task.value,
                "corpus": self.a.condition.corpus.name,
            },
            **dict(zip(("a_f1", "b_f1"), self.scores, strict=True)),
            **{"difference": comparison.mean, "low": low, "high": high, "p": comparison.p, "games": len(self.games)},
            **{"verdict": comparison.verdict.value, "detectable": comparison.detectable, "differs": self.differences},
            "cautions": self.cautions,
        }

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        """The edges, or questions, on which one is right for most seeds and the other is not."""
        sides = [
            judged_rows(side.condition).loc[lambda rows: rows["game"].isin(self.games)] for side in (self.a, self.b)
        ]
        keys = [
            name
            for name in ("game", "player", "source", "target", "question", "second", "missing", "answer")
            if name in sides[0]
        ]
        right = pd.concat(
            {name: own.groupby(keys)["right"].mean() for name, own in zip("ab", sides, strict=True)}, axis=1
        )
        right = right.fillna(1.0)  # An edge that one side does not list is not missing, and it did not predict it.
        return right[(right["a"] - right["b"]).abs() >= 0.5].reset_index()

    @cached_property
    def by_game(self) -> pd.DataFrame:
        """The games on which they differ, the largest difference first."""
        table = pd.DataFrame(
            {name: side.condition.by_game[self.games].mean() for name, side in (("a", self.a), ("b", self.b))}
        )
        table["difference"] = table["a"] - table["b"]
        return table[table["difference"].abs() > TOLERANCE].sort_values(
            "difference", key=abs, ascending=False, kind="stable"
        )
