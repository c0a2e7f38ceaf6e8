"""What the claims in the chat say about the recipes that the partner lacks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum

from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting.chat.claims import NOT_KNOWING, Claim, Kind, Reading, standing
from cpa.predictors.listener.crafting.roles import Role, by_role
from cpa.predictors.listener.logit import Weight


class Sign(StrEnum):
    """One kind of evidence about a recipe. The values, with a `Role` for {}, name the weights in explanations."""

    ASKED = "{} asked for it before anyone gave it"
    LACKED = "{} claimed to lack it"
    KNEW = "{} claimed to know it"
    NEEDED = "{} needed it, or its recipe"
    HAD = "{} had it, or its recipe"
    ASKED_IF_KNOWN = "{} asked whether the other knows it"
    TOOK_BACK = "{} took back a question on it"
    ASKED_AGAIN = "{} asked for it after it was given"
    GAVE_FIRST = "{} gave it first"
    GAVE_WHEN_PROMPTED = "{} gave it after the other named the product"
    KNEW_ALREADY = "{} claimed to know it after it was given"
    NAMED_INGREDIENTS = "{} named all its ingredients before anyone gave it"
    REPEATED = "{} repeated it"
    GAVE_WRONGLY = "{} gave it wrongly, or guessed at it"
    WANTED = "{} wanted it made before anyone gave its recipe"


# For the partner, and for the player. A positive weight speaks for the partner lacking the recipe.
# What the player says of their own knowledge is no evidence about the partner, so it has none.
_WEIGHTS: dict[Sign, tuple[Weight | None, Weight | None]] = {
    Sign.ASKED: (Weight(4.0, least=3.0), None),
    Sign.LACKED: (Weight(4.0, least=3.0), None),
    Sign.KNEW: (Weight(-4.0, most=-3.0), None),
    Sign.NEEDED: (Weight(1.5, least=1.0), None),
    Sign.HAD: (Weight(-1.5, most=-1.0), None),
    Sign.ASKED_IF_KNOWN: (Weight(2.0, least=0), None),
    Sign.TOOK_BACK: (Weight(-1.5, most=-1.0), None),
    Sign.ASKED_AGAIN: (Weight(1.0, least=0), None),
    Sign.GAVE_FIRST: (Weight(-3.0, most=-1.5), Weight(0.5)),
    Sign.GAVE_WHEN_PROMPTED: (None, Weight(0.5)),
    Sign.KNEW_ALREADY: (Weight(-4.0, most=-3.0), None),
    Sign.NAMED_INGREDIENTS: (Weight(-1.5), Weight(0.3)),
    Sign.REPEATED: (Weight(0.0), None),
    Sign.GAVE_WRONGLY: (Weight(0.5), None),
    Sign.WANTED: (Weight(0.3), None),
}
_OF_LACKING = (Sign.ASKED, Sign.LACKED, Sign.NEEDED, Sign.ASKED_IF_KNOWN)
_OF_KNOWING = (Sign.KNEW, Sign.HAD, Sign.TOOK_BACK)


def weights(*, by_speaker: bool) -> dict[str, Weight]:
    return by_role({sign.value: pair for sign, pair in _WEIGHTS.items()}, by_speaker=by_speaker)


def _stance(claim: Claim) -> Sign | None:
    if claim.kind is Kind.LACKS:
        return Sign.NEEDED if claim.is_vague else Sign.LACKED
    if claim.kind is Kind.KNOWS:
        return Sign.HAD if claim.is_vague else Sign.KNEW
    if claim.kind is Kind.ASKS_IF_KNOWN:
        return Sign.WANTED if claim.is_vague else Sign.ASKED_IF_KNOWN
    return {Kind.ASKS: Sign.ASKED, Kind.WITHDRAWS: Sign.TOOK_BACK}.get(claim.kind)


class _Story:
    """What was said of one recipe that the player knows, as it goes on."""

    def __init__(self, product: str, parts: Sequence[str], player: int) -> None:
        self.product = product
        self.parts = set(parts)
        self.player = player
        self.counts = Counter[tuple[Sign, Role]]()
        self.first_given: int | None = None
        self.named_by: set[Role] = set()
        self.was_hinted = False  # The player has named one of its ingredients.

    def _overrule(self, signs: Sequence[Sign], role: Role) -> None:
        """A speaker's later word counts. Someone's may be the other player's, so it overrules nothing."""
        if role is not Role.SOMEONE:
            for sign in signs:
                del self.counts[sign, role]

    def _hear_recipe(self, claim: Claim, role: Role) -> None:
        is_right = set(claim.parts) == self.parts
        if claim.kind not in (Kind.ASSERTS, Kind.CHECKS) or not (is_right or len(claim.parts) > 1):
            return
        if not is_right or (claim.kind is Kind.CHECKS and claim.product and self.first_given is None):
            self.counts[Sign.GAVE_WRONGLY, role] += claim.product == self.product
        elif self.first_given is not None:
            self.counts[Sign.REPEATED, role] += 1
        elif claim.product:
            self.first_given = claim.second
            if not self.was_hinted:  # They found it by themselves.
                self._overrule(_OF_LACKING, role)
            self.counts[Sign.GAVE_FIRST, role] += 1
            self.counts[Sign.GAVE_WHEN_PROMPTED, role] += bool(self.named_by - {role}) or Role.SOMEONE in self.named_by
        elif not any(self.counts[Sign.NAMED_INGREDIENTS, other] for other in Role):
            self.counts[Sign.NAMED_INGREDIENTS, role] = 1

    def _hear_stance(self, claim: Claim, role: Role) -> None:
        sign = _stance(claim)
        if sign and self.first_given is None:
            if not claim.is_vague or sign is Sign.HAD:
                self._overrule(
                    _OF_KNOWING if sign in _OF_LACKING else _OF_LACKING if sign is not Sign.HAD else (), role
                )
            self.counts[sign, role] += 1
        elif claim.kind in NOT_KNOWING and not claim.is_vague:
            self.counts[Sign.ASKED_AGAIN, role] += 1
        elif sign is Sign.KNEW and not any(self.counts[lacking, role] for lacking in _OF_LACKING):
            self.counts[Sign.KNEW_ALREADY, role] = 1

    def hear(self, reading: Reading, claims: Sequence[Claim]) -> None:
        """`claims` are those of the reading that still stand."""
        role = Role.of(reading.speaker, self.player)
        for claim in claims:
            if claim.parts and claim.product in (self.product, None):
                self._hear_recipe(claim, role)
            elif claim.product == self.product:
                self._hear_stance(claim, role)
        if reading.named == (self.product,) and reading.wants and not reading.claims and self.first_given is None:
            self.counts[Sign.WANTED, role] += 1
        if self.product in reading.named:
            self.named_by.add(role)
        self.was_hinted |= role is Role.PLAYER and not self.parts.isdisjoint(reading.named)


def signs_in_chat(
    plan: Plan, readings: Sequence[Reading], player: int
) -> dict[str, tuple[Mapping[str, int], int | None]]:
    """For each known recipe: the counts of its signs, and the second at which it was first given."""
    stands = set(standing(readings))
    stories = [_Story(product, parts, player) for product, parts in plan.recipes.items()]
    for reading in (reading for reading in readings if reading.named):
        claims = [claim for claim in reading.claims if claim in stands]
        for story in stories:
            story.hear(reading, claims)
    return {
        story.product: ({sign.format(role): count for (sign, role), count in story.counts.items()}, story.first_given)
        for story in stories
    }
