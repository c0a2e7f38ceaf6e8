"""The shipped models, to use or to subclass, and the further parts of the interface that they use.

The names in `__all__` are public; docs/models.md describes them. All submodules are internal.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "Baseline": "baseline.model",
    "Graph": "graph.model",
    "Grounded": "grounded.model",
    "Listener": "listener",
    "Prompted": "prompted",
    "BeliefRow": "interface.explanation",
    "Evidence": "interface.explanation",
    "Explanation": "interface.explanation",
    "Footprint": "interface.declaration",
    "Inputs": "interface.examples",
    "Traits": "interface.declaration",
    "EdgeMention": "mentions",
    "mentions_in": "mentions",
    "option": "interface.options",
    "text_vectors": "neural.text",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    # On first use, since the networks load torch.
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
