"""Do ToM features help?"""

import streamlit as st

from cpa.ui import ablations, address
from cpa.ui.fragments import draw_alone
from cpa.ui.missing_runs import choose_setup
from cpa.ui.session import next_steps
from cpa.ui.text import UNLABELLED, Opening, terms

# Each with its button and its question.
TABS = {
    "features": ("Learned features", "Does it help to add what a Theory of Mind model has learnt?"),
    "partner": ("Who spoke", "Does it help to know who said what?"),
    "labels": ("True answers", "Would a perfect Theory of Mind help?"),
    "modalities": ("Guessing answers", "How well can models guess the partner's answers?"),
    "controls": ("Models and rules", "Do the models beat short rules?"),
    "sensitivity": ("Could we tell?", "Would this method notice if Theory of Mind helped?"),
}


def draw() -> None:
    _, question = TABS.get(address.read("tab") or "", TABS["features"])
    opening = Opening("Ablations", question)
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = {name: button for name, (button, _) in TABS.items()}
        tab = address.choose("Experiment", "tab", buttons, buttons=True, **UNLABELLED)
        setup = choose_setup()

    if tab == "modalities":
        answer = ablations.modalities_tab(setup)
    elif tab == "partner":
        answer = ablations.partner_tab(setup)
    elif tab == "controls":
        answer = ablations.controls_tab(setup)
    elif tab == "sensitivity":
        answer = ablations.sensitivity_tab(setup)
    else:
        answer = ablations.subsets_tab(setup, labels=tab == "labels")
    opening.answer(answer or "There is no answer yet, since the runs that it takes have not finished.")

    terms("ToM", "OMK", "PMK", "F1")
    next_steps(
        ("probing", "See what the ToM features hold", {}), ("correlation", "See where they help, game by game", {})
    )


draw_alone(draw)
