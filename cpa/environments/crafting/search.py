"""Finds games by their chat or their plan. A material is found under its nicknames, and with a slip of the finger."""

import re
from collections.abc import Set

from rapidfuzz.distance import OSA

from cpa.core.events import Mention, Message
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.mentions import GOAL_NAMES, NICKNAMES
from cpa.environments.crafting.plan import Plan, recipe_text
from cpa.environments.crafting.vocabulary import MATERIALS, spoken
from cpa.environments.extensions.query import Query, places_of
from cpa.environments.names import folded

_LETTERS_A_SLIP = 4  # One slip in a short name, and two from eight letters on.


def _is_plain(mention: Mention, text: str, plan: Plan, *, may_slip: bool) -> bool:
    """Models read names loosely, as the rest of the game can set them right. A search has nothing else to go by."""
    said = text[mention.start : mention.end].lower()
    if said.startswith(GOAL_NAMES):  # It names nothing that was searched for.
        return said in spoken(mention.name).lower()
    if not plan.lexicon.is_minecraft or any(said == alias.lower() for alias, _ in plan.lexicon.aliases):
        return True
    words = re.findall(r"[a-z]+", said)
    spellings = {re.sub(r"(wool|block)s?$", "", "".join(words[:count])) for count in (1, 2)}
    if not spellings.isdisjoint(NICKNAMES):
        return True
    names = [name for name, material in NICKNAMES.items() if material == mention.name]
    return may_slip and any(
        name.startswith(spelling) or OSA.distance(spelling, name) <= max(1, len(name) // _LETTERS_A_SLIP)
        for spelling in filter(None, spellings)
        for name in names
    )


def _among(materials: tuple[str, ...], text: str, plan: Plan, *, may_slip: bool) -> list[Mention]:
    """The plan is given a goal with no name, so "goal" is a mere word."""
    found = (mention for mention in plan.lexicon.find(text, ("", *materials)) if mention.name)
    return [mention for mention in found if _is_plain(mention, text, plan, may_slip=may_slip)]


def _is_written_out(name: str, said: Message) -> bool:
    """And not as a part of a longer name, as "tomato" is of "tomato sauce"."""

    def is_within_a_name(place: re.Match[str]) -> bool:
        around = (end - start for _, start, end in said.mentions if start <= place.start() and place.end() <= end)
        return max(around, default=0) > len(place[0])

    return not all(map(is_within_a_name, places_of(name, said.text)))


def _named_in(said: Message, plan: Plan, sought: Set[str]) -> set[str]:
    """Also materials that are not in this plan."""
    # The game's own reading knows, say, that "green" is its lime wool.
    own = {mention.name for mention in said.mentions if _is_plain(mention, said.text, plan, may_slip=True)}
    if plan.lexicon.is_minecraft:
        return own | {mention.name for mention in _among(MATERIALS, said.text, plan, may_slip=False)}
    return own | {name for name in sought if _is_written_out(name, said)}


def _chat_line(game: CraftingGame, query: Query) -> str | None:
    lines = (said for said in game.messages if query.finds(said.text, _named_in(said, game.plan, query.names)))
    return next((said.text for said in lines), None)


def _plan_line(game: CraftingGame, query: Query) -> str | None:
    recipes = [(recipe_text(made, parts), {made, *parts}) for made, parts in game.plan.recipes.items()]
    whole = ", ".join(map(spoken, game.plan.materials)), set(game.plan.materials)
    return next((line for line, materials in (*recipes, whole) if query.finds(line, materials)), None)


def find(game: CraftingGame, text: str, within: str, materials: tuple[str, ...]) -> str | None:
    """The text is read against all of the corpus's `materials`, so that it means the same in every game."""
    line_of = _chat_line if within == "chat" else _plan_line
    named = _among(MATERIALS if game.plan.lexicon.is_minecraft else materials, text, game.plan, may_slip=True)
    query = Query.of(text, named)
    # What may be a misspelt or shortened name is also sought as it stands.
    loose = [found for found in named if folded(text[found.start : found.end]) != folded(spoken(found.name))]
    queries = dict.fromkeys([query, query.as_written(text, loose)])
    return next(filter(None, (line_of(game, query) for query in queries)), None)
