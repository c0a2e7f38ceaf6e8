"""The positive control: the gain from all three ToM inputs as the simulator's dial rises."""

from collections.abc import Iterator
from dataclasses import dataclass

from cpa.analysis.experiments.ablation import Family, ablation, families
from cpa.analysis.scores.contrast import Contrast, contrast
from cpa.analysis.scores.results import Jobs, Results, load_results
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.core.corpus import Corpus
from cpa.core.tasks import CPA_TASKS, Task
from cpa.environments.simulated import is_simulated, simulator_options, with_reveal
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.spec import TOM_INPUT_NAMES, TOM_SUBSETS


@dataclass(frozen=True, eq=False)
class DialPoint:
    reveal: float
    family: Family
    task: Task
    contrast: Contrast
    runs: tuple[Source, ...]


def _points_at(results: Results, setup: Setup, reveal: float) -> Iterator[DialPoint]:
    compared = (TOM_SUBSETS[-1], NO_TOM)
    for family in (family for kind in TOM_INPUT_NAMES for family in families(results, setup, kind)):
        for task in CPA_TASKS:
            subsets = ablation(results, family, task)
            if all(subset in subsets.evaluations for subset in compared):
                # The one planned comparison, tested alone, whatever other subsets this setting has runs for.
                gain = contrast(subsets.evaluations[TOM_SUBSETS[-1]], subsets.evaluations[NO_TOM])
                runs = tuple(run for run in subsets.runs if run.spec.tom in compared)
                yield DialPoint(reveal, family, task, gain, runs)


def dial_points(corpus: Corpus, setup: Setup, jobs: Jobs) -> list[DialPoint]:
    """Empty unless there are runs at two settings of the dial. Each setting is its own corpus, never pooled."""
    sources = {status.job.corpus.source for _, status in jobs if status.job}
    levels = {simulator_options(source).get("reveal", 0.0) for source in sources if is_simulated(source)}
    if not is_simulated(corpus.source) or len(levels) < 2:
        return []
    points: list[DialPoint] = []
    for level in sorted(levels):
        points += _points_at(load_results(with_reveal(corpus, level), jobs), setup, level)
    return [
        point
        for point in points
        if any(other.family == point.family and other.reveal != point.reveal for other in points)
    ]
