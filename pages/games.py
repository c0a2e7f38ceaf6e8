"""What happened in this game?"""

import pandas as pd
import streamlit as st

from cpa.core.hashing import digest
from cpa.core.players import PLAYERS
from cpa.core.splits import TEST
from cpa.core.tasks import Task
from cpa.core.view import candidates
from cpa.environments.browsing import game_rows, search
from cpa.evaluation.choices import sources
from cpa.evaluation.scoreboard import human_note
from cpa.report.curves import timeline_figure
from cpa.report.pictures import view_picture
from cpa.report.views import view_figure
from cpa.ui import address, explanations, games, readings, show
from cpa.ui.missing_runs import offer_runs
from cpa.ui.session import current, link
from cpa.ui.text import small, strong

session = current()
corpus, environment = session.corpus, session.environment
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
        query = address.text("Search", "search", placeholder="names, words, or a game's name")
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

    hint = " Tick one to open it." if rows else ""
    small(f"{len(rows)} of {len(corpus.games)} games.{hint}")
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
            strong(f"Player {player} lacks {environment.lacks(game, player)}")
        else:
            strong("Full plan")
        offered = candidates(game.view(player), Task.OMK) if player and overlay else []
        show.plan(view_figure(view_picture(environment, game, player, offered)), f"plan-{player}")

st.subheader("Timeline")
show.chart(timeline_figure(game, environment), "timeline")
small(f"{environment.timeline_note} Hover to read them.")

talk, asked = st.columns([2, 5], gap="medium")
with talk:
    st.subheader("Chat")
    show.chat(game.messages, height=470, readings=readings.of_game(game))
with asked:
    st.subheader("Questions")
    if any(map(game.answers, environment.tom_tasks)):
        with st.container(horizontal=True):
            task = address.task("Question", "question", environment.tom_tasks, buttons=True)
            models = {model.id: model for model in sources(session.results, task)}
            trained = any(model.entry for model in models.values())
            labels = {name: model.label for name, model in models.items()}
            # Of a model's folds, the one that tests on this game.
            tested = (
                name
                for name, model in models.items()
                if not model.fold or corpus.splits_for(model.fold)[game.id] == TEST
            )
            chosen = (
                address.choose("Model", "answers", labels, default=next(tested, None), pin_default=trained)
                if models or address.is_from_link("answers")
                else ""
            )
        model = models.get(chosen)
        games.questions(game, task, model)
        if model:
            explanations.replies(model, game, PLAYERS)
        if not trained:
            offer_runs(f"A {task.label} model, to show its answers", [session.spec(task)], "answers")
        if game.has_questions and not game.paired_answers(task):
            small(human_note(corpus))
    else:
        small("This game has no pop-up questions.")

if "V" in environment.modalities:
    st.subheader("Video")
    games.video(game)
