"""A network for any environment, in which every edge and answer rests on what was said about its ends."""

from dataclasses import replace
from typing import Any

from cpa.core.tasks import Task
from cpa.predictors.interface.declaration import TOM_INPUTS, Footprint
from cpa.predictors.interface.neural import NetworkOptions, ShippedNetwork
from cpa.predictors.interface.options import option


class GroundedDeclared(ShippedNetwork):
    """Our network: it judges an edge by what was said about its two ends."""

    class Options(NetworkOptions):
        leaked_args: bool = option(
            False,
            "Annotators often wrote the true recipe into the label of a question about it. That gives the answer away.",
            label="Sees answers in labels",
            variants={"True": ["leaked arguments", "leaked"]},
            in_words={"True": "sees answers in labels"},
            environments=["crafting"],
        )
        width: int = option(32, "Of an edge's state.", ge=1)
        layers: int = option(3, "In which an edge trades with those that share its ends.", ge=1, le=32)
        dropout: float = option(0.4, "Where it reads a mention, in a node's first state, and in an answer.", ge=0, lt=1)
        redraws: int = option(
            2400,
            "Further training games, with real chats and other plans, if the environment can deal them.",
            label="Redrawn games",
            ge=0,
            le=100_000,
        )

    threshold = False
    tom_inputs = TOM_INPUTS
    version = 3
    traits = replace(
        ShippedNetwork.traits,
        footprint=Footprint((0.14, 0.25), (200, 200), 1.5, epoch_seconds_in={"matching": (0.35, 0.11)}),
    )

    @classmethod
    def defaults(cls, task: Task, size: str) -> dict[str, Any]:
        width = 64 if size == "paper" else 32
        redraws = 600 if task.is_tom else 1800
        return {"rate": 8e-3, "batch": 32, "patience": 200, "keep": "loss", "width": width, "redraws": redraws}
