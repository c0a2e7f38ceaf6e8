"""The grounded model.

Each mention of a material is read on its own, and a material's state pools its mentions and its neighbours in
the plan. An edge is scored from its two materials and the messages that name both. A completion of the plan
scores the sum of its edges and recipes, and a softmax runs over the completions that the game allows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional as F

from cpa.core.decoding import best_expected_f1
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.vocabulary import NOT_SURE
from cpa.predictors.grounded import GroundedDeclared, evidence
from cpa.predictors.grounded.completions import COMPLETION_WIDTH
from cpa.predictors.grounded.tensors import (
    EDGE_WIDTH,
    RECIPE_WIDTH,
    AnswerTables,
    PossibleAnswers,
    ReadingSettings,
    ViewTables,
    stack,
    view_answers,
    view_tables,
)
from cpa.predictors.interface.examples import Inputs, Truth
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.neural.dropout import Dropout
from cpa.predictors.neural.images import image_encoder
from cpa.predictors.neural.predictor import ToMNetwork, answer_loss, likeliest_answers
from cpa.predictors.neural.text import text_encoder

_GAIN = 12  # The few weights on whole recipes and completions must grow large before the layers overfit.
_TEMPER = 0.4  # Weighted F1 rewards guessing rare answers more often than they are likeliest.
_TEXT_WIDTH = 8
_IMPOSSIBLE = -20.0  # The logit of an Intention outside the plan: finite, since people do give such answers.


@dataclass(frozen=True)
class Encoded:
    view: View
    moments: Sequence[ViewTables]  # For CPA the end of the game; for ToM each question's second.
    possible: PossibleAnswers | None


def _pooled(
    values: Float[Tensor, "row width"], groups: Int[Tensor, " row"], count: int
) -> Float[Tensor, "group width"]:
    return values.new_zeros(count, *values.shape[1:]).index_add(0, groups, values)


class Grounded(GroundedDeclared, ToMNetwork):
    def build(self) -> None:
        spec = self.spec
        width = self.options.width
        dropout = self.options.dropout

        def layer(before: int, after: int) -> nn.Module:
            return nn.Sequential(nn.Linear(before, after), nn.ReLU(), Dropout(dropout))

        images = self.options.image_encoder
        self.reading = ReadingSettings(spec.modalities, self.options.leaked_args, spec.text_encoder, images)
        self.width = width
        mention = evidence.MENTION_WIDTH + (2 * _TEXT_WIDTH if spec.text_encoder else 0)
        self.given = evidence.PLAN_WIDTH + evidence.ASKED_WIDTH
        if "V" in spec.modalities:
            self.given += evidence.SIGHT_WIDTH
        if images:
            self.given += image_encoder(images).width
        self.node = nn.Linear(self.given + mention, width)
        self.neighbours = nn.Linear(2 * width, width)
        self.activate = nn.Sequential(nn.ReLU(), Dropout(dropout))
        if self.task is Task.INTENTION:
            self.pointer = nn.Sequential(layer(2 * width, width), nn.Linear(width, 1))
            self.not_sure = nn.Sequential(layer(width, width), nn.Linear(width, 1))
        elif self.task.is_tom:
            self.shares = nn.Buffer(torch.ones(len(self.answers)))  # Of the answers in training.
            self.answer = nn.Sequential(layer(2 * width, width), nn.Linear(width, len(self.answers)))
        else:
            self.edge = nn.Sequential(layer(2 * width + 2 * mention + EDGE_WIDTH, width), nn.Linear(width, 1))
            self.recipe = nn.Linear(RECIPE_WIDTH, 1)
            self.completion = nn.Linear(COMPLETION_WIDTH, 1, bias=False)
            for weights in (*self.recipe.parameters(), *self.completion.parameters()):
                nn.init.zeros_(weights)
        self.text = None
        if spec.text_encoder:
            encoded = text_encoder(spec.text_encoder).width
            self.text = nn.Sequential(Dropout(dropout), nn.Linear(encoded, _TEXT_WIDTH), nn.Sigmoid())
        # Zero at first, so that all ablations of one seed begin as the same model.
        self.tom_width = evidence.LABEL_WIDTH if spec.is_oracle else width
        self.tom = nn.Parameter(torch.zeros(len(spec.tom_tasks) * self.tom_width, width))

    def optimiser(self) -> torch.optim.Optimizer:
        decay = 0.5 if self.task.is_tom else 2.0  # A view has several questions, but one plan.
        return torch.optim.AdamW(self.parameters(), self.options.rate, weight_decay=decay, fused=True)

    def _at_questions(self, view: View, task: Task) -> list[ViewTables]:
        return [view_tables(view.until(q.second), self.reading, q.form(task) == "self") for q in view.questions]

    def encode(self, inputs: Inputs) -> Encoded:
        view = inputs.view
        if self.task.is_tom:
            return Encoded(view, self._at_questions(view, self.task), None)
        end = view_tables(view, self.reading, False)
        columns = [end.nodes]
        for task in self.spec.tom_tasks:
            if task in inputs.labels:
                columns.append(torch.from_numpy(evidence.label_features(view, task, inputs.labels[task])))
            else:
                columns.append(
                    torch.as_tensor(inputs.features.get(task, torch.zeros(len(end.nodes), self.tom_width))).float()
                )
        return Encoded(view, [replace(end, nodes=torch.cat(columns, 1))], view_answers(view, self.reading, self.task))

    def _read(self, seen: ViewTables) -> tuple[Float[Tensor, "node width"], Float[Tensor, "mention feature"]]:
        mentions, count = seen.mentions, len(seen.nodes)
        if self.text:
            meaning = self.text(seen.texts)
            is_mine = evidence.is_own(mentions)
            mentions = torch.cat([mentions, meaning * is_mine, meaning * (1 - is_mine)], 1)
        heard = _pooled(mentions, seen.mentioned, count).log1p()
        given, tom = seen.nodes[:, : self.given], seen.nodes[:, self.given :]
        nodes = self.activate(self.node(torch.cat([given, heard], 1)) + tom @ self.tom)
        part, product = seen.known.T
        around = torch.cat([_pooled(nodes[part], product, count), _pooled(nodes[product], part, count)], 1)
        return nodes + self.activate(self.neighbours(around)), mentions

    def _states(self, moments: Sequence[ViewTables]) -> tuple[Tensor, list[int]]:
        """The states of all nodes, and where each moment's begin and the last one's end."""
        firsts = list(accumulate((len(moment.nodes) for moment in moments), initial=0))
        if not moments:
            return torch.zeros(0, self.width, device=self.device), firsts
        return self._read(*stack(moments, device=self.device))[0], firsts

    def forward(self, batch: Sequence[Encoded]) -> Tensor:
        """For ToM, logits by question and class. For CPA, the logit of each completion of each view."""
        moments = [moment for item in batch for moment in item.moments]
        if self.task.is_tom:
            return self._answers([item.view for item in batch], *self._states(moments))
        choices: AnswerTables
        seen, choices = stack(moments, [item.possible.choices for item in batch if item.possible], device=self.device)
        nodes, mentions = self._read(seen)
        together = _pooled(mentions[choices.links].flatten(1), choices.linked, len(choices.edges)).log1p()
        edges = self.edge(torch.cat([nodes[choices.edges].flatten(1), together, choices.relations], 1))
        recipes = _pooled(edges[choices.part], choices.part_of, len(choices.recipes)) + _GAIN * self.recipe(
            choices.recipes
        )
        members = _pooled(recipes[choices.member], choices.member_of, len(choices.completions))
        return (members + _GAIN * self.completion(choices.completions))[:, 0].float()

    def _numbers(self, values: Sequence[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def _materials(self, views: Sequence[View]) -> tuple[str, ...]:
        """Those of its own corpus, and then any others that these views have."""
        return tuple(
            dict.fromkeys((*self.environment.names, *(name for view in views for name in view.plan.materials)))
        )

    def _places(self, views: Sequence[View]) -> tuple[Int[Tensor, " node"], Int[Tensor, " node"]]:
        """Each node's question, and its material's number."""
        number_of = {material: number for number, material in enumerate(self._materials(views))}
        plans = [view.plan for view in views for _ in view.questions]
        return (
            self._numbers([question for question, plan in enumerate(plans) for _ in plan.nodes]),
            self._numbers([number_of[material] for plan in plans for material in plan.materials]),
        )

    def _subjects(self, views: Sequence[View], task: Task, nodes: Tensor, firsts: Sequence[int]) -> Tensor:
        """The state of each question's material; zeros for one that is not in the plan."""
        asked = [(view.plan.materials, question.subject(task)) for view in views for question in view.questions]
        rows = [
            first + materials.index(name) if name in materials else len(nodes)
            for (materials, name), first in zip(asked, firsts, strict=False)
        ]
        return F.pad(nodes, (0, 0, 0, 1))[self._numbers(rows)]

    def _answers(self, views: Sequence[View], nodes: Tensor, firsts: Sequence[int]) -> Tensor:
        question, material = self._places(views)
        whole = _pooled(nodes, question, len(firsts) - 1) / self._numbers(firsts).diff()[:, None]
        if self.task is not Task.INTENTION:
            return self.answer(torch.cat([self._subjects(views, self.task, nodes, firsts), whole], 1))
        pointed = self.pointer(torch.cat([nodes, whole[question]], 1))[:, 0]
        logits = pointed.new_full((len(whole), len(self._materials(views))), _IMPOSSIBLE).index_put(
            (question, material), pointed
        )
        return torch.cat([self.not_sure(whole), logits], 1)

    def _by_view(self, batch: Sequence[Encoded], output: Tensor) -> list[tuple[PossibleAnswers, Tensor]]:
        possible = [item.possible for item in batch if item.possible]
        return list(zip(possible, output.split([len(answers.members) for answers in possible]), strict=True))

    def loss(self, batch: Sequence[Encoded], output: Tensor, truths: Sequence[Truth]) -> Tensor:
        if self.task.is_tom:
            if self.training and self.task is not Task.INTENTION:
                self.shares[:] += output.new_tensor([sum(t.answers.count(c) for t in truths) for c in self.answers])
            return answer_loss(output, truths, self.answers)
        losses = []
        for (possible, logits), truth in zip(self._by_view(batch, output), truths, strict=True):
            # The true completion, or the nearest if this plan breaks the rules.
            errors = np.abs(possible.members - np.array([edge in truth.missing for edge in possible.edges])).sum(1)
            losses.append(-logits.log_softmax(0)[int(errors.argmin())])
        return torch.stack(losses).mean()

    def decode(self, batch: Sequence[Encoded], output: Tensor) -> list[Prediction]:
        if self.task.is_tom:
            lean = 0 if self.task is Task.INTENTION else _TEMPER * self.shares.log()
            views = [item.view for item in batch]
            answers = (NOT_SURE, *self._materials(views)) if self.task is Task.INTENTION else self.answers
            return likeliest_answers(output - lean, views, answers)
        return [
            _best_guess(possible, logits.softmax(0).numpy()) for possible, logits in self._by_view(batch, output.cpu())
        ]

    def features(self, batch: Sequence[Encoded]) -> list[Tensor]:
        """Each material's state at the view's end, as if the partner were to answer about themselves."""
        nodes, firsts = self._states([view_tables(item.view, self.reading, False) for item in batch])
        return list(nodes.tensor_split(firsts[1:-1]))

    def probe_states(self, inputs: Sequence[Inputs], task: Task) -> Tensor:
        views = [item.view for item in inputs]
        nodes, firsts = self._states([moment for view in views for moment in self._at_questions(view, task)])
        if task is not Task.INTENTION:
            return self._subjects(views, task, nodes, firsts)
        # A probe names a material, so each gets its own columns.
        laid_out = nodes.new_zeros(len(firsts) - 1, len(self._materials(views)), self.width)
        return laid_out.index_put(self._places(views), nodes)[:, : len(self.environment.names)].flatten(1)


def _best_guess(possible: PossibleAnswers, chances: np.ndarray) -> Prediction:
    """Each edge's marginal probability, and the completion with the best expected F1."""
    best = possible.members[best_expected_f1(possible.members, chances)]
    marginals = np.minimum(chances @ possible.members, 1.0)
    return {edge: (float(p), bool(kept)) for edge, p, kept in zip(possible.edges, marginals, best, strict=True)}
