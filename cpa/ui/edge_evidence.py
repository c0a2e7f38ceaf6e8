"""What the edge that the user clicked rests on."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from cpa.analysis.asking.ability import why_not_live
from cpa.analysis.asking.what_if import reliance
from cpa.core.tasks import Edge
from cpa.predictors.interface.explanation import Explanation
from cpa.report.viewer.picture_data import edges_of
from cpa.report.viewer.pictures import Picture, edge_id
from cpa.ui import address, explanations
from cpa.ui.predictions import Prediction
from cpa.ui.progress import predicting
from cpa.ui.viewer import NOTABLE, Evidence, Visit

_MOST_FEATURES = 6
Notes = dict[int, str]  # On messages, by their place.


def chosen_edge(pictures: Mapping[str, Picture]) -> tuple[str, Edge] | None:
    """With its side."""
    if address.read("edge") is None:
        return None
    edges = {f"{side}-{edge_id(edge)}": (side, edge) for side in pictures for edge in edges_of(pictures[side])}
    return edges.get(address.one_of("edge", ["none", *edges]))


def _features(belief: Explanation | None, edge: Edge) -> tuple[list[tuple[str, str]], str]:
    """The rows of a table, and what to say under it."""
    if belief is None or not belief.evidence:
        return [], ""
    if edge not in belief.evidence:
        return [], "The game's rules settle this edge: every plan that they allow agrees on it."
    rows = [(name, f"{effect:+.1f}") for name, effect in belief.evidence[edge][:_MOST_FEATURES]]
    if not rows:
        return [], "Nothing that was said bears on it."
    return rows, f"Plus speaks for the edge and minus against it, in log odds. {belief.evidence_note}"


def _work_out(side: str, prediction: Prediction, picture: Picture, edge: Edge, visit: Visit) -> tuple[Evidence, Notes]:
    source = prediction.source
    evidence = partial(Evidence, side, edge_id(edge), visit.moment)
    chance = picture.at(visit.moment).frames[0].chances.get(edge)
    if chance is None:
        return evidence(f"It is no candidate for {source.task.label}, so nothing is predicted."), {}
    if reason := why_not_live(source):
        return evidence(f"At the end its probability is {chance:.2f}. {reason}"), {}

    cut = visit.timeline[visit.moment].edit
    with predicting("Removing each message in turn", "why") as report:
        drops = reliance(source, prediction.view, edge, cut, report)
    notes = {place: f"without it: {max(chance - drop, 0):.2f}" for place, drop in drops.items() if abs(drop) >= NOTABLE}
    summary = f"Its probability is {chance:.2f} ({visit.label}). The yellow area on the slider shows it over time. "
    if notes:
        summary += "The marked messages say what it would be without each."
    else:
        summary += f"It rests on no single message. Before the chat it was {picture.frames[0].chances[edge]:.2f}."
    belief = explanations.belief(source, visit.game.id, prediction.player, cut)
    return evidence(summary, *_features(belief, edge)), notes


def evidence_for(
    side: str, prediction: Prediction, picture: Picture, edge: Edge, visit: Visit
) -> tuple[Evidence, Notes]:
    """The last answer is kept, since it may take seconds and any click draws the page again."""
    question = side, prediction, edge, visit.moment
    kept: dict[object, tuple[Evidence, Notes]] = st.session_state.get("evidence", {})
    if question not in kept:
        kept = st.session_state["evidence"] = {question: _work_out(side, prediction, picture, edge, visit)}
    return kept[question]
