"""The baseline of Bara et al. (2023)."""

from dataclasses import replace
from typing import Any

from cpa.core.tasks import Task
from cpa.predictors.interface.declaration import Footprint
from cpa.predictors.interface.neural import NetworkOptions, ShippedNetwork
from cpa.predictors.interface.options import option
from cpa.predictors.interface.sizes import SIZES


class BaselineDeclared(ShippedNetwork):
    """Our reimplementation of the earlier model of Bara et al. (2023), a recurrent network."""

    class Options(NetworkOptions):
        width: int = option(128, "Of the LSTM.", ge=2)
        dropout: float = option(0.5, "In the heads.", ge=0, lt=1)

    environments = ("crafting",)
    threshold = False
    traits = replace(
        ShippedNetwork.traits, footprint=Footprint((1.4, 1.1), (20, 20), 150, by_second=True), ignores_questions=True
    )

    @classmethod
    def defaults(cls, task: Task, size: str) -> dict[str, Any]:
        rate, batch, patience = {
            ("paper", True): (1e-4, 1, 21),
            ("paper", False): (1e-5, 2, 6),
            ("compact", True): (3e-3, 16, 6),
            ("compact", False): (3e-3, 16, 4),
        }[size, task.is_tom]
        keep = "f1" if task.is_tom else "loss"
        return {"rate": rate, "batch": batch, "patience": patience, "keep": keep, "width": SIZES[size].width}
