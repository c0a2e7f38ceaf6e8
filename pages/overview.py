"""What is this, and what did we find?"""

import streamlit as st

from cpa.core.splits import SPLITS
from cpa.core.tasks import CPA_TASKS
from cpa.experiments.ablation import ablation, families
from cpa.experiments.headline import scores_sentence, tom_sentence
from cpa.report import exhibits
from cpa.report.plan import task_figure
from cpa.ui import findings, games, show
from cpa.ui.download import download_button
from cpa.ui.missing_runs import choose_setup, offer_study
from cpa.ui.session import current, link
from cpa.ui.text import answer, small, strong

corpus, results = current().corpus, current().results
st.title("Does Theory of Mind help to acquire a plan?")

words, picture = st.columns([3, 2], gap="large")
example, player, exchange = games.telling_example(corpus)
with words:
    st.markdown(
        "In **MindCraft**, two players each hold part of a crafting plan and chat to finish it. "
        "From one player's side, can a model find the edges that this player lacks (**OMK**), "
        "and those that the partner lacks (**PMK**)? "
        "And does it help to model the partner's mind, as **Theory of Mind (ToM)** would?"
    )
    if exchange:
        small(f"Player {player} lacks the blue edges of this plan, and learns of some in the chat:")
        show.chat(exchange, labelled=False)
    waiting = (
        "Runs are under way, and the answer on ToM will appear here."
        if current().active
        else "No run has tested ToM yet."
    )
    answer(scores_sentence(results), tom_sentence(results) or waiting)
    strong(f"Corpus: {corpus.name}")
    parts = {"move labels": corpus.has_moves, "pop-up questions": corpus.has_questions, "video": corpus.has_video}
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
    show.plan(task_figure(example, player), "task")

st.subheader("Findings so far")
setup = choose_setup()
if not results.runs or current().active:
    offer_study("The starter study", current().study("starter"))
show.exhibit(exhibits.scoreboard(results, setup, False)[0])
small(
    "graph is the model of Bortoletto et al. (2024), baseline that of Bara et al. (2023), "
    "and listener and grounded are ours. They read text (D), video (V) or move labels (M). "
    "The labels were written with the plan in view and know more than was said, "
    "so a score from them is an upper bound. "
    "Grey bars are rules without training, and a useful model "
    "must beat them. plan-search reads no chat at all: its score is what the plan's shape gives away."
    + " We wrote the simulator's sentences, so a score from its text is no separate evidence."
    * corpus.simulated
)

ablations = [
    ablation(results, family, task)
    for kind in ("features", "labels")
    for family in families(results, setup, kind)
    for task in CPA_TASKS
    if not family.variants
]
if any(found.comparisons for found in ablations):
    st.subheader("Does ToM input help?")
    findings.headlines(ablations)
    small(f"Corpus {corpus.name}; size {setup.label}. p is Holm-corrected over a row's subsets. {corpus.note}")

st.subheader("The real MindCraft corpus")
download_button()
