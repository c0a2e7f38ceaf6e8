"""The LSTM baseline of Bara et al. (2023), without its unused layers and its training faults."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from cpa.core.errors import CpaError
from cpa.core.tasks import Edge, Task
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.vocabulary import MINES
from cpa.environments.extensions.features import one_hot
from cpa.files import limits
from cpa.predictors.baseline import BaselineDeclared
from cpa.predictors.interface.examples import Inputs, Truth
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.neural.dropout import Dropout
from cpa.predictors.neural.predictor import answer_loss, likeliest_answers
from cpa.predictors.neural.sequence import SequenceModel
from cpa.predictors.neural.timeline import Projection, Timeline, TimelineReader

Names = tuple[str, ...]  # Of a plan matrix's rows, which are products, and its columns, which are ingredients.

_PLAN_WIDTH = 32
_EVERY = 10  # CPA is also trained to predict every this many seconds.


@lru_cache(maxsize=8192)
def _names_for(plan: Plan, usual: Names) -> Names:
    """A material that has no row of its own borrows one that this plan leaves empty."""
    if len(plan.materials) > len(usual):
        raise CpaError(
            f"This baseline has room for plans of {len(usual)} materials, and was given one of "
            f"{len(plan.materials)}. Train it on the corpus that has that plan."
        )
    strangers = iter([material for material in plan.materials if material not in usual])
    return tuple(name if name in plan.materials else next(strangers, name) for name in usual)


@lru_cache(maxsize=8192)
def _node_rows(plan: Plan, names: Names, tools: tuple[str, ...]) -> Float[Tensor, "node feature"]:
    rows = []
    for node in plan.nodes:
        first, *others = node.recipe or (None,)
        materials = [one_hot(node.material, names), one_hot(first, names), [float(name in others) for name in names]]
        rows.append(list(chain(*materials, one_hot(node.mine, MINES), one_hot(node.tool, tools))))
    return torch.tensor(rows)


@lru_cache(maxsize=4096)
def _matrix(edges: frozenset[Edge], names: Names) -> Float[Tensor, "product ingredient"]:
    matrix = torch.zeros(len(names), len(names))
    for part, product in edges:
        matrix[names.index(product), names.index(part)] = 1
    return matrix


class Baseline(BaselineDeclared, SequenceModel):
    def build(self) -> None:
        spec = self.spec
        width = self.size.width
        hidden = self.size.scaled(782)
        dropout = self.options.dropout
        self.usual_names = self.environment.names[: limits.TABLE_NODES]
        self.tools = CRAFTING.with_vocabulary(spec.vocabulary).tools
        side = len(self.usual_names)
        if self.task.is_tom:
            self.plan = nn.GRU(3 * side + len(MINES) + len(self.tools), _PLAN_WIDTH, batch_first=True)
            self.head = self.tom_head(_PLAN_WIDTH)
        else:
            self.head = nn.Sequential(
                *(nn.Linear(width + side**2, hidden), Dropout(dropout), nn.GELU(), Dropout(dropout)),
                *(nn.Linear(hidden, side**2), nn.GELU(), Dropout(dropout)),
            )
            for layer in self.head:
                if isinstance(layer, nn.Linear):
                    nn.init.xavier_uniform_(layer.weight)
                    nn.init.constant_(layer.bias, 0.01)
        self.reader = TimelineReader(spec, self.size, with_questions=self.task.is_tom)
        # At compact size the inputs are narrowed too: at full width they would be most of the cost.
        compact = spec.size == "compact"
        self.lstm = nn.LSTM(width // 2 if compact else sum(self.reader.widths.values()), width, batch_first=True)
        self.narrow = Projection(self.reader.widths, width // 2) if compact else None
        self.clip = 1 if self.task.is_tom else None
        self.least_epochs = 0 if compact else 102 if self.task.is_tom else 17

    def optimiser(self) -> torch.optim.Optimizer:
        kind = torch.optim.Adam if self.task.is_tom else torch.optim.AdamW
        return kind(self.parameters(), self.options.rate, weight_decay=1e-4, fused=True)

    def _names(self, plan: Plan) -> Names:
        return _names_for(plan, self.usual_names)

    def encode(self, inputs: Inputs) -> Timeline:
        return self.reader.encode(inputs)

    def states(self, batch: Sequence[Timeline], seconds: Tensor | None) -> Tensor:
        streams, length = self.reader(batch, self.device), max(timeline.view.duration for timeline in batch)
        if self.narrow:
            steps = self.narrow(streams, length)
        else:
            steps = torch.cat([stream.spread(length) for stream in streams.values()], -1)
        # cuDNN would run it in float16 even under bfloat16, where no scaler guards the gradients.
        with torch.autocast(steps.device.type, enabled=False):
            states = self.lstm(steps.float())[0]
        return states if seconds is None else states.take_along_dim(seconds[..., None], 1)

    def forward(self, batch: Sequence[Timeline]) -> Tensor:
        """For ToM, logits by question. For CPA, (view, time, product, ingredient): the end first, then every 10 s."""
        views = [timeline.view for timeline in batch]
        if self.task.is_tom:
            rows = [_node_rows(view.plan, self._names(view.plan), self.tools) for view in views]
            read = self.plan(pad_sequence(rows, batch_first=True).to(self.device))
            plans = torch.stack([steps[len(view.plan.nodes) - 1] for steps, view in zip(read[0], views, strict=True)])
            return self.head(self.head_inputs(batch, plans, self.states(batch, self.question_seconds(batch))))
        times = [torch.tensor([v.duration - 1, *range(0, v.duration, _EVERY)], device=self.device) for v in views]
        states = self.states(batch, pad_sequence(times, batch_first=True))
        matrices = torch.stack([_matrix(view.plan.edges, self._names(view.plan)) for view in views])
        plans = matrices.to(self.device).flatten(1)
        logits = self.head(torch.cat([states, plans[:, None].expand(-1, states.shape[1], -1)], -1))
        return logits.float().unflatten(-1, matrices.shape[1:]).softmax(-1)

    def loss(self, batch: Sequence[Timeline], output: Tensor, truths: Sequence[Truth]) -> Tensor:
        if self.task.is_tom:
            return answer_loss(output, [truth.answers for truth in truths], self.answers)
        rows, weights, targets = [], [], []
        for timeline, truth in zip(batch, truths, strict=True):
            view = timeline.view
            kept = {product for _, product in (truth.plan if self.task is Task.OMK else view.plan.edges)}
            rows.append([float(material in kept) for material in self._names(view.plan)])
            targets.append(_matrix(truth.missing, self._names(view.plan)))
            # Half for the end of the game and half for the times on the way: the official two passes in one.
            times, scale = len(range(0, view.duration, _EVERY)), (len(truth.missing) + 1) / 2
            weights.append([scale] + [scale / times] * times + [0.0] * (output.shape[1] - 1 - times))
        target = torch.stack(targets).to(self.device)[:, None]
        cells = -(10 * target * (output + 1e-6).log() + (1 - target) * (1 - output + 1e-6).log())
        by_time = (cells.mean(-1) * output.new_tensor(rows)[:, None]).mean(-1)
        loss = (by_time * output.new_tensor(weights)).sum(1).mean()
        return loss + 1e-5 * sum(p.square().sum() for p in self.parameters()) if self.training else loss

    def decode(self, batch: Sequence[Timeline], output: Tensor) -> list[Prediction]:
        if self.task.is_tom:
            return likeliest_answers(output, [timeline.view for timeline in batch], self.answers)
        decoder = decode_omk if self.task is Task.OMK else decode_pmk
        plans = [timeline.view.plan for timeline in batch]
        matrices = output[:, 0].tolist()
        return [decoder(plan, chances, self._names(plan)) for plan, chances in zip(plans, matrices, strict=True)]


def _row(chances: Sequence[Sequence[float]], product: str, among: Iterable[str], names: Names) -> dict[str, float]:
    return {part: chances[names.index(product)][names.index(part)] for part in among}


def decode_omk(plan: Plan, chances: Sequence[Sequence[float]], names: Names) -> dict[Edge, tuple[float, bool]]:
    """For each hidden recipe: all that score as much as the second best, if that beats a uniform guess."""
    edges: dict[Edge, tuple[float, bool]] = {}
    for product in plan.hidden:
        row = _row(chances, product, plan.materials, names)
        bar = min(sorted(row[part] for part in plan.materials[1:])[-2:], default=0.0)
        edges |= {(part, product): (chance, chance >= bar >= 1 / len(names)) for part, chance in row.items()}
    return edges


def decode_pmk(plan: Plan, chances: Sequence[Sequence[float]], names: Names) -> dict[Edge, tuple[float, bool]]:
    """For each known recipe but the goal's: all its edges, if an ingredient is among the row's best two."""
    edges: dict[Edge, tuple[float, bool]] = {}
    for product, parts in plan.recipes.items():
        row = _row(chances, product, plan.materials[1:], names)
        lacking = product != plan.goal and not set(parts).isdisjoint(sorted(row, key=row.__getitem__)[-2:])
        edges |= {(part, product): (chance, lacking) for part, chance in _row(chances, product, parts, names).items()}
    return edges
