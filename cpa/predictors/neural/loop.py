"""The training loop that all models share."""

import gc
import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, repeat
from statistics import fmean
from typing import Any, TypeVar

import torch

from cpa.core.errors import CpaError
from cpa.core.stopping import check_stop
from cpa.core.tasks import edge_f1, weighted_f1
from cpa.core.view import View
from cpa.devices.cards import advising_on_memory, half_precision, is_out_of_memory
from cpa.predictors.checking import as_rows
from cpa.predictors.interface.examples import Example, Truth
from cpa.predictors.neural.network import Network

EVALUATION_BATCH = 16
T = TypeVar("T")


@dataclass(frozen=True)
class Encoded:
    encoded: Any
    truth: Truth
    view: View
    is_redrawn: bool = False


@contextmanager
def without_collecting() -> Iterator[None]:
    """While thousands of examples are made, each full collection would walk all that were made before."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@without_collecting()
def encoded(model: Network, examples: Sequence[Example]) -> list[Encoded]:
    prepared = []
    for example in examples:
        check_stop()  # Encoding a view's chat for the first time can be slow.
        prepared.append(Encoded(model.encode(example.inputs), example.truth, example.view, example.is_redrawn))
    return prepared


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[first : first + size] for first in range(0, len(items), size))


def batches(examples: Sequence[Encoded], size: int, rng: random.Random) -> list[Sequence[Encoded]]:
    """Views of about one length together, so that little is padding, but never the same batches twice."""
    grouped = list(chunks(sorted(examples, key=lambda example: example.view.duration * rng.uniform(0.8, 1.25)), size))
    return rng.sample(grouped, len(grouped))


def shuffled_batches(examples: Sequence[Encoded], size: int, rng: random.Random) -> list[Sequence[Encoded]]:
    """Of about one size, since a last batch of two views would take as large a step as the others."""
    count = math.ceil(len(examples) / size)
    shuffled = rng.sample(examples, len(examples))
    return [shuffled[first::count] for first in range(count)]


def epoch_examples(training: Sequence[Encoded], filled: int, rng: random.Random) -> Iterator[Sequence[Encoded]]:
    """Each epoch's. With redrawn games there are more than an epoch holds, so they take turns, in a random order."""
    real_count = sum(not example.is_redrawn for example in training)
    size = min(max(real_count, filled), len(training))
    if size == len(training):
        return repeat(training)
    turns = chain.from_iterable(rng.sample(training, len(training)) for _ in repeat(None))
    return (list(islice(turns, size)) for _ in repeat(None))


def _fitting(model: Network, views: Sequence[View]) -> int:
    """How many of the first views the model expects one pass to hold, and at least one."""
    return next((count for count in range(len(views), 1, -1) if model.fits_in_one_pass(views[:count])), 1)


class Stepper:
    """Optimiser steps in mixed precision. When memory runs out it halves the batch and accumulates gradients."""

    def __init__(self, model: Network) -> None:
        self.model, self.optimiser = model, model.optimiser()
        self.half = half_precision(model.device)
        self.scaler = torch.amp.GradScaler(model.device.type, enabled=self.half is torch.float16)
        self.at_once = model.options.batch
        self.rate_share = 1.0
        self.weights = list(model.parameters())

    def set_progress(self, progress: float) -> None:
        """A model may change its optimiser's rates itself, so they are scaled and not set."""
        share = self.model.rate_share(progress)
        for group in self.optimiser.param_groups:
            group["lr"] *= share / self.rate_share
        self.rate_share = share

    def __call__(self, batch: Sequence[Encoded]) -> float:
        with advising_on_memory(self.model.device):
            return self._step(batch)

    def _step(self, batch: Sequence[Encoded]) -> float:
        while True:
            try:
                loss = self.gradients(batch)
                break
            except RuntimeError as error:
                if self.at_once == 1 or not is_out_of_memory(error):
                    raise
                self.at_once //= 2
        if clip := self.model.clip:
            self.scaler.unscale_(self.optimiser)
            torch.nn.utils.clip_grad_norm_(self.weights, clip, foreach=self.model.device.type != "mps")
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return loss

    def gradients(self, batch: Sequence[Encoded]) -> float:
        self.optimiser.zero_grad()
        total, rest = 0.0, batch
        while rest:
            count = _fitting(self.model, [example.view for example in rest[: self.at_once]])
            part, rest = rest[:count], rest[count:]
            encoded = [example.encoded for example in part]
            # Within a caller's autocast block, cached casts of the weights would outlive this step.
            with torch.autocast(self.model.device.type, self.half, self.half is not None, cache_enabled=False):
                output = self.model(encoded)
            loss = self.model.loss(encoded, output, [example.truth for example in part]) * len(part) / len(batch)
            self.scaler.scale(loss).backward()
            total += loss.item()
        return total


