"""The game viewer on a page. cpa/web/viewer draws it, and replays a game without calling the server."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field

import streamlit as st

from cpa.analysis.asking.replay import Moment, moments
from cpa.core.game import Game
from cpa.environments.extensions.wording import Wording
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.viewer.picture_data import Json, picture_data
from cpa.report.viewer.pictures import Mark, Picture
from cpa.ui import address, chat, show, web
from cpa.ui.progress import stops
from cpa.ui.session import current
from cpa.ui.text import caption, strong

NOTABLE = 0.02  # The least change in an edge's probability that is worth showing.
_KEY = "viewer"
_MOMENT_KEYS = ("second", "message")


@dataclass(frozen=True)
class Panel:
    name: str  # As addresses call it.
    title: str
    picture: Picture
    subtitle: str = ""
    note: str = ""
    explains: bool = False  # A click on an edge asks for its evidence.
    awaits_replay: bool = False
    listed: Mapping[Mark, str] = field(default_factory=dict)  # The words that begin a list of the edges so marked.
    exhibit: Callable[[int], Exhibit] | None = None  # Its export at a moment.


@dataclass(frozen=True)
class Evidence:
    """What an edge of a panel rests on."""

    panel: str
    edge: str
    moment: int
    summary: str
    rows: Sequence[tuple[str, str]] = ()
    note: str = ""


@dataclass(frozen=True)
class ReplayOffer:
    """The viewer asks for the replay with this key: at once if it is `eager`, else when the user starts it."""

    key: str
    eager: bool


@dataclass(frozen=True)
class Visit:
    """One look at one game. While it lasts, the browser alone knows which moment is on show."""

    id: str
    game: Game
    moment: int  # As the server last heard it.
    moments: Sequence[Json]

    @property
    def timeline(self) -> tuple[Moment, ...]:
        return moments(current().corpus, self.game.id)

    @property
    def label(self) -> str:
        """Of its moment."""
        return str(self.moments[self.moment]["label"])


def visit(game: Game) -> Visit:
    """Reads the moment from the address. Another game opens at its end, and so does one after Stop."""
    corpus = current().corpus
    visit_id = f"{address.openings()}/{stops()}/{corpus.source}/{game.id}"
    address.clear_on_change("visit", visit_id, [*_MOMENT_KEYS, "edge"])
    second = address.whole("second", max(game.duration - 1, 1))
    message = address.whole("message", len(game.utterances))
    moment = chat.moment_at(moments(corpus, game.id), second, message)
    return Visit(visit_id, game, moment, chat.moments_data(corpus, game.id))


def asked_replay() -> str | None:
    """The key of the offer that the viewer last took up."""
    return st.session_state.get("asked replay")


def _panel_data(panel: Panel) -> Json:
    words = {"name": panel.name, "title": panel.title, "subtitle": panel.subtitle, "note": panel.note}
    traits = {"explains": panel.explains, "awaitsReplay": panel.awaits_replay, "listed": dict(panel.listed)}
    return words | traits | {"picture": picture_data(panel.picture)}


@st.dialog("Export", width="medium")
def _export(panels: Sequence[Panel], moment: int) -> None:
    for panel in panels:
        if panel.exhibit:
            exhibit = panel.exhibit(moment)
            strong(panel.title)
            caption(exhibit.caption, exhibit.notes)
            with st.container(horizontal=True):
                show.downloads(exhibit, panel.name, ("pdf", "svg", "tex"))


def draw(
    panels: Sequence[Panel],
    messages: Sequence[Json] | None = None,
    *,
    replayed: Visit | None = None,
    notes: Mapping[int, str] | None = None,
    evidence: Evidence | None = None,
    offer: ReplayOffer | None = None,
) -> None:
    """Without a game that is `replayed` it has no slider. `notes` go under messages, by their place."""
    environment = current().environment
    timeline = replayed.moments if replayed else []

    def note_replay() -> None:
        st.session_state["asked replay"] = st.session_state[_KEY].replay

    def note_edge() -> None:
        if clicked := st.session_state[_KEY].edge:
            address.write("edge", clicked["edge"])
            values = timeline[clicked["moment"]]["address"] if timeline else {}
            for key in _MOMENT_KEYS:
                address.write(key, values.get(key))

    scene = {
        "visit": replayed.id if replayed else "",
        "panels": list(map(_panel_data, panels)),
        "chat": messages,
        "notes": notes or {},
        "moments": timeline,
        "keyMove": Wording.of(environment).key_move_name,
        "start": replayed.moment if replayed else 0,
        "notable": NOTABLE,
        "replay": offer and asdict(offer),
        "evidence": evidence and asdict(evidence),
        "exports": any(panel.exhibit for panel in panels),
    }
    answer = web.component("viewer/main.js", "viewer/viewer.css")(
        key=_KEY, data=scene, on_replay_change=note_replay, on_edge_change=note_edge, on_export_change=lambda: None
    )
    if answer.export is not None:
        _export(panels, answer.export)
