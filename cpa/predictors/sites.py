"""Sites: the places where a network has a state for each edge. Probes read there, and edits write there.

A site does nothing unless a watcher is present.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from cpa.core.errors import CpaError
from cpa.core.events import Question
from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates
from cpa.predictors.mentions import edges_in_view

if TYPE_CHECKING:
    from numpy.typing import NDArray

Tensor = TypeVar("Tensor")  # Of torch, which pages must not import.
INPUT = "input"  # A site of this name holds what the network was given, and is never edited.
# Given a site's name, a view, its edges and a state for each, it returns the states that the network goes on with.
Visitor = Callable[[str, View, Sequence[Edge], "NDArray[Any]"], "NDArray[Any]"]


class Block(NamedTuple):
    """The rows of a site that belong to one view."""

    view: View
    edges: Sequence[Edge]


@dataclass(frozen=True)
class _Watcher:
    views: Sequence[View]
    task: Task
    visit: Visitor


_watcher: ContextVar[_Watcher | None] = ContextVar("who watches the sites", default=None)


@contextmanager
def watching(views: Sequence[View], task: Task, visit: Visitor) -> Iterator[None]:
    """Around a prediction on these views. Only a network that uses `batched_site` may be given several."""
    token = _watcher.set(_Watcher(views, task, visit))
    try:
        yield
    finally:
        _watcher.reset(token)


def is_watched() -> bool:
    return _watcher.get() is not None


def site(name: str, states: Tensor, edges: Sequence[Edge] | None = None) -> Tensor:
    """Marks a site, and returns the states to go on with: `hidden = cpa.site("hidden", hidden)`.

    While it is looked into, a network is given one view at a time. `states` must then have a row for each of `edges`,
    which are by default the view's candidates.
    """
    watcher = _watcher.get()
    if watcher is None:
        return states
    view = watcher.views[0]
    in_rows = candidates(view, watcher.task) if edges is None else [(source, target) for source, target in edges]
    return batched_site(name, states, [Block(view, in_rows)])


def _require_rows(name: str, states: Any, count: int) -> None:
    if not hasattr(states, "detach") or states.ndim < 2 or states.shape[:-1].numel() != count:
        given = f"has the shape {tuple(states.shape)}" if hasattr(states, "detach") else f"is a {type(states).__name__}"
        raise CpaError(
            f"The site {name!r} {given}, but needs a tensor with a row for each of {count} edges. If its rows are not "
            "the view's candidates, name them: cpa.site(name, states, edges)."
        )


def _visited(watcher: _Watcher, name: str, states: Any, blocks: Sequence[Block]) -> Any:
    sizes = [len(block.edges) for block in blocks]
    _require_rows(name, states, sum(sizes))
    if not states.isfinite().all():
        raise CpaError(
            f"The site {name!r} has a state that is infinite or no number. Scale the network's inputs, or train it "
            "again with a lower rate."
        )
    rows = states.detach().flatten(0, -2).float().cpu().clone()
    for (view, edges), of_view in zip(blocks, rows.split(sizes), strict=True):
        given = view if len(watcher.views) > 1 else watcher.views[0]  # A subclass may have changed its view.
        of_view.numpy()[:] = watcher.visit(str(name), given, edges, of_view.numpy())
    return rows.to(states).reshape(states.shape)


def batched_site(name: str, states: Tensor, blocks: Sequence[Block]) -> Tensor:
    """`site` for the rows of several views, one block after another."""
    watcher = _watcher.get()
    return states if watcher is None else _visited(watcher, name, states, blocks)


def edges_asked_about(view: View, question: Question, task: Task) -> list[Edge]:
    """A ToM question's edge, or those that end at its node. All, if it has no subject."""
    subject = question.subject(task)
    edges = edges_in_view(view.plan)
    if subject is None:
        return list(edges)
    if subject in question.subjects:
        return [edge for edge in edges if edge[1] == subject]
    return [edge for edge in edges if edge == question.subjects]
