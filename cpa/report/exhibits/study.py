"""The tables and figures of the paper's study."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from cpa.analysis.experiments.ablation import (
    MEASURES,
    OVERALL,
    Family,
    ablation,
    ablations_by_measure,
    control_f1,
    families,
    measure_label,
    subset_label,
)
from cpa.analysis.experiments.correlation import panels, takes_all_seeds
from cpa.analysis.experiments.mechanisms import effects, rungs
from cpa.analysis.experiments.sensitivity import Dial, dial_gains
from cpa.analysis.scores.conditions import neutral, unswept
from cpa.analysis.scores.contrast import MARGIN, Contrast
from cpa.analysis.scores.grouping import condition_of
from cpa.analysis.scores.results import Jobs, Results
from cpa.analysis.scores.scoreboard import HUMAN, distinct_names, human_f1, plain_conditions, standings
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.core.tasks import CPA_TASKS, Task
from cpa.environments.extensions.wording import Wording, note_on
from cpa.inside.diagnostic import PROBE_INPUTS
from cpa.report.exhibits.exhibit import Content, Exhibit, slug
from cpa.report.exhibits.inside import inside_exhibits
from cpa.report.figures.ablation import ablation_figure, sensitivity_figure
from cpa.report.figures.differences import forest_figure
from cpa.report.figures.scores import Bar, bars_figure, confusion_figure, correlation_figure
from cpa.report.figures.style import BLUE, GREY, PINK, model_colour
from cpa.report.tables import published
from cpa.report.tables import results as tables
from cpa.report.viewer.picture_data import fits_a_column
from cpa.report.viewer.pictures import Picture
from cpa.report.words import captions
from cpa.report.words.answers import probing_answer
from cpa.report.words.notes import (
    free_views_note,
    human_note,
    learnt_nothing_note,
    shortfalls_note,
    tasks_that_learnt_nothing,
)
from cpa.runs.naming import TOM_INPUT_NAMES, name_of
from cpa.runs.spec import RunSpec
from cpa.runs.store import StoredJob

_PLAN_QUALITY = (
    "Quality is what the whole plan that each would choose from one player's side is worth. The best possible is 100."
)
_ORACLE_RULE = "The rule that is given true ToM answers shows what those are worth, and does not compete."
_MEASURES = tuple(map(measure_label, MEASURES))
_MOST_COLUMNS = 7  # Across the page, with the one that names the rows.
Maker = Callable[..., Exhibit]


def maker(results: Results, setup: Setup, runs: Iterable[Source], remark: str = "", shared: str = "") -> Maker:
    """Makes exhibits of these runs, which have the `shared` background besides their own."""
    source = results.corpus.name, note_on(results.corpus), setup, tuple(runs), remark

    def make(name: str, title: str, content: Content, background: str = "", **fields: Any) -> Exhibit:
        return Exhibit(slug(name), title, content, *source, captions.sentences(background, shared), **fields)

    return make


def _all_of(panels: Mapping[str, Mapping[str, Bar]]) -> list[Bar]:
    return [bar for bars in panels.values() for bar in bars.values()]


def _bars(results: Results, setup: Setup, task: Task) -> dict[str, Bar]:
    bars = {}
    for condition, name in distinct_names(standings(results, setup, task)).items():
        colour = model_colour(condition.spec.predictor)
        bars[name.words] = Bar(condition.evaluation.by_seed.tolist(), colour, condition.learnt_nothing)
    human = human_f1(results.corpus, setup, task)
    return bars if human is None else bars | {HUMAN.words: Bar([human], PINK)}


@lru_cache(maxsize=16)
def scoreboard(results: Results, setup: Setup, tom: bool) -> tuple[Exhibit, ...]:
    """The figure, the table, the differences from the controls, then tests by modality, or plan quality."""
    corpus = results.corpus
    tasks = corpus.environment.tom_tasks if tom else CPA_TASKS
    conditions = [condition for task in tasks for condition in plain_conditions(results, setup, task)]
    runs = [run for condition in conditions for run in condition.runs]
    shortfalls = shortfalls_note(conditions, results.failures_in(setup, tasks))
    scoring_note = human_note(corpus) if tom else free_views_note(corpus, setup, tasks)
    drawn = [condition for task in tasks for condition in standings(results, setup, task)]
    has_oracle = any(condition.spec.is_oracle for condition in drawn)
    background = captions.sentences(scoring_note, _ORACLE_RULE if has_oracle else "")
    make = maker(results, setup, runs, shortfalls, background)
    name, title = (
        ("table1", "Guessing the partner's answers")
        if tom
        else ("cpa", "Finding missing edges (rules, and models without ToM input)")
    )
    bars = {task.label: _bars(results, setup, task) for task in tasks}
    differences = tables.against_controls_table(results, setup, tasks)
    make_figure = maker(results, setup, (run for condition in drawn for run in condition.runs), shortfalls, background)
    key = captions.bars_key(_all_of(bars), (len(condition.games) for condition in drawn))
    table_title = captions.scores_title(title, (len(bar.seeds) for bar in _all_of(bars)))
    table = tables.scoreboard_table(results, setup, tasks)
    intervals = (
        f"Intervals are 95%, over {captions.design([condition.evaluation for condition in drawn])}." if drawn else ""
    )
    exhibits = [
        make_figure(f"{name}-figure", title, bars_figure(bars), key=key),
        make(name, table_title, table, key=intervals, stacks=tuple(bars)),
        make(
            f"{name}-differences",
            "Each model minus each rule and other model, on the same games",
            differences,
            grouped_by=("task",),
        ),
    ]
    if tom:
        tests = tables.modality_tests_table(results, setup, tasks)
        exhibits.append(make("table1-tests", "Paired t-tests against moves alone", tests, grouped_by=("task",)))
    elif corpus.environment.has_plan_quality:
        qualities = tables.plan_quality_table(results, setup)
        exhibits.append(maker(results, setup, runs, _PLAN_QUALITY)("plan-quality", "Plan quality", qualities))
    return tuple(exhibits)


def _ablation_maker(results: Results, shown: Sequence[Family]) -> Maker:
    setup = shown[0].setup
    ablations = [ablation(results, family, task) for family in shown for task in CPA_TASKS]
    started = [condition for of_task in ablations for (condition,) in of_task.conditions.values()]
    remarks = []
    swept = max((condition.swept for condition in started), default=1)
    if swept > 1:
        remarks.append(f"Each choice of ToM inputs has the best of {swept} settings on validation.")
    specs = {family.spec(task, subset) for family in shown for task in CPA_TASKS for subset in family.subsets}
    failures = [failure for failure in results.failures_in(setup, CPA_TASKS) if unswept(failure.spec) in specs]
    remarks.append(shortfalls_note(started, failures))
    runs = [run for of_task in ablations for run in of_task.runs]
    return maker(results, setup, runs, captions.sentences(*remarks), free_views_note(results.corpus, setup, CPA_TASKS))


@lru_cache(maxsize=64)
def ablation_plot(results: Results, family: Family, margin: float = MARGIN) -> Exhibit | None:
    ablations = [one for one in ablations_by_measure(results, family, margin) if one.measure != OVERALL]
    if not ablations:
        return None
    controls = [
        {name.words: f1 for name, f1 in control_f1(results.corpus, family.setup, of_measure.measure).items()}
        for of_measure in ablations
    ]
    scores = [evaluation for of_measure in ablations for evaluation in of_measure.evaluations.values()]
    contrasts = [difference for of_measure in ablations for difference in of_measure.contrasts.values()]
    on_scores = captions.score_intervals(scores, "Scores' bars")
    on_gains = captions.paired_intervals(contrasts, "Gains' bars")
    return _ablation_maker(results, [family])(
        f"ablation {family.tom_input} {family.label}",
        f"{family.name} with {TOM_INPUT_NAMES[family.tom_input]}",
        ablation_figure(ablations, controls, margin),
        captions.sentences(on_scores if on_gains else "", captions.on_verdicts(contrasts)),
        key=on_gains or on_scores,
        says_nothing=not any(of_measure.contrasts for of_measure in ablations),
    )


def _table_name(family: Family) -> str:
    """A variant of both tasks, such as another loss, has a table of its own. Any other is a column."""
    apart = [value for _, value in family.variants if isinstance(value, str) and all(map(family.has, CPA_TASKS))]
    return " ".join([family.modalities, *apart])


def table_groups(shown: Sequence[Family]) -> list[tuple[Family, ...]]:
    """The families that share a table."""
    names = dict.fromkeys(map(_table_name, shown))
    return [tuple(family for family in shown if _table_name(family) == name) for name in names]


@lru_cache(maxsize=64)
def ablation_tables(
    results: Results, shown: tuple[Family, ...], margin: float = MARGIN
) -> tuple[Exhibit, Exhibit, Exhibit]:
    """The scores, the paired t-tests and the verdicts of one of the `table_groups`."""
    kind = shown[0].tom_input
    inputs = TOM_INPUT_NAMES[kind]
    ablations = [of_measure for family in shown for of_measure in ablations_by_measure(results, family, margin)]
    make = _ablation_maker(results, shown)
    name = {"features": "table2", "labels": "table4"}.get(kind, kind) + f" {_table_name(shown[0])}"
    scores = [evaluation for of_measure in ablations for evaluation in of_measure.evaluations.values()]
    title = captions.scores_title(
        f"Finding missing edges with {inputs}", (len(evaluation.seeds) for evaluation in scores)
    )
    key = f"On {captions.design(scores)}." if scores else ""
    grouped = {"key": key, "grouped_by": ("model", "task")}
    table = tables.subsets_table(results.corpus, ablations)
    tests, verdicts = tables.t_tests_table(ablations), tables.verdicts_table(ablations)
    return (
        make(name, title, table, key=key, stacks=_MEASURES if len(table.columns) > _MOST_COLUMNS else ()),
        make(f"{name}-tests", f"Uncorrected paired t-tests of {inputs} against no ToM", tests, **grouped),
        make(f"{name}-verdicts", f"Verdicts on {inputs}, with a margin of ±{margin:g}", verdicts, **grouped),
    )


@lru_cache(maxsize=16)
def mechanism_effects(
    results: Results, setup: Setup, beside: Family | None, margin: float = MARGIN
) -> tuple[Exhibit, ...]:
    """What each declared part adds to its model, in a figure `beside` a family's ToM subsets, and in a table."""
    found = effects(results, setup, margin)
    if not found:
        return ()
    model = next(iter(found)).whole
    folded = model.setup
    gains = [gain for by_measure in found.values() for gain in by_measure.values()]
    runs = [run for gain in gains for run in gain.runs]
    rows: dict[str, dict[str, Contrast]] = defaultdict(dict)
    for mechanism, by_measure in found.items():
        for measure, gain in by_measure.items():
            rows[measure_label(measure)][f"{mechanism.whole.model_in_words}: {mechanism.name}"] = gain
    runs_beside: list[Source] = []
    for subsets in ablations_by_measure(results, beside, margin) if beside else ():
        if subsets.contrasts and measure_label(subsets.measure) in rows:
            runs_beside += subsets.runs
            for subset, difference in subsets.contrasts.items():
                name = f"{subsets.family.model_in_words}: {subset_label(subset)} features"
                rows[measure_label(subsets.measure)][name] = difference
    remark = (
        f"The other rows are learned ToM features, with {setup.in_words}." if runs_beside and setup != folded else ""
    )
    parts = list(dict.fromkeys(mechanism.name for mechanism in found))
    title = f"What {parts[0] if len(parts) == 1 else 'each part'} adds"
    make_figure = maker(results, folded, [*runs, *runs_beside], remark)
    make_table = maker(results, folded, runs, shared=free_views_note(results.corpus, folded, CPA_TASKS))
    colour = model_colour(model.predictor)
    bars = {
        measure_label(measure): {name: Bar(list(scored.by_seed), colour) for name, scored in ladder.items()}
        for measure, ladder in rungs(found).items()
    }
    scores = [side for gain in gains for side in (gain.a, gain.b)]
    rungs_key = captions.bars_key(_all_of(bars), (len(scored.games) for scored in scores))
    ladders = (
        [make_table("rungs-figure", f"{model.model_in_words}, as each part is added", bars_figure(bars), key=rungs_key)]
        if bars
        else []
    )
    drawn = [difference for row in rows.values() for difference in row.values()]
    forest = forest_figure(rows, "gain in F1", margin)
    table_key = f"On {captions.design(scores)}. Verdicts have a margin of ±{margin:g}."
    table = tables.effects_table(found)
    return (
        *ladders,
        make_figure(
            "partner-model-figure", title, forest, captions.on_verdicts(drawn), key=captions.paired_intervals(drawn)
        ),
        make_table("partner-model", title, table, key=table_key, best_by_row=True, grouped_by=("model", "part")),
    )


