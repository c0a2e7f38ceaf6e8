"""The tables and figures of the paper's study."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

import pandas as pd

from cpa.core.drawing import Matrix
from cpa.core.game import Game
from cpa.core.tasks import CPA_TASKS, Task
from cpa.evaluation.conditions import Run, neutral
from cpa.evaluation.results import Results, Setup
from cpa.evaluation.scoreboard import HUMAN, free_views_note, human_f1, human_note, standings
from cpa.evaluation.sources import Source
from cpa.evaluation.verdict import MARGIN, Comparison
from cpa.experiments import published
from cpa.experiments.ablation import (
    INPUT_NAMES,
    MEASURES,
    Ablation,
    Family,
    ablation,
    control_f1,
    families,
    measure_label,
    subset_label,
)
from cpa.experiments.correlation import panels
from cpa.experiments.mechanisms import effects
from cpa.experiments.sensitivity import DialPoint, dial_points
from cpa.report import tables
from cpa.report.ablation import ablation_figure, sensitivity_figure
from cpa.report.differences import forest_figure
from cpa.report.exhibit import Exhibit, slug
from cpa.report.pictures import Picture
from cpa.report.scores import Bar, bars_figure, confusion_figure, correlation_figure
from cpa.report.style import BLUE, GREY, PINK, model_colour
from cpa.report.views import view_figure
from cpa.runs.probing import PROBE_INPUTS
from cpa.runs.spec import RunSpec
from cpa.runs.store import StoredJob

_OVER_SEEDS = "test F1, mean ± SD over seeds"
_BARS = "A bar is the mean test F1, and a dot one seed's. Grey bars are controls."
_POINTS = (
    "A point is a test game: its ToM F1, and what that ToM feature adds to its CPA F1. "
    "The dotted line is the fit, and a ring marks a gain although the ToM F1 is zero."
)
_PLAN_QUALITY = "The worth of the whole plan that each would choose from one player's side, of 100 for the best."
_PAIRED = "Bars are paired 95% intervals over seeds and games, and the grey band is the margin of equivalence."
Maker = Callable[..., Exhibit]


def maker(results: Results, setup: Setup, runs: Iterable[Run], remark: str = "") -> Maker:
    """Makes exhibits of these runs, each from a name, a title, its content and further fields."""
    source = results.corpus.name, results.corpus.note, setup, tuple(runs), remark
    return lambda name, title, content, **fields: Exhibit(slug(name), title, content, *source, **fields)


@lru_cache(maxsize=16)
def scoreboard(results: Results, setup: Setup, tom: bool) -> tuple[Exhibit, ...]:
    """The figure, the table, the differences from the controls, then tests by modality, or plan quality."""
    corpus = results.corpus
    tasks = corpus.environment.tom_tasks if tom else CPA_TASKS
    bars, runs = {}, list[Run]()
    for task in tasks:
        found, human = standings(results, setup, task), human_f1(corpus, setup, task)
        runs += [run for condition in found for run in condition.runs]
        bars[task.label] = {
            own.label: Bar(
                own.by_seed.tolist(), model_colour(own.spec.predictor), "learnt nothing" * own.learnt_nothing
            )
            for own in found
        } | ({} if human is None else {HUMAN: Bar([human], PINK)})
    make = maker(results, setup, runs, human_note(corpus) if tom else free_views_note(corpus, setup, tasks))
    name, title = ("table1", "ToM tasks by modality") if tom else ("cpa", "CPA without ToM input")
    differences = tables.against_controls_table(results, setup, tasks)
    exhibits = [
        make(f"{name}-figure", title, bars_figure(bars), key=_BARS),
        make(name, f"{title}: {_OVER_SEEDS}", tables.scoreboard_table(results, setup, tasks)),
        make(f"{name}-differences", "Paired differences from the controls and other models", differences),
    ]
    if tom:
        tests = tables.modality_tests_table(results, setup, tasks)
        exhibits.append(make("table1-tests", "Paired t-tests against moves alone", tests))
    elif corpus.environment.has_plan_quality:
        qualities = tables.plan_quality_table(results, setup)
        exhibits.append(maker(results, setup, runs, _PLAN_QUALITY)("plan-quality", "Plan quality", qualities))
    return tuple(exhibits)


def _ablation_maker(results: Results, setup: Setup, found: Sequence[Ablation]) -> Maker:
    swept = max((condition.swept for own in found for condition in own.conditions), default=1)
    remark = f"Each subset has the best of {swept} settings on validation. " * (swept > 1)
    runs = (run for own in found for run in own.runs)
    return maker(results, setup, runs, remark + free_views_note(results.corpus, setup, CPA_TASKS))


@lru_cache(maxsize=64)
def ablation_plot(results: Results, family: Family, margin: float = MARGIN) -> Exhibit | None:
    found = [a for measure in MEASURES if (a := ablation(results, family, measure, margin)).scores]
    if not found:
        return None
    controls = [control_f1(results.corpus, family.setup, a.measure) for a in found]
    title = f"{family.label} with {INPUT_NAMES[family.tom_input]}"
    make = _ablation_maker(results, family.setup, found)
    key = f"Above is each subset's test F1, with the controls dotted; below, its difference from no ToM. {_PAIRED}"
    return make(
        f"ablation {family.tom_input} {family.label}",
        title,
        ablation_figure(found, controls, margin),
        key=key,
        says_nothing=not any(a.comparisons for a in found),
    )


def _table_name(family: Family) -> str:
    """A variant of both tasks, such as another loss, has a table of its own. Any other is a column."""
    apart = [value for _, value in family.variants if isinstance(value, str) and all(map(family.has, CPA_TASKS))]
    return " ".join([family.modalities, *apart])


def table_groups(shown: Sequence[Family]) -> list[tuple[Family, ...]]:
    """The families that share a table."""
    return [tuple(own for own in shown if _table_name(own) == name) for name in dict.fromkeys(map(_table_name, shown))]


@lru_cache(maxsize=64)
def ablation_tables(
    results: Results, shown: tuple[Family, ...], margin: float = MARGIN
) -> tuple[Exhibit, Exhibit, Exhibit]:
    """The scores, the paired t-tests and the verdicts of one of the `table_groups`."""
    setup, kind = shown[0].setup, shown[0].tom_input
    found = [ablation(results, family, measure, margin) for family in shown for measure in MEASURES]
    make, inputs = _ablation_maker(results, setup, found), INPUT_NAMES[kind]
    name = {"features": "table2", "labels": "table4"}.get(kind, kind)
    name += f" {_table_name(shown[0])}"
    tests, verdicts = (tables.comparisons_table(found, verdicts=wanted) for wanted in (False, True))
    return (
        make(name, f"CPA with {inputs}: {_OVER_SEEDS}", tables.subsets_table(results.corpus, found)),
        make(f"{name}-tests", f"Uncorrected paired t-tests of {inputs} against no ToM", tests),
        make(f"{name}-verdicts", f"Verdicts on {inputs}, with a margin of ±{margin:g}", verdicts),
    )


@lru_cache(maxsize=16)
def mechanism_effects(
    results: Results, setup: Setup, beside: Family | None, margin: float = MARGIN
) -> tuple[Exhibit, ...]:
    """What each declared part adds to its model, in a figure `beside` a family's ToM subsets, and in a table."""
    if not (found := effects(results, setup, margin)):
        return ()
    rows = {measure_label(own.measure): dict[str, Comparison]() for own in found}
    runs = [run for own in found for condition in (*own.whole, *own.ablated) for run in condition.runs]
    folded = found[0].mechanism.whole.setup
    table = maker(results, folded, runs, free_views_note(results.corpus, folded, CPA_TASKS))
    for own in found:
        rows[measure_label(own.measure)][f"{own.mechanism.whole.model_id}: {own.mechanism.name}"] = own.comparison
        if beside:
            subsets = ablation(results, beside, own.measure, margin)
            runs = [*runs, *subsets.runs]
            rows[measure_label(own.measure)] |= {
                f"{beside.model_id}: {subset_label(s)}": c for s, c in subsets.comparisons.items()
            }
    other = beside and beside.setup != folded and any(len(own) > 1 for own in rows.values())
    remark = f"The ToM subsets are learned features, at size {setup.label}." if other else ""
    title = "What modelling the partner adds"
    return (
        maker(results, folded, runs, remark)(
            "partner-model-figure", title, forest_figure(rows, "gain in F1", margin), key=_PAIRED
        ),
        table("partner-model", title, tables.effects_table(found), best_by_row=True),
    )


