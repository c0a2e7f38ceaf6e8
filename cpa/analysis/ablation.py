"""The eight ToM subsets of one model, each against no ToM."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from cpa.analysis.results import Condition, Results, Run, Setup, control_tests
from cpa.analysis.verdict import MARGIN, Comparison, compare
from cpa.corpus.corpus import Corpus
from cpa.game.tasks import CPA_TASKS, Task
from cpa.runs.spec import MODELS, NO_TOM, TOM_SUBSETS, RunSpec

OVERALL = "overall"
MEASURES = ("omk", "pmk", OVERALL)
INPUT_NAMES = {
    "features": "learned features",
    "labels": "ground-truth labels (oracle)",
    "shuffled-labels": "shuffled labels",
}


def measure_label(measure: str) -> str:
    return "Overall" if measure == OVERALL else Task(measure).label


def subset_label(subset: str) -> str:
    return "no ToM" if subset == NO_TOM else " + ".join(task.title() for task in subset.split(","))


def tasks_of(measure: str) -> tuple[Task, ...]:
    return CPA_TASKS if measure == OVERALL else (Task(measure),)


@dataclass(frozen=True)
class Family:
    """Runs that differ in their task and ToM subset alone."""

    setup: Setup
    model: str
    modalities: str = "M"
    tom_input: str = "features"
    loss: str = "full-plan"
    sampling: str = "candidate"
    leaked_args: bool = False

    def spec(self, task: str, tom: str = NO_TOM) -> RunSpec:
        return self.setup.spec(task, tom=tom, **{name: value for name, value in vars(self).items() if name != "setup"})

    @property
    def label(self) -> str:
        extras = {
            "candidates loss": self.loss == "candidates",
            "naive": self.sampling == "naive",
            "leaked": self.leaked_args,
        }
        return ", ".join([self.model, self.modalities, *(word for word, shown in extras.items() if shown)])


def families(results: Results, setup: Setup, tom_input: str) -> list[Family]:
    """Those with a run that takes this kind of ToM input, or for learned features, with any CPA run."""
    found = {
        Family(setup, spec.model, spec.modalities, tom_input, spec.loss, spec.sampling, spec.leaked_args)
        for spec in results.specs(setup)
        if not spec.task.is_tom and spec.tom_input == tom_input
    }
    return sorted(found, key=lambda family: (list(MODELS).index(family.model), family.label))


@dataclass(frozen=True, eq=False)
class Ablation:
    family: Family
    measure: str
    scores: dict[str, pd.DataFrame]  # By subset: a row a seed, a column a game.
    accepted: dict[str, float]
    comparisons: dict[str, Comparison]
    runs: tuple[Run, ...]

    @property
    def all_tied(self) -> bool:
        return bool(self.comparisons) and all(comparison.identical for comparison in self.comparisons.values())


def ablation(results: Results, family: Family, measure: str, margin: float = MARGIN) -> Ablation:
    finished = []
    # Naive sampling is OMK's alone, so such a family has no PMK or overall score of its own.
    for subset in TOM_SUBSETS if family.sampling == "candidate" or measure == "omk" else ():
        wanted = [results.get(family.setup, family.spec(task, subset)) for task in tasks_of(measure)]
        if all(wanted):
            finished.append((subset, tuple(filter(None, wanted))))
    return _ablation(family, measure, margin, tuple(finished))


# By conditions, so that a run that finishes outdates its own ablation only.
@lru_cache(maxsize=512)
def _ablation(
    family: Family, measure: str, margin: float, finished: tuple[tuple[str, tuple[Condition, ...]], ...]
) -> Ablation:
    scores, accepted, runs = {}, {}, []
    for subset, found in finished:
        table = ((found[0].by_game + found[-1].by_game) / 2).dropna()
        if not table.empty:
            scores[subset], accepted[subset] = table, (found[0].accepted + found[-1].accepted) / 2
            runs += [run for condition in found for run in condition.runs]
    with_tom = {subset: table for subset, table in scores.items() if subset != NO_TOM}
    comparisons = compare(with_tom, scores[NO_TOM], margin, len(TOM_SUBSETS) - 1) if NO_TOM in scores else {}
    return Ablation(family, measure, scores, accepted, comparisons, tuple(runs))


def missing_specs(results: Results, family: Family) -> list[RunSpec]:
    """The runs that a whole ablation still lacks."""
    have = {run.spec for run in results.runs}
    specs = [family.spec(task, subset) for task in CPA_TASKS for subset in TOM_SUBSETS]
    return [run for spec in specs for run in family.setup.runs_of(spec) if run not in have]


def control_f1(corpus: Corpus, setup: Setup, measure: str) -> dict[str, float]:
    """For the overall score, the controls that both tasks have."""
    tests = [control_tests(corpus, task, setup) for task in tasks_of(measure)]
    shared = [name for name in tests[0] if name in tests[-1]]
    return {name: float(sum(test[name]["f1"].mean() for test in tests) / len(tests)) for name in shared}


def largest_differences(results: Results, family: Family, task: Task, first: str, second: str) -> pd.DataFrame:
    """Games by how much two subsets differ on them, each at the seed where it does most, with the two runs."""
    one, two = (results.get(family.setup, family.spec(task, subset)) for subset in (first, second))
    if one is None or two is None:
        return pd.DataFrame()
    gaps = (two.by_game - one.by_game).dropna()
    if gaps.empty:
        return pd.DataFrame()
    rows = []
    for game in gaps.abs().mean().loc[lambda gap: gap > 1e-9].nlargest(8).index:
        seed = gaps[game].abs().idxmax()
        runs = one.run_for(game, seed), two.run_for(game, seed)
        views = [run.test[run.test["game"] == game].set_index("player")["f1"] for run in runs]
        player = int((views[1] - views[0]).abs().idxmax())
        rows.append((game, gaps[game].mean(), seed, player, runs[0].entry.id, runs[1].entry.id))
    return pd.DataFrame(rows, columns=["game", "difference", "seed", "player", "left", "right"])
