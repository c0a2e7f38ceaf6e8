"""Is A better than B, and where does it fail?"""

import streamlit as st

from cpa.core.tasks import Task
from cpa.evaluation.contenders import contenders
from cpa.report.pair_exhibits import pair_exhibits
from cpa.ui import address, compare
from cpa.ui.missing_runs import offer_runs
from cpa.ui.session import current
from cpa.ui.text import answer, notice, small

PARTS = {
    "difference": ("Scores", compare.scores),
    "games": ("Disagreements", compare.disagreements),
    "slices": ("Slices", compare.slices),
    "calibration": ("Calibration", compare.calibration),
    "curves": ("Learning curves", compare.curves),
    "sweep": ("Sweep", compare.sweep),
}

session = current()
st.title("Compare")
task = address.task("Task", "task", session.environment.tasks, default=Task.OMK, buttons=True)
offered = contenders(session.results, task)
if not any(own.condition.runs for own in offered):
    offer_runs(f"A first {task.label} model", [session.spec(task)], "compare")
if not offered:
    notice(f"{session.corpus.name} has nothing to score on {task.label}.")
    raise address.Finished
with st.container(horizontal=True):
    a, b = compare.choose_sides(task)
shown = pair_exhibits(session.results, a, b)
if shown.pair:
    answer(shown.pair.sentence)
    if cautions := shown.pair.cautions:
        small(" ".join(cautions))
part = address.choose(
    "Show", "part", {name: title for name, (title, _) in PARTS.items()}, buttons=True, label_visibility="collapsed"
)
PARTS[part][1](shown)
