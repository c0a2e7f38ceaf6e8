"""Predictions of one game in the viewer, with their replay and the evidence for an edge."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import streamlit as st

from cpa.analysis.asking.ability import needs_a_worker, why_not_askable, why_not_live
from cpa.analysis.asking.replay import is_replayed, replay
from cpa.analysis.asking.what_if import warm_up
from cpa.analysis.scores.sources import Source
from cpa.core.game import Game
from cpa.core.hashing import digest
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.viewer.pictures import Mark
from cpa.report.words.answers import as_sentence
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference
from cpa.runs.requests import requested
from cpa.ui import address, chat, explanations, viewer
from cpa.ui.edge_evidence import chosen_edge, evidence_for
from cpa.ui.faults import fault
from cpa.ui.missing_runs import offer_jobs
from cpa.ui.predictions import Prediction, warn
from cpa.ui.progress import predicting
from cpa.ui.session import current
from cpa.ui.viewer import Panel, ReplayOffer, Visit

_SHORT_GAME = 120  # Moments.
_HEDGING = (
    "This table can differ from the edges above. There it hedges between all that it holds possible, "
    "and accepts the edges that promise the best F1."
)


def is_covered(source: Source, game: Game, side: str) -> bool:
    """Whether the predictor has predicted on the game. If not, the page offers to."""
    session = current()
    if not source.run or source.covers(game.id):
        return True
    (job,) = requested([Inference(CorpusRef.to(session.corpus), source.run, game.id)], reuse=True)
    fault(f"{source.in_words} has not predicted on this game. {why_not_askable(source) or ''}", "info")
    if job.id in session.statuses and session.statuses[job.id].finished:
        st.button("Show the one that did", key=f"show-{side}", on_click=address.write, args=(side, job.id))
    elif not why_not_askable(source):
        offer_jobs("its prediction on this game", [job], f"predict-{side}", "Predict on it")
    return False


def _load_replays(live: Mapping[str, Prediction], visit: Visit) -> ReplayOffer | None:
    """Predicts after each message if that was asked for. Else the stored edges show at once, with this offer."""
    missing = [shown for shown in live.values() if not is_replayed(shown.source, shown.game_id, shown.player)]
    if not missing:
        return None
    key = digest([visit.id, [[shown.source.id, shown.player] for shown in live.values()]])
    is_in_address = address.read("mode") == "time" or visit.moment < len(visit.timeline) - 1
    if not (is_in_address or address.read("edge") or viewer.asked_replay() == key):
        is_quick = len(visit.timeline) <= _SHORT_GAME and not any(needs_a_worker(shown.source) for shown in missing)
        return ReplayOffer(key, eager=is_quick)
    with predicting("Predicting after each message", "time") as report:
        for shown in missing:
            replay(shown.source, shown.game_id, shown.player, report)
    return None


def _panel(side: str, shown: Prediction, visit: Visit, *, is_live: bool, has_replay: bool) -> Panel:
    picture = shown.picture(replayed=has_replay)
    why_still = "" if is_live else f"These are its predictions at the end. {why_not_live(shown.source)}"

    def exhibit(moment: int) -> Exhibit:
        is_earlier = has_replay and moment < len(visit.timeline) - 1
        label = replace(visit, moment=moment).label
        return shown.exhibit(picture.at(moment), f"As of {label}." if is_earlier else "")

    note = f"{why_still} {shown.test_note}".strip()
    awaits_replay = is_live and not has_replay
    return Panel(side, shown.title, picture, shown.source.in_words, note, True, awaits_replay, exhibit=exhibit)


def _with_mistakes(panel: Panel, shown: Prediction) -> Panel:
    """Lists where one player's side is wrong."""
    who = f"player {shown.lacking}"
    listed = {Mark.MISSED: f"Has not noticed that {who} lacks", Mark.WRONG: f"Wrongly thinks that {who} lacks"}
    return replace(panel, listed=listed)


def _workings(predictions: Mapping[str, Prediction], chosen_side: str | None, visit: Visit) -> None:
    """A language model's replies, and a belief: that behind the chosen edge, or else the first at the game's end."""
    for shown in predictions.values():
        explanations.replies(shown.source, shown.game, [shown.player])
    if not chosen_side:
        visit = replace(visit, moment=len(visit.timeline) - 1)
    for shown in [predictions[chosen_side]] if chosen_side else predictions.values():
        belief = explanations.belief(shown.source, shown.game_id, shown.player, visit.timeline[visit.moment].edit)
        if belief:
            about = f"{shown.source.name_in_words} as player {shown.player} ({visit.label})"
            explanations.beliefs(belief, about, _HEDGING if shown.source.spec.predictor.is_shipped else "")
            return


def draw(
    predictions: Mapping[str, Prediction], titles: Mapping[str, str] | None = None, *, with_workings: bool = False
) -> None:
    """`predictions` are of one game, and go by side, as do `titles` that go before the usual ones."""
    first = next(iter(predictions.values()))
    visit = viewer.visit(first.game)
    live = {side: shown for side, shown in predictions.items() if not why_not_live(shown.source)}
    if any(needs_a_worker(shown.source) for shown in live.values()):
        warm_up()
    has_both_players = len({shown.player for shown in predictions.values()}) > 1

    # Progress shows below the viewer, which then stays where it is.
    screen = st.container()
    chosen = chosen_edge({side: shown.picture() for side, shown in predictions.items()})
    offer = _load_replays(live, visit)
    panels = {}
    for side, shown in predictions.items():
        panel = _panel(side, shown, visit, is_live=side in live, has_replay=side in live and not offer)
        panel = replace(panel, title=f"{titles[side]}: {shown.title[0].lower()}{shown.title[1:]}") if titles else panel
        panels[side] = _with_mistakes(panel, shown) if has_both_players else panel
    evidence, notes = None, None
    if chosen:
        side, edge = chosen
        evidence, notes = evidence_for(side, predictions[side], panels[side].picture, edge, visit)
    messages = chat.chat_data(first.source.corpus, first.game_id, None if has_both_players else first.player)
    with screen:
        viewer.draw(list(panels.values()), messages, replayed=visit, notes=notes, evidence=evidence, offer=offer)
    warn(list(predictions.values()))
    if with_workings:
        _workings(predictions, chosen[0] if chosen else None, visit)


def outcome(predictions: Sequence[Prediction]) -> str:
    """At the end of the game, in a sentence for each."""
    sentences = []
    for place, shown in enumerate(predictions):
        earlier = predictions[place - 1] if place else None
        is_named = earlier is not None and earlier.source.in_words == shown.source.in_words
        who = "it" if is_named else shown.source.in_words
        opening = "" if earlier and earlier.player == shown.player else f"from player {shown.player}'s side, "
        sentences.append(as_sentence(f"{'' if earlier else 'by the end, '}{opening}{who} {shown.outcome()}"))
    return " ".join(sentences)
