"""The tabs of the Ablations page."""

from collections import Counter, defaultdict
from dataclasses import replace

import streamlit as st

from cpa.core.tasks import CPA_TASKS, Task
from cpa.environments.simulated import is_simulated
from cpa.evaluation.contrast import MARGIN
from cpa.evaluation.setups import Setup
from cpa.evaluation.statistics import SEEDLESS
from cpa.experiments.ablation import (
    INPUT_NAMES,
    Ablation,
    Family,
    ablations_by_measure,
    families,
    largest_differences,
    measure_label,
    missing_specs,
    model_order,
    subset_label,
)
from cpa.experiments.mechanisms import mechanisms
from cpa.experiments.sensitivity import dial_points
from cpa.predictors import registry
from cpa.report import exhibits
from cpa.runs.spec import RunSpec
from cpa.runs.spec_parsing import default_modalities
from cpa.ui import address, findings, show
from cpa.ui.missing_runs import offer_runs, offer_study
from cpa.ui.session import current, link
from cpa.ui.text import notice, small

_PARTS = {
    "verdicts": "Verdicts",
    "table": "Table",
    "tests": "t-tests",
    "games": "Games that differ",
    "published": "Published",
}


def _choose_inputs(setup: Setup, have: list[Family]) -> Family:
    """The modalities and switches that have runs. Those with the most come first."""

    def switched(family: Family) -> Family:
        return replace(
            family, variants=tuple((name, value) for name, value in family.variants if isinstance(value, bool))
        )

    runs = Counter(switched(Family.of(spec, setup, have[0].tom_input)) for spec in current().results.specs(setup))
    ordered = sorted(map(switched, have), key=runs.__getitem__, reverse=True)
    words = {family: family.label.split(", ")[1:] for family in ordered}
    by_id = {"-".join(parts).replace("+", "").replace(" ", "-"): family for family, parts in words.items()}
    labels = {name: ", ".join(words[family]) for name, family in by_id.items()}
    return by_id[address.choose("Modalities", "modalities", labels, buttons=True)]


def choose_family(setup: Setup, tom_input: str, *, both_tasks: bool = False, tom_tasks: bool = False) -> Family:
    """Any model that takes this ToM input can be chosen, so that one without runs can be started.

    With `both_tasks`, only variants that OMK and PMK share are offered. With `tom_tasks`, those of all tasks.
    """
    session = current()
    environment = session.environment
    have = families(session.results, setup, tom_input)
    offered = {}
    for declared in (*session.models, *filter(registry.is_available, registry.named())):
        if declared.works_in(environment.name) and tom_input.split("-")[-1] in declared.tom_inputs:
            modalities = default_modalities(declared, session.corpus)
            offered[declared.id] = Family(setup, declared, modalities, tom_input, environment=environment.name)
    offered |= {family.model_id: family for family in have if family.model_id not in offered}
    names = [
        name
        for name, family in sorted(offered.items(), key=lambda item: model_order(item[1].predictor))
        if family.predictor.probing or not tom_tasks
    ]
    default = next((family.model_id for family in have if family.model_id in names), None)
    model = address.choose("Model", "model", names, default=default, buttons=len(names) < 6)
    family = _choose_inputs(setup, [family for family in have if family.model_id == model] or [offered[model]])
    tasks = environment.tasks if tom_tasks else CPA_TASKS if both_tasks else CPA_TASKS[:1]
    for option in family.predictor.options:
        applies = option.works_in(environment) and all(map(option.applies_to, tasks))
        if option.is_variant and "enum" in option.schema and applies:
            value = address.choose(
                option.name.title(), option.name, option.choices, buttons=True, help=option.schema.get("description")
            )
            family = replace(family, variants=(*family.variants, (option.name, value)))
    chosen = family.spec(Task.OMK)
    # A variant that has not changed since an old version is the current one.
    return replace(family, variants=chosen.variants, vintage=chosen.vintage)


def published(*numbers: int) -> None:
    for number in numbers if current().environment.is_the_papers else ():
        show.exhibit(exhibits.published_exhibit(number))


def _differing_games(family: Family) -> None:
    subsets = {subset: subset_label(subset) for subset in family.subsets}
    with st.container(horizontal=True):
        task = address.task("Task", "on", CPA_TASKS, buttons=True)
        first = address.choose("Between", "between", subsets)
        second = address.choose("and", "and", subsets, default=family.subsets[-1])
    games = largest_differences(current().results, family, task, first, second)
    if not games:
        small("They score the same in every game, or one of them has no runs yet.")
    for game, difference, seed, player, left, right in games:
        with st.container(horizontal=True, vertical_alignment="center"):
            link("predictions", "Open both", game=game, player=player, task=task, left=left, right=right, mode="end")
            where = "" if seed == SEEDLESS else f" at seed {seed}, where it is largest"
            small(f"{game}: {difference:+.1f} points{where}")


