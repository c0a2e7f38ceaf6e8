"""The ways in which crafting's scores are sliced."""

from functools import lru_cache
from typing import NamedTuple

from cpa.core.environment import AMOUNT_OF_CHAT, Measure
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Task
from cpa.environments.crafting.chat.conversation import read_chat
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.questions import slot
from cpa.environments.crafting.vocabulary import spoken

MEASURES = (
    Measure("plan size", "materials", lambda game: len(game.plan.nodes)),
    Measure("game length", "min", lambda game: -(-game.duration // 60)),
    AMOUNT_OF_CHAT,
)


class Talk(NamedTuple):
    recipe_stated: bool = False  # A message or its label gave all its ingredients.
    recipe_asked_for: bool = False  # By a player who lacks it.


@lru_cache(maxsize=4096)
def talk_of(game: CraftingGame) -> dict[str, Talk]:
    """By product."""
    chats = (game.messages, game.view(1).without("M").utterances)
    turns = [turn for chat in chats for turn in read_chat(chat, game.plan, PLAYERS[0])]
    asked = {(turn.speaker, claim.product) for turn in turns if turn.asks for claim in turn.claims}
    return {
        product: Talk(
            any(set(parts) <= set(turn.named) for turn in turns),
            any((player, product) in asked and product in game.hidden[player - 1] for player in PLAYERS),
        )
        for product, parts in game.plan.recipes.items()
    }


def view_slices(game: CraftingGame, player: int, task: Task) -> dict[str, str | None]:
    lacking = player if task is Task.OMK else partner_of(player)
    talks = [talk_of(game)[product] for product in game.hidden[lacking - 1]]
    if not talks:
        return {"recipes": "nothing hidden", "asking": None}
    return {
        "recipes": "all stated" if all(talk.recipe_stated for talk in talks) else "one never stated",
        "asking": "asked for" if any(talk.recipe_asked_for for talk in talks) else "not asked for",
    }


def question_slices(game: CraftingGame, player: int, task: Task) -> list[dict[str, str]]:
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
