"""From a belief over sets of edges to the one set that is predicted."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


def best_expected_f1(members: "NDArray[Any]", chances: "NDArray[Any]", shortlist: int = 128) -> int:
    """The row of `members`, which marks each answer's edges, with the best expected F1 against the likeliest rows."""
    likely = (-chances.round(6)).argsort(kind="stable")[:shortlist]
    rows = members[likely]
    sizes = rows.sum(1)[:, None] + rows.sum(1)
    f1 = 2 * rows @ rows.T / sizes.clip(1) + (sizes == 0)
    return int(likely[(f1 @ chances[likely]).round(5).argmax()])


def best_independent_edges(chances: "NDArray[Any]") -> "NDArray[Any]":
    """Marks the likeliest edges, as many as give the best expected F1 if each is missing or not by itself."""
    import numpy as np

    order = (-chances.round(6)).argsort(kind="stable")
    ranked = chances[order].astype(float)
    # If an edge is missing, so many are expected to be. That stands in for the true number.
    true_sizes = 1 + ranked.sum() - ranked
    counts = np.arange(1, len(ranked) + 1)[:, None]
    f1_by_count = np.tril(2 * ranked / (counts + true_sizes)).sum(1)
    f1_of_none = (1 - ranked).prod()
    return order.argsort() < np.append(f1_of_none, f1_by_count).round(5).argmax()
