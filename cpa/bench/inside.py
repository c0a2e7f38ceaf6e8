"""The time of a look inside `grounded` and of a steered prediction, and the memory with ten times the games."""

import shutil
from functools import partial
from pathlib import Path
from statistics import median

from cpa.analysis.asking import what_if
from cpa.analysis.experiments.looking_inside import find_network, finished_look
from cpa.bench.commands import run_cpa, seconds, study_file
from cpa.core.edits import Edit
from cpa.core.game import views_of
from cpa.core.splits import TEST
from cpa.environments.crafting.simulator import GAMES, simulate
from cpa.inside.concepts import PARTNER_KNOWS
from cpa.runs.jobs import AtSite
from cpa.runs.store import statuses

_METHODS = ("probe", "erase")
_ON_THE_CPU = ("--device", "cpu")


def _steered_seconds(run_id: str) -> float:
    """From a page's question to its answer, once the worker is warm."""
    network = find_network(run_id, None, None)
    look = finished_look(network, "erase", PARTNER_KNOWS, statuses())
    assert look
    run = network.runs[0]
    times = []
    for view in views_of(run.corpus.part(TEST, run.fold))[:20]:
        steering = AtSite(look.entry_of(run).id, look.sites[0], min(view.plan.edges))
        times.append(seconds(partial(what_if.ask, run, view, [Edit()], steering)))
    return median(times)


def _tenfold_megabytes(scratch: Path) -> float:
    train = ("train", "--task", "pmk", "--modalities", "M", "--epochs", 1, *_ON_THE_CPU)
    run = run_cpa(scratch / "trained", *train, "--corpus", simulate(10 * GAMES).source).output["run"]
    peaks = []
    for method in _METHODS:  # Each in a workspace of its own, so that it starts its own worker.
        shutil.copytree(scratch / "trained", scratch / method)
        peaks.append(run_cpa(scratch / method, method, run, *_ON_THE_CPU, with_workers=True).peak_mb)
    return max(peaks)


def measure(scratch: Path) -> dict[str, float]:
    study = study_file(scratch, model="grounded", task="pmk", seed=[1, 42, 123], folds=5, epochs=5)
    run = run_cpa(scratch, "study", study, *_ON_THE_CPU).output[0]["run"]
    looks = [run_cpa(scratch, method, run, "--workers", 2, *_ON_THE_CPU) for method in _METHODS]
    return {
        "look_inside_seconds": sum(look.seconds for look in looks),
        "steered_seconds": _steered_seconds(run),
        "tenfold_inside_mb": _tenfold_megabytes(scratch),
    }
