"""The tabs of the Ablations page."""

from collections import Counter

import streamlit as st

from cpa.analysis.ablation import (
    INPUT_NAMES,
    MEASURES,
    Ablation,
    Family,
    ablation,
    families,
    largest_differences,
    measure_label,
    missing_specs,
    subset_label,
)
from cpa.analysis.results import Setup
from cpa.analysis.sensitivity import dial_points
from cpa.analysis.verdict import MARGIN
from cpa.corpus.sources import is_simulated
from cpa.figures import exhibits
from cpa.game.tasks import CPA_TASKS, TOM_TASKS
from cpa.runs.spec import CHOICES, MODELS, TOM_SUBSETS
from cpa.study.study import load_study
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


def _choose_inputs(setup: Setup, model: str, have: list[Family]) -> tuple[str, bool]:
    """The modalities, and whether arguments leak. Those with the most runs come first."""
    runs = Counter(
        (spec.modalities, spec.leaked_args) for spec in current().results.specs(setup) if spec.model == model
    )
    inputs = [(family.modalities, family.leaked_args) for family in have if family.model == model]
    inputs = sorted(inputs, key=runs.__getitem__, reverse=True) or [(current().modality, False)]
    by_id = {letters.replace("+", "") + "-leaked" * leaked: (letters, leaked) for letters, leaked in inputs}
    labels = {name: letters + ", leaked" * leaked for name, (letters, leaked) in by_id.items()}
    return by_id[address.choose("Modalities", "modalities", labels, buttons=True)]


def choose_family(setup: Setup, tom_input: str, *, naive: bool = True, losses: bool = True) -> Family:
    """Any model can be chosen, so that one without runs can be started. Other fields offer what has runs."""
    have = families(current().results, setup, tom_input)
    trained = [family.model for family in have]
    default = trained[0] if trained and "grounded" not in trained else "grounded"
    model = address.choose("Model", "model", list(MODELS), default=default, buttons=True)
    modalities, leaked = _choose_inputs(setup, model, have)
    loss, sampling = CHOICES["loss"][0], CHOICES["sampling"][0]
    if model == "graph" and losses:
        hint = "full-plan is our reading of the paper's loss. With candidates, the other reading, scores vary more."
        loss = address.choose("Loss", "loss", CHOICES["loss"], buttons=True, help=hint)
    if model == "graph" and naive:
        sampling = address.choose("OMK sampling", "sampling", CHOICES["sampling"], buttons=True)
    return Family(setup, model, modalities, tom_input, loss, sampling, leaked)


def published(*numbers: int) -> None:
    for number in numbers:
        show.exhibit(exhibits.published_exhibit(number))


def _differing_games(family: Family) -> None:
    subsets = {subset: subset_label(subset) for subset in TOM_SUBSETS}
    with st.container(horizontal=True):
        task = address.task("Task", "on", CPA_TASKS, buttons=True)
        first = address.choose("Between", "between", subsets)
        second = address.choose("and", "and", subsets, default=TOM_SUBSETS[-1])
    games = largest_differences(current().results, family, task, first, second)
    if games.empty:
        small("They score the same in every game, or one of them has no runs yet.")
    for game, difference, seed, player, left, right in games.itertuples(index=False):
        with st.container(horizontal=True, vertical_alignment="center"):
            link("predictions", "Open both", game=game, player=player, task=task, left=left, right=right, mode="end")
            small(f"{game}: {difference:+.1f} points on average, most at seed {seed}")


def _verdicts(found: list[Ablation], margin: float) -> None:
    measures = {a.measure: a for a in found}
    labels = {measure: measure_label(measure) for measure in measures}
    findings.sentences(measures[address.choose("Score", "score", labels, buttons=True, label_visibility="collapsed")])
    small(
        "p is Holm-corrected over the subsets. Equivalent: the 90% interval lies within the margin. "
        '"Can detect" is the smallest effect that this design would find 80% of the time.'
    )
    if address.switch("As a table, to export", "export"):
        show.exhibit(exhibits.ablation_tables(current().results, (found[0].family,), margin)[2])


def subsets_tab(setup: Setup, tom_input: str) -> None:
    results = current().results
    with st.container(horizontal=True, gap="medium"):
        family = choose_family(setup, tom_input, naive=tom_input == "features")
        hint = "Differences smaller than this count as none."
        margin = address.number(
            st.number_input, "Margin ±", "margin", 0.1, 50.0, MARGIN, step=0.5, format="%.1f", width=130, help=hint
        )
    offer_runs(f"{family.label} with {INPUT_NAMES[tom_input]}", missing_specs(results, family), "subsets")
    found = [a for measure in MEASURES if (a := ablation(results, family, measure, margin)).scores]
    findings.tie_note(found)
    if plot := exhibits.ablation_plot(results, family, margin):
        show.exhibit(plot, titled=False)
        small(
            "Bars are 95% intervals over both seeds and games; the lower ones are paired. "
            "The grey band is the margin, and dotted lines are controls."
        )

    part = address.choose("Details", "part", _PARTS, buttons=True, label_visibility="collapsed")
    groups = [group for group in exhibits.table_groups(families(results, setup, tom_input)) if family in group]
    if part == "published":
        published(*((2, 6) if tom_input == "features" else (4,)))
    elif part == "games":
        _differing_games(family)
    elif part == "table" and groups:
        show.exhibit(exhibits.ablation_tables(results, groups[0], margin)[0])
    elif not any(a.comparisons for a in found):
        small("Nothing to compare yet: that takes the runs without ToM and with one subset, at a shared seed.")
    elif part == "tests":
        show.exhibit(exhibits.ablation_tables(results, (family,), margin)[1])
    else:
        _verdicts(found, margin)


def modalities_tab(setup: Setup) -> None:
    results = current().results
    specs = [
        setup.spec(task, model=model, modalities=m)
        for model in ("graph", "baseline")
        for task in TOM_TASKS
        for m in ("M", "D+M", "V+M", "D+V+M")
    ]
    offer_runs("The paper's Table 1", [run for spec in specs for run in setup.runs_of(spec)], "table1")
    if results.corpus.has_questions:
        for exhibit in exhibits.scoreboard(results, setup, True):
            show.exhibit(exhibit)
        players = "simulated agents'" if results.corpus.simulated else "players'"
        small(f"human: the {players} own answers, scored against their partners'.")
    published(1, 5)


def controls_tab(setup: Setup) -> None:
    for exhibit in exhibits.scoreboard(current().results, setup, False):
        show.exhibit(exhibit)


def sensitivity_tab(setup: Setup) -> None:
    session = current()
    st.write(
        "A null result means little unless the method could have found an effect. As the simulator's **reveal** dial "
        "rises, recipes are shown and not said, and the pop-ups ask about them, "
        "so the answers hold what the chat does not."
    )
    if not is_simulated(session.corpus.source):
        notice("Only the simulator has this dial. Choose the simulated corpus in the sidebar.")
        return
    overrides = {"size": setup.size, "folds": setup.folds, "epochs": setup.epochs}
    offer_study("The sensitivity study", load_study("sensitivity", **overrides))
    if points := dial_points(session.corpus, setup, session.finished):
        figure, table = exhibits.sensitivity(session.results, setup, points)
        show.exhibit(figure)
        small('A filled mark is the verdict "helps". Bars are paired 95% intervals. Each point is tested alone.')
        show.exhibit(table, titled=False)
