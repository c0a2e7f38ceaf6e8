"""A view as text for a language model, and its reply as edges."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import islice

from cpa.core.environment import Extension
from cpa.core.events import Move, Question, Utterance
from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates

_LACKING = {Task.OMK: "you were", Task.PMK: "your partner was"}


@dataclass(frozen=True)
class Choice:
    """A question with few enough answers to score them all. No two choices of a view share an edge."""

    question: str
    answers: Mapping[str, frozenset[Edge]]  # Each with the edges that it calls missing.

    @staticmethod
    def yes_or_no(question: str, edges: Set[Edge]) -> "Choice":
        return Choice(f"{question} Reply with one of: yes, no.", {"yes": frozenset(edges), "no": frozenset()})


class Prompts(Extension):
    """By default the plan is a list of edges, and a reply gives an edge a line."""

    rules = "You and a partner are working out a plan. Each of you was shown a part of it."

    def plan(self, view: View) -> str:
        return "\n".join(f"{source} -> {target}" for source, target in sorted(view.plan.edges))

    def move(self, move: Move) -> str:
        return " ".join([move.name, *filter(None, move.args)])

    def edge_question(self, view: View, task: Task) -> str:
        return f"Which edges of the plan {_LACKING[task]} not shown?"

    def edge_request(self, view: View, task: Task) -> str:
        """The question, with how to reply in free text."""
        return f"{self.edge_question(view, task)} Reply with one line each, as: a -> b. Or reply: none"

    def edge_choices(self, view: View, task: Task) -> list[Choice]:
        """The question in parts, for a model whose answers are scored."""
        return [
            Choice.yes_or_no(
                f"Is {source} -> {target} an edge of the plan that {_LACKING[task]} not shown?", {(source, target)}
            )
            for source, target in candidates(view, task)
        ]

    def names_targets_only(self, task: Task) -> bool:
        """Whether a reply names a target to mean all of its edges."""
        return False

    def edge_reply(self, edges: Set[Edge], task: Task) -> str:
        """The right reply, for a solved example. Empty if there are no edges."""
        return "\n".join(f"{source} -> {target}" for source, target in sorted(edges))

    def read_edges(self, reply: str, view: View, task: Task) -> set[Edge]:
        """Each line, or part of one, that names two nodes which an edge can join."""
        edges: set[Edge] = set()
        for part in re.split(r"[\n;,]", reply):
            names = view.plan.read(Utterance(0, view.player, part)).names
            if len(names) == 2:
                possible = (
                    (a, b) for a, b in (names, names[::-1]) if a in view.plan.sources and b in view.plan.targets
                )
                edges.update(islice(possible, 1))
        return edges

    def partners_question(self, question: Question, task: Task) -> str:
        """As the partner is asked it, without the question mark."""
        return f"do you know {question.subject(task)}"

    def offered_answers(self, view: View, task: Task, answers: Sequence[str]) -> Sequence[str]:
        """Those of the task's `answers` that make sense in this game."""
        return answers

    def read_answers(self, line: str, view: View, task: Task, answers: Sequence[str]) -> list[str]:
        """All that the line gives."""
        return [answer for answer in answers if re.search(rf"\b{answer}\b", line, re.IGNORECASE)]

    def unsure(self, task: Task, answers: Sequence[str]) -> str:
        """The answer that stands in for a reply that cannot be read."""
        return answers[0]
