"""The games that can be studied, a folder each, and opening a corpus of any of them.

The names in `__all__` are public, for writing an environment: see docs/environments.md. All submodules are internal.
"""

from typing import Any

from cpa.core.exports import public_name

_MODULES = {
    "Box": "core.drawing",
    "EdgeLabel": "core.drawing",
    "LayeredGraph": "core.drawing",
    "Matrix": "core.drawing",
    "MatrixCell": "core.drawing",
    "Answer": "core.events",
    "Mention": "core.events",
    "Move": "core.events",
    "Question": "core.events",
    "Utterance": "core.events",
    "Rule": "core.environment",
    "Play": "core.play",
    "Download": "core.reader",
    "balanced_split": "core.splits",
    "Vocabulary": "core.vocabulary",
    "Browsing": "environments.extensions.browsing",
    "Features": "environments.extensions.features",
    "Grounding": "environments.extensions.grounding",
    "Prompts": "environments.extensions.prompts",
    "find_names": "environments.names",
    "Measure": "environments.extensions.slicing",
    "Slicing": "environments.extensions.slicing",
    "Wording": "environments.extensions.wording",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    return public_name(__name__, _MODULES, name)