def _verdicts(ablations: list[Ablation], margin: float) -> None:
    measures = {ablation.measure: ablation for ablation in ablations}
    labels = {measure: measure_label(measure) for measure in measures}
    findings.sentences(measures[address.choose("Score", "score", labels, buttons=True, label_visibility="collapsed")])
    small(
        "p is Holm-corrected over the subsets. Equivalent: the 90% interval lies within the margin. "
        "Real but small: it is both significant and within the margin. "
        '"Can detect" is the smallest effect that this design would find 80% of the time.'
    )
    if address.switch("As a table, to export", "export"):
        show.exhibit(exhibits.ablation_tables(current().results, (ablations[0].family,), margin)[2])


def _margin() -> float:
    hint = "Differences smaller than this count as none."
    return float(
        address.number(
            st.number_input, "Margin ±", "margin", 0.1, 50.0, MARGIN, step=0.5, format="%.1f", width=130, help=hint
        )
    )


def subsets_tab(setup: Setup, tom_input: str) -> None:
    results = current().results
    with st.container(horizontal=True, gap="medium"):
        family = choose_family(setup, tom_input, both_tasks=tom_input != "features")
        margin = _margin()
    offer_runs(f"{family.label} with {INPUT_NAMES[tom_input]}", missing_specs(results, family), "subsets")
    ablations = ablations_by_measure(results, family, margin)
    findings.tie_note(ablations)
    if plot := exhibits.ablation_plot(results, family, margin):
        show.exhibit(plot, titled=False)

    part = address.choose("Details", "part", _PARTS, buttons=True, label_visibility="collapsed")
    groups = [group for group in exhibits.table_groups(families(results, setup, tom_input)) if family in group]
    if part == "published" and not current().environment.is_the_papers:
        small(f"No figures were published for {current().environment.name} games.")
    elif part == "published":
        published(*((2, 6) if tom_input == "features" else (4,)))
    elif part == "games":
        _differing_games(family)
    elif part == "table" and groups:
        show.exhibit(exhibits.ablation_tables(results, groups[0], margin)[0])
    elif not any(ablation.contrasts for ablation in ablations):
        small("Nothing to compare yet: that takes the runs without ToM and with one subset.")
    elif part == "tests":
        show.exhibit(exhibits.ablation_tables(results, (family,), margin)[1])
    else:
        _verdicts(ablations, margin)


def partner_tab(setup: Setup) -> None:
    results = current().results
    st.write(
        "Does it help to know who said what? The listener is fitted three times: with **no chat**, with the "
        "**words alone**, and with the **words and their speakers**. The first step shows what the chat is worth. "
        "Only the second is evidence about ToM, since only then does a claim count by what its speaker knows. "
        "Beside these steps stand the paper's ToM subsets, for the model that you choose here."
    )
    with st.container(horizontal=True, gap="medium"):
        beside, margin = choose_family(setup, "features", both_tasks=True), _margin()
    specs: dict[str, list[RunSpec]] = defaultdict(list)
    for mechanism in mechanisms(results, setup):
        if mechanism.is_offered:
            specs[mechanism.whole.model_id] += mechanism.specs()
    for place, (model, runs) in enumerate(specs.items()):
        key = f"partner-{place}" if place else "partner"
        offer_runs(f"{model} with and without each of its parts", list(dict.fromkeys(runs)), key)
    for exhibit in exhibits.mechanism_effects(results, setup, beside, margin):
        show.exhibit(exhibit, titled=False)
    offer_runs(f"{beside.label} with learned features", missing_specs(results, beside), "subsets")


def modalities_tab(setup: Setup) -> None:
    results = current().results
    paper = current().study(
        "paper", size=setup.size, folds=setup.folds, epochs=setup.epochs, text_encoder=setup.text_encoder
    )
    ours = [
        run
        for task in current().environment.tom_tasks
        for run in setup.runs_of(current().spec(task))
        if not run.predictor.neural
    ]
    offer_runs("The paper's Table 1", [*ours, *(spec for spec in paper.specs if spec.task.is_tom)], "table1")
    if results.corpus.has_questions:
        for exhibit in exhibits.scoreboard(results, setup, True):
            show.exhibit(exhibit)
    published(1, 5)


def controls_tab(setup: Setup) -> None:
    session = current()
    usual = session.first_specs(CPA_TASKS)
    specs = [setup.spec(session.corpus, spec.task, model=spec.model, modalities=spec.modalities) for spec in usual]
    offer_runs(
        "Our model and our reimplementation of the paper's",
        [run for spec in specs for run in setup.runs_of(spec)],
        "controls",
    )
    for exhibit in exhibits.scoreboard(current().results, setup, False):
        show.exhibit(exhibit)


def sensitivity_tab(setup: Setup) -> None:
    session = current()
    st.write(
        "A null result means little unless the method could have found an effect. As the simulator's **reveal** dial "
        "rises, parts of the plan are shown and not said, and the questions ask about them, "
        "so the answers hold what the chat does not."
    )
    if not is_simulated(session.corpus.source):
        notice("Only the simulator has this dial. Choose the simulated corpus in the sidebar.")
        return
    overrides = {"size": setup.size, "folds": setup.folds, "epochs": setup.epochs}
    offer_study("The sensitivity study", session.study("sensitivity", **overrides))
    if points := dial_points(session.corpus, setup, session.jobs):
        figure, table = exhibits.sensitivity(session.results, setup, points)
        show.exhibit(figure)
        show.exhibit(table, titled=False)
