"""The parts of People: a study's conditions, its games and its participants."""

from pathlib import Path

import pandas as pd
import streamlit as st

from cpa.core.errors import counted
from cpa.core.play import Outcome
from cpa.environments.sources import as_source
from cpa.files.workspace import file_stamp
from cpa.people import database, exports, participants, withdrawal
from cpa.people.legacy import adopt_earlier_games
from cpa.people.results import StudyResults
from cpa.ui import address, outcomes, show, sitting_viewer
from cpa.ui.session import link
from cpa.ui.text import notice, paragraph, small

_EXPORTED = "exported games"
_ALL = "all"
_WATCH_SECONDS = 3


def catch_up() -> None:
    for problem in adopt_earlier_games():
        notice(problem, "warning")


def follow_the_record() -> None:
    """Draws the page anew whenever the record has changed."""
    drawn = file_stamp(database.path())

    @st.fragment(run_every=_WATCH_SECONDS)
    def watch() -> None:
        if file_stamp(database.path()) != drawn:
            address.redraw()

    watch()


def _draw_export(results: StudyResults) -> None:
    study, ready = results.study, exports.exportable(results.games)
    partners = {_ALL: "Every partner"} | {game.condition: f"With {game.condition}" for game in ready}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = address.choose("Games to export", "partner", partners, width=220)
        count = sum(chosen in (_ALL, game.condition) for game in ready)
        if st.button(f"Export {counted(count, 'game')} as a corpus", type="primary", disabled=not count):
            place, _ = exports.export(study, condition=None if chosen == _ALL else chosen)
            st.session_state[_EXPORTED] = {study.name: place}
    exported: Path | None = st.session_state.get(_EXPORTED, {}).get(study.name)
    if exported and exported.exists():
        notice(f"Exported to {exported}. Later games go into a new export.", "success")
        with st.container(horizontal=True, gap="medium"):
            for page in ("games", "predictions", "ablations"):
                link(page, f"Open it on {page.title()}", corpus=as_source(exported))


def conditions(results: StudyResults, outcome: Outcome) -> None:
    if figure := results.figure(outcome):
        show.exhibit(figure, key="conditions-figure")
    for finding in results.findings(outcome):
        paragraph(finding)
    show.exhibit(results.table(outcome))
    _draw_export(results)


def _offer_withdrawal(what: str, name: str, key: str) -> None:
    with st.popover(f"Withdraw this {what}"):
        small("Its words are deleted for good: from the record, and from every export in the workspace.")
        if st.button("Delete for good", f"withdraw-{name}", type="primary"):
            outcomes.tell(outcomes.TOP, withdrawal.withdraw(name).in_words)
            address.write(key, None)
            address.redraw()


def games(results: StudyResults) -> None:
    by_name = {game.name: game for game in reversed(results.games)}
    if not by_name:
        small("No game has begun.")
        return
    labels = {name: f"{name} · with {game.condition} · {game.state}" for name, game in by_name.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sitting = by_name[address.choose("Game", "played", labels, width=420, named=True)]
        _offer_withdrawal("game", sitting.id, "played")
        if not sitting.study.is_hosted:
            link("play", "Open it on Play", play=sitting.id)
    if sitting.is_kept:
        sitting_viewer.draw_replay(sitting)
    else:
        small("Its player has not agreed to its use in research.")


def people(results: StudyResults) -> None:
    rows = pd.DataFrame(results.participant_rows)
    if rows.empty:
        small("Nobody has consented yet." if results.study.is_hosted else "Play has no participants' ids.")
        return
    show.table(rows.fillna(""), height=360)
    small("The ids from the links are shown here so that you can pay people. Exports have the pseudonyms alone.")
    ids = {each.pseudonym: each.outside_id for each in results.people}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pseudonym = address.choose("Participant", "participant", ids, width=300, named=True)
        hint = "For someone who lost their browser. The next one to consent with this id takes their place."
        if st.button("Let them in again", help=hint):
            with outcomes.attempt("participant"):
                participants.let_in_again(pseudonym)
                outcomes.tell("participant", "They can now open their link in another browser.")
        _offer_withdrawal("participant", pseudonym, "participant")
    outcomes.show("participant")
