"""Two predictors beside the chat: at the end of a game or at any second, and what an edge rests on."""

from collections.abc import Mapping, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cpa.core.edits import Edit
from cpa.experiments.cost import inference_cost
from cpa.experiments.what_if import explain, over_time, reliance
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.predictions import EdgeRow
from cpa.report.curves import edge_over_time_figure, f1_over_time_figure
from cpa.report.pictures import edge_id
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference
from cpa.runs.worker import pool
from cpa.ui import address, explanations, readings, show
from cpa.ui.faults import fault
from cpa.ui.predictions import NOTABLE, PlanPanel
from cpa.ui.progress import predicting
from cpa.ui.session import current, refresh_when_done
from cpa.ui.text import notice, small, strong


def is_covered(panel: PlanPanel, side: str, column: DeltaGenerator) -> bool:
    """Whether the predictor has predicted on the game. If not, its column offers to."""
    source, session = panel.source, current()
    if not source.run or source.covers(panel.game.id):
        return True
    job = Inference(CorpusRef.to(session.corpus), source.run, panel.game.id)
    with column:
        fault(f"It has not predicted on this game. {source.why_not_askable() or ''}", "info")
        if job.id in {entry.id for entry in session.finished}:
            st.button("Show the one that did", key=f"show-{side}", on_click=address.write, args=(side, job.id))
        elif job.id in session.active:
            refresh_when_done({job.id})
        elif not source.why_not_askable() and st.button("Predict on it", key=f"predict-{side}"):
            pool.start([job])
            st.rerun()
        elif not source.why_not_askable() and source.spec.predictor.costly:
            small(f"That takes {inference_cost(job, session.corpus)}.")
    return False


def _choose_edge(rows: Mapping[str, Sequence[EdgeRow]]) -> dict[str, EdgeRow]:
    """The edge that the user asks about, by its side; or nothing."""
    edges = {
        f"{side}-{edge_id(row.edge)}": (side, row)
        for side, side_rows in rows.items()
        for row in sorted(side_rows, key=lambda row: -row.probability)
    }
    labels = {
        name: f"{side}: {current().environment.edge_text(row.edge)} ({row.probability:.2f})"
        for name, (side, row) in edges.items()
    }
    asked = address.choose("Why this edge?", "edge", {"none": "Click an edge, or choose", **labels}, pin_default=False)
    return dict([edges[asked]]) if asked in edges else {}


def _marks(panel: PlanPanel, row: EdgeRow, second: int) -> dict[int, str]:
    """Notes for the messages that the edge rests on, by their place."""
    if reason := panel.source.why_not_live():
        small(reason)
        return {}
    with predicting("Removing each message in turn", "why") as report:
        drops = reliance(panel.source, panel.view, row.edge, second, report)
    marks = {n: f"without it: {row.probability - drop:.2f}" for n, drop in drops.items() if abs(drop) >= NOTABLE}
    which = "Removing a marked message" if marks else "No single message"
    edge = current().environment.edge_text(row.edge)
    small(f"{edge} has probability {row.probability:.2f}. {which} moves it by {NOTABLE} or more.")
    return marks


def _edge_story(
    panel: PlanPanel, row: EdgeRow, now: int, history: Mapping[int, list[EdgeRow]] | None, belief: Explanation | None
) -> None:
    if panel.source.why_not_live():
        return
    curve, reasons = st.columns([3, 2], gap="medium") if belief else (st.container(), st.empty())
    with curve, predicting("Predicting", "curve") as report:
        history = history or over_time(panel.source, panel.view, now, report)
        chances = {
            at: next((other.probability for other in rows if other.edge == row.edge), 0.0)
            for at, rows in history.items()
        }
        strong(f"{current().environment.edge_text(row.edge)} over time")
        show.chart(edge_over_time_figure(chances, panel.view, now, NOTABLE, current().environment), "edge-curve")
    if belief:
        with reasons:
            explanations.evidence(belief, row.edge)


def draw(panels: Mapping[str, PlanPanel], columns: Mapping[str, DeltaGenerator], second: int | None) -> None:
    """`panels` and `columns` go by side. Without a `second`, the stored predictions are shown."""
    game = next(iter(panels.values())).game
    last = game.duration - 1
    now = last if second is None else second
    with columns["chat"]:
        live = {side: p for side, p in panels.items() if second is not None and not p.source.why_not_live()}
        with predicting("Predicting", "time") as report:
            history = {side: over_time(p.source, p.view, now, report) for side, p in live.items()}
        rows = {side: history[side][now] if side in live else panel.stored() for side, panel in panels.items()}
        asked = _choose_edge(rows)
    for side, panel in panels.items():
        with columns[side]:
            panel.draw(
                rows[side],
                side,
                asked[side].edge if side in asked else None,
                side=side,
                overall=side not in live,
                remark=f"As of {current().environment.when(now)}." if side in live else "",
            )
            if second is not None and side not in live:
                notice(f"These are its predictions at the end. {panel.source.why_not_live()}")
            explanations.replies(panel.source, game, [panel.player])
    with columns["chat"]:
        marks = next((_marks(panels[side], row, now) for side, row in asked.items()), None)
        read = readings.of_game(game, next(iter(panels.values())).player)
        show.chat(game.messages, until=now if now < last else None, marks=marks, readings=read)
    beliefs = {side: explain(panel.source, panel.view, Edit(until=now)) for side, panel in panels.items()}
    for side, row in asked.items():
        _edge_story(panels[side], row, now, history.get(side), beliefs[side])
    if explanation := next(filter(None, map(beliefs.get, (*asked, *panels))), None):
        explanations.beliefs(explanation)
    if history:
        strong("F1 from what had been said by then")
        curves = {
            f"{panel.source.task.label}: {panel.source.label}": {
                at: panel.measures(rows_then)["f1"] for at, rows_then in history[side].items()
            }
            for side, panel in live.items()
        }
        show.chart(f1_over_time_figure(curves, game.duration, now, current().environment), "curve")
