"""A network in which every edge and answer rests on what was said about its materials."""

from dataclasses import replace
from typing import Any

from cpa.core.tasks import Task
from cpa.predictors.interface.declaration import Footprint
from cpa.predictors.interface.neural import NetworkOptions, ShippedNetwork
from cpa.predictors.interface.options import option


class GroundedDeclared(ShippedNetwork):
    """Our network: it judges an edge by what was said about its two materials."""

    class Options(NetworkOptions):
        leaked_args: bool = option(
            False,
            "Annotators often wrote the true recipe into the label of a question about it. That gives the answer away.",
            label="Sees answers in labels",
            variants={"True": ["leaked arguments", "leaked"]},
            in_words={"True": "sees answers in labels"},
        )
        width: int = option(32, "Of a material's state.", ge=1)
        dropout: float = option(0.4, "In every layer.", ge=0, lt=1)

    environments = ("crafting",)
    threshold = False
    version = 2
    traits = replace(ShippedNetwork.traits, footprint=Footprint((0.08, 0.1), (25, 25), 1.5))

    @classmethod
    def defaults(cls, task: Task, size: str) -> dict[str, Any]:
        return {"rate": 8e-3, "keep": "loss", "width": 64 if size == "paper" else 32}
