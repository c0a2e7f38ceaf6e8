"""What a model that trains by gradients declares. `cpa.predictors.neural` has the part that needs torch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

from cpa.predictors.interface.declaration import Footprint, Traits
from cpa.predictors.interface.options import Options, option
from cpa.predictors.interface.predictor import Predictor


class TrainingOptions(Options):
    rate: float = option(1e-3, "The size of an optimiser's step.", label="Learning rate", gt=0)
    batch: int = option(16, "Examples in a step. Each is one player's side of a game.", label="Batch size", ge=1)
    patience: int = option(10, "Epochs without a better one before training stops.", ge=1)
    keep: Literal["f1", "loss", "last"] = option(
        "f1", "The best on validation by F1 or loss, or the last.", label="Epoch to keep"
    )


class NetworkOptions(TrainingOptions):
    image_encoder: str | None = option(
        None,
        "A frozen Hugging Face model or folder that reads the video, such as facebook/dinov2-small.",
        weights=True,
        modality="V",
    )


class NeuralPredictor(Predictor):
    Options: ClassVar[type[Any]] = TrainingOptions
    traits = Traits(neural=True, on_device=True, footprint=Footprint(epochs=(18, 25)))


class ShippedNetwork(NeuralPredictor):
    """What `graph`, `baseline` and `grounded` all declare."""

    reads = "D+V+M"
    default_reads = "D"
    tom_inputs: ClassVar[Sequence[str]] = ("features", "labels")
    probing = True
    traits = replace(NeuralPredictor.traits, text_encoder="needed")
