"""Which edges did it get right, and why?"""

import streamlit as st

from cpa.core.tasks import CPA_TASKS, THRESHOLD, Task
from cpa.evaluation.choices import rival, sources
from cpa.evaluation.sources import Source
from cpa.experiments.what_if import warm_up
from cpa.runs.scoring import f1_by_game
from cpa.ui import address, games, side_by_side, what_if
from cpa.ui.missing_runs import offer_inference, offer_runs
from cpa.ui.predictions import PlanPanel
from cpa.ui.session import current
from cpa.ui.text import small

MODES = {"end": "At the end", "time": "Over time", "what-if": "What if"}

session = current()
corpus = session.corpus
st.title("Predictions")

available = {task: sources(session.results, task) for task in CPA_TASKS}
untrained = [task for task in CPA_TASKS if not available[task][0].run]
offer_inference(untrained)
offer_runs("The first models (controls stand in meanwhile)", session.first_specs(untrained), "first")

top = st.container(horizontal=True, vertical_alignment="bottom")
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    mode = address.choose("When", "mode", MODES, buttons=True)
    # A what-if needs both panels for one predictor: before and after.
    tasks = {"both": "OMK and PMK", "omk": "Two on OMK", "pmk": "Two on PMK"}
    tasks = {"omk": "OMK", "pmk": "PMK"} if mode == "what-if" else tasks
    shown = address.choose("Show", "task", tasks, buttons=True, pin_default=mode != "what-if")
    sliders = st.container(horizontal=True, gap="medium")
above = st.container()
columns = dict(zip(("left", "right", "chat"), st.columns([3, 3, 2], gap="medium"), strict=True))


def choose_predictor(side: str, task: Task, beside: Source | None = None) -> Source:
    options = {predictor.id: predictor for predictor in available[task]}
    labels = {name: predictor.label for name, predictor in options.items()}
    title = f"**{task.label}**: what {'I lack' if task is Task.OMK else 'my partner lacks'}"
    default = rival(available[task], beside).id if beside else None
    with columns[side]:
        return options[address.choose(title, side, labels, default=default, pin_default=task not in untrained)]


left_task, right_task = CPA_TASKS if shown == "both" else (Task(shown), Task(shown))
chosen = {"left": choose_predictor("left", left_task)}
if mode != "what-if":
    chosen["right"] = choose_predictor("right", right_task, chosen["left"])
if any(not (predictor.runs_in_page or predictor.why_not_live()) for predictor in chosen.values()):
    warm_up()

with top:
    lead = chosen["left"]
    can_rank = len(lead.covered) > 1
    if not can_rank:
        address.write("worst", None)
    worst_first = address.read("worst") == "1"
    scores = f1_by_game(lead.all_scores).to_dict() if worst_first else None
    game = games.choose_game(corpus, corpus.splits_for(lead.fold), scores)
    player = games.choose_player()
    hint = "By the F1 of the predictor on the left." if can_rank else "The left one has predicted on one game only."
    address.switch("Worst games first", "worst", help=hint, disabled=not can_rank)
with sliders:
    second, threshold, last = None, THRESHOLD, game.duration - 1
    if mode == "time":
        second = address.game_time("second", last, last, session.environment)
    if any(predictor.spec.predictor.threshold for predictor in chosen.values()):
        threshold = address.number(
            st.slider,
            "Threshold",
            "threshold",
            0.0,
            1.0,
            THRESHOLD,
            step=0.01,
            help="For a predictor that accepts edges one by one.",
        )
panels = {side: PlanPanel(predictor, game, player, threshold) for side, predictor in chosen.items()}
panels = {side: panel for side, panel in panels.items() if side_by_side.is_covered(panel, side, columns[side])}

if mode == "what-if" and panels:
    what_if.before_and_after(panels["left"], above, columns)
elif panels:
    side_by_side.draw(panels, columns, second)

small(
    f"Corpus {corpus.name}. {session.environment.edges_note} "
    f"Accepted: the share of candidate edges that the predictor takes. {corpus.note}"
)
