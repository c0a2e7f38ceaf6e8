"""What is this, and what did we find?"""

import streamlit as st

from cpa.core.splits import SPLITS
from cpa.core.tasks import CPA_TASKS
from cpa.environments.registry import downloads
from cpa.experiments.ablation import ablation, families
from cpa.experiments.headline import scores_sentence, tom_sentence
from cpa.report import exhibits
from cpa.report.pictures import task_picture
from cpa.report.views import view_figure
from cpa.ui import findings, games, show
from cpa.ui.download import download_button
from cpa.ui.missing_runs import choose_setup, offer_study
from cpa.ui.session import current, link
from cpa.ui.text import answer, small, strong

corpus, results = current().corpus, current().results
environment = corpus.environment
st.title("Does Theory of Mind help to acquire a plan?")

words, picture = st.columns([3, 2], gap="large")
st.subheader("Findings so far")
setup = choose_setup()
example, player, exchange = games.telling_example(corpus)
with words:
    st.markdown(
        f"{environment.introduction} "
        "From one player's side, can a model find the edges that this player lacks (**OMK**), "
        "and those that the partner lacks (**PMK**)? "
        "And does it help to model the partner's mind, as **Theory of Mind (ToM)** would?"
    )
    if exchange:
        small(f"Player {player} lacks what is drawn with blue dashes, and learns of some in the chat:")
        show.chat(exchange, labelled=False)
    waiting = (
        "Runs are under way, and the answer on ToM will appear here."
        if current().active
        else "No run has tested ToM yet."
    )
    answer(scores_sentence(results, setup), tom_sentence(results, setup) or waiting)
    strong(f"Corpus: {corpus.name}")
    parts = {name: corpus.has(letter) for letter, name in environment.modalities.items() if letter != "D"}
    parts["ToM questions"] = corpus.has_questions
    small(
        f"{len(corpus.games)} games "
        f"({', '.join(f'{len(corpus.part(split))} {split}' for split in SPLITS)}), with chat, "
        + ", ".join(name if present else f"no {name}" for name, present in parts.items())
        + f". {corpus.note}"
    )
    with st.container(horizontal=True, gap="medium"):
        link("predictions", "See predicted edges")
        link("games", "Browse the games")
        link("ablations", "Compare ToM ablations", tab="partner")
with picture:
    show.plan(view_figure(task_picture(environment, example, player)), "task")

if not results.runs or current().active:
    offer_study("The starter study", current().study("starter"))
scores_figure, *score_tables = exhibits.scoreboard(results, setup, False)
show.exhibit(scores_figure)
small(environment.scores_note)
if corpus.simulated:
    small("We wrote the simulator's sentences, so a score from its text is no separate evidence.")
if environment.has_plan_quality:
    show.exhibit(score_tables[-1])

ablations = [
    ablation(results, family, task)
    for kind in ("features", "labels")
    for family in families(results, setup, kind)
    for task in CPA_TASKS
    if not family.variants
]
if any(subsets.contrasts for subsets in ablations):
    st.subheader("Does ToM input help?")
    findings.headlines(ablations)
    small(f"Corpus {corpus.name}; size {setup.label}. p is Holm-corrected over a row's subsets. {corpus.note}")

for download in downloads().values():
    st.subheader(f"The real {download.title} corpus")
    download_button(download)
