"""Theory of Mind and collaborative plan acquisition in MindCraft.

The names in `__all__` are the public API; docs/reference.md describes them. All submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cpa.api import CpaError, load_corpus, predict, result_figures, result_tables, scores, train

__all__ = ["CpaError", "load_corpus", "predict", "result_figures", "result_tables", "scores", "train"]


def __getattr__(name: str) -> Any:
    # On first use, so that commands and workers do not wait for what they will not need.
    if name in __all__:
        return getattr(import_module("cpa.api"), name)
    raise AttributeError(f"module 'cpa' has no attribute {name!r}")
