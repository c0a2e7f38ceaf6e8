"""Is A better than B, and where does it fail?"""

import streamlit as st

from cpa.core.tasks import Task
from cpa.evaluation.contenders import contenders
from cpa.evaluation.metrics import metric_labels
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
    "training-games": ("Training games", compare.training_games),
    "sweep": ("Sweep", compare.sweep),
}

session = current()
st.title("Compare")
with st.container(horizontal=True, gap="large"):
    task = address.task("Task", "task", session.environment.tasks, default=Task.OMK, buttons=True)
    metric = address.choose("Metric", "metric", metric_labels(task), buttons=True, pin_default=False)
offered = contenders(session.results, task)
if not any(condition.runs for condition in offered):
    offer_runs(f"A first {task.label} model", [session.spec(task)], "compare")
if not offered:
    notice(f"{session.corpus.name} has nothing to score on {task.label}.")
    raise address.Finished
with st.container(horizontal=True):
    a, b = compare.choose_sides(task)
shown = pair_exhibits(session.results, a, b, metric=metric)
if shown.contrast:
    answer(shown.contrast.sentence_on_sides)
if shown.cautions:
    small(" ".join(shown.cautions))
part = address.choose(
    "Show", "part", {name: title for name, (title, _) in PARTS.items()}, buttons=True, label_visibility="collapsed"
)
PARTS[part][1](shown)