@lru_cache(maxsize=16)
def probe_families(results: Results, setup: Setup) -> dict[Family, tuple[Source, ...]]:
    """The finished probes of each model. With folds, a seed counts once all its folds have finished."""
    groups: dict[RunSpec, list[Source]] = defaultdict(list)
    for probe in results.probes:
        if Setup.of(probe.spec).folds == setup.folds and setup.admits(neutral(probe.spec)):
            groups[neutral(probe.spec)].append(probe)
    by_family: dict[Family, tuple[Source, ...]] = {}
    for spec in sorted(groups, key=lambda spec: len(spec.options)):  # Of a sweep, the setting nearest the defaults.
        probes = condition_of(tuple(groups[spec]), setup.folds).sources
        if {probe.fold for probe in probes} == set(setup.fold_names):
            by_family.setdefault(Family.of(spec, setup), probes)
    return by_family


def probes_caution(results: Results, family: Family) -> str:
    probed = (results.get(family.setup, family.spec(task)) for task in results.corpus.environment.tasks)
    tasks = tasks_that_learnt_nothing(filter(None, probed))
    return f"This model learnt nothing on {tasks}, so those probes are no evidence." if tasks else ""


@lru_cache(maxsize=16)
def probes_answer(probes: tuple[Source, ...]) -> str:
    return probing_answer(tables.probe_scores(probes))


