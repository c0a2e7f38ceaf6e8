"""Ground-truth ToM labels as a model's input, true or shuffled."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from cpa.core.corpus import Corpus
from cpa.core.game import Game, target_answers, views_of
from cpa.core.players import PLAYERS
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.predictors.interface.examples import Inputs
from cpa.runs.spec import RunSpec

Answers = dict[tuple[str, int], list[str]]  # By game and player.
_Kind = tuple[str, str]  # A question's split and form.
_DRAWS = 20  # The tries at finding an answer from another game.


@lru_cache(maxsize=8)
def true_labels(corpus: Corpus, task: Task) -> Answers:
    return {(game.id, player): target_answers(game, player, task) for game in corpus.games for player in PLAYERS}


@lru_cache(maxsize=8)
def shuffled_labels(corpus: Corpus, task: Task, seed: int, fold: str | None) -> Answers:
    """Each question keeps its place and subject, but gets an answer from another game.

    That game is of the same split and the question of the same form, so the answers' distribution is kept.
    """
    splits = corpus.splits_for(fold)
    truth = true_labels(corpus, task)
    kinds_by_view: dict[tuple[str, int], list[_Kind]] = {
        (game.id, player): [(splits[game.id], question.form(task)) for question in game.view(player).questions]
        for game in corpus.games
        for player in PLAYERS
    }
    pools: dict[_Kind, list[tuple[str, str]]] = defaultdict(list)  # Each answer with its game.
    for (game_id, player), kinds in kinds_by_view.items():
        for kind, answer in zip(kinds, truth[game_id, player], strict=True):
            pools[kind].append((game_id, answer))
    rng = random.Random(f"{seed}/{task}")

    def draw(game_id: str, kind: _Kind) -> str:
        drawn = rng.choices(pools[kind], k=_DRAWS)
        fallback = rng.choice(corpus.environment.answers[task])  # Drawn even if unused: later draws depend on it.
        return next((answer for source_id, answer in drawn if source_id != game_id), fallback)

    return {
        (game_id, player): [draw(game_id, kind) for kind in kinds] for (game_id, player), kinds in kinds_by_view.items()
    }


def labelled_inputs(spec: RunSpec, corpus: Corpus, views: Sequence[View]) -> list[Inputs]:
    """Each view with the labels that this oracle run is given."""
    if spec.tom_input == "labels":
        answers = {task: true_labels(corpus, task) for task in spec.tom_tasks}
    else:
        answers = {task: shuffled_labels(corpus, task, spec.seed, spec.fold) for task in spec.tom_tasks}

    def labels_of(view: View) -> dict[Task, list[str]]:
        # A view that was cut short has met only its first questions.
        return {task: by_view[view.game, view.player][: len(view.questions)] for task, by_view in answers.items()}

    return [Inputs(view, labels=labels_of(view)) for view in views]


def labelled_redraws(spec: RunSpec, games: Sequence[Game]) -> list[Inputs]:
    """The same for redrawn games, which are in no corpus. Shuffled labels are drawn from the answers of them all."""
    views = views_of(games)
    labels: list[dict[Task, Sequence[str]]] = [{} for _ in views]
    for task in spec.tom_tasks:
        answers = [target_answers(game, player, task) for game in games for player in PLAYERS]
        if spec.tom_input != "labels":
            pool = [answer for of_view in answers for answer in of_view]
            rng = random.Random(f"{spec.seed}/{task}/redrawn")
            answers = [rng.choices(pool, k=len(of_view)) for of_view in answers]
        for of_view, given in zip(labels, answers, strict=True):
            of_view[task] = given
    return [Inputs(spec.visible(view), labels=of_view) for view, of_view in zip(views, labels, strict=True)]