def in_batches(
    model: Network, items: Sequence[T], views: Sequence[View], work: Callable[[list[T]], Sequence[Any]]
) -> list[Any]:
    """`work`'s result for each item, in their order, computed without gradients in batches of about one length."""
    model.eval()
    order, size = sorted(range(len(items)), key=lambda place: views[place].duration), EVALUATION_BATCH
    results: dict[int, Any] = {}
    while len(results) < len(order):
        check_stop()
        places = order[len(results) : len(results) + size]
        del places[_fitting(model, [views[place] for place in places]) :]
        with advising_on_memory(model.device), torch.no_grad():
            try:
                results.update(zip(places, work([items[place] for place in places]), strict=True))
            except RuntimeError as error:
                if size == 1 or not is_out_of_memory(error):
                    raise
                size //= 2
    return [results[place] for place in range(len(items))]


def validate(model: Network, examples: Sequence[Encoded]) -> tuple[float, float]:
    """The loss and the F1."""

    def work(batch: list[Encoded]) -> list[tuple[float, Any]]:
        encoded = [example.encoded for example in batch]
        output = model(encoded)
        loss = _finite(model.loss(encoded, output, [example.truth for example in batch]).item())
        decoded = zip(model.decode(encoded, output), batch, strict=True)
        return [
            (loss, as_rows(prediction, example.view, model.task, model.environment)) for prediction, example in decoded
        ]

    losses, decoded = zip(*in_batches(model, examples, [example.view for example in examples], work), strict=True)
    if model.task.is_tom:
        answers = [answer for example in examples for answer in example.truth.answers]
        return fmean(losses), weighted_f1(answers, [row.predicted for rows in decoded for row in rows])
    accepted = [{row.edge for row in rows if row.predicted} for rows in decoded]
    return fmean(losses), fmean(map(edge_f1, accepted, [example.truth.missing for example in examples]))


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise CpaError(
            f"Training diverged: the loss became {loss}. Retry with a lower rate, another seed, or on the CPU."
        )
    return loss


def fit(model: Network, training: Sequence[Encoded], validation: Sequence[Encoded]) -> int:
    """Trains with early stopping, leaves the model at the epoch to keep, and returns that epoch."""
    if gc.get_freeze_count():  # The caller has frozen objects, and must keep them so.
        return _epochs(model, training, validation)
    gc.freeze()  # Or each full collection walks the whole prepared corpus, and large corpora slow down.
    try:
        return _epochs(model, training, validation)
    finally:
        gc.unfreeze()


def _epochs(model: Network, training: Sequence[Encoded], validation: Sequence[Encoded]) -> int:
    options, step, rng = model.options, Stepper(model), random.Random(model.seed)
    best, best_epoch, weights = None, 0, {}
    epochs = model.spec.epochs or 0
    for epoch, examples in zip(range(1, epochs + 1), epoch_examples(training, model.filled_epoch, rng), strict=False):
        began, total = time.perf_counter(), 0.0
        model.train()
        in_epoch = (batches if model.pads else shuffled_batches)(examples, options.batch, rng)
        for number, batch in enumerate(in_epoch):
            check_stop()
            step.set_progress((epoch - 1 + (number + 0.5) / len(in_epoch)) / epochs)
            total += _finite(step(batch)) * len(batch)
        loss, f1 = validate(model, validation)
        merit = {"f1": (round(f1, 6), -loss), "loss": (-loss, f1), "last": (epoch, 0)}[options.keep]
        if best is None or merit > best or best_epoch <= model.unkept_share * epochs:
            best, best_epoch = merit, epoch
            weights = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        row = {"epoch": epoch, "loss": total / len(examples), "validation_loss": loss, "validation_f1": f1}
        model.report(row | {"seconds": time.perf_counter() - began})
        if epoch - best_epoch >= options.patience and epoch >= model.least_epochs:
            break
    model.load_state_dict(weights)
    return best_epoch
