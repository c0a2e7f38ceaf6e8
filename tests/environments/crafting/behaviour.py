"""How the players of a corpus behave, in the terms that were published for the human games."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cpa.core.tasks import MINDCRAFT_TOM_TASKS
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.vocabulary import STATES_RECIPE
from cpa.predictors.scoring import human_score


def behaviour(games: Sequence[CraftingGame]) -> dict[str, float]:
    """For a corpus with chat, stated recipes and questions."""
    lengths, messages = [game.duration for game in games], [len(game.utterances) for game in games]
    gaps = [b.second - a.second for game in games for a, b in pairwise(game.utterances)]
    moves = [(game, said.move) for game in games for said in game.utterances if said.move]
    stated = [(game, move.args) for game, move in moves if move.name == STATES_RECIPE and all(move.args)]
    products = {(game.id, args[0]) for game, args in stated}
    wrong = [set(args[1:]) != set(game.plan.recipes.get(args[0] or "", ())) for game, args in stated]
    hidden = [(game.id, product) for game in games for lacking in game.hidden for product in lacking]
    shares = Counter(move.name for _, move in moves)
    return {
        "mean length": float(np.mean(lengths)),
        "shortest": min(lengths),
        "longest": max(lengths),
        "mean messages": float(np.mean(messages)),
        **{f"messages p{p}": float(np.percentile(messages, p)) for p in (10, 50, 90)},
        **{f"gap p{p}": float(np.percentile(gaps, p)) for p in (10, 50, 90)},
        **{f"% {name}": 100 * count / len(moves) for name, count in shares.most_common()},
        "times a recipe is stated": len(stated) / len(products),
        "recipes stated": len(products) / len(games),
        "% conflicting": 100 * float(np.mean(wrong)),
        "% hidden never stated": 100 * float(np.mean([key not in products for key in hidden])),
        **{f"agreement {task}": human_score(games, task) or 0.0 for task in MINDCRAFT_TOM_TASKS},
    }
