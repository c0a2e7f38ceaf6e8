"""Ground-truth ToM labels as a model's input, true or shuffled."""

import random
from collections import defaultdict
from functools import lru_cache

from cpa.core.corpus import Corpus
from cpa.core.tasks import Task, target_answers
from cpa.environments.crafting.vocabulary import PLAYERS

Answers = dict[tuple[str, int], list[str]]  # By game and player.


@lru_cache(maxsize=8)
def true_labels(corpus: Corpus, task: Task) -> Answers:
    return {(game.id, player): target_answers(game, player, task) for game in corpus.games for player in PLAYERS}


@lru_cache(maxsize=8)
def shuffled_labels(corpus: Corpus, task: Task, seed: int, fold: str | None) -> Answers:
    """Each question keeps its place and subject, but gets an answer from another game.

    That game is of the same split and the question of the same form, so the answers' distribution is kept.
    """
    splits, truth = corpus.splits_for(fold), true_labels(corpus, task)
    kinds = {
        (game.id, player): [(splits[game.id], question.forms[task.slot]) for question in game.view(player).questions]
        for game in corpus.games
        for player in PLAYERS
    }
    pools: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for key, own in kinds.items():
        for kind, answer in zip(own, truth[key], strict=True):
            pools[kind].append((key[0], answer))
    rng = random.Random(f"{seed}/{task}")

    def draw(game: str, kind: tuple[str, str]) -> str:
        others = (answer for source, answer in rng.choices(pools[kind], k=20) if source != game)
        return next(others, rng.choice(task.classes))

    return {key: [draw(key[0], kind) for kind in own] for key, own in kinds.items()}
