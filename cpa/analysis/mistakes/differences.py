"""How two conditions differ apart from their scores: in their fields, and edge by edge."""

from collections.abc import Collection

import pandas as pd

from cpa.analysis.mistakes.edges import judged_rows
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.statistics import SEEDLESS
from cpa.runs.spec import FIELDS

_ROW_KEYS = ("game", "player", "source", "target", "question", "second", "missing", "answer")
_HALF = 0.5


def fields_of(condition: Condition) -> dict[str, object]:
    """All that could differ between two conditions."""
    spec = condition.spec
    fields: dict[str, object] = {}
    for name in spec.resolved_options if condition.runs else ():
        values = {str(run.spec.resolved_options[name]) for run in condition.runs}  # Each fold may choose another.
        fields[name] = " or ".join(sorted(values))
    fields |= {
        name: value for name, value in spec.as_dict().items() if name in FIELDS.keys() - {"task", "seed", "fold"}
    }
    seeds = sorted({source.seed for source in condition.sources} - {SEEDLESS})
    return fields | {
        "model": spec.predictor.id,
        "version": spec.version,
        "folds": condition.folds,
        "seeds": ", ".join(map(str, seeds)),
        "trained_on": spec.trained_on and spec.trained_on.name,
    }


def differing_fields(a: Condition, b: Condition) -> dict[str, tuple[object, object]]:
    """An option that only one of them has counts if it is not at its default."""
    of_a = fields_of(a)
    of_b = fields_of(b)
    changed_options = {name for side in (a, b) for source in side.sources for name, _ in source.spec.options}
    differing = {}
    for name in ("model", *of_a, *of_b):
        is_comparable = (name in of_a and name in of_b) or name in changed_options
        if name == "version" and a.spec.model != b.spec.model:
            is_comparable = False
        if is_comparable and (of_a.get(name) or None) != (of_b.get(name) or None):
            differing[name] = (of_a.get(name), of_b.get(name))
    return differing


def disagreements(a: Condition, b: Condition, games: Collection[str]) -> pd.DataFrame:
    """The edges, or questions, on which one is right for most seeds and the other is not."""
    shares_right = {}
    for name, side in (("a", a), ("b", b)):
        rows = judged_rows(side)
        rows = rows[rows["game"].isin(games)]
        # An edge that a seed does not list is not missing, and was not predicted.
        wrong = (~rows["right"]).groupby([rows[key] for key in _ROW_KEYS if key in rows]).sum()
        shares_right[name] = 1 - wrong / len({source.seed for source in side.sources})
    right = pd.concat(shares_right, axis=1).fillna(1.0)
    return right[(right["a"] > _HALF) != (right["b"] > _HALF)].reset_index()
