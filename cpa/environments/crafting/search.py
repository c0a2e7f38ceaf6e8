"""Finds games by their chat or their plan. A material is found however the query or a player spelt it."""

from dataclasses import dataclass

from cpa.core.corpus import Corpus
from cpa.core.game import Game
from cpa.environments.crafting.mentions import mentions
from cpa.environments.crafting.vocabulary import MATERIALS, spoken

_NO_GOAL = ("", *MATERIALS)  # In a query, "goal" is a word like any other.


@dataclass(frozen=True)
class Query:
    materials: frozenset[str]
    words: tuple[str, ...]  # What is left of it.

    @staticmethod
    def of(text: str) -> "Query":
        named = [mention for mention in mentions(text, _NO_GOAL) if mention.material]
        for _, start, end in reversed(named):
            text = f"{text[:start]} {text[end:]}"
        return Query(frozenset(mention.material for mention in named), tuple(text.lower().split()))

    def finds(self, text: str, materials: set[str]) -> bool:
        return self.materials <= materials and all(word in text.lower() for word in self.words)


def _chat_line(game: Game, query: Query) -> str | None:
    for said in game.messages:
        named = {mention.material for mention in mentions(said.text, _NO_GOAL)}
        # The game's own reading knows, say, that "green" is its lime wool. "Goal" names nothing that was searched for.
        named |= {
            m.material for m in said.mentions if not said.text[m.start : m.end].lower().startswith(("goal", "target"))
        }
        if query.finds(said.text, named):
            return said.text
    return None


def _plan_line(game: Game, query: Query) -> str | None:
    recipes = [
        (f"{spoken(made)} = {spoken(a)} + {spoken(b)}", {made, a, b}) for made, (a, b) in game.plan.recipes.items()
    ]
    whole = ", ".join(map(spoken, game.plan.materials)), set(game.plan.materials)
    return next((line for line, materials in (*recipes, whole) if query.finds(line, materials)), None)


def search(corpus: Corpus, text: str, within: str) -> dict[str, str]:
    """The matching line by game. `within` is "chat", "plans" or "names"."""
    if not text.strip():
        return {game.id: "" for game in corpus.games}
    if within == "names":
        return {game: "" for game, split in corpus.splits.items() if text.strip().lower() in f"{game} {split}".lower()}
    query, line_of = Query.of(text), _chat_line if within == "chat" else _plan_line
    return {game.id: line for game in corpus.games if (line := line_of(game, query)) is not None}
