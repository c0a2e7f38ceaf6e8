"""The positive control: the gain from all three ToM inputs as the simulator's dial rises."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cpa.core.corpus import Corpus
from cpa.core.tasks import CPA_TASKS, Task
from cpa.environments.simulated import is_simulated, simulator_options, with_reveal
from cpa.evaluation.conditions import Run
from cpa.evaluation.results import Setup, load_results
from cpa.evaluation.verdict import Comparison, compare
from cpa.experiments.ablation import INPUT_NAMES, Family, ablation, families
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.spec import TOM_SUBSETS
from cpa.runs.store import StoredJob


@dataclass(frozen=True, eq=False)
class DialPoint:
    reveal: float
    family: Family
    task: Task
    comparison: Comparison
    runs: tuple[Run, ...]


def dial_points(corpus: Corpus, setup: Setup, finished: Sequence[StoredJob]) -> list[DialPoint]:
    """Empty unless there are runs at two settings of the dial. Each setting is its own corpus, never pooled."""
    if not is_simulated(corpus.source):
        return []
    sources = {entry.job().corpus.source for entry in finished}
    levels = {simulator_options(source).get("reveal", 0.0) for source in sources if is_simulated(source)}
    points = []
    for level in sorted(levels) if len(levels) > 1 else ():
        results = load_results(with_reveal(corpus, level), finished)
        for family in (family for kind in INPUT_NAMES for family in families(results, setup, kind)):
            for task in CPA_TASKS:
                found = ablation(results, family, task)
                if TOM_SUBSETS[-1] in found.comparisons:
                    # The one planned comparison, tested alone, whatever other subsets this setting has runs for.
                    (comparison,) = compare({"": found.scores[TOM_SUBSETS[-1]]}, found.scores[NO_TOM]).values()
                    comparison = replace(comparison, untrained=found.comparisons[TOM_SUBSETS[-1]].untrained)
                    runs = tuple(run for run in found.runs if run.spec.tom in (NO_TOM, TOM_SUBSETS[-1]))
                    points.append(DialPoint(level, family, task, comparison, runs))
    return [p for p in points if any(o.family == p.family and o.reveal != p.reveal for o in points)]
