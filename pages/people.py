"""How do people do, with each other and with an agent?"""

import streamlit as st

from cpa.people import sittings
from cpa.people.results import StudyResults
from cpa.ui import address, people
from cpa.ui.session import next_steps
from cpa.ui.text import Opening

PARTS = {"conditions": "Conditions", "games": "Games", "participants": "Participants"}


def draw_study(results: StudyResults, controls: st.delta_generator.DeltaGenerator) -> None:
    with controls:
        part = address.choose("Show", "part", PARTS, buttons=True)
    if part == "conditions":
        outcomes = {outcome.name: outcome for outcome in results.outcomes}
        labels = {name: outcome.label.capitalize() for name, outcome in outcomes.items()}
        with controls:
            outcome = outcomes[address.choose("Metric", "metric", labels, buttons=True)]
        people.conditions(results, outcome)
        people.follow_the_record()  # The other parts stay still, so that no row moves under a click.
    elif part == "games":
        people.games(results)
    else:
        people.people(results)


opening = Opening("People", "How do people do, with each other and with an agent?")
with st.container():
    people.catch_up()
if studies := {study.name: study for study in sittings.studies()}:
    controls = st.container(horizontal=True, gap="medium", vertical_alignment="bottom")
    with controls:
        results = StudyResults.of(studies[address.choose("Study", "study", list(studies), width=300, named=True)])
    opening.answer(results.progress)
    draw_study(results, controls)
else:
    opening.answer("Nobody has played here yet. This command serves a study, and prints the link to send out:")
    st.code("cpa host --corpus simulated --partner person,belief", language=None)
    people.follow_the_record()
next_steps(("play", "Play a game yourself", {}))
