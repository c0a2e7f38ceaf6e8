"""A matching view as text for a language model."""

from cpa.core.events import Move, Question
from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.extensions.prompts import Choice, Prompts
from cpa.environments.matching.assignment import proposed
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import PAPERS, PROPOSE, UNSEEN_VALUE

_SEEN_BY = {Task.OMK: "your partner sees", Task.PMK: "you see"}


def seen_cells_text(table: Table) -> str:
    lines = [f"The papers are {', '.join(PAPERS)}. You see these affinities:"]
    for reviewer in table.reviewers:
        seen = [f"{paper} {value}" for (row, paper), value in table.cells.items() if row == reviewer]
        lines.append(f"{reviewer}: {', '.join(seen) or 'none'}")
    return "\n".join(lines)


class MatchingPrompts(Prompts):
    rules = (
        "You and a partner are giving each of eight reviewers one of eight papers, for the highest total affinity. "
        f"Affinities run from 0 to 99. Each of you sees some of them, and one that neither sees is {UNSEEN_VALUE}."
    )

    def plan(self, view: View[Table]) -> str:
        scaling = f"Your screen multiplied them by {view.plan.scale:.1f}, and your partner's by another number."
        return f"{seen_cells_text(view.plan)}\n{scaling}"

    def move(self, move: Move) -> str:
        if move.name != PROPOSE:
            return move.name
        return f"{move.name} " + ", ".join(f"{reviewer} -> {paper}" for reviewer, paper in sorted(proposed(move)))

    def edge_question(self, view: View[Table], task: Task) -> str:
        return f"Which pairs of the best assignment have an affinity that only {_SEEN_BY[task]}?"

    def edge_request(self, view: View[Table], task: Task) -> str:
        return f"{self.edge_question(view, task)} Reply with one line each, as: reviewer -> paper. Or reply: none"

    def edge_choices(self, view: View[Table], task: Task) -> list[Choice]:
        """One for each reviewer, who gets one paper."""
        cells = candidates(view, task)
        choices = []
        for reviewer in dict.fromkeys(row for row, _ in cells):
            answers: dict[str, frozenset[Edge]] = {cell[1]: frozenset({cell}) for cell in cells if cell[0] == reviewer}
            question = (
                f"Which paper does {reviewer} get in the best assignment? Name it if only {_SEEN_BY[task]} its "
                f"affinity, and say none otherwise. Reply with one of: {', '.join(answers)}, none."
            )
            choices.append(Choice(question, answers | {"none": frozenset()}))
        return choices

    def partners_question(self, question: Question, task: Task) -> str:
        return "do you see the affinity of {} for {}".format(*question.subjects)
