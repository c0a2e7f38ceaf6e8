"""The top of the Probing page: is a concept there in a network, and is it used?"""

from dataclasses import replace

import streamlit as st

from cpa.analysis.asking.ability import why_not_live
from cpa.analysis.asking.replay import probe_replay
from cpa.analysis.experiments.looking_inside import Look, networks
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.statistics import SEEDLESS
from cpa.core.tasks import CPA_TASKS, Task
from cpa.inside.concepts import concepts_of
from cpa.inside.samples import END, heard_by
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.exhibits.inside import clicked_cell, exhibit_of, presence_exhibits, use_exhibits
from cpa.report.viewer.picture_data import fits_a_column
from cpa.report.viewer.pictures import reading_picture
from cpa.report.words import inside as inside_words
from cpa.runs.jobs import AtSite, Inspection
from cpa.ui import address, chat, games, show, viewer
from cpa.ui.inspections import looks_or_offer
from cpa.ui.missing_runs import offer_feeders, offer_runs
from cpa.ui.progress import predicting
from cpa.ui.session import current
from cpa.ui.text import UNLABELLED, answered, notice, small
from cpa.ui.viewer import Panel, Visit

_OURS = "grounded"
_CLICKS = "clicks on the map"  # How many there were, and the last one's moment.


def _choose_network(offered: list[Condition]) -> Condition:
    """It opens on one that has been looked into, or else on ours."""
    inspected = {status.job.run for _, status in current().jobs if isinstance(status.job, Inspection)}

    def rank(network: Condition) -> tuple[bool, bool, bool]:
        return network.runs[0].id not in inspected, network.spec.model != _OURS, network.task is not Task.PMK

    by_id = {network.id: network for network in offered}
    labels = {name: f"{network.task.label} · {network.full_name.words}" for name, network in by_id.items()}
    return by_id[
        address.choose("Network", "network", labels, default=min(offered, key=rank).id, named=True, **UNLABELLED)
    ]


def _offer_our_network() -> None:
    session = current()
    setup = session.results.usual_setup
    specs = [run for task in CPA_TASKS for run in setup.runs_of(session.spec(task, _OURS))]
    offer_runs("our network, which has a site at each layer", specs, "inside", button="Train it")


def _open_game(cell: str) -> None:
    site, moment = clicked_cell(cell)
    clicks, _ = st.session_state.get(_CLICKS, (0, END))
    st.session_state[_CLICKS] = clicks + 1, moment
    address.write("site", site)


def _at_the_click(visit: Visit) -> Visit:
    """Each click on the map begins a new visit, at the share of the chat that its cell is for."""
    clicks, moment = st.session_state.get(_CLICKS, (0, END))
    if not clicks:
        return visit
    heard = heard_by(moment, len(visit.game.utterances))
    start = len(visit.timeline) - 1 if moment == END else chat.moment_at(visit.timeline, None, heard)
    return replace(visit, id=f"{visit.id}/{clicks}", moment=start)


def _painted_game(look: Look) -> None:
    network = look.network
    corpus = network.corpus
    if reason := why_not_live(network.runs[0]):
        notice(f"No game can be shown. {reason}")
        offer_feeders(run.run for run in network.runs)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        site = address.choose("Site", "site", look.sites, width=160)
        game = corpus.game(address.choose("Test game", "game", sorted(network.games), width=240))
        player = games.choose_player()
        st.button("Close the game", on_click=address.write, args=("site", None))
    run = network.source_for(game.id, next(iter(network.evaluation.seeds), SEEDLESS))
    visit = _at_the_click(viewer.visit(game))
    screen = st.container()
    with predicting("Reading each edge after each message", "probe") as report:
        readings = probe_replay(run, game.id, player, AtSite(look.entry_of(run).id, site), report)
    picture = reading_picture(corpus.environment, game, player, look.concept, readings)
    title = f"What the probe reads at {site}, from player {player}'s side"

    def exhibit(moment: int) -> Exhibit:
        key = f"Game {game.id}, as of {replace(visit, moment=moment).label}."
        name = f"reading {site} {game.id} player {player}"
        shown = exhibit_of(look, name, title, picture.at(moment), key=key, is_narrow=fits_a_column(picture))
        return replace(shown, runs=(run,))

    note = "This is the probe that was fitted at the end of the chat, on other games."
    panel = Panel("probe", title, picture, run.in_words, note, exhibit=exhibit)
    with screen:
        viewer.draw([panel], chat.chat_data(corpus, game.id, player), replayed=visit)


def _is_it_there(look: Look) -> None:
    answered("Is it there?", inside_words.presence_answer(look), "Click a cell to see what it reads in a game.")
    show.exhibit(presence_exhibits(look)[0], _open_game, titled=False, key="map")
    if address.read("site"):
        _painted_game(look)


def _is_it_used(look: Look) -> None:
    answered("Is it used?", inside_words.use_answer(look))
    show.exhibit(use_exhibits(look)[0], titled=False, key="erasure")
    if steering := inside_words.steering_answer(look, look.sites[0]):
        small(f"{steering} Steer an edge yourself in What if, on Predictions.")


def draw() -> None:
    session = current()
    offered = networks(session.results)
    if not offered:
        _offer_our_network()
        return
    concepts = concepts_of(session.corpus)
    with st.container(horizontal=True):
        network = _choose_network(offered)
        labels = {name: concept.words[0].upper() + concept.words[1:] for name, concept in concepts.items()}
        concept = concepts[address.choose("Concept", "concept", labels, named=True, **UNLABELLED)]
    probed, erased = looks_or_offer("probes and erasure at its sites", network, concept, "probe", "erase")
    if probed:
        _is_it_there(probed)
    if erased:
        _is_it_used(erased)
    if (probed or erased) and address.switch("As tables, to export", "tables"):
        tables = [*(presence_exhibits(probed)[1:] if probed else ()), *(use_exhibits(erased)[1:] if erased else ())]
        for table in tables:
            show.exhibit(table)
