"""Can I run this?"""

import streamlit as st

from cpa.ui import address
from cpa.ui.jobs import queue_and_runs
from cpa.ui.training import show_form

st.title("Train")
kinds = {
    "run": "One run",
    "study": "A study",
    "inference": "Inference",
    "import": "Import predictions",
    "share": "Share",
}
kind = address.choose("Start", "start", kinds, buttons=True, label_visibility="collapsed")
with st.container(border=True):
    show_form(kind)
queue_and_runs()
