"""How a stored run differs from the same run made today. Such a run keeps its scores, and cannot predict anew."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Vintage:
    version: int | None = None  # Of its shipped model, if that has since changed what it computes.
    remark: str = ""  # What it lacks of the corpus as that is read today.

    @property
    def is_current(self) -> bool:
        return self == CURRENT

    @property
    def words(self) -> list[str]:
        """What a label says of it."""
        return list(filter(None, [f"version {self.version}" if self.version else "", self.remark]))

    @property
    def suffix(self) -> str:
        """What an address adds to the model's name."""
        return (f"@v{self.version}" if self.version else "") + ("@earlier" if self.remark else "")


CURRENT = Vintage()
