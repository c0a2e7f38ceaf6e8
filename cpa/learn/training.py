"""The training loop that all models share."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeVar

import torch

from cpa.errors import CpaError
from cpa.game.tasks import edge_f1, weighted_f1
from cpa.learn.devices import half_precision
from cpa.learn.model import Model, Truth
from cpa.runs.stopping import check_stop

EVALUATION_BATCH = 16
T = TypeVar("T")


@dataclass(frozen=True)
class Example:
    encoded: Any
    truth: Truth
    length: int


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[first : first + size] for first in range(0, len(items), size))


def batches(examples: Sequence[Example], size: int, rng: random.Random) -> list[Sequence[Example]]:
    """Views of about one length together, so that little is padding, but never the same batches twice."""
    grouped = list(chunks(sorted(examples, key=lambda example: example.length * rng.uniform(0.8, 1.25)), size))
    return rng.sample(grouped, len(grouped))


def out_of_memory(model: Model) -> CpaError:
    return CpaError(
        f"{model.device} ran out of memory on a single view. "
        "Use fewer workers, --size compact, modalities without V, or --device cpu."
    )


class Stepper:
    """Optimiser steps in mixed precision. When memory runs out it halves the batch and accumulates gradients."""

    def __init__(self, model: Model) -> None:
        self.model, self.optimiser = model, model.optimiser()
        self.half = half_precision(model.device)
        self.scaler = torch.amp.GradScaler(model.device.type, enabled=self.half is torch.float16)
        self.at_once = model.schedule.batch

    def __call__(self, batch: Sequence[Example]) -> float:
        while True:
            try:
                loss = self.gradients(batch)
                break
            except torch.OutOfMemoryError:
                if self.at_once == 1:
                    raise out_of_memory(self.model) from None
                self.at_once //= 2
        if clip := self.model.schedule.clip:
            self.scaler.unscale_(self.optimiser)
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), clip)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return loss

    def gradients(self, batch: Sequence[Example]) -> float:
        self.optimiser.zero_grad()
        total = 0.0
        for part in chunks(batch, self.at_once):
            encoded = [example.encoded for example in part]
            with torch.autocast(self.model.device.type, self.half, enabled=self.half is not None):
                output = self.model(encoded)
            loss = self.model.loss(encoded, output, [example.truth for example in part]) * len(part) / len(batch)
            self.scaler.scale(loss).backward()
            total += loss.item()
        return total


def in_batches(
    model: Model, items: Sequence[T], lengths: Sequence[int], work: Callable[[list[T]], Sequence[Any]]
) -> list[Any]:
    """`work`'s result for each item, in their order, computed without gradients in batches of about one length."""
    model.eval()
    order, size = sorted(range(len(items)), key=lengths.__getitem__), EVALUATION_BATCH
    results: dict[int, Any] = {}
    while len(results) < len(order):
        check_stop()
        places = order[len(results) : len(results) + size]
        try:
            with torch.no_grad():
                results.update(zip(places, work([items[place] for place in places]), strict=True))
        except torch.OutOfMemoryError:
            if (size := size // 2) == 0:
                raise out_of_memory(model) from None
    return [results[place] for place in range(len(items))]


def validate(model: Model, examples: Sequence[Example]) -> tuple[float, float]:
    """The loss and the F1."""

    def work(batch: list[Example]) -> list[tuple[float, Any]]:
        encoded = [example.encoded for example in batch]
        output = model(encoded)
        loss = _finite(model.loss(encoded, output, [example.truth for example in batch]).item())
        return [(loss, rows) for rows in model.decode(encoded, output)]

    losses, decoded = zip(*in_batches(model, examples, [example.length for example in examples], work), strict=True)
    if model.task.is_tom:
        answers = [answer for example in examples for answer in example.truth.answers]
        return fmean(losses), weighted_f1(answers, [row.predicted for rows in decoded for row in rows])
    accepted = [{(row.ingredient, row.product) for row in rows if row.predicted} for rows in decoded]
    return fmean(losses), fmean(map(edge_f1, accepted, [example.truth.missing for example in examples]))


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise CpaError(f"Training diverged: the loss became {loss}. Retry with another seed, or on the CPU.")
    return loss


def fit(
    model: Model,
    training: Sequence[Example],
    validation: Sequence[Example],
    on_epoch: Callable[[dict[str, float]], None] = lambda row: None,
) -> int:
    """Trains with early stopping, leaves the model at its best epoch on validation, and returns that epoch."""
    schedule, step, rng = model.schedule, Stepper(model), random.Random(model.spec.seed)
    best, best_epoch, weights = None, 0, {}
    for epoch in range(1, (model.spec.epochs or 0) + 1):
        began, total = time.perf_counter(), 0.0
        model.train()
        for batch in batches(training, schedule.batch, rng):
            check_stop()
            total += _finite(step(batch)) * len(batch)
        loss, f1 = validate(model, validation)
        merit = (round(f1, 6), -loss) if schedule.select_on == "f1" else (-loss, f1)
        if best is None or merit > best:
            best, best_epoch = merit, epoch
            weights = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        row = {"epoch": epoch, "loss": total / len(training), "validation_loss": loss, "validation_f1": f1}
        on_epoch(row | {"seconds": time.perf_counter() - began})
        if epoch - best_epoch >= schedule.patience and epoch >= schedule.least_epochs:
            break
    model.load_state_dict(weights)
    return best_epoch
