"""What is this, and what did we find?"""

import streamlit as st

from cpa.analysis.ablation import ablation, families
from cpa.corpus.splits import SPLITS
from cpa.figures import exhibits
from cpa.figures.plan import task_figure
from cpa.game.tasks import CPA_TASKS
from cpa.ui import findings, show
from cpa.ui.download import download_button
from cpa.ui.missing_runs import choose_setup, offer_study
from cpa.ui.session import current, link
from cpa.ui.text import small, strong

corpus, results = current().corpus, current().results
st.title("Does Theory of Mind help to acquire a plan?")

words, picture = st.columns([3, 2], gap="large")
with words:
    st.markdown(
        "In **MindCraft**, two players each hold part of a crafting plan and chat to finish it. "
        "From one player's view, **collaborative plan acquisition (CPA)** predicts\n"
        "- **OMK**, own missing knowledge: the edges that this player lacks;\n"
        "- **PMK**, the partner's missing knowledge: the edges that the partner lacks.\n\n"
        "Pop-up questions record each player's **Theory of Mind (ToM)**: what the partner has made (Status), "
        "knows (Knowledge) and is making (Intention). Bortoletto et al. (2024) found that ToM features do not "
        "help CPA. Here you can rerun their study, and test that claim with a model that listens."
    )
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
        link("ablations", "Compare ToM ablations")
with picture:
    example = min(corpus.games, key=lambda game: (not all(game.hidden), abs(len(game.plan.nodes) - 6)))
    show.chart(task_figure(example, 1), "task")

st.subheader("Findings so far")
setup = choose_setup()
if not results.runs or current().active:
    offer_study("The starter study", current().study("starter"))
show.exhibit(exhibits.scoreboard(results, setup, False)[0])
small(
    "graph is the paper's model, baseline that of Bara et al. (2023), and grounded ours. They read dialogue moves (M), "
    "text (D) or video (V). Grey bars are rules without training: accept every candidate edge, guess from the plan's "
    "shape, or copy the recipes stated in the chat. A useful model must beat them."
)

ablations = [
    ablation(results, family, task)
    for kind in ("features", "labels")
    for family in families(results, setup, kind)
    for task in CPA_TASKS
    if not family.variants
]
if any(found.comparisons for found in ablations):
    st.subheader("Does ToM help?")
    findings.headlines(ablations)
    small(f"Corpus {corpus.name}; size {setup.label}. p is Holm-corrected over a row's subsets. {corpus.note}")

st.subheader("The real MindCraft corpus")
download_button()
