"""Games with ten times the messages, games at the limits, and what-ifs on long chats."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from cpa.analysis.asking import what_if
from cpa.analysis.asking.choices import sources
from cpa.analysis.asking.replay import replay
from cpa.analysis.scores.results import load_results
from cpa.bench.commands import run_cpa, seconds
from cpa.core.edits import Edit
from cpa.core.events import Utterance
from cpa.core.tasks import Task
from cpa.core.view import candidates
from cpa.environments.crafting.game import CraftingGame, crafting_games
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus
from cpa.files import limits
from cpa.runs.jobs import training
from cpa.runs.spec_parsing import make_spec
from cpa.runs.store import StoredJob
from cpa.runs.worker.execute import run_now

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


def _repeated_in_place(scratch: Path, messages: int) -> Path:
    """Six games whose messages each stand many times in a row, so that one second holds hundreds."""
    corpus, path = simulate(6), scratch / f"{messages} in place"
    games = tuple(
        replace(game, utterances=tuple(game.utterances[n * len(game.utterances) // messages] for n in range(messages)))
        for game in crafting_games(corpus.games)
    )
    write_corpus(replace(corpus, games=games), path, video=False)
    return path


def _tenfold_in_place(scratch: Path) -> float:
    """In this process and after a first run, so that no cost of starting hides how the work grows."""
    fit_seconds = {}
    for messages in (30, 300, 3000):
        corpus = load_corpus(_repeated_in_place(scratch, messages))
        spec = make_spec({"task": "omk", "model": "grounded", "modalities": "M", "epochs": 1}, corpus)
        fit_seconds[messages] = run_now(training(spec, corpus), "cpu").status().summary["fit_seconds"]
    return float(fit_seconds[3000] / fit_seconds[300])


def _train(scratch: Path, corpus: Path, model: str, task: str) -> tuple[float, float]:
    """The seconds of reading the views, one epoch and predicting; and the peak memory."""
    network = ("--epochs", 1, "--modalities", "M") * (model != "listener")
    run = run_cpa(scratch, "train", "--corpus", corpus, "--model", model, "--task", task, *network, "--device", "cpu")
    return StoredJob(run.output["run"]).status().summary["fit_seconds"], run.peak_mb


def _what_ifs(scratch: Path) -> dict[str, float]:
    folder = long_corpus(scratch, 500, 1600)
    corpus = load_corpus(folder)
    figures = {}
    for model in ("grounded", "listener"):
        _train(scratch, folder, model, "omk")
        source = next(source for source in sources(load_results(corpus), Task.OMK) if source.spec.model == model)
        views = [game.view(1) for game in crafting_games(corpus.games)]
        warm, view = [view for view in views if candidates(view, Task.OMK)][:2]
        what_if.ask(source, warm, [Edit()])
        why = partial(what_if.reliance, source, view, candidates(view, Task.OMK)[0], Edit())
        figures[f"why_seconds_{model}"] = seconds(why)
        figures[f"over_time_seconds_{model}"] = seconds(partial(replay, source, view.game, view.player))
    edits = [Edit(added=(Utterance(1, 2, f"it is gold and {name}"),)) for name in ("iron", "red", "lime")]
    typed = (seconds(partial(what_if.ask, source, view, [edit])) for edit in edits)

    def reading(characters: int) -> float:
        names = ", no wait ".join(map(corpus.environment.spoken, view.plan.sources))
        edit = Edit(added=(Utterance(1, 2, (f"{names} " * characters)[:characters]),))
        return seconds(partial(what_if.ask, source, replace(view, utterances=()), [edit]))

    tenfold = reading(limits.MESSAGE_CHARACTERS) / reading(limits.MESSAGE_CHARACTERS // 10)
    return figures | {"what_if_seconds_listener": median(typed), "tenfold_message_listener": tenfold}


def measure(scratch: Path) -> dict[str, float]:
    usual, tenfold, figures = long_corpus(scratch, 300, 3100), long_corpus(scratch, 3000, 3100), {}
    for model, task in (("grounded", "omk"), ("graph", "knowledge")):
        (short, _), (long, _) = (_train(scratch, corpus, model, task) for corpus in (usual, tenfold))
        figures[f"tenfold_chat_{model}"] = long / short
    figures["tenfold_in_place_grounded"] = _tenfold_in_place(scratch)
    _, figures["longest_games_mb"] = _train(scratch, long_corpus(scratch, 5000, 10_700), "graph", "knowledge")
    return figures | _what_ifs(scratch)
