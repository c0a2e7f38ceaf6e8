"""An edge's evidence and a whole replay, in a game with 500 messages."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.commands import run_cpa, seconds
from cpa.analysis.asking import what_if
from cpa.analysis.asking.choices import sources
from cpa.analysis.asking.replay import replay
from cpa.analysis.scores.results import load_results
from cpa.core.edits import Edit
from cpa.core.tasks import Task
from cpa.core.view import candidates
from cpa.environments.crafting.game import CraftingGame, crafting_games
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus

_POP_UP_SECONDS = 75


def _stretched(game: CraftingGame, messages: int, duration: int) -> CraftingGame:
    """Its own messages and pop-ups over and over, evenly spread."""
    chat = [
        replace(game.utterances[n % len(game.utterances)], second=1 + n * (duration - 3) // messages)
        for n in range(messages)
    ]
    pairs = []
    for n, second in enumerate(range(_POP_UP_SECONDS, duration - 2, _POP_UP_SECONDS)):
        pair = game.pairs[n % len(game.pairs)]
        first, other = (replace(record, second=second) for record in pair.records)
        pairs.append(replace(pair, records=(first, other)))
    return replace(game, duration=duration, utterances=tuple(chat), pairs=tuple(pairs), unpaired=())


def long_corpus(scratch: Path, messages: int, duration: int) -> Path:
    corpus, path = simulate(15), scratch / f"{messages} in {duration} s"
    games = tuple(_stretched(game, messages, duration) for game in crafting_games(corpus.games) if game.pairs)
    write_corpus(replace(corpus, games=games), path, video=False)
    return path


def measure(scratch: Path) -> dict[str, float]:
    folder = long_corpus(scratch, 500, 1600)
    corpus = load_corpus(folder)
    views = (game.view(1) for game in corpus.games)
    warm, view, *_ = (view for view in views if candidates(view, Task.OMK))
    evidence, replays = [], []
    for model, flags in {"grounded": ("--epochs", 1, "--modalities", "M"), "listener": ()}.items():
        run_cpa(scratch, "train", "--corpus", folder, "--model", model, "--task", "omk", *flags, "--device", "cpu")
        source = next(source for source in sources(load_results(corpus), Task.OMK) if source.spec.model == model)
        what_if.ask(source, warm, [Edit()])
        evidence.append(seconds(partial(what_if.reliance, source, view, candidates(view, Task.OMK)[0], Edit())))
        replays.append(seconds(partial(replay, source, view.game, view.player)))
    return {"evidence_seconds": max(evidence), "replay_seconds": max(replays)}
