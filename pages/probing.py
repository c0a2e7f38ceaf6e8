"""What do the features hold?"""

import streamlit as st

from cpa.report import exhibits
from cpa.runs.probing import PROBE_INPUTS
from cpa.ui import address, show
from cpa.ui.ablations import choose_family, published
from cpa.ui.missing_runs import choose_setup, offer_runs
from cpa.ui.session import current
from cpa.ui.text import notice

results = current().results
st.title("Probing")
st.write(
    "A logistic regression reads the partner's answer off a model's hidden state when the question is asked. "
    "If the ToM model's state does no better than a CPA model's, or an untrained one's, "
    "it holds nothing special about minds."
)
with st.container(horizontal=True, gap="medium"):
    setup = choose_setup()
    family = choose_family(setup, "features", tom_tasks=True)
if not results.corpus.has_questions:
    notice(f"Probes read pop-up answers, and {results.corpus.name} has no pop-up questions.")
elif family.is_current:
    probed = [run for task in current().environment.tasks for run in setup.runs_of(family.spec(task))]
    offer_runs(f"Probes on {family.label}", probed, "probes", probes=True)

if probes := exhibits.probe_families(results, setup).get(family):
    if caution := exhibits.probes_caution(results, family):
        notice(caution, "warning")
    for exhibit in exhibits.probing(results, family, probes):
        show.exhibit(exhibit)
    st.subheader("Confusion matrix")
    with st.container(horizontal=True):
        task = address.task("Question", "question", family.tom_tasks, buttons=True)
        inputs = {name.lower().replace(" ", "-"): name for name in PROBE_INPUTS}
        source = inputs[address.choose("Probe input", "input", inputs, width=260)]
    with st.container(width=760):
        show.exhibit(exhibits.confusion(results, family, probes, task, source), titled=False)
published(3)
