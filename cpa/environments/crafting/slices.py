"""The ways in which crafting's scores are sliced."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from cpa.core.events import Message
from cpa.core.players import partner_of
from cpa.core.tasks import Edge, Task
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.questions import slot
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, spoken
from cpa.environments.extensions.slicing import AMOUNT_OF_CHAT, Measure, Slicing


class Talk(NamedTuple):
    recipe_stated: bool = False  # One speaker's messages in a row, or their labels, name all its ingredients.
    recipe_asked_for: bool = False  # By a player who lacks it.


def _named(said: Message) -> set[str | None]:
    """By its text or its label. A question's label may hold the answer, which was not said."""
    is_told = said.move is not None and said.move.name not in LACKS_RECIPE
    return {*said.names, *(said.move.args if said.move and is_told else ())}


def _asks_for(said: Message, product: str) -> bool:
    if said.move:
        return said.move.name in LACKS_RECIPE and product in (said.move.args[0], *said.names)
    return said.names == (product,)


@lru_cache(maxsize=4096)
def talk_of(game: CraftingGame) -> dict[str, Talk]:
    """By product. It goes by names and labels, so that no model's reading decides how that model is sliced."""
    turns = [set().union(*map(_named, run)) for _, run in groupby(game.messages, attrgetter("speaker"))]
    return {
        product: Talk(
            any(set(parts) <= named for named in turns),
            any(product in game.hidden[said.speaker - 1] and _asks_for(said, product) for said in game.messages),
        )
        for product, parts in game.plan.recipes.items()
    }


class CraftingSlicing(Slicing):
    measures = (
        Measure("plan size", "materials", lambda game: len(game.plan.nodes)),
        Measure("game length", "min", lambda game: -(-game.duration // 60)),
        AMOUNT_OF_CHAT,
    )

    def view_slices(self, game: CraftingGame, player: int, task: Task) -> dict[str, str | None]:
        lacking = player if task is Task.OMK else partner_of(player)
        talks = [talk_of(game)[product] for product in game.hidden[lacking - 1]]
        if not talks:
            return {"recipes": "nothing hidden", "asking": None}
        return {
            "recipes": "all stated" if all(talk.recipe_stated for talk in talks) else "one never stated",
            "asking": "asked for" if any(talk.recipe_asked_for for talk in talks) else "not asked for",
        }

    def question_slices(self, game: CraftingGame, player: int, task: Task) -> list[dict[str, str]]:
        rows = []
        for submission in game.partners_answers(player):
            form, answer = submission.record.forms[slot(task)], submission.record.answers[slot(task)]
            rows.append(
                {
                    "question form": "about themselves" if form == "self" else "about the other",
                    "true answer": "a material" if answer in game.plan.materials else spoken(answer),
                }
            )
        return rows

    def edge_facts(self, game: CraftingGame, edge: Edge) -> Mapping[str, object]:
        return talk_of(game).get(edge[1], Talk())._asdict()