@lru_cache(maxsize=16)
def probing(results: Results, family: Family, probes: tuple[Source, ...]) -> tuple[Exhibit, Exhibit]:
    scores = tables.probe_scores(probes)
    bars = {
        task.label: {
            name: Bar(of_input["f1"].tolist(), BLUE if name in PROBE_INPUTS[:3] else GREY)
            for name, of_input in scores[scores["task"] == task].groupby("input", sort=False)
        }
        for task in family.tom_tasks
    }
    probed = {need for probe in probes for need in StoredJob(probe.id).needs()}
    make = maker(
        results, family.setup, (run for run in results.runs if run.id in probed), probes_caution(results, family)
    )
    title = f"Probes on {family.name}"
    key = captions.bars_key(_all_of(bars), [pd.concat(probe.table()["game"] for probe in probes).nunique()])
    table_title = captions.scores_title(title, (len(bar.seeds) for bar in _all_of(bars)))
    return (
        make(f"table3-figure {family.label}", title, bars_figure(bars), key=key),
        make(f"table3 {family.label}", table_title, tables.probing_table(scores), is_narrow=True),
    )


@lru_cache(maxsize=16)
def correlation(results: Results, family: Family, over_seeds: bool = False) -> tuple[Exhibit, Exhibit]:
    shown = panels(results, family, over_seeds)
    runs = [run for panel in shown for side in panel.conditions for run in side.runs if run.seed in panel.seeds]
    make = maker(results, family.setup, runs, learnt_nothing_note(shown))
    seeds = "mean over seeds" if takes_all_seeds(family, over_seeds) else "at the best seed on validation"
    title = f"Gain from ToM features against ToM score, for {family.name}, {seeds}"
    return (
        make(
            f"figure4 {family.label}",
            title,
            correlation_figure(shown, family.tom_tasks),
            key=captions.points_key(shown),
        ),
        make(f"figure4-table {family.label}", title, tables.correlation_table(shown), grouped_by=("CPA task",)),
    )


