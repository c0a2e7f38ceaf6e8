"""Time and memory with ten times the games, and the peak memory of workers."""

import time
from pathlib import Path

from cpa.analysis.ablation import Family
from cpa.analysis.results import Setup, load_results
from cpa.bench.commands import run_cpa, study_file
from cpa.corpus.reader import read_corpus
from cpa.corpus.simulator import GAMES, simulate
from cpa.corpus.writer import write_corpus
from cpa.figures.exhibits import ablation_plot
from cpa.runs.store import Entry

_ONE_EPOCH = ("--epochs", 1, "--device", "cpu")


def _at(scratch: Path, games: int) -> dict[str, float]:
    corpus = simulate(games)
    write_corpus(corpus, scratch / f"{games} games", video=False)
    began = time.perf_counter()
    read_corpus(scratch / f"{games} games")
    reading = time.perf_counter() - began

    train = ("train", "--corpus", corpus.source, "--task", "omk", *_ONE_EPOCH)
    plain, video = run_cpa(scratch, *train), run_cpa(scratch, *train, "--modalities", "V+M")
    study = study_file(scratch, task=["omk", "pmk"], seed=[1, 2], tom=["none", "status"], tom_input="labels")
    run_cpa(scratch, "study", study, "--corpus", corpus.source, *_ONE_EPOCH)
    began = time.perf_counter()
    ablation_plot(load_results(corpus), Family(Setup(epochs=1), "graph", tom_input="labels"))
    return {
        "ablations": time.perf_counter() - began,
        "reading": reading,
        "epoch": Entry(plain.output["run"]).curve()[0]["seconds"],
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
    paper = run_cpa(scratch, *train, "--size", "paper")
    return {"compact_worker_mb": max(run.peak_mb for run in compact), "paper_video_mb": paper.peak_mb}
