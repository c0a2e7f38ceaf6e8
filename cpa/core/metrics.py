"""How one view's predicted edges are scored. A new entry of METRICS reaches every table, `metric=` and Compare."""

import math
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass

from cpa.core.tasks import Edge, edge_f1

# The same score, summed in another order, may differ in its last bits and then round the other way: 81.25 to 81.2 in
# one place and to 81.3 in another. So every score is first rounded to this many decimals.
_DECIMALS = 10


@dataclass(frozen=True)
class Metric:
    label: str
    of_view: Callable[[Set[Edge], Set[Edge]], float]  # From the predicted edges and the missing ones. 0 to 100.


def _share(edges: Set[Edge], among: Set[Edge]) -> float:
    """Where there are none to take a share of, it is 100 if the other set is empty too, and else 0."""
    return 100 * len(edges & among) / len(edges) if edges else edge_f1(edges, among)


METRICS = {
    "f1": Metric("F1", edge_f1),
    "precision": Metric("precision", lambda predicted, missing: _share(predicted, missing)),
    "recall": Metric("recall", lambda predicted, missing: _share(missing, predicted)),
    "exact_match": Metric("exact match", lambda predicted, missing: 100.0 if predicted == missing else 0.0),
}


def settled(score: float) -> float:
    """Without float error."""
    return round(float(score), _DECIMALS)


def mean_score(scores: Iterable[float]) -> float:
    values = list(scores)
    return settled(math.fsum(values) / len(values))
