"""The positive control: the gain from all three ToM inputs as the simulator's dial rises."""

from collections.abc import Iterator

from cpa.analysis.experiments.ablation import Family, ablation, families
from cpa.analysis.scores.contrast import Contrast, contrast
from cpa.analysis.scores.results import Jobs, Results, load_results
from cpa.analysis.scores.setups import Setup
from cpa.core.corpus import Corpus
from cpa.core.tasks import CPA_TASKS, Task
from cpa.environments.simulated import is_simulated, simulator_options, with_reveal
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.spec import TOM_INPUT_KINDS

Dial = dict[tuple[Family, Task], dict[float, Contrast]]  # The gain at each setting.


def _gains(results: Results, setup: Setup) -> Iterator[tuple[Family, Task, Contrast]]:
    for family in (family for kind in TOM_INPUT_KINDS for family in families(results, setup, kind)):
        for task in CPA_TASKS:
            scored = ablation(results, family, task).evaluations
            if family.subsets[-1] in scored and NO_TOM in scored:
                # The one planned comparison, tested alone, whatever other subsets this setting has runs for.
                yield family, task, contrast(scored[family.subsets[-1]], scored[NO_TOM])


def dial_gains(corpus: Corpus, setup: Setup, jobs: Jobs) -> Dial:
    """Of the models that have runs at two settings or more. Each setting is its own corpus, never pooled."""
    sources = {status.job.corpus.source for _, status in jobs if status.job}
    levels = {simulator_options(source).get("reveal", 0.0) for source in sources if is_simulated(source)}
    if not is_simulated(corpus.source) or len(levels) < 2:
        return {}
    dial: Dial = {}
    for level in sorted(levels):
        for family, task, gain in _gains(load_results(with_reveal(corpus, level), jobs), setup):
            dial.setdefault((family, task), {})[level] = gain
    return {key: gains for key, gains in dial.items() if len(gains) > 1}
