"""What a message was read as."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from cpa.environments.crafting.plan import recipe_text
from cpa.environments.crafting.vocabulary import spoken


class Kind(StrEnum):
    """The values follow the speaker's name on a page."""

    # About what goes into a recipe.
    ASSERTS = "says"
    CHECKS = "asks whether"
    CONFIRMS = "confirms"
    DENIES = "denies"
    # About who knows a recipe.
    ASKS = "asks for"
    LACKS = "lacks"
    KNOWS = "knows"
    ASKS_IF_KNOWN = "asks if the other knows"
    ASKS_IF_LACKED = "asks if the other lacks"
    # About an earlier claim.
    WITHDRAWS = "takes back"


NOT_KNOWING = (Kind.ASKS, Kind.LACKS)


@dataclass(frozen=True, eq=False)
class Claim:
    kind: Kind
    place: int  # Of its message in the chat.
    second: int
    speaker: int | None  # None for a reader who is not told who spoke.
    product: str | None  # None for ingredients that were given for nothing in particular.
    parts: tuple[str, ...] = ()
    is_implied: bool = False  # Its product comes from an earlier message.
    is_vague: bool = False  # As in "i need gold", which may be about the block and not about its recipe.
    replaces: tuple["Claim", ...] = ()  # Earlier claims that it completes, corrects or takes back.

    @property
    def names(self) -> tuple[str, ...]:
        return (self.product, *self.parts) if self.product else self.parts

    @property
    def in_words(self) -> str:
        """Follows the speaker's name."""
        if self.product and self.parts:
            about = recipe_text(self.product, self.parts)
        elif self.product:
            about = f"the {'question on' if self.kind is Kind.WITHDRAWS else 'recipe of'} {spoken(self.product)}"
        else:
            about = f"{' + '.join(map(spoken, self.parts))} makes something"
        maybe = "perhaps " if self.is_vague and self.kind in (Kind.LACKS, Kind.KNOWS) else ""
        return f"{maybe}{self.kind}: {about}"


@dataclass(frozen=True, eq=False)
class Reading:
    """One message. It depends on earlier messages only."""

    second: int
    speaker: int | None
    named: tuple[str, ...]  # By the message, or by its claims.
    claims: tuple[Claim, ...] = ()
    done: bool = False  # It may say that something is made.
    wants: bool = False  # It may say that something is to be made.
    is_unsure: bool = False  # Of a clause that names something, which then counts for nothing.

    def followed_by(self, rest: "Reading") -> "Reading":
        """With that of the next stretch of the same message."""
        return Reading(
            self.second,
            self.speaker,
            tuple(dict.fromkeys(self.named + rest.named)),
            self.claims + rest.claims,
            self.done or rest.done,
            self.wants or rest.wants,
            self.is_unsure or rest.is_unsure,
        )

    @property
    def product(self) -> str | None:
        return next((claim.product for claim in reversed(self.claims) if claim.product), None)

    @property
    def asks(self) -> bool:
        return any(claim.kind in (*NOT_KNOWING, Kind.ASKS_IF_KNOWN) and not claim.is_vague for claim in self.claims)

    @property
    def may_change_belief(self) -> bool:
        return bool(self.named)


def standing(readings: Sequence[Reading]) -> list[Claim]:
    """The claims that nothing later has replaced, in order."""
    claims = [claim for reading in readings for claim in reading.claims]
    replaced = {earlier for claim in claims for earlier in claim.replaces}
    return [claim for claim in claims if claim not in replaced]
