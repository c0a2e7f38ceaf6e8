"""Do ToM features help?"""

import streamlit as st

from cpa.ui import ablations, address
from cpa.ui.fragments import draw_alone
from cpa.ui.missing_runs import choose_setup
from cpa.ui.session import next_steps
from cpa.ui.text import Opening

# Each with its button, its question and the words that it uses.
TABS = {
    "features": (
        "Learned features",
        "Does it help to add what a Theory of Mind model has learnt?",
        ("learned ToM features", "OMK", "PMK", "F1"),
    ),
    "partner": ("Who spoke", "Does it help to know who said what?", ("ToM", "OMK", "PMK", "F1")),
    "labels": ("True answers", "Would a perfect Theory of Mind help?", ("true ToM answers", "OMK", "PMK", "F1")),
    "modalities": ("Guessing answers", "How well can models guess the partner's answers?", ("ToM", "F1")),
    "controls": ("Models and rules", "Do the models beat short rules?", ("OMK", "PMK", "ToM", "F1")),
    "sensitivity": (
        "Could we tell?",
        "Would this method notice if Theory of Mind helped?",
        ("ToM", "OMK", "PMK", "F1"),
    ),
}


def draw() -> None:
    _, question, terms = TABS.get(address.read("tab") or "", TABS["features"])
    opening = Opening("Ablations", question, terms)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        buttons = {name: button for name, (button, _, _) in TABS.items()}
        tab = address.choose("Experiment", "tab", buttons, buttons=True, label_visibility="collapsed")
        setup = choose_setup()

    if tab == "modalities":
        answer = ablations.modalities_tab(setup)
    elif tab == "partner":
        answer = ablations.partner_tab(setup)
    elif tab == "controls":
        answer = ablations.controls_tab(setup)
    elif tab == "sensitivity":
        answer = ablations.sensitivity_tab(setup)
    elif tab == "features":
        answer = ablations.subsets_tab(setup)
    else:
        hint = "Another game's answers say nothing about this one, so they should not help."
        shuffled = address.switch("Shuffle the answers between games", "shuffled", help=hint)
        answer = ablations.subsets_tab(setup, "shuffled-labels" if shuffled else tab)
    opening.answer(answer or "There is no answer yet, since the runs that it takes have not finished.")

    next_steps(
        ("probing", "See what the ToM features hold", {}), ("correlation", "See where they help, game by game", {})
    )


draw_alone(draw)
