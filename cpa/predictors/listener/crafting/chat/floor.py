"""What the conversation has in hand: the claims so far, and what a reply may be about."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting.chat import cues
from cpa.predictors.listener.crafting.chat.claims import NOT_KNOWING, Claim, Kind
from cpa.predictors.listener.crafting.chat.clauses import Clause

_LONG_AGO = -1000
_MOST_RECENT = 100  # Claims. Only a very long message makes more.

# In messages.
_CAN_TAKE_BACK = 6
_RECIPE_LASTS = 4
_LOOSE_LASTS = 2


class Named(NamedTuple):
    """Names that one speaker brought up at one place in the chat."""

    names: tuple[str, ...] = ()
    speaker: int | None = None
    place: int = _LONG_AGO


NOTHING = Named()


@dataclass
class Floor:
    plan: Plan
    player: int | None

    # The message in hand.
    place: int = 0
    second: int = 0
    speaker: int | None = None
    text: str = ""
    said_now: list[Claim] = field(default_factory=list)

    claims: list[Claim] = field(default_factory=list)  # The recent ones that still stand.
    last_told: dict[tuple[int | None, str | None], Claim] = field(default_factory=dict)  # By speaker and product.
    subjects: Named = NOTHING  # The products that "it" means.
    wanted: Named = NOTHING  # The products whose recipe was asked for and not yet given.
    loose: Named = NOTHING  # Names that were said with no claim.
    last_thing: str | None = None  # What "it" means in "put it on the lime".
    last_word: str | None = None  # What "*lime" replaces. None if that was no name.
    recipe: Claim | None = None  # The last claim that has ingredients.
    is_recipe_newest: bool = False  # Nothing else was asked or claimed since.
    is_recipe_closed: bool = False  # Its speaker said that it has no more ingredients.
    approved: tuple[str, ...] = ()  # Its ingredients that were called right.
    correcting: Named = NOTHING  # Who last said "sorry" or the like, with the correction to come.
    small_talk: Named = NOTHING  # Who last asked something that is about no recipe.

    listed: list[str] = field(default_factory=list)  # In the plain spelling.
    listed_at: int = _LONG_AGO
    listed_by: int | None = None
    lists_recipes: bool = False

    def age(self, place: int) -> int:
        return self.place - place

    def is_own(self, speaker: int | None) -> bool:
        """Whether the speaker in hand may be this one."""
        return self.speaker is None or speaker == self.speaker

    def is_others(self, speaker: int | None) -> bool:
        return self.speaker is None or speaker != self.speaker

    def is_players(self, speaker: int | None) -> bool:
        """Whether this is known to be the player whose plan is in hand."""
        return speaker is not None and speaker == self.player

    def just_said(self, said: Named, within: int) -> bool:
        """Whether the speaker in hand may have said it, at most so many messages ago."""
        return self.is_own(said.speaker) and self.age(said.place) <= within

    @property
    def is_correcting(self) -> bool:
        return self.just_said(self.correcting, 1)

    @property
    def recipe_in_hand(self) -> Claim | None:
        """The one that a reply, a correction or a further ingredient may be about."""
        is_fresh = self.recipe and self.age(self.recipe.place) <= _RECIPE_LASTS
        return self.recipe if is_fresh and self.is_recipe_newest else None

    @property
    def adds_to_list(self) -> bool:
        return self.age(self.listed_at) <= 1 and self.is_own(self.listed_by) and not self.lists_recipes

    def products(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self.plan.mined]

    def are_products(self, names: Sequence[str]) -> bool:
        return len(self.products(names)) == len(names)

    def here(self, names: Sequence[str] = ()) -> Named:
        return Named(tuple(names), self.speaker, self.place)

    def begin(self, place: int, second: int, speaker: int | None, text: str) -> None:
        self.place, self.second, self.speaker, self.text = place, second, speaker, text
        self.said_now = []
        if cues.CORRECTING.search(text):
            self.correcting = self.here()

    def end(self) -> tuple[Claim, ...]:
        """The message's claims."""
        if self.said_now and all(claim.kind not in (Kind.WITHDRAWS, Kind.DENIES) for claim in self.said_now):
            self.correcting = NOTHING
        return tuple(self.said_now)

    def offer(self, things: Sequence[str], *, are_recipes: bool = False) -> None:
        """Makes them what "the first" and "both" point at."""
        self.listed = [*things]
        self.listed_at, self.listed_by, self.lists_recipes = self.place, self.speaker, are_recipes

    def claim(
        self,
        kind: Kind,
        product: str | None,
        parts: Sequence[str] = (),
        *,
        replacing: Sequence[Claim] = (),
        is_implied: bool = False,
        is_vague: bool = False,
    ) -> Claim:
        # One that this message both makes and replaces was never said, so what it replaced is handed on.
        unsaid = [claim for claim in replacing if claim in self.said_now]
        replaced = [claim for claim in replacing if claim not in unsaid]
        replaced += [earlier for claim in unsaid for earlier in claim.replaces]
        ingredients = tuple(dict.fromkeys(part for part in parts if part != product))
        made = Claim(
            kind, self.place, self.second, self.speaker, product, ingredients, is_implied, is_vague, tuple(replaced)
        )
        self.said_now = [*(claim for claim in self.said_now if claim not in unsaid), made]
        recent = (claim for claim in self.claims[-_MOST_RECENT:] if self.age(claim.place) <= _CAN_TAKE_BACK)
        self.claims = [*(claim for claim in recent if claim not in replacing), made]

        self.is_recipe_newest = bool(ingredients)
        if ingredients:
            self.recipe, self.is_recipe_closed = made, False
            self.loose = NOTHING
        if product:
            self.subjects = self.here([product])
        return made

    def tell(
        self,
        kind: Kind,
        product: str | None,
        parts: Sequence[str],
        *,
        is_implied: bool,
        replacing: Sequence[Claim] = (),
    ) -> bool:
        """Makes a claim that has ingredients. Always true, as a clause that makes one is understood."""
        made = self.claim(kind, product, parts, replacing=replacing, is_implied=is_implied)
        if kind is Kind.ASSERTS:
            self.last_told[self.speaker, product] = made
        if kind is not Kind.DENIES:
            self.approved = ()
        if kind is Kind.ASSERTS and self.is_others(self.wanted.speaker):
            self.wanted = self.wanted._replace(names=tuple(name for name in self.wanted.names if name != product))
        return True

    def misspoken(self, product: str | None, parts: Sequence[str]) -> list[Claim]:
        """The speaker's own claims that this recipe replaces: any for its product, and any that it corrects."""
        corrected = self.last_own_claims() if self.is_correcting else []
        replaced = [claim for claim in corrected if claim.product == product or set(claim.parts) == set(parts)]
        earlier = self.last_told.get((self.speaker, product))
        if earlier and product and self.speaker and len(parts) > 1 and set(earlier.parts) != set(parts):
            replaced.append(earlier)
        return [claim for claim in dict.fromkeys(replaced) if claim.parts and claim.kind is Kind.ASSERTS]

    def last_own_claims(self, within: int = _CAN_TAKE_BACK) -> list[Claim]:
        """Those of the speaker's last message that made any."""
        own = [
            claim
            for claim in self.claims
            if self.is_own(claim.speaker) and claim.kind is not Kind.WITHDRAWS and self.age(claim.place) <= within
        ]
        return [claim for claim in own if claim.place == own[-1].place]

    def withdraw(self, names: Sequence[str]) -> None:
        """Takes back the speaker's last claims, or those of them that are about `names`."""
        if any(claim.kind is Kind.WITHDRAWS for claim in self.said_now):
            return
        taken_back = [claim for claim in self.last_own_claims() if not names or set(names) & set(claim.names)]
        for claim in taken_back:
            self.claim(Kind.WITHDRAWS, claim.product, claim.parts, replacing=[claim])
        if asked := [claim.product for claim in taken_back if claim.product and claim.kind in NOT_KNOWING]:
            self.subjects = self.here(asked)
        elif self.products(names):
            self.subjects = self.here(self.products(names))
        self.correcting = self.here()

    def note_names(self, clause: Clause, is_understood: bool) -> None:
        if not clause.names:
            return
        self.last_word = None if clause.has(cues.LISTS_A_STRANGER) else clause.names[-1]
        told = self.recipe if is_understood and self.is_recipe_newest else None
        is_whole = told and len(told.parts) > 1
        self.last_thing = told.product if told and is_whole and told.product else clause.names[-1]
        if is_understood:
            return
        goes_on = self.just_said(self.loose, _LOOSE_LASTS)
        self.loose = self.here([*(self.loose.names if goes_on else ()), *clause.names])
        if products := self.products(clause.names):
            self.subjects = self.here(products)
            self.is_recipe_newest = False
