"""Do ToM features help?"""

import streamlit as st

from cpa.ui import ablations, address
from cpa.ui.missing_runs import choose_setup
from cpa.ui.session import current

TABS = {
    "features": "Learned features",
    "partner": "Partner model",
    "labels": "Ground-truth labels",
    "modalities": "ToM tasks and modalities",
    "controls": "Against the controls",
    "sensitivity": "Sensitivity",
}

st.title("Ablations")
with st.container(horizontal=True, vertical_alignment="bottom"):
    # Elsewhere the paper has no table to open on, and true labels give a verdict soonest.
    first = "features" if current().environment.is_the_papers else "labels"
    tab = address.choose("Comparison", "tab", TABS, default=first, buttons=True, label_visibility="collapsed")
    setup = choose_setup()

if tab == "modalities":
    ablations.modalities_tab(setup)
elif tab == "partner":
    ablations.partner_tab(setup)
elif tab == "controls":
    ablations.controls_tab(setup)
elif tab == "sensitivity":
    ablations.sensitivity_tab(setup)
else:
    shuffled = tab == "labels" and address.switch(
        "Shuffle the labels between games", "shuffled", help="A negative control."
    )
    ablations.subsets_tab(setup, "shuffled-labels" if shuffled else tab)
