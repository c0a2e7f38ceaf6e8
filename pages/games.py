"""What happened in this game?"""

import pandas as pd
import streamlit as st

from cpa.core.tasks import TOM_TASKS, Task, candidates
from cpa.environments.crafting.search import search
from cpa.environments.crafting.summary import game_rows
from cpa.environments.crafting.vocabulary import PLAYERS, spoken
from cpa.evaluation.scoreboard import human_note
from cpa.evaluation.sources import sources
from cpa.files.workspace import digest
from cpa.report.curves import timeline_figure
from cpa.report.plan import view_figure
from cpa.ui import address, explanations, games, show
from cpa.ui.missing_runs import offer_runs
from cpa.ui.session import current, link
from cpa.ui.text import small, strong

session = current()
corpus = session.corpus
st.title("Games")

with st.container(horizontal=True, vertical_alignment="bottom"):
    game = games.choose_game(corpus, corpus.splits)
    overlay = address.switch(
        "Candidate edges", "candidates", help="The edges that OMK chooses among, as in the paper's Figure 3."
    )
    browsing = address.switch("Search all games", "browse")
    link("predictions", "Predictions", game=game.id)

if browsing:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = address.text("Search", "search", placeholder="materials, words, or a game's name")
        within = address.choose(
            "In", "in", {"chat": "Chat", "plans": "Plans", "names": "Names"}, buttons=True, pin_default=False
        )
    found = search(corpus, query, within)
    rows = [{"id": row["id"], "match": found[row["id"]]} | row for row in game_rows(corpus) if row["id"] in found]
    # A tick is a row's number, so it starts afresh whenever the rows or the open game change.
    key = f"list-{digest([list(found), game.id])}"

    def open_row() -> None:
        for place in st.session_state[key].selection.rows:
            address.write("game", rows[place]["id"])

    small(f"{len(rows)} of {len(corpus.games)} games." + " Tick one to open it." * bool(rows))
    if rows:
        frame = pd.DataFrame(rows).rename(columns=lambda name: name.replace("_", " "))
        ticked = [place for place, row in enumerate(rows) if row["id"] == game.id]
        st.dataframe(
            frame if any(found.values()) else frame.drop(columns="match"),
            hide_index=True,
            height=240,
            key=key,
            on_select=open_row,
            selection_mode="single-row",
            selection_default={"selection": {"rows": ticked}},
        )

for column, player in zip(st.columns(3), (None, *PLAYERS), strict=True):
    with column:
        if player:
            strong(f"Player {player} lacks {', '.join(map(spoken, game.view(player).plan.hidden)) or 'nothing'}")
        else:
            strong("Full plan")
        offered = candidates(game.view(player), Task.OMK) if player and overlay else []
        show.plan(view_figure(game, player, offered), f"plan-{player}")

st.subheader("Timeline")
show.chart(timeline_figure(game), "timeline")
small("A dot is a message, a star a stated recipe, and a diamond a pop-up. Hover to read them.")

talk, asked = st.columns([2, 5], gap="medium")
with talk:
    st.subheader("Chat")
    show.chat(game.messages, height=470)
with asked:
    st.subheader("Questions")
    if game.submissions:
        with st.container(horizontal=True):
            task = address.task("Question", "question", TOM_TASKS, buttons=True)
            models = {model.id: model for model in sources(session.results, task)}
            trained = any(model.stored for model in models.values())
            labels = {name: model.label for name, model in models.items()}
            chosen = (
                address.choose("Model", "answers", labels, pin_default=trained)
                if models or address.is_from_link("answers")
                else ""
            )
        games.questions(game, task, model := models.get(chosen))
        if model:
            explanations.replies(model, game, PLAYERS)
        if not trained:
            offer_runs(f"A {task.label} model, to show its answers", [session.spec(task)], "answers")
        if game.asks_unpaired:
            small(human_note(corpus))
    else:
        small("This game has no pop-up questions.")

st.subheader("Video")
games.video(game)
