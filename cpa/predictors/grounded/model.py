"""The grounded model. docs/method.md describes it.

Each mention of an edge is read by itself, and an edge's state pools its mentions and what the player sees of it. A few
layers let it trade with the edges that share its ends. A head then scores each candidate, or answers a ToM question.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.extensions.grounding import Grounding
from cpa.predictors.grounded import GroundedDeclared
from cpa.predictors.grounded.graphs import Batch, Graph, Layout, Reading, batch_of, chat_of, graph_of, numbers
from cpa.predictors.grounded.layers import Body, States, given_of
from cpa.predictors.grounded.meanings import Meanings
from cpa.predictors.grounded.questions import AnswerHead, Asked, asked, nodes_at, subject_states
from cpa.predictors.grounded.sets import Choice, EdgeHead, Scores, choice_of
from cpa.predictors.interface.examples import Example, Inputs, Truth
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.neural.loop import without_collecting
from cpa.predictors.neural.network import layer_name
from cpa.predictors.neural.predictor import ToMNetwork, answer_loss, likeliest_answers
from cpa.predictors.sites import INPUT, Block, batched_site, is_watched

_PRIOR_VIEWS = 120  # The weight decay is this over the number of training views.
_LEAST_VIEWS = 60
_READER_DECAY = 2.0  # Redrawing multiplies the plans, but not the chats.
_TOM_EPOCH = 128  # Views. Answers rest on the chat alone, which redrawing does not multiply, so they overfit sooner.
_GROUNDING = 0.25  # The weight of `Body`'s grounding error in the loss.
_SETTLING = 0.75  # With redrawn games it overfits little, so an early epoch is best on validation by chance.
_WARM_UP = 0.1  # This share of the training raises the rate.


@dataclass(frozen=True)
class Encoded:
    view: View
    layout: Layout
    graphs: Sequence[Graph]  # For OMK and PMK the end of the game comes first. Then each moment that has a question.
    questions: Mapping[Task, Sequence[Asked]]
    choice: Choice | None = None
    tom_input: States | None = None  # For the first graph.


class Output(NamedTuple):
    scores: Scores | None
    answers: dict[Task, Tensor]  # Logits, by question and answer.
    grounding_error: Tensor | float = 0.0


def _views(batch: Sequence[Encoded]) -> list[View]:
    return [item.view for item in batch]


def _choices(batch: Sequence[Encoded]) -> list[Choice]:
    return [item.choice for item in batch if item.choice]


def _blocks(batch: Sequence[Encoded]) -> list[Block]:
    """One for each graph, in the order of `Grounded._joined`."""
    firsts = [Block(item.view, list(item.layout.edges)) for item in batch]
    return [*firsts, *(block for block, item in zip(firsts, batch, strict=True) for _ in item.graphs[1:])]


class Grounded(GroundedDeclared, ToMNetwork):
    clip = 5.0
    pads = False
    decay = 1.0

    def build(self) -> None:
        spec, options, environment = self.spec, self.options, self.environment
        self.reading = Reading(
            Grounding.of(environment),
            environment.has_clock,
            spec.reads("V"),
            options.leaked_args,
            options.image_encoder,
        )
        if self.task.is_tom:
            self.filled_epoch = _TOM_EPOCH
        self.meanings = Meanings(spec.text_encoder)
        self.body = Body(self.reading, options.width, options.layers, options.dropout)
        # Every run has all heads and room for all ToM input, so that an ablation's runs begin as the same model.
        self.edge_head = EdgeHead(options.width, Grounding.of(environment).set_width)
        heads = {task: AnswerHead(environment, task, options.width, options.dropout) for task in environment.tom_tasks}
        self.answer_heads = nn.ModuleDict({layer_name(task): head for task, head in heads.items()})
        self.slot_width = max([options.width, *(head.table_width for head in heads.values())])
        self.tom = nn.Parameter(torch.zeros(len(heads) * self.slot_width, options.width))

    def _head(self, task: Task) -> AnswerHead:
        return cast(AnswerHead, self.answer_heads[layer_name(task)])

    def optimiser(self) -> torch.optim.Optimizer:
        readers = self.body.reader_parameters()
        others = [weights for weights in self.parameters() if not any(weights is reader for reader in readers)]
        groups = [{"params": readers, "weight_decay": _READER_DECAY}, {"params": others, "weight_decay": self.decay}]
        return torch.optim.AdamW(groups, self.options.rate, fused=True)

    def rate_share(self, progress: float) -> float:
        return min(progress / _WARM_UP, 1) * (1 + math.cos(math.pi * progress)) / 2

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        texts = {text for example in training for text in chat_of(example.view, self.reading).texts if text}
        self.meanings.fit(sorted(texts))
        with without_collecting():
            examples = [*training, *self.redrawn(training, self.options.redraws)]
        if len(examples) > len(training) and not self.task.is_tom:
            self.unkept_share = _SETTLING
        self.decay = _PRIOR_VIEWS / max(len(examples), _LEAST_VIEWS)
        super().fit(examples, validation)

    def _at_moments(self, view: View, tasks: Sequence[Task], *, with_end: bool = False) -> Encoded:
        """The view's graph at each moment that these tasks ask about. If there is none, that at its end."""
        steps = [view.step(question.second) for question in view.questions] if tasks else []
        end = [view.duration - 1] if with_end or not steps else []
        moments = list(dict.fromkeys([*end, *steps]))
        layouts, graphs = zip(*(graph_of(view.until(at), self.reading, self.meanings) for at in moments), strict=True)
        timed = list(zip(view.questions, map(moments.index, steps), strict=False))
        questions = {task: [asked(question, task, graph, layouts[0]) for question, graph in timed] for task in tasks}
        return Encoded(view, layouts[0], graphs, questions)

    def _slot(self, inputs: Inputs, task: Task, layout: Layout) -> Tensor:
        """One task's ToM input, with a row for each edge and then each node."""
        if task in inputs.features:
            rows = torch.as_tensor(inputs.features[task]).float()
        else:
            given = inputs.guesses.get(task) or [(answer, 1.0) for answer in inputs.labels.get(task, ())]
            rows = self._head(task).table(inputs.view, task, layout, given)
        return F.pad(rows, (0, self.slot_width - rows.shape[1]))

    def encode(self, inputs: Inputs) -> Encoded:
        view = inputs.view
        if self.task.is_tom:
            return self._at_moments(view, [self.task])
        at_moments = self._at_moments(view, self.spec.joint_tasks, with_end=True)
        layout = at_moments.layout
        tom_input = None
        if inputs.features or inputs.guesses or inputs.labels:
            slots = torch.cat([self._slot(inputs, task, layout) for task in self.environment.tom_tasks], 1)
            tom_input = States(*slots.split([len(layout.edges), len(layout.nodes)]))
        return replace(at_moments, choice=choice_of(view, self.task, layout, self.reading), tom_input=tom_input)

    def _tom_input(self, batch: Sequence[Encoded]) -> States | None:
        """A run that is given ToM input asks no questions, so each of its views has one graph."""
        if not any(item.tom_input for item in batch):
            return None

        def zeros(rows: Tensor) -> Tensor:
            return torch.zeros(len(rows), len(self.tom))

        given = [item.tom_input or (zeros(item.graphs[0].edges), zeros(item.graphs[0].nodes)) for item in batch]
        return States(*(torch.cat(rows).to(self.device) for rows in zip(*given, strict=True)))

    def _joined(self, batch: Sequence[Encoded]) -> tuple[Batch, dict[Task, Tensor]]:
        """All graphs, with the views' first ones at the front. Also each task's questions, as rows of `Asked`."""
        graphs = [item.graphs[0] for item in batch]
        rows: dict[Task, list[tuple[int, ...]]] = {task: [] for task in batch[0].questions}
        for place, item in enumerate(batch):
            graph_rows = [place, *range(len(graphs), len(graphs) + len(item.graphs) - 1)]
            graphs += item.graphs[1:]
            for task, questions in item.questions.items():
                rows[task] += [(graph_rows[graph], *rest) for graph, *rest in questions]
        joined = batch_of(graphs, self.device)
        questions_by_task = {task: numbers(rows[task], self.device).view(-1, len(Asked._fields)) for task in rows}
        return joined, questions_by_task

    def forward(self, batch: Sequence[Encoded]) -> Output:
        if not self.training and not self.task.is_tom:  # Joint tasks count in training alone.
            batch = [replace(item, graphs=item.graphs[:1], questions={}) for item in batch]
        joined, questions = self._joined(batch)
        tom_input = self._tom_input(batch)
        blocks = _blocks(batch) if is_watched() else ()
        if blocks:
            batched_site(INPUT, given_of(joined.graph, tom_input), blocks)
        projected = States(*(rows @ self.tom for rows in tom_input)) if tom_input else None
        states, grounding_errors = self.body(joined, projected, blocks)
        answers = {task: self._head(task)(_views(batch), questions[task], joined, states) for task in questions}
        if self.task.is_tom:
            return Output(None, answers)
        edge_count = sum(len(choice.layout.edges) for choice in _choices(batch))
        grounding_error = (grounding_errors * (joined.graph.of_edges.place < edge_count)).sum()
        return Output(self.edge_head(states.edges[:edge_count]), answers, grounding_error)

    def _answer_loss(
        self, batch: Sequence[Encoded], output: Output, task: Task, answers: list[Sequence[str]]
    ) -> Tensor:
        head = self._head(task)
        if self.training:
            head.count([answer for of_view in answers for answer in of_view])
        return answer_loss(output.answers[task], answers, head.answers(_views(batch)))

    def loss(self, batch: Sequence[Encoded], output: Output, truths: Sequence[Truth]) -> Tensor:
        """On validation games only its own task counts, so that every ablation keeps its epoch by the same rule."""
        if output.scores is None:
            return self._answer_loss(batch, output, self.task, [truth.answers for truth in truths])
        loss = self.edge_head.loss(_choices(batch), output.scores, truths)
        if not self.training:
            return loss
        for task in output.answers:
            weight = _questions_a_view(batch)
            loss = loss + weight * self._answer_loss(batch, output, task, [truth.tom_answers[task] for truth in truths])
        has_sets = all(choice.allowed for choice in _choices(batch))
        if not has_sets:
            loss = loss + _GROUNDING * output.grounding_error / len(batch)
        if self.task is Task.OMK or not has_sets:  # Among allowed sets, PMK gains nothing from the rest of the plan.
            loss = loss + self.edge_head.plan_loss(_choices(batch), output.scores, truths)
        return loss

    def decode(self, batch: Sequence[Encoded], output: Output) -> list[Prediction]:
        if output.scores is not None:
            return self.edge_head.decode(_choices(batch), output.scores)
        head = self._head(self.task)
        return likeliest_answers(head.leaning(output.answers[self.task]), _views(batch), head.answers(_views(batch)))

    def features(self, views: Sequence[View]) -> list[Tensor]:
        """The state of each edge and then of each node, at the view's end."""
        joined, _ = self._joined([self._at_moments(view, []) for view in views])
        states, _ = self.body(joined)
        edges = states.edges.split(joined.first_edges.diff().tolist())
        nodes = states.nodes.split(joined.first_nodes.diff().tolist())
        return list(map(torch.cat, zip(edges, nodes, strict=True)))

    def probe_states(self, inputs: Sequence[Inputs], task: Task) -> Tensor:
        views = [item.view for item in inputs]
        joined, questions = self._joined([self._at_moments(view, [task]) for view in views])
        states, _ = self.body(joined)
        head = self._head(task)
        if not head.points:
            return subject_states(questions[task], joined, states)
        # A probe names a node, so each gets its own columns.
        question, node = nodes_at(questions[task], joined)
        laid_out = states.nodes.new_zeros(len(questions[task]), len(head.answers(views)), self.options.width)
        laid_out[question, head.columns(views, self.device)] = states.nodes[node]
        return laid_out[:, len(head.words) : len(head.words) + len(head.names)].flatten(1)


def _questions_a_view(batch: Sequence[Encoded]) -> float:
    """So that a question weighs as much as an edge does."""
    return sum(len(item.view.questions) for item in batch) / len(batch)