@lru_cache(maxsize=32)
def confusion(results: Results, family: Family, probes: tuple[Source, ...], task: Task, source: str) -> Exhibit:
    answers = pd.concat(probe.table() for probe in probes)
    figure = confusion_figure(
        answers[(answers["task"] == task) & (answers["input"] == source)], task, results.corpus.environment
    )
    seeds = len({probe.seed for probe in probes})
    summed = f", summed over {seeds} seeds" if seeds > 1 else ""
    games = counted(answers["game"].nunique(), "test game")
    key = f"Counts of the questions in {games}{summed}. Each row is shaded by its own total."
    title = f"{task.label} answers against a probe on the {source}, for {family.name}"
    return maker(results, family.setup, probes)(
        f"confusion {task} {source} {family.label}", title, figure, key=key, is_narrow=task is not Task.INTENTION
    )


def plan(source: Source, game: Game, player: int, picture: Picture, remark: str = "") -> Exhibit:
    title = f"{source.task.label} edges of {name_of(source.spec)} for player {player} of game {game.id}"
    key = "Thick solid edges were found, dotted orange ones missed, and dashed ones wrongly added."
    return Exhibit(
        slug(f"plan {source.task} {source.spec.model} {game.id} player {player}"),
        title,
        picture,
        source.corpus.name,
        note_on(source.corpus),
        Setup.of(source.spec),
        (source,) if source.entry else (),
        remark,
        Wording.of(source.corpus.environment).edges_note,
        key=key,
        is_narrow=fits_a_column(picture),
    )


