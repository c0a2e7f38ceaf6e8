"""Does a network hold a model of its partner, and does it use it?"""

import streamlit as st

from cpa.analysis.asking.ability import can_train
from cpa.core.tasks import Task
from cpa.inside.diagnostic import PROBE_INPUTS
from cpa.report.exhibits import study as exhibits
from cpa.ui import address, explanations, inside, show
from cpa.ui.ablations import choose_family, published
from cpa.ui.fragments import draw_alone
from cpa.ui.missing_runs import choose_setup, is_one_of, offer_runs, still_training
from cpa.ui.session import current, next_steps
from cpa.ui.text import Opening, answered, heading, small, terms

ABOUT_BARS = (
    "Each bar is a probe on another input. The first three are the same network, trained to guess the partner's "
    "answers (ToM model) or to find missing edges (OMK and PMK models). If the first does no better than the others, "
    "it holds nothing special about minds."
)
TABLE_3 = "Does a Theory of Mind model hold more about the partner than other networks do?"


def table_3() -> None:
    results = current().results
    heading("The paper's probes (its Table 3)")
    choices = st.container(horizontal=True, vertical_alignment="bottom")
    with choices:
        setup = choose_setup()
        family = choose_family(setup, "features", choices, tom_tasks=True)
    probes = exhibits.probe_families(results, setup).get(family)
    if not results.corpus.has_questions:
        answered(TABLE_3, f"These games cannot tell. Probes read in-game answers, and {results.corpus.name} has none.")
    elif waiting := still_training(is_one_of(map(family.spec, current().environment.tasks))):
        answered(TABLE_3, waiting)
    elif probes:
        answered(TABLE_3, exhibits.probes_answer(probes), exhibits.probes_caution(results, family))
    else:
        answered(TABLE_3, "There is no answer yet, since no probe on this model has finished.")
    if results.corpus.has_questions and can_train(family.spec(Task.OMK)):
        probed = [run for task in current().environment.tasks for run in setup.runs_of(family.spec(task))]
        offer_runs(f"probes on {family.name}", probed, "probes", probes=True)

    if probes:
        figure, table = exhibits.probing(results, family, probes)
        show.exhibit(figure, titled=False, key="probes")
        small(ABOUT_BARS)
        explanations.family(family)
        show.exhibit(table, key="probes-table")
        heading("Which answers does the probe confuse?")
        with st.container(horizontal=True):
            task = address.task("Question", "question", family.tom_tasks, buttons=True)
            inputs = {name.lower().replace(" ", "-"): name for name in PROBE_INPUTS}
            source = inputs[address.choose("Probe input", "input", inputs, width=260)]
        with st.container(width=760):
            show.exhibit(exhibits.confusion(results, family, probes, task, source), titled=False, key="confusion")
    published(3)


def draw() -> None:
    Opening("Probing", "Does a network hold a model of its partner, and does it use it?")
    inside.draw()
    terms("probe", "site", "AUC", "erasure", "ToM", "OMK", "PMK", "F1")
    table_3()
    next_steps(("ablations", "See whether these features help to find missing edges", {"tab": "features"}))


draw_alone(draw)
