"""A network under study: it is run on views, while its sites are read or edited."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cpa.core.edits import Edit
from cpa.core.errors import CpaError
from cpa.core.stopping import check_stop
from cpa.core.tasks import Edge
from cpa.core.view import View
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.spec import Spec
from cpa.predictors.predictions import Rows
from cpa.predictors.sites import Visitor, watching

States = dict[str, dict[Edge, np.ndarray]]  # Of one view: by site, in the network's order, and then by edge.
Change = Callable[[np.ndarray], np.ndarray]  # From some edges' states to their edited ones.
_VIEWS_AT_ONCE = 32


@dataclass(frozen=True)
class Subject:
    spec: Spec
    predict: Callable[[Sequence[Inputs]], list[Rows]]

    def _batches(self, inputs: Sequence[Inputs]) -> Iterator[Sequence[Inputs]]:
        """A user's site need not say which view a row is of, since it is given one at a time."""
        size = _VIEWS_AT_ONCE if self.spec.predictor.is_shipped else 1
        for first in range(0, len(inputs), size):
            check_stop()
            yield inputs[first : first + size]

    def _watched(self, batch: Sequence[Inputs], visit: Visitor) -> list[Rows]:
        with watching([item.view for item in batch], self.spec.task, visit):
            return self.predict(batch)

    def _states_of_batch(self, batch: Sequence[Inputs]) -> list[States]:
        by_view: dict[View, States] = {item.view: {} for item in batch}

        def keep(site: str, view: View, edges: Sequence[Edge], states: np.ndarray) -> np.ndarray:
            # A ToM network passes a site at each question. Its last pass is the one at the view's end.
            by_view[view].setdefault(site, {}).update(zip(edges, states.copy(), strict=True))
            return states

        self._watched(batch, keep)
        return [by_view[item.view] for item in batch]

    def states(self, inputs: Sequence[Inputs]) -> Iterator[States]:
        """At each view's end."""
        for batch in self._batches(inputs):
            yield from self._states_of_batch(batch)

    def edited(
        self, inputs: Sequence[Inputs], site: str, change: Change, edges_of: Callable[[View], Collection[Edge]]
    ) -> list[Rows]:
        """Its predictions when the states of some edges are changed at a site."""

        def edit(name: str, view: View, edges: Sequence[Edge], states: np.ndarray) -> np.ndarray:
            if name != site:
                return states
            chosen = set(edges_of(view))
            rows = [row for row, edge in enumerate(edges) if edge in chosen]
            changed = states.copy()
            changed[rows] = change(states[rows])
            return changed

        return [rows for batch in self._batches(inputs) for rows in self._watched(batch, edit)]

    def as_of(self, view: View, cut: Edit) -> View:
        """A ToM network works only when it is asked, so the next questions are put to it at the cut."""
        then = cut.apply(view)
        last = then.duration - 1
        is_asked = any(view.step(question.second) == last for question in then.questions)
        if not self.spec.task.is_tom or not view.questions or is_asked:
            return then
        following = view.questions[min(len(then.questions), len(view.questions) - 1)].second
        asked = (replace(question, second=last) for question in view.questions if question.second == following)
        return replace(then, questions=(*then.questions, *asked))


def no_sites(name: str) -> CpaError:
    return CpaError(
        f"{name} has no sites, which are the places where a network has a state for each edge. Look inside grounded, "
        'or mark one in the forward of your own cpa.TorchPredictor: hidden = cpa.site("hidden", hidden).'
    )
