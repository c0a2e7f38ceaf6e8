"""Which edges did it get right, and why?"""

import streamlit as st

from cpa.analysis.predictors import Predictor, predictors, seen_games
from cpa.analysis.results import f1_by_game
from cpa.figures.curves import f1_over_time_figure
from cpa.figures.plan import edge_id, edge_label
from cpa.game.edits import Edit
from cpa.game.tasks import CPA_TASKS, THRESHOLD, Task
from cpa.runs.jobs import CorpusRef, Inference
from cpa.runs.spec import RunSpec
from cpa.ui import address, games, show, what_if
from cpa.ui.lacking import offer_runs
from cpa.ui.predictions import Panel
from cpa.ui.session import current, refresh_when_done
from cpa.ui.text import notice, small, strong
from cpa.worker import pool
from cpa.worker.what_if import ask, over_time, reliance, warm_up

session = current()
corpus = session.corpus
st.title("Predictions")

available = {task: predictors(session.results, task, session.finished) for task in CPA_TASKS}
untrained = [task for task in CPA_TASKS if not available[task][0].run]
first_models = [
    RunSpec(task, model, modalities=session.modality) for model in ("grounded", "graph") for task in untrained
]
offer_runs("The first models (controls stand in meanwhile)", first_models, "first")

top = st.container(horizontal=True, vertical_alignment="bottom")
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    mode = address.choose(
        "When", "mode", {"end": "At the end", "time": "Over time", "what-if": "What if"}, buttons=True
    )
    # A what-if needs both panels for one predictor: before and after.
    tasks = {"both": "OMK and PMK", "omk": "Two on OMK", "pmk": "Two on PMK"}
    shown = address.choose("Show", "task", {"omk": "OMK", "pmk": "PMK"} if mode == "what-if" else tasks, buttons=True)
    sliders = st.container(horizontal=True, gap="medium")
columns = dict(zip(("left", "right", "chat"), st.columns([3, 3, 2], gap="medium"), strict=True))


def choose_predictor(side: str, task: Task, taken: Predictor | None = None) -> Predictor:
    options = {predictor.id: predictor for predictor in available[task]}
    # Beside a model goes the best of another kind.
    unlike = (p for p in available[task] if not taken or p.label.split()[0] != taken.label.split()[0])
    labels = {name: predictor.label for name, predictor in options.items()}
    title = f"**{task.label}**: what {'I lack' if task is Task.OMK else 'my partner lacks'}"
    with columns[side]:
        return options[address.choose(title, side, labels, default=next(unlike).id, settle=task not in untrained)]


left_task, right_task = CPA_TASKS if shown == "both" else (Task(shown), Task(shown))
chosen = {"left": choose_predictor("left", left_task)}
if mode != "what-if":
    chosen["right"] = choose_predictor("right", right_task, None if shown == "both" else chosen["left"])
if any(predictor.run for predictor in chosen.values()):
    warm_up()

with top:
    lead = chosen["left"]
    worst_first = address.read("worst") == "1"
    splits = corpus.splits_for(lead.spec.fold if lead.spec and lead.id == lead.run else None)
    game = games.choose_game(corpus, splits, f1_by_game(lead.scores()).to_dict() if worst_first else None)
    player = games.choose_player()
    address.switch("Worst games first", "worst", help="By the F1 of the predictor on the left.")
view, last = game.view(player), game.duration - 1
with sliders:
    second = (
        address.number(st.slider, "Second of the game", "second", 0, max(last, 1), last) if mode == "time" else last
    )
    threshold = THRESHOLD
    if any(predictor.has_threshold for predictor in chosen.values()):
        threshold = address.number(st.slider, "Threshold for graph", "threshold", 0.0, 1.0, THRESHOLD, step=0.01)
panels = {side: Panel(predictor, game, player, threshold) for side, predictor in chosen.items()}

for side, panel in list(panels.items()):
    with columns[side]:
        if panel.predictor.run and not (panel.predictor.scores()["game"] == game.id).any():
            job = Inference(CorpusRef.to(corpus), panel.predictor.run, game.id)
            notice("This inference did not cover this game.")
            if job.id in {entry.id for entry in session.finished}:
                st.button("Show the one that did", key=f"show-{side}", on_click=address.write, args=(side, job.id))
            elif job.id in session.active:
                refresh_when_done({job.id})
            elif st.button("Predict on it", key=f"predict-{side}"):
                pool.start([job])
                st.rerun()
            del panels[side]
        elif panel.predictor.run and (split := seen_games(panel.predictor.run).get(game.id)):
            small(f"This game was in the model's {split} split.")

if mode == "what-if" and panels:
    panel, edit = panels["left"], what_if.read_edit(game)
    with columns["left"]:
        panel.draw(panel.stored(), "before", overall=False)
    with columns["right"]:
        st.selectbox("After your changes", [panel.predictor.label], disabled=True)
        with st.spinner("Predicting"):
            after = panel.stored() if edit == Edit() else ask(panel.predictor, view, [edit])[0]
        panel.draw(after, "after", overall=False)
    with columns["chat"]:
        what_if.edited_chat(game, edit)
    what_if.editor(game, edit, panel.predictor)
elif panels:
    with columns["chat"], st.spinner("Predicting"):
        history = {side: over_time(panel.predictor, view, second) for side, panel in panels.items() if mode == "time"}
    rows = {side: history[side][second] if history else panel.stored() for side, panel in panels.items()}
    edges = {
        f"{side}-{edge_id(row[:2])}": (side, row)
        for side in rows
        for row in sorted(rows[side], key=lambda row: -row.probability)
    }
    labels = {name: f"{side}: {edge_label(row[:2])} ({row.probability:.2f})" for name, (side, row) in edges.items()}
    with columns["chat"]:
        asked = address.choose("Why this edge?", "edge", {"none": "Click an edge, or choose", **labels}, settle=False)
    asked_side, asked_row = edges.get(asked, (None, None))
    for side, panel in panels.items():
        with columns[side]:
            panel.draw(
                rows[side],
                side,
                asked_row[:2] if asked_row and side == asked_side else None,
                side=side,
                overall=mode == "end",
            )
    with columns["chat"]:
        marks = {}
        if asked_side and asked_row:
            with st.spinner("Removing each message in turn"):
                drops = reliance(panels[asked_side].predictor, view, asked_row[:2], second)
            marks = {
                place: f"without it: {asked_row.probability - drop:.2f}"
                for place, drop in drops.items()
                if abs(drop) >= 0.02
            }
            small(
                f"{len(marks)} marked: removing one moves this edge's probability by 0.02 or more."
                if marks
                else "No single message moves this edge's probability by 0.02 or more."
            )
        show.chat(game.utterances, until=second if second < last else None, marks=marks)
    if history:
        strong("F1 from what had been said by then")
        curves = {
            f"{panel.predictor.task.label}: {panel.predictor.label}": {
                at: panel.measures(own)[0] for at, own in history[side].items()
            }
            for side, panel in panels.items()
        }
        show.chart(f1_over_time_figure(curves, game.duration, second), "curve")

small(
    f"Corpus {corpus.name}. Edges run from ingredient to product and carry the ingredient's tool. "
    f"Accepted: the share of candidate edges that the predictor takes. {corpus.note}"
)
