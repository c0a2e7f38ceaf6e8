"""Can I run this?"""

import streamlit as st

from cpa.ui import address
from cpa.ui.explanations import moves_term
from cpa.ui.fragments import draw_alone
from cpa.ui.jobs import queue_and_runs
from cpa.ui.session import current, next_steps
from cpa.ui.text import Opening, terms
from cpa.ui.training import show_form

Opening("Train", "Start a run or a study, and follow it.")
kinds = {
    "run": "One run",
    "study": "A study",
    "inference": "Inference",
    "import": "Import predictions",
    "share": "Share",
}


def draw_form() -> None:
    kind = address.choose("Start", "start", kinds, buttons=True, label_visibility="collapsed")
    with st.container(border=True):
        show_form(kind)


draw_alone(draw_form)
queue_and_runs()
terms("run", "study", "OMK", "PMK", "ToM", *moves_term(current().environment))
next_steps(("predictions", "See predicted edges", {}), ("compare", "Compare finished runs", {}))
