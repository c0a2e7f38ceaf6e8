"""An explicit belief over what the plan is and what the partner lacks. docs/listener.md describes it.

Each environment has a belief of its own, in a folder here.
"""

from typing import Any, ClassVar

from cpa.predictors.interface import options
from cpa.predictors.interface.options import option
from cpa.predictors.interface.predictor import Predictor

# Weighted F1 rewards giving rare answers more often than they are likeliest. So an answer's probability is divided by
# its count in training to this power.
TEMPER = 0.4


class Listener(Predictor):
    class Options(options.Options):
        partner: bool = option(
            True,
            "Whether what is asked or told depends on what the speaker lacks.",
            variants={"False": ["no partner model", "no partner"]},
            ablates="modelling the partner",
        )
        shrinkage: float = option(0.5, "How firmly the weights are held to those that they start from.", gt=0)

    reads = "D+M"
    seeded = False
    threshold = False
    tom_inputs = ("labels",)
    _traits: ClassVar[dict[str, Any]] = {"modalities": "D", "colour": "#D55E00", "role": "ours"}
