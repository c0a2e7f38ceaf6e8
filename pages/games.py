"""What happened in this game?"""

import pandas as pd
import streamlit as st

from cpa.analysis.asking.choices import sources
from cpa.analysis.scores.sources import Source
from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.core.hashing import digest
from cpa.core.players import PLAYERS
from cpa.core.splits import TEST
from cpa.core.tasks import Task
from cpa.environments.browsing import game_rows, search
from cpa.environments.extensions.wording import Wording
from cpa.report.words import glossary
from cpa.report.words.notes import human_note
from cpa.ui import address, explanations, games, viewer
from cpa.ui.chat import chat_data
from cpa.ui.fragments import draw_alone
from cpa.ui.missing_runs import offer_runs
from cpa.ui.session import current, next_steps
from cpa.ui.text import UNLABELLED, Opening, heading, small, terms

QUESTION = "Which links of the plan (edges) did each player know, and what did they say?"


def draw_search(game: Game) -> None:
    corpus = current().corpus
    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = address.text("Search", "search", placeholder="names, words, or a game's name")
        within = address.choose("In", "in", {"chat": "Chat", "plans": "Plans", "names": "Names"}, buttons=True)
    found = search(corpus, query, within)
    rows = [{"id": row["id"], "match": found[row["id"]]} | row for row in game_rows(corpus) if row["id"] in found]
    # A tick is a row's number, so it starts afresh whenever the rows or the open game change.
    key = f"list-{digest([list(found), game.id])}"

    def open_row() -> None:
        for place in st.session_state[key].selection.rows:
            address.write("game", rows[place]["id"])

    hint = " Tick one to open it." if rows else ""
    small(f"{len(rows)} of {counted(len(corpus.games), 'game')}.{hint}")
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


def choose_model(game: Game, task: Task) -> Source | None:
    corpus = current().corpus
    models = {model.id: model for model in sources(current().results, task)}
    if not models and not address.is_from_link("answers"):
        return None
    labels = {name: model.in_words for name, model in models.items()}
    # Of a model's folds, the one that tests on this game.
    tested = (
        name for name, model in models.items() if not model.fold or corpus.splits_for(model.fold)[game.id] == TEST
    )
    return models[address.choose("Guessed by", "answers", labels, default=next(tested, None))]


def draw_questions(game: Game) -> None:
    session = current()
    tasks = session.environment.tom_tasks
    if not any(map(game.answers, tasks)):
        small("Nobody was asked a question during this game.")
        return
    terms("ToM", *(task.label for task in tasks))
    with st.container(horizontal=True):
        task = address.task("Question", "question", tasks, buttons=True)
        model = choose_model(game, task)
    games.questions(game, task, model)
    if model:
        explanations.replies(model, game, PLAYERS)
    if not any(offered.entry for offered in sources(session.results, task)):
        offer_runs(f"a model that guesses the {task.label} answers", [session.spec(task)], "answers")
    if game.has_questions and not game.paired_answers(task):
        small(human_note(session.corpus))


def draw() -> None:
    corpus = current().corpus
    environment = corpus.environment
    opening = Opening("Games", QUESTION)
    with st.container(horizontal=True, vertical_alignment="center"):
        game = games.choose_game(corpus, corpus.splits, **UNLABELLED)
        overlay = address.switch("Candidate edges", "candidates", help=glossary.tip("candidate"))
        is_searching = address.switch("Search all games", "browse")
    opening.answer(games.in_brief(game))
    if is_searching:
        draw_search(game)

    viewer.draw(games.plans(corpus, game.id, overlay), chat_data(corpus, game.id, None), replayed=viewer.visit(game))
    small(Wording.of(environment).viewer_note)
    heading("In-game questions")
    draw_questions(game)
    if "V" in environment.modalities:
        heading("Video")
        games.video(game)
    next_steps(("predictions", "See what a predictor makes of this game", {"game": game.id, "player": "both"}))


draw_alone(draw)
