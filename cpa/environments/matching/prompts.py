"""A matching view as text for a language model."""

from cpa.core.events import Move, Question
from cpa.core.prompts import Prompts
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.matching.assignment import proposed
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import PAPERS, PROPOSE, REVIEWERS, UNSEEN_VALUE


class MatchingPrompts(Prompts):
    rules = (
        "You and a partner are giving each of eight reviewers one of eight papers, for the highest total affinity. "
        f"Affinities run from 0 to 99. Each of you sees some of them, and one that neither sees is {UNSEEN_VALUE}."
    )

    def plan(self, view: View[Table]) -> str:
        lines = [f"The papers are {', '.join(PAPERS)}. You see these affinities:"]
        for reviewer in REVIEWERS:
            seen = [f"{paper} {value}" for (row, paper), value in view.plan.cells.items() if row == reviewer]
            lines.append(f"{reviewer}: {', '.join(seen) or 'none'}")
        lines.append(f"Your screen multiplied them by {view.plan.scale:.1f}, and your partner's by another number.")
        return "\n".join(lines)

    def move(self, move: Move) -> str:
        if move.name != PROPOSE:
            return move.name
        return f"{move.name} " + ", ".join(f"{reviewer} -> {paper}" for reviewer, paper in sorted(proposed(move)))

    def edge_request(self, view: View[Table], task: Task) -> str:
        seen_by = "your partner sees" if task is Task.OMK else "you see"
        return (
            f"Which pairs of the best assignment have an affinity that only {seen_by}? "
            "Reply with one line each, as: reviewer -> paper. Or reply: none"
        )

    def partners_question(self, question: Question, task: Task) -> str:
        return "do you see the affinity of {} for {}".format(*question.subjects)
