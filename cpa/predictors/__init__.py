"""The shipped models, to use or to subclass, and the further parts of the interface that they use.

The names in `__all__` are public; docs/models.md describes them. All submodules are internal.
"""

from typing import Any

from cpa.core.exports import public_name

_MODULES = {
    "Baseline": "predictors.baseline.model",
    "Graph": "predictors.graph.model",
    "Grounded": "predictors.grounded.model",
    "Listener": "predictors.listener",
    "Prompted": "predictors.prompted",
    "BeliefRow": "predictors.interface.explanation",
    "Evidence": "predictors.interface.explanation",
    "Explanation": "predictors.interface.explanation",
    "Footprint": "predictors.interface.declaration",
    "Inputs": "predictors.interface.examples",
    "Traits": "predictors.interface.declaration",
    "EdgeMention": "predictors.mentions",
    "mentions_in": "predictors.mentions",
    "option": "predictors.interface.options",
    "text_vectors": "predictors.neural.text",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    return public_name(__name__, _MODULES, name)
