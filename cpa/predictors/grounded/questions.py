"""The ToM questions of a view: where in its graph each points, and the head that answers them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import global_mean_pool

from cpa.core.environment import Environment
from cpa.core.events import Question
from cpa.core.tasks import Task
from cpa.core.view import View, node_names
from cpa.predictors.grounded.graphs import Batch, Layout, numbers
from cpa.predictors.grounded.layers import States
from cpa.predictors.neural.dropout import Dropout

NOWHERE = -1
_FORMS = ("partner", "self")
_IMPOSSIBLE = -20.0  # The logit of a name outside the plan: finite, since people do give such answers.
_TEMPER = 0.4  # Weighted F1 rewards guessing rare answers more often than they are likeliest.


class Asked(NamedTuple):
    """One question, by its rows."""

    graph: int  # Of the view as it stood then.
    edge: int
    node: int
    is_about_self: bool


def asked(question: Question, task: Task, graph: int, layout: Layout) -> Asked:
    """Its subject is a node, or else the edge between its two subjects, or else nothing in the plan."""
    subject = question.subject(task)
    node = layout.nodes.get(subject or "", NOWHERE)
    is_about_an_edge = subject is not None and subject not in question.subjects
    edge = layout.edges.get(question.subjects, NOWHERE) if is_about_an_edge else NOWHERE
    return Asked(graph, edge, node, question.form(task) == "self")


def _rows_or_zeros(states: Tensor, rows: Int[Tensor, " question"], firsts: Int[Tensor, " question"]) -> Tensor:
    return F.pad(states, (0, 0, 0, 1)).index_select(0, torch.where(rows == NOWHERE, len(states), firsts + rows))


def subject_states(questions: Int[Tensor, "question 4"], batch: Batch, states: States) -> Tensor:
    graph, edge, node, _ = questions.T
    of_edges = _rows_or_zeros(states.edges, edge, batch.first_edges[graph])
    return of_edges + _rows_or_zeros(states.nodes, node, batch.first_nodes[graph])


def nodes_at(questions: Int[Tensor, "question 4"], batch: Batch) -> tuple[Tensor, Tensor]:
    """For each node of each question's graph: that question, and the node's row."""
    graph = questions[:, 0]
    counts = batch.first_nodes.diff()[graph]
    question = torch.repeat_interleave(counts)
    in_graph = torch.arange(len(question), device=graph.device) - (counts.cumsum(0) - counts)[question]
    return question, batch.first_nodes[graph][question] + in_graph


def _of_form(logits: Tensor, forms: Int[Tensor, " question"]) -> Tensor:
    """`logits` has columns that all questions share, and then those of each form."""
    shared, about_partner, about_self = logits.tensor_split(1 + len(_FORMS), 1)
    return shared + torch.where(forms[:, None] == 1, about_self, about_partner)


class AnswerHead(nn.Module):
    """Answers from the subject's state. An answer that is a name is scored from that node's state."""

    def __init__(self, environment: Environment, task: Task, width: int, dropout: float) -> None:
        super().__init__()
        self.names = environment.names
        self.words = tuple(answer for answer in environment.answers[task] if answer not in self.names)
        self.points = len(self.words) < len(environment.answers[task])
        self.shares = nn.Buffer(torch.ones(len(self.words)))  # Of the answers in training.

        def scorer(count: int) -> nn.Module:
            return nn.Sequential(
                nn.Linear(2 * width, width), nn.ReLU(), Dropout(dropout), nn.Linear(width, (1 + len(_FORMS)) * count)
            )

        self.word = scorer(len(self.words))
        self.pointer = scorer(1) if self.points else None

    @property
    def table_width(self) -> int:
        return 2 * len(_FORMS) * (len(self.words) + 1)

    def answers(self, views: Sequence[View]) -> tuple[str, ...]:
        """What the columns of its logits stand for. The views may have names that its own corpus has not."""
        in_views = (name for view in views for name in node_names(view.plan))
        return (*self.words, *dict.fromkeys((*self.names, *in_views))) if self.points else self.words

    def columns(self, views: Sequence[View], device: torch.device) -> Tensor:
        """In the order of `nodes_at`."""
        column_of = {answer: column for column, answer in enumerate(self.answers(views))}
        return numbers([column_of[n] for view in views for _ in view.questions for n in node_names(view.plan)], device)

    def forward(
        self, views: Sequence[View], questions: Int[Tensor, "question 4"], batch: Batch, states: States
    ) -> Float[Tensor, "question answer"]:
        wholes = global_mean_pool(states.nodes, batch.graph_of_node, len(batch.first_nodes) - 1)
        wholes = wholes.index_select(0, questions[:, 0])
        forms = questions[:, 3]
        logits = _of_form(self.word(torch.cat([subject_states(questions, batch, states), wholes], 1)), forms)
        if self.pointer is None:
            return logits
        question, node = nodes_at(questions, batch)
        pointed = _of_form(self.pointer(torch.cat([states.nodes[node], wholes[question]], 1)), forms[question])[:, 0]
        padded = F.pad(logits, (0, len(self.answers(views)) - len(self.words)), value=_IMPOSSIBLE)
        return padded.index_put((question, self.columns(views, node.device)), pointed)

    def count(self, answers: Sequence[str]) -> None:
        self.shares.add_(self.shares.new_tensor([answers.count(word) for word in self.words]))

    def leaning(self, logits: Tensor) -> Tensor:
        """Towards the rare answers."""
        return logits if self.points else logits - _TEMPER * self.shares.log()

    def table(self, view: View, task: Task, layout: Layout, given: Sequence[tuple[str, float]]) -> Tensor:
        """Answers with their probabilities as a row for each edge and node: by form, their sum and the first one."""
        table = np.zeros((len(layout.edges) + len(layout.nodes), len(_FORMS), 2, len(self.words) + 1), np.float32)
        for question, (answer, chance) in zip(view.questions, given, strict=False):
            _, edge, node, is_about_self = asked(question, task, 0, layout)
            chances = np.zeros(len(self.words) + 1)
            if answer in self.words:
                chances[:-1] = (1 - chance) / max(len(self.words) - 1, 1)
                chances[self.words.index(answer)] = chance
            else:
                node = layout.nodes.get(answer, NOWHERE)
                chances[-1] = chance
            row = edge if node == NOWHERE else len(layout.edges) + node
            if row != NOWHERE:
                total, first = table[row, int(is_about_self)]
                first += chances * (not total.any())
                total += chances
        return torch.from_numpy(np.log1p(table).reshape(len(table), self.table_width))
