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
