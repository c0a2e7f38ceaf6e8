"""The model of Bortoletto et al. (2024), with options for the readings that the paper leaves open."""

from dataclasses import replace
from typing import Any, Literal

from cpa.core.tasks import Task
from cpa.predictors.interface.declaration import Footprint
from cpa.predictors.interface.neural import NetworkOptions, ShippedNetwork
from cpa.predictors.interface.options import option
from cpa.predictors.interface.sizes import SIZES

_CPA = ["omk", "pmk"]


class GraphDeclared(ShippedNetwork):
    """Our reimplementation of the paper's model: a graph network reads the plan, and a Transformer the game."""

    class Options(NetworkOptions):
        loss: Literal["full-plan", "candidates"] = option(
            "full-plan",
            "The paper's loss can be read as over the full plan's edges (our reading), or over the candidates.",
            label="Loss over",
            tasks=_CPA,
            variants={"candidates": ["candidates loss"]},
        )
        sampling: Literal["candidate", "naive"] = option(
            "candidate",
            "Which edges it judges for OMK: those that the game allows, or naively, random pairs of materials.",
            label="Edges to judge",
            tasks=["omk"],
            environments=["crafting"],
            variants={"naive": ["naive sampling", "naive"]},
        )
        scorer: Literal["linear", "mlp"] = option(
            "linear",
            "With a small network (mlp) as scorer, the chat can change the order of edges.",
            tasks=_CPA,
            variants={"mlp": ["mlp scorer"]},
        )
        edges: Literal["forward", "reversed", "both"] = option("forward", "Which way the plan encoder's edges run.")
        feed_forward: int = option(0, "The width of the Transformer's feed-forward layer; 0 leaves it out.", ge=0)
        width: int = option(128, "Of the Transformer.", ge=8, multiple_of=8)
        dropout: float = option(0.1, "The paper gives no rate.", ge=0, lt=1)

    version = 2
    traits = replace(
        ShippedNetwork.traits,
        footprint=Footprint((0.25, 0.62), (18, 25), 12, by_second=True),
        tie_note="The graph network's scorer is linear, so chat and ToM input shift all of a player's edges by "
        "the same amount and can never reorder them.",
    )

    @classmethod
    def defaults(cls, task: Task, size: str) -> dict[str, Any]:
        return {"width": SIZES[size].width} | ({"rate": 1e-4, "patience": 25} if size == "paper" else {"rate": 2e-3})
