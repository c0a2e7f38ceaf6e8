"""Time and memory with ten times the games, and the peak memory of workers."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from cpa.analysis.experiments.ablation import Family
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.bench.commands import GRAPH_ON_MOVES, run_cpa, study_file
from cpa.environments.crafting.mindcraft.reader import read_corpus
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import GAMES, simulate
from cpa.environments.sources import load_corpus
from cpa.report.exhibits.study import ablation_plot
from cpa.report.figures.style import figure
from cpa.runs.spec_parsing import make_spec
from cpa.runs.store import StoredJob

_ONE_EPOCH = ("--epochs", 1, "--device", "cpu")
_TRIES = 3  # The fastest counts: other work on the machine can only add time.


def _reading(folder: str) -> float:
    began = time.perf_counter()
    read_corpus(Path(folder))
    return time.perf_counter() - began


def _ablations(source: str) -> float:
    corpus = load_corpus(source)
    figure([{}], 100)  # plotly loads on first use, which would flatter the ratio.
    began = time.perf_counter()
    spec = make_spec({"task": "omk", **GRAPH_ON_MOVES}, corpus)
    ablation_plot(load_results(corpus), Family.of(spec, Setup(epochs=1), "labels"))
    return time.perf_counter() - began


def _cold(timing: Callable[[str], float], source: str) -> float:
    """Each try in a new process, where nothing is cached."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        return min(processes.submit(timing, source).result() for _ in range(_TRIES))


def _at(scratch: Path, games: int) -> dict[str, float]:
    corpus, folder = simulate(games), scratch / f"{games} games"
    write_corpus(corpus, folder, video=False)
    train = ("train", "--corpus", corpus.source, "--task", "omk", "--epochs", _TRIES, "--device", "cpu")
    plain, video = (run_cpa(scratch, *train, "--model", "graph", "--modalities", reads) for reads in ("M", "V+M"))
    study = study_file(scratch, task=["omk", "pmk"], seed=[1, 2], tom=["none", "status"], tom_input="labels")
    run_cpa(scratch, "study", study, "--corpus", corpus.source, *_ONE_EPOCH)
    return {
        "ablations": _cold(_ablations, corpus.source),
        "reading": _cold(_reading, str(folder)),
        "epoch": min(row["seconds"] for row in StoredJob(plain.output["run"]).curve()),
        "memory": plain.peak_mb,
        "video": video.peak_mb - plain.peak_mb,
    }


def measure(scratch: Path) -> dict[str, float]:
    usual, tenfold = _at(scratch, GAMES), _at(scratch, 10 * GAMES)
    ratios = {f"tenfold_{name}": tenfold[name] / usual[name] for name in ("reading", "epoch", "ablations", "memory")}
    return ratios | {"video_mb": usual["video"], "tenfold_video_growth_mb": tenfold["video"] - usual["video"]}


def measure_memory(scratch: Path) -> dict[str, float]:
    """The heaviest runs that need no network: with video, and at compact size all three ToM features too."""
    train = ("train", "--task", "omk", "--modalities", "V+M", *_ONE_EPOCH)
    compact = [
        run_cpa(scratch, *train, "--model", m, "--tom", "status,knowledge,intention") for m in ("graph", "baseline")
    ]
    paper = run_cpa(scratch, *train, "--model", "graph", "--size", "paper")
    return {"compact_worker_mb": max(run.peak_mb for run in compact), "paper_video_mb": paper.peak_mb}
