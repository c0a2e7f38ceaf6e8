"""How a stored run differs from the same run made today."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cpa.predictors.interface.spec import Spec

# For a shipped model's version that changed only some of its results: the specs that it changed.
_PARTIAL_CHANGES: dict[tuple[str, int], Callable[[Spec], bool]] = {
    ("graph", 2): lambda spec: spec.resolved_options["loss"] == "candidates",
    ("grounded", 2): lambda spec: spec.reads("D"),
    ("listener", 2): lambda spec: spec.environment == "crafting",
}


@dataclass(frozen=True)
class Vintage:
    version: int | None = None  # Of its shipped model, if that has since changed what it computes.
    without_questions: bool = False  # It was made before a corpus's unpaired answers counted as questions.

    @property
    def is_current(self) -> bool:
        return self == CURRENT

    @property
    def suffix(self) -> str:
        """What an address adds to the model's name."""
        marks = [f"@v{self.version}"] if self.version else []
        if self.without_questions:
            marks.append("@no-pop-ups")
        return "".join(marks)

    @property
    def differences(self) -> int:
        return bool(self.version) + self.without_questions

    @property
    def remarks(self) -> list[str]:
        """What a label says of it, besides the version."""
        return ["without pop-ups"] if self.without_questions else []

    @property
    def in_address(self) -> bool:
        """What Compare's ids hash of it. The version is part of the spec's identity."""
        return self.without_questions

    def lacking_questions(self) -> "Vintage":
        return replace(self, without_questions=True)

    def at_current_version(self) -> "Vintage":
        return replace(self, version=None)


CURRENT = Vintage()


def effective_version(spec: Spec, version: int) -> int:
    """The last version, up to `version`, that changed what this spec computes."""
    for number in range(version, 1, -1):
        affects = _PARTIAL_CHANGES.get((spec.predictor.name, number))
        if affects is None or affects(spec):
            return number
    return 1
