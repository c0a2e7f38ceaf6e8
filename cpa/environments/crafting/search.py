"""Finds games by their chat or their plan. A material is found under its nicknames, and with a slip of the finger."""

import re

from rapidfuzz.distance import OSA

from cpa.core.events import Mention, Message
from cpa.core.query import Query
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.mentions import GOAL_NAMES, NICKNAMES
from cpa.environments.crafting.plan import Plan, recipe_text
from cpa.environments.crafting.vocabulary import MATERIALS, spoken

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


def _among_all(text: str, plan: Plan, *, may_slip: bool) -> list[Mention]:
    """Also of materials that are not in this plan. The plan is given a goal with no name, so "goal" is a mere word."""
    materials = MATERIALS if plan.lexicon.is_minecraft else plan.materials
    found = (mention for mention in plan.lexicon.find(text, ("", *materials)) if mention.name)
    return [mention for mention in found if _is_plain(mention, text, plan, may_slip=may_slip)]


def _named_in(said: Message, plan: Plan) -> set[str]:
    # The game's own reading knows, say, that "green" is its lime wool.
    own = (mention for mention in said.mentions if _is_plain(mention, said.text, plan, may_slip=True))
    return {mention.name for mention in (*own, *_among_all(said.text, plan, may_slip=False))}


def _chat_line(game: CraftingGame, query: Query) -> str | None:
    return next((said.text for said in game.messages if query.finds(said.text, _named_in(said, game.plan))), None)


def _plan_line(game: CraftingGame, query: Query) -> str | None:
    recipes = [(recipe_text(made, parts), {made, *parts}) for made, parts in game.plan.recipes.items()]
    whole = ", ".join(map(spoken, game.plan.materials)), set(game.plan.materials)
    return next((line for line, materials in (*recipes, whole) if query.finds(line, materials)), None)


def find(game: CraftingGame, text: str, within: str) -> str | None:
    line_of = _chat_line if within == "chat" else _plan_line
    # A word that may be a misspelt name is also sought as it stands. Mostly the two queries are the same.
    queries = dict.fromkeys(Query.of(text, _among_all(text, game.plan, may_slip=slip)) for slip in (True, False))
    return next(filter(None, (line_of(game, query) for query in queries)), None)