def sensitivity(results: Results, setup: Setup, dial: Dial) -> tuple[Exhibit, Exhibit]:
    contrasts = [gain for gains in dial.values() for gain in gains.values()]
    make = maker(results, setup, (run for gain in contrasts for run in gain.runs))
    title = "Gain from all three ToM inputs, as more of the plan is shown and not said"
    key = f'A filled mark "helps", tested alone. {captions.paired_intervals(contrasts)}'
    sides = [side for difference in contrasts for side in (difference.a, difference.b)]
    table_key = f"On {captions.design(sides)}. Verdicts have a margin of ±{contrasts[0].margin:g}."
    return (
        make("sensitivity-figure", title, sensitivity_figure(dial), captions.on_verdicts(contrasts), key=key),
        make("sensitivity", title, tables.sensitivity_table(dial), key=table_key, grouped_by=("task", "model")),
    )


@lru_cache
def published_exhibit(number: int) -> Exhibit:
    title, table = f"Published Table {number}: {published.TITLES[number]}", published.published_table(number)
    stacks = tuple(dict.fromkeys(str(head).partition(":")[0] for head in table.columns[1:]))
    stacks = stacks if len(table.columns) > _MOST_COLUMNS else ()
    corpus = "real MindCraft logs (published)"
    return Exhibit(f"published-table{number}", title, table, corpus, published.SOURCE, None, stacks=stacks)


def all_exhibits(results: Results, setup: Setup, jobs: Jobs) -> Iterator[Exhibit]:
    """All that the set-up's finished runs allow. Some tables may be empty."""
    yield from scoreboard(results, setup, False)
    if results.corpus.has_questions:
        yield from scoreboard(results, setup, True)
    if setup.folds:
        yield from mechanism_effects(results, setup, next(iter(families(results, setup, "features")), None))
    for kind in TOM_INPUT_NAMES:
        if shown := tuple(families(results, setup, kind)):
            for group in table_groups(shown):
                yield from ablation_tables(results, group)
            yield from filter(None, (ablation_plot(results, family) for family in shown))
    for family, probes in probe_families(results, setup).items():
        yield from probing(results, family, probes)
        yield from (confusion(results, family, probes, task, PROBE_INPUTS[0]) for task in family.tom_tasks)
    yield from inside_exhibits(results, setup, jobs)
    for family in families(results, setup, "features"):
        if all(map(family.has, CPA_TASKS)) and panels(results, family):
            yield from correlation(results, family)
    if dial := dial_gains(results.corpus, setup, jobs):
        yield from sensitivity(results, setup, dial)
