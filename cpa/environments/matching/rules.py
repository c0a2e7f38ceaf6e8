"""Matching's controls: the best assignment of what one player knows, and the last proposal."""

from collections.abc import Callable, Sequence, Set
from itertools import pairwise

from cpa.core.environment import Rule
from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.matching.assignment import best_assignment, proposed
from cpa.environments.matching.mentions import mentions
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import LINE_BREAK, PROPOSE, UNSEEN_VALUE, YES, Reviewers

_NAMED_VALUE = 85


def cells_named(text: str, reviewers: Reviewers) -> list[Edge]:
    """Within each line, a reviewer and a paper that are named one after the other. No name serves twice."""
    cells = []
    for line in text.split(LINE_BREAK):
        is_taken = False
        for first, second in pairwise(mention.name for mention in mentions(line, reviewers)):
            is_taken = not is_taken and (first in reviewers) != (second in reviewers)
            if is_taken:
                cells.append((first, second) if first in reviewers else (second, first))
    return cells


def own_best(view: View[Table]) -> frozenset[Edge]:
    return best_assignment(dict.fromkeys(view.plan.grid, UNSEEN_VALUE) | view.plan.cells, view)


def _best_with_named(view: View[Table]) -> frozenset[Edge]:
    heard = (said.text for said in view.utterances if said.speaker != view.player)
    named = (cell for text in heard for cell in cells_named(text, view.plan.reviewers))
    values = dict.fromkeys(view.plan.grid, UNSEEN_VALUE) | dict.fromkeys(named, _NAMED_VALUE) | view.plan.cells
    return best_assignment(values, view)


def _last_proposal(view: View[Table]) -> frozenset[Edge]:
    proposals = [said.move for said in view.utterances if said.move and said.move.name == PROPOSE]
    return proposed(proposals[-1]) if proposals else own_best(view)


def _candidates_in(choose: Callable[[View], Set[Edge]]) -> Callable[[View, Task], Set[Edge]]:
    return lambda view, task: choose(view) & set(candidates(view, task))


def _seen_by_partner(view: View[Table], answers: Sequence[str]) -> set[Edge]:
    return {question.subjects for question, answer in zip(view.questions, answers, strict=True) if answer == YES}


RULES = (
    Rule(
        "own-table",
        f"Takes the best assignment of the player's own cells, and counts each unseen one as {UNSEEN_VALUE}.",
        _candidates_in(own_best),
        reads="",
        choose_plan=own_best,
        title="use the player's own cells",
    ),
    Rule(
        "named-cells",
        f"Takes the best assignment, and counts each unseen cell that the partner named as {_NAMED_VALUE}.",
        _candidates_in(_best_with_named),
        reads="D",
        choose_plan=_best_with_named,
        title="trust named cells",
    ),
    Rule(
        "named-cells-oracle",
        "Trusts named cells, and is told which of the player's best cells the partner sees.",
        _candidates_in(_best_with_named),
        reads="D",
        tasks=(Task.PMK,),
        labels=Task.KNOWLEDGE,
        ruled_out=_seen_by_partner,
        title="trust named cells",
    ),
    Rule(
        "last-proposal",
        "Takes the last proposal of either player. Until there is one, the best assignment of the player's own cells.",
        _candidates_in(_last_proposal),
        reads="M",
        choose_plan=_last_proposal,
        title="copy the last proposal",
    ),
)
