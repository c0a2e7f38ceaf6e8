"""Decides which runs make up a condition, and which setting of a sweep is shown. What does not count is named."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from statistics import fmean

from cpa.analysis.scores.conditions import Condition, neutral, unswept
from cpa.analysis.scores.controls import can_fit, controls_of
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source, control_source
from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.core.tasks import Task


def _is_same_predictor(first: Source, second: Source) -> bool:
    """One name may hide two: an import with and without seeds, or two language models behind one address."""
    return first.spec.is_seeded == second.spec.is_seeded and first.language_model == second.language_model


def _outdated(how_many: str) -> str:
    return f"has {how_many} from before it was changed, left out."


def _latest(runs: Iterable[Source]) -> tuple[list[Source], list[str]]:
    """One for each seed and fold, of the predictor that was last asked for. Of one run's inferences, the widest."""
    by_time = sorted(runs, key=lambda source: source.chosen)
    last_asked = {source.run: source.chosen for source in by_time}
    ordered = sorted(
        by_time, key=lambda source: (last_asked[source.run], len(source.covered) if source.inference else 0)
    )
    latest = list({(run.seed, run.fold): run for run in ordered}.values())
    kept = [run for run in latest if _is_same_predictor(ordered[-1], run)]
    if len(kept) == len(latest):
        return kept, []
    return kept, [_outdated(counted(len(latest) - len(kept), "run"))]


def _of_fullest_seeds(runs: Sequence[Source], folds: int | None) -> tuple[list[Source], list[str]]:
    """A seed counts once it has the folds that the fullest seed has, so that all seeds are scored on the same games."""
    folds_by_seed: dict[int, frozenset[str | None]] = {}
    for run in runs:
        folds_by_seed[run.seed] = folds_by_seed.get(run.seed, frozenset()) | {run.fold}
    counts = Counter(folds_by_seed[seed] for seed in sorted(folds_by_seed))
    fullest = max(counts, key=lambda fold_set: (len(fold_set), counts[fold_set]))
    omissions = [
        f"has {len(fold_set)} of {folds} folds at seed {seed}, which is left out."
        for seed, fold_set in sorted(folds_by_seed.items())
        if fold_set != fullest
    ]
    return [run for run in runs if folds_by_seed[run.seed] == fullest], omissions


@lru_cache(maxsize=4096)
def condition_of(runs: tuple[Source, ...], folds: int | None, failures: tuple[str, ...] = ()) -> Condition:
    """`runs` differ in their seed and fold alone."""
    latest, outdated = _latest(runs)
    counting, partial = _of_fullest_seeds(latest, folds)
    counting.sort(key=lambda run: (run.seed, run.fold or ""))
    return Condition(neutral(runs[0].spec), tuple(counting), folds, omissions=(*outdated, *partial, *failures))


def _seeds(setting: Condition) -> set[int]:
    return {run.seed for run in setting.sources}


def _folds(setting: Condition) -> list[str | None]:
    return list(dict.fromkeys(run.fold for run in setting.sources))


def _rivals(sweep: Sequence[Condition]) -> list[Condition]:
    """The settings that can be ranked: those with the most folds, and with the seed that most of those have."""
    fullest = max(map(_folds, sweep), key=len)
    with_folds = [setting for setting in sweep if _folds(setting) == fullest]
    counts = Counter(seed for setting in with_folds for seed in sorted(_seeds(setting)))
    commonest, _ = counts.most_common(1)[0]
    return [setting for setting in with_folds if commonest in _seeds(setting)]


@lru_cache(maxsize=4096)
def best_of(sweep: tuple[Condition, ...]) -> Condition:
    """The setting that is best on validation, at the seeds that all settings share. It keeps all its seeds.

    Each fold chooses for itself, since its test games validate another fold.
    """
    if len(sweep) == 1:
        return sweep[0]
    all_runs = [run for setting in sweep for run in setting.sources]
    newest = max(all_runs, key=lambda run: run.chosen)
    current = [setting for setting in sweep if _is_same_predictor(newest, setting.sources[0])]
    rivals = _rivals(current)
    common_seeds = set.intersection(*map(_seeds, rivals))

    def merit(setting: Condition, fold: str | None) -> float:
        runs = (run for run in setting.sources if run.fold == fold and run.seed in common_seeds)
        return fmean(run.summary["validation_f1"] or 0 for run in runs)

    winners = {fold: max(rivals, key=lambda setting: merit(setting, fold)) for fold in _folds(rivals[0])}
    seeds = set.intersection(*map(_seeds, winners.values()))
    runs = [run for fold, winner in winners.items() for run in winner.sources if run.fold == fold and run.seed in seeds]
    specs = {winner.spec for winner in winners.values()}
    omissions = list(dict.fromkeys(omission for winner in winners.values() for omission in winner.omissions))
    if len(current) < len(sweep):
        omissions.append(_outdated(counted(len(sweep) - len(current), "setting")))
    if len(rivals) < len(current):
        unranked = counted(len(current) - len(rivals), "further setting")
        omissions.append(f"has {unranked} without the others' seeds or folds, left out of the choice.")
    spec = specs.pop() if len(specs) == 1 else unswept(specs.pop())
    return Condition(spec, tuple(runs), sweep[0].folds, len(rivals), tuple(omissions))


@lru_cache(maxsize=128)
def control_conditions(corpus: Corpus, task: Task, folds: int | None) -> list[Condition]:
    """On the games that these folds test on, the strongest first."""
    fold_names = Setup(folds=folds).fold_names
    if not all(can_fit(task, corpus, fold) for fold in fold_names):
        return []
    controls = []
    for name in controls_of(task, corpus.environment):
        sources = tuple(control_source(name, task, corpus, fold) for fold in fold_names)
        controls.append(Condition(neutral(sources[0].spec), sources, folds))
    scored = [control for control in controls if control.games]
    return sorted(scored, key=lambda control: (control.spec.reads("M") and not corpus.has_moves, -control.f1))