def probe_families(results: Results, setup: Setup) -> dict[Family, tuple[Run, ...]]:
    """The finished probes of each model. With folds, a seed counts once all its folds have finished."""
    groups: dict[RunSpec, dict[int, list[Run]]] = {}
    for run in results.probes:
        if Setup.of(run.spec).folds == setup.folds and setup.admits(neutral(run.spec)):
            groups.setdefault(neutral(run.spec), {}).setdefault(run.seed, []).append(run)
    found: dict[Family, tuple[Run, ...]] = {}
    for spec in sorted(groups, key=lambda spec: len(spec.options)):  # Of a sweep, the setting nearest the defaults.
        if probes := tuple(run for own in groups[spec].values() if len(own) == len(setup.fold_names) for run in own):
            found.setdefault(Family.of(spec, setup), probes)
    return found


@lru_cache(maxsize=16)
def probing(results: Results, family: Family, probes: tuple[Run, ...]) -> tuple[Exhibit, Exhibit]:
    scores = tables.probe_scores(probes)
    bars = {
        task.label: {
            name: Bar(own["f1"].tolist(), BLUE if name in PROBE_INPUTS[:3] else GREY)
            for name, own in scores[scores["task"] == task].groupby("input", sort=False)
        }
        for task in family.tom_tasks
    }
    probed = {need for probe in probes for need in probe.entry.needs()}
    make = maker(results, family.setup, (run for run in results.runs if run.entry.id in probed))
    title = f"Probes on {family.label}"
    return (
        make(f"table3-figure {family.label}", title, bars_figure(bars), key=_BARS),
        make(f"table3 {family.label}", f"{title}: {_OVER_SEEDS}", tables.probing_table(scores)),
    )


