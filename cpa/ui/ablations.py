"""The tabs of the Ablations page. Each returns its answer, or nothing while it lacks the runs."""

from collections import Counter, defaultdict
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cpa.analysis.experiments.ablation import (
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
from cpa.analysis.experiments.mechanisms import effects, mechanisms
from cpa.analysis.experiments.sensitivity import dial_gains
from cpa.analysis.scores.contrast import MARGIN
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.statistics import SEEDLESS
from cpa.core.tasks import CPA_TASKS, Task
from cpa.environments.registry import is_the_papers
from cpa.environments.simulated import is_simulated
from cpa.predictors import registry
from cpa.predictors.interface.spec import tom_kind
from cpa.report.exhibits import study as exhibits
from cpa.report.words import answers, glossary
from cpa.runs.jobs import Training
from cpa.runs.naming import TOM_INPUT_NAMES
from cpa.runs.spec import RunSpec
from cpa.ui import address, explanations, findings, show
from cpa.ui.missing_runs import is_one_of, is_plain, offer_runs, offer_study, still_running, still_training
from cpa.ui.session import current, link
from cpa.ui.text import UNLABELLED, small, terms

_PARTS = {
    "verdicts": "Verdicts",
    "table": "Table",
    "tests": "The paper's t-tests",
    "games": "Games that differ",
    "published": "Published figures",
}
_LEARNED = {"features": "ToM as hidden states", "guesses": "ToM as guesses", "joint": "ToM by joint training"}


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
    labels = {name: f"with {', '.join(family.details)}" for name, family in by_id.items()}
    return by_id[address.choose("It reads", "modalities", labels, width=220, **UNLABELLED)]


def choose_family(
    setup: Setup, tom_input: str, further: DeltaGenerator, *, both_tasks: bool = False, tom_tasks: bool = False
) -> Family:
    """Any model that takes this ToM input can be chosen, so that one without runs can be started.

    Its variants are chosen in `further`.
    With `both_tasks`, only variants that OMK and PMK share are offered. With `tom_tasks`, those of all tasks.
    """
    session = current()
    environment = session.environment
    have = families(session.results, setup, tom_input)
    offered = {}
    for declared in (*session.models, *filter(registry.is_available, registry.named())):
        if declared.works_in(environment.name) and tom_kind(tom_input) in declared.tom_inputs:
            modalities = declared.usual_modalities(environment)
            offered[declared.id] = Family(setup, declared, modalities, tom_input, environment=environment.name)
    offered |= {family.model_id: family for family in have if family.model_id not in offered}
    names = {
        name: family.model_in_words
        for name, family in sorted(offered.items(), key=lambda item: model_order(item[1].predictor))
        if family.predictor.probing or not tom_tasks
    }
    default = next((family.model_id for family in have if family.model_id in names), None)
    model = address.choose("Model", "model", names, default=default, buttons=len(names) < 4, **UNLABELLED)
    family = _choose_inputs(setup, [family for family in have if family.model_id == model] or [offered[model]])
    tasks = environment.tasks if tom_tasks else CPA_TASKS if both_tasks else CPA_TASKS[:1]
    for option in family.predictor.options:
        applies = option.works_in(environment) and all(map(option.applies_to, tasks))
        if option.is_variant and "enum" in option.schema and applies:
            with further:
                hint = option.schema.get("description")
                value = address.choose(option.label, option.name, option.choices, buttons=True, help=hint)
            family = replace(family, variants=(*family.variants, (option.name, value)))
    return replace(family, variants=family.spec(Task.OMK).variants)


def published(*numbers: int) -> None:
    if not is_the_papers(current().environment):
        return
    terms("CPA")
    for number in numbers:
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
    findings.tie_note(ablations)
    findings.sentences(measures[address.choose("Score", "score", labels, buttons=True, label_visibility="collapsed")])
    small(f"{glossary.TERMS['verdict'].more} p allows for trying several choices of input, by Holm's method.")
    if address.switch("As a table, to export", "export"):
        show.exhibit(exhibits.ablation_tables(current().results, (ablations[0].family,), margin)[2])


def _margin() -> float:
    hint = glossary.tip("margin")
    return float(
        address.number(
            st.number_input, "Margin ±", "margin", 0.1, 50.0, MARGIN, step=0.5, format="%.1f", width=130, help=hint
        )
    )


def _offer_ablation(family: Family) -> None:
    """Over folds a network takes minutes, so PMK, which is about the partner, is offered first."""
    what = f"{family.name} with {TOM_INPUT_NAMES[family.tom_input]}"
    missing = missing_specs(current().results, family)
    if missing and family.setup.folds and family.predictor.neural:
        task = Task.PMK if any(spec.task is Task.PMK for spec in missing) else Task.OMK
        what = f"{what}, on {task.label}"
        missing = [spec for spec in missing if spec.task is task]
    offer_runs(what, missing, "subsets")


def _choose_tom_input(labels: bool) -> str:
    if labels:
        hint = "Another game's answers say nothing about this one, so they should not help."
        is_shuffled = address.switch("Shuffle the answers between games", "shuffled", help=hint)
        return "shuffled-labels" if is_shuffled else "labels"
    return address.choose("ToM comes as", "kind", _LEARNED, width=200, **UNLABELLED)


def subsets_tab(setup: Setup, *, labels: bool = False) -> str:
    """For true answers, or else for a kind of learned input that the user chooses."""
    results = current().results
    choices, figure = st.container(horizontal=True, vertical_alignment="center"), st.container()
    further = st.container(horizontal=True, vertical_alignment="bottom")
    with further:
        part = address.choose("Details", "part", _PARTS, buttons=True, **UNLABELLED)
        margin = _margin()
    with choices:
        tom_input = _choose_tom_input(labels)
        family = choose_family(setup, tom_input, further, both_tasks=tom_input != "features")
    ablations = ablations_by_measure(results, family, margin)
    waiting = still_training(is_one_of(family.specs))
    with figure:
        _offer_ablation(family)
        if plot := exhibits.ablation_plot(results, family, margin):
            show.exhibit(plot, titled=False, key="subsets")
        explanations.family(family, TOM_INPUT_NAMES[tom_input.removeprefix("shuffled-")], "Overall")

    groups = [group for group in exhibits.table_groups(families(results, setup, tom_input)) if family in group]
    if part == "published" and not is_the_papers(current().environment):
        small(f"No figures were published for {current().environment.name} games.")
    elif part == "published":
        published(*((4,) if tom_kind(tom_input) == "labels" else (2, 6)))
    elif part == "games":
        _differing_games(family)
    elif part == "table" and groups:
        show.exhibit(exhibits.ablation_tables(results, groups[0], margin)[0])
    elif not any(ablation.contrasts for ablation in ablations):
        small("Nothing to compare yet: that takes the runs without ToM and with one choice of ToM input.")
    elif waiting:
        small("The tests follow once the runs have ended.")
    elif part == "tests":
        show.exhibit(exhibits.ablation_tables(results, (family,), margin)[1])
    else:
        _verdicts(ablations, margin)
    return waiting or answers.subsets_answer(ablations)


def partner_tab(setup: Setup) -> str:
    results = current().results
    declared = mechanisms(results, setup)
    if not declared:
        return f"This takes Listener, which does not know {current().environment.name} games."
    offers, figures = st.container(), st.container()
    st.write(
        "Listener is fitted three times, always by cross-validation: with **no chat**, with the **words alone**, and "
        "with the **words and their speakers**. The first step shows what the chat is worth. Only the second is "
        "evidence about ToM, since only then does a claim count by what its speaker knows. For comparison, the gains "
        "also show learned ToM features for the set-up above and the model below."
    )
    choices = st.container(horizontal=True, vertical_alignment="bottom")
    with choices:
        beside, margin = choose_family(setup, "features", choices, both_tasks=True), _margin()
    _offer_ablation(beside)
    specs: dict[str, list[RunSpec]] = defaultdict(list)
    for mechanism in declared:
        if mechanism.is_offered:
            specs[mechanism.whole.model_in_words] += mechanism.specs()
    with offers:
        for place, (model, runs) in enumerate(specs.items()):
            key = f"partner-{place}" if place else "partner"
            offer_runs(f"{model} with and without each of its parts", list(dict.fromkeys(runs)), key)
    with figures:
        for exhibit in exhibits.mechanism_effects(results, setup, beside, margin):
            show.exhibit(exhibit)
    waiting = still_training(is_one_of(spec for of_model in specs.values() for spec in of_model))
    return waiting or answers.mechanisms_answer(effects(results, setup, margin))


def _scoreboard(setup: Setup, *, tom: bool) -> None:
    for exhibit in exhibits.scoreboard(current().results, setup, tom):
        show.exhibit(exhibit, titled=exhibit.is_table)


def modalities_tab(setup: Setup) -> str:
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
    offer_runs(
        "models that guess the answers from each kind of input",
        [*ours, *(spec for spec in paper.specs if spec.task.is_tom)],
        "table1",
    )
    tasks = current().environment.tom_tasks
    if results.corpus.has_questions:
        _scoreboard(setup, tom=True)
        terms(*(task.label for task in tasks))
    published(1, 5)
    if not results.corpus.has_questions:
        return "These games have no in-game questions, so there are no answers to guess."
    return still_training(is_plain(tasks)) or answers.against_rules_answer(results, setup, tasks)


def controls_tab(setup: Setup) -> str:
    session = current()
    usual = session.first_specs(CPA_TASKS)
    specs = [setup.spec(session.corpus, spec.task, model=spec.model, modalities=spec.modalities) for spec in usual]
    offer_runs("the first models", [run for spec in specs for run in setup.runs_of(spec)], "controls")
    _scoreboard(setup, tom=False)
    waiting = still_training(is_plain(CPA_TASKS))
    return waiting or answers.against_rules_answer(session.results, setup, CPA_TASKS)


def sensitivity_tab(setup: Setup) -> str:
    session = current()
    screen = st.container()
    st.write(
        "Finding no effect means little unless the method could have found one. So the simulator has a dial, "
        "**reveal**, from 0 to 1. As it rises, more of the plan is shown by the partner's actions and never said, and "
        "the in-game questions ask about it. Their answers then hold what the chat does not, and ToM input should help."
    )
    if not is_simulated(session.corpus.source):
        return "Only simulated games can tell. Choose the simulated corpus in the sidebar."
    overrides = {"size": setup.size, "folds": setup.folds, "epochs": setup.epochs}
    with screen:
        offer_study("the sensitivity study", session.study("sensitivity", **overrides))
    dial = dial_gains(session.corpus, setup, session.jobs)
    waiting = still_running(lambda job: isinstance(job, Training) and is_simulated(job.corpus.source))
    if not dial:
        return waiting
    figure, table = exhibits.sensitivity(session.results, setup, dial)
    with screen:
        show.exhibit(figure, titled=False)
    show.exhibit(table, titled=False)
    return waiting or answers.sensitivity_answer(dial)
