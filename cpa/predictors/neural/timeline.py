"""A view as the paper's models see it: one step a second, zeros when nothing happens.

Most seconds are empty, so each input is kept as a stream of timed events.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from cpa.core.players import PLAYERS
from cpa.core.view import View
from cpa.environments.extensions.features import Features, one_hot
from cpa.files.frame_cache import load_frames
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.sizes import Size
from cpa.predictors.interface.spec import Spec
from cpa.predictors.neural.frames import FrameEncoder
from cpa.predictors.neural.images import image_encoder
from cpa.predictors.neural.network import layer_name
from cpa.predictors.neural.text import text_encoder


@dataclass(frozen=True)
class Stream:
    """Events at their seconds; those in one second add up. Without `seconds`, there is one every second."""

    values: Float[Tensor, "*view event width"]
    seconds: Int[Tensor, "*view event"] | None = None

    def spread(self, length: int) -> Float[Tensor, "view second width"]:
        if self.seconds is None:
            return self.values
        steps = self.values.new_zeros(len(self.values), length, self.values.shape[-1])
        return steps.scatter_add(1, self.seconds[..., None].expand_as(self.values), self.values)


@dataclass(frozen=True)
class Timeline:
    view: View
    streams: Mapping[str, Stream]


def _events(view: View, seconds: Sequence[int], rows: Sequence[Sequence[float]], width: int) -> Stream:
    steps = torch.tensor([view.step(second) for second in seconds], dtype=torch.long)
    return Stream(torch.tensor(rows).reshape(len(rows), width), steps)


@lru_cache(maxsize=8192)
def _moves(view: View, features: Features) -> Stream:
    chat = [message for message in view.utterances if message.move]
    rows = [features.move(message) for message in chat]
    return _events(view, [message.second for message in chat], rows, features.move_width)


@lru_cache(maxsize=8192)
def questions(view: View, features: Features) -> Stream:
    rows = [features.question(question, view.player) for question in view.questions]
    return _events(view, [question.second for question in view.questions], rows, features.question_width)


def _with_a_step_a_question(view: View) -> View:
    """Events in one step add up, so questions that are all asked at the end would blur into one."""
    spread = tuple(replace(question, second=view.duration + place) for place, question in enumerate(view.questions))
    return replace(view, duration=view.duration + len(spread), questions=spread)


@lru_cache(maxsize=8192)
def _utterances(view: View, encoder: str) -> Stream:
    chat = [message for message in view.utterances if message.text]
    speaker_rows = [one_hot(message.speaker, PLAYERS[::-1]) for message in chat]
    speakers = _events(view, [message.second for message in chat], speaker_rows, len(PLAYERS))
    text_vectors = text_encoder(encoder)([message.text for message in chat])
    return Stream(torch.cat([speakers.values, text_vectors], 1), speakers.seconds)


def _labels(asked: Stream, given: Sequence[str], answers: Sequence[str]) -> Stream:
    rows = torch.tensor([one_hot(answer, answers) for answer in given]).reshape(-1, len(answers))
    return Stream(torch.cat([asked.values, rows], 1), asked.seconds)


class TimelineReader(nn.Module):
    """Makes a spec's streams and batches them. An absent modality has none, which equals feeding zeros."""

    def __init__(self, spec: Spec, size: Size, *, with_questions: bool) -> None:
        super().__init__()
        self.spec = spec
        self.size = size
        self.environment = spec.fitted_in
        features = Features.of(self.environment)
        image_encoder_name = spec.resolved_options["image_encoder"]
        self.images = image_encoder(image_encoder_name) if image_encoder_name else None
        self.cnn = FrameEncoder(self.size) if "V" in spec.modalities and not self.images else None
        self.widths = {"questions": features.question_width} if with_questions else {}
        if "M" in spec.modalities:
            self.widths["moves"] = features.move_width
        if spec.text_encoder:
            self.widths["utterances"] = len(PLAYERS) + text_encoder(spec.text_encoder).width
        if self.cnn or self.images:
            self.widths["frames"] = self.images.width if self.images else self.size.channels[-1]
        for task in spec.tom_tasks:
            label_width = features.question_width + len(self.environment.answers[task])
            self.widths[layer_name(task)] = label_width if spec.is_oracle else self.size.width

    def encode(self, inputs: Inputs) -> Timeline:
        view = inputs.view
        features = Features.of(self.environment)
        if features.asks_at_the_end:
            view = _with_a_step_a_question(view)
        streams = {"questions": questions(view, features), "moves": _moves(view, features)}
        if self.spec.text_encoder:
            streams["utterances"] = _utterances(view, self.spec.text_encoder)
        for task in self.spec.tom_tasks:
            name = layer_name(task)
            if task in inputs.labels:
                streams[name] = _labels(streams["questions"], inputs.labels[task], self.environment.answers[task])
            elif task in inputs.features:
                streams[name] = Stream(torch.as_tensor(inputs.features[task]))
            elif self.spec.is_oracle:  # Switched off, in a what-if.
                streams[name] = _events(view, [], [], self.widths[name])
            else:
                streams[name] = Stream(torch.zeros(view.duration, self.size.width))
        return Timeline(view, streams)

    def forward(self, batch: Sequence[Timeline], device: torch.device) -> dict[str, Stream]:
        streams = {}
        for name in self.widths:
            if name == "frames":
                streams[name] = self._frames(batch, device)
            else:
                streams[name] = _padded([timeline.streams[name] for timeline in batch], device)
        return streams

    def _frames(self, batch: Sequence[Timeline], device: torch.device) -> Stream:
        views = [timeline.view for timeline in batch]
        if self.images:
            return _padded([Stream(self.images(view.video, view.duration)) for view in views], device)

        # The CNN sees each distinct frame once, and each second then looks up its row of `encoded`.
        pixels: list[Tensor] = []
        rows: list[Tensor] = []
        next_row = 1  # Row 0 is the zeros of a view without video.
        for view in views:
            if view.video is None:
                rows.append(torch.zeros(view.duration, dtype=torch.long, device=device))
                continue
            frames, shown = map(torch.from_numpy, load_frames(view.video, self.size.frame_side))
            pixels.append(frames)
            rows.append(shown[: view.duration].to(device) + next_row)
            next_row += len(frames)
        encoded = torch.zeros(1, self.widths["frames"], device=device)
        if pixels and self.cnn:
            encoded = torch.cat([encoded, self.cnn(torch.cat(pixels).to(device))])
        return Stream(nn.functional.embedding(pad_sequence(rows, batch_first=True), encoded))


def _padded(streams: Sequence[Stream], device: torch.device) -> Stream:
    values = pad_sequence([stream.values for stream in streams], batch_first=True).to(device).float()
    seconds = [stream.seconds for stream in streams if stream.seconds is not None]
    return Stream(values, pad_sequence(seconds, batch_first=True).to(device) if seconds else None)


class Projection(nn.Module):
    """One linear layer over all streams side by side, kept in blocks so that empty seconds cost nothing."""

    def __init__(self, widths: Mapping[str, int], width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleDict({name: nn.Linear(size, width, bias=False) for name, size in widths.items()})

    def forward(self, streams: Mapping[str, Stream], length: int) -> Float[Tensor, "view second width"]:
        parts = []
        for name, stream in streams.items():
            projected = Stream(self.blocks[name](stream.values), stream.seconds)
            parts.append(projected.spread(length))
        return sum(parts[1:], parts[0])