@lru_cache(maxsize=16)
def correlation(results: Results, family: Family, over_seeds: bool = False) -> tuple[Exhibit, Exhibit]:
    found = panels(results, family, over_seeds)
    runs = [
        run for p in found for condition in p.conditions for run in condition.runs if over_seeds or run.seed == p.seed
    ]
    seeds = "mean over seeds" if over_seeds else "at the best seed on validation"
    make, title = maker(results, family.setup, runs), f"ToM F1 and CPA gain by test game, {family.label}, {seeds}"
    return (
        make(f"figure4 {family.label}", title, correlation_figure(found, family.tom_tasks), key=_POINTS),
        make(f"figure4-table {family.label}", title, tables.correlation_table(found)),
    )


def confusion(results: Results, family: Family, probes: tuple[Run, ...], task: Task, source: str) -> Exhibit:
    answers = pd.concat(probe.entry.table() for probe in probes)
    figure = confusion_figure(
        answers[(answers["task"] == task) & (answers["input"] == source)], task, results.corpus.environment
    )
    key = "Counts of test questions, summed over seeds. Each row is shaded by its own total."
    title = f"{task.label} answers against a probe on the {source} ({family.label})"
    return maker(results, family.setup, probes)(
        f"confusion {task} {source} {family.label}", title, figure, key=key, is_narrow=task is not Task.INTENTION
    )


def plan(source: Source, game: Game, player: int, picture: Picture, remark: str = "") -> Exhibit:
    title = f"{source.task.label} edges of {source.spec.variant} for player {player} of game {game.id}"
    key = (
        f"{source.corpus.environment.edges_note} "
        "Thick solid ones were found, dotted orange ones missed, and dashed ones wrongly added."
    )
    return Exhibit(
        slug(f"plan {source.task} {source.spec.model} {game.id} player {player}"),
        title,
        view_figure(picture),
        source.corpus.name,
        source.corpus.note,
        Setup.of(source.spec),
        (source.stored,) if source.stored else (),
        remark,
        key=key.strip(),
        is_narrow=isinstance(picture.drawing, Matrix) or len(picture.drawing.boxes) <= 10,
    )


def sensitivity(results: Results, setup: Setup, points: Sequence[DialPoint]) -> tuple[Exhibit, Exhibit]:
    make = maker(results, setup, (run for point in points for run in point.runs))
    title = "Gain from all three ToM inputs as the simulator's dial rises"
    return (
        make(
            "sensitivity-figure",
            title,
            sensitivity_figure(points),
            key=f'A filled mark is the verdict "helps", each tested alone. {_PAIRED}',
        ),
        make("sensitivity", title, tables.sensitivity_table(points)),
    )


@lru_cache
def published_exhibit(number: int) -> Exhibit:
    title, table = f"Published Table {number}: {published.TITLES[number]}", tables.published_table(number)
    return Exhibit(f"published-table{number}", title, table, "real MindCraft logs (published)", published.SOURCE, None)


def all_exhibits(results: Results, setup: Setup, finished: Sequence[StoredJob]) -> Iterator[Exhibit]:
    """All that the set-up's finished runs allow. Some tables may be empty."""
    yield from scoreboard(results, setup, False)
    if results.corpus.has_questions:
        yield from scoreboard(results, setup, True)
    if setup.folds:
        yield from mechanism_effects(results, setup, next(iter(families(results, setup, "features")), None))
    for kind in INPUT_NAMES:
        if shown := tuple(families(results, setup, kind)):
            for group in table_groups(shown):
                yield from ablation_tables(results, group)
            yield from filter(None, (ablation_plot(results, family) for family in shown))
    for family, probes in probe_families(results, setup).items():
        yield from probing(results, family, probes)
        yield from (confusion(results, family, probes, task, PROBE_INPUTS[0]) for task in family.tom_tasks)
    for family in families(results, setup, "features"):
        if all(map(family.has, CPA_TASKS)) and panels(results, family):
            yield from correlation(results, family)
    if points := dial_points(results.corpus, setup, finished):
        yield from sensitivity(results, setup, points)
