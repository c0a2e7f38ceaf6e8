"""Is A better than B, and where does it fail?"""

import streamlit as st

from cpa.analysis.asking.contenders import contenders
from cpa.analysis.scores.metrics import metric_labels
from cpa.core.tasks import Task
from cpa.report.exhibits.pair import pair_exhibits
from cpa.ui import address, compare, explanations
from cpa.ui.fragments import draw_alone
from cpa.ui.missing_runs import is_one_of, offer_runs, still_training
from cpa.ui.session import current, next_steps
from cpa.ui.text import UNLABELLED, Opening, terms

PARTS = {
    "difference": ("Scores", compare.scores),
    "games": ("Disagreements", compare.disagreements),
    "slices": ("Slices", compare.slices),
    "calibration": ("Calibration", compare.calibration),
    "curves": ("Learning curves", compare.curves),
    "training-games": ("Training games", compare.training_games),
    "sweep": ("Sweep", compare.sweep),
}


def draw() -> None:
    session = current()
    opening = Opening("Compare", "Is one predictor better than another, and where does it fail?")
    with st.container(horizontal=True):
        task = address.task("Task", "task", session.environment.tasks, default=Task.OMK, buttons=True, **UNLABELLED)
        metric = address.choose("Metric", "metric", metric_labels(task), buttons=True, **UNLABELLED)
    words = ("OMK", "PMK", "ToM", task.label, "F1") if task.is_tom else ("OMK", "PMK", "F1")
    offered = contenders(session.results, task)
    if not any(condition.runs for condition in offered):
        offer_runs(f"a first model for {task.label}", [session.spec(task)], "compare")
    if not offered:
        opening.answer(f"{session.corpus.name} has nothing to score on {task.label}. Choose another task.")
        terms(*words)
        next_steps(("games", "Browse the games", {}))
        return
    with st.container(horizontal=True):
        a, b = compare.choose_sides(task)
    shown = pair_exhibits(session.results, a, b, metric=metric)
    opening.answer(still_training(is_one_of(side.spec for side in shown.sides)) or shown.answer, *shown.cautions)
    part = address.choose(
        "Show", "part", {name: title for name, (title, _) in PARTS.items()}, buttons=True, **UNLABELLED
    )
    PARTS[part][1](shown)
    explanations.predictors((side.spec.predictor for side in shown.sides), session.environment, *words)
    sides = {side: condition.sources[0].id for side, condition in zip(("left", "right"), shown.sides, strict=False)}
    replayed = {} if task.is_tom else {"task": task, **sides}
    next_steps(("predictions", "Replay a game", replayed), ("train", "Train another predictor", {}))


draw_alone(draw)
