"""The parts of the Compare page."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from cpa.core.errors import CpaError, counted
from cpa.core.tasks import Task
from cpa.evaluation.contenders import Contender, contenders, find_contender, on_games_of
from cpa.evaluation.verdict import signed
from cpa.report.export import csv_bytes
from cpa.report.pair_exhibits import PairExhibits
from cpa.ui import address, browser, show
from cpa.ui.session import current
from cpa.ui.text import notice, small, strong

_ALONE = "none"
_MOST_ROWS = 200


def _choose(label: str, key: str, task: Task, default: Contender | None) -> Contender | None:
    results = current().results
    offered = {own.id: own for own in contenders(results, task)}
    if (asked := address.read(key)) and asked not in (*offered, _ALONE):  # An address may name it as a command does.
        try:
            offered[asked] = named = find_contender(results, task, asked)
            if named.id != asked:
                offered.pop(named.id, None)
        except CpaError as error:
            if address.is_from_link(key):
                address.refuse(key, str(error))
    labels = {name: own.label for name, own in offered.items()} | (
        {_ALONE: "nothing: analyse A alone"} if key == "b" else {}
    )
    usual = next((name for name, own in offered.items() if default and own.id == default.id), _ALONE)
    return offered.get(address.choose(label, key, labels, default=usual))


def choose_sides(task: Task) -> tuple[Contender, Contender | None]:
    offered = contenders(current().results, task)
    a = _choose("A", "a", task, offered[0]) or offered[0]
    rivals = (
        own
        for own in offered
        if (own.folds == a.folds or not own.condition.runs)
        and own.condition.spec.predictor != a.condition.spec.predictor
    )
    b = _choose("B", "b", task, next(rivals, None))
    return (on_games_of(a, b), on_games_of(b, a)) if b else (a, None)


def _opener(shown: PairExhibits, text: str, game: str, player: int, **more: str) -> show.Link:
    """Opens the runs whose scores on this game are nearest to their means."""
    ids = []
    for own in shown.conditions:
        seed = (own.by_game[game] - own.by_game[game].mean()).abs().idxmin()
        ids.append(own.run_for(game, seed).entry.id if own.runs else own.spec.model)
    task, where = shown.a.condition.spec.task, {"corpus": current().corpus.source, "game": game}
    if task.is_tom:
        return show.Link(text, "games", where | {"question": task, "answers": ids[0]})
    return show.Link(
        text,
        "predictions",
        where | {"player": player, "task": task} | dict(zip(("left", "right"), ids, strict=False)) | more,
    )


def scores(shown: PairExhibits) -> None:
    show.exhibit(shown.difference, titled=False)
    if shown.pair:
        strong("What differs between them")
        rows = [
            (name.replace("_", " "), *(own or "none" for own in sides))
            for name, sides in shown.pair.differences.items()
        ]
        show.table(pd.DataFrame(rows or [("nothing", "", "")], columns=["", "A", "B"]), wrap=True)
    what = "question" if shown.a.condition.spec.task.is_tom else "edge"
    show.download(
        f"Every {what}, with its truth and slices",
        lambda: csv_bytes(shown.edges()),
        f"edges-{shown.difference.unique_name}.csv",
        "edges",
    )


def _question_text(row: Mapping[str, Any], task: Task) -> str:
    """Its time, or where there is no clock, its subject."""
    session = current()
    if session.environment.has_clock:
        return session.environment.when(row["second"])
    return session.corpus.game(row["game"]).view(row["player"]).questions[row["question"]].subject(task) or ""


def disagreements(shown: PairExhibits) -> None:
    if not shown.pair or (shown.pair.by_game.empty and shown.pair.disagreements.empty):
        notice("They agree in every game." if shown.pair else "Choose B to see where the two disagree.")
        return
    by_game, found = shown.pair.by_game.head(_MOST_ROWS), shown.pair.disagreements
    players = found.groupby("game")["player"].agg(lambda own: own.mode()[0])
    strong(f"{len(shown.pair.by_game)} of {counted(len(shown.games), 'game')} differ")
    rows = [
        (_opener(shown, game, game, players.get(game, 1)), f"{a:.0f}", f"{b:.0f}", signed(gap))
        for game, a, b, gap in by_game.itertuples()
    ]
    show.table(pd.DataFrame(rows, columns=["game", "A", "B", "A − B"]), height=270)
    strong(f"A alone is right on {(found['a'] > found['b']).sum()}, and B alone on {(found['a'] < found['b']).sum()}")
    cells, environment = [], current().environment
    for row in found.head(_MOST_ROWS).to_dict("records"):
        if "answer" in row:
            text, truth = _question_text(row, shown.a.condition.spec.task), environment.spoken(row["answer"])
        else:
            text = environment.edge_text((row["source"], row["target"]))
            truth = "missing" if row["missing"] else "not missing"
        link = _opener(shown, text, row["game"], row["player"])
        cells.append((link, row["game"], row["player"], truth, "A" if row["a"] > row["b"] else "B"))
    show.table(
        pd.DataFrame(cells, columns=["question" if "answer" in found else "edge", "game", "player", "truth", "right"]),
        height=460,
    )
    small(f"Over seeds, by majority. At most {_MOST_ROWS} of each are listed; Scores has the download of all.")


def slices(shown: PairExhibits) -> None:
    def open_slice(name: str) -> None:
        address.write("slice", name)
        st.session_state["slice clicked"] = True

    figure, table = shown.by_slice
    show.exhibit(figure, open_slice, titled=False)
    found = {own.id: own for own in shown.slices}
    labels = {"none": "Click a slice, or choose"} | {name: own.name for name, own in found.items()}
    if chosen := found.get(address.choose("List the games of", "slice", labels, pin_default=False)):
        rows = [
            (_opener(shown, game, game, player), player, *(f"{score:.0f}" for score in own))
            for (game, player), *own in chosen.views.head(_MOST_ROWS).itertuples()
        ]
        show.table(
            pd.DataFrame(rows, columns=["game, A's worst first", "player", *"AB"[: len(shown.sides)]]), height=300
        )
        if st.session_state.pop("slice clicked", False):
            browser.scroll_to("widget-slice")
    show.exhibit(table, titled=False)


def calibration(shown: PairExhibits) -> None:
    for column, exhibit in zip(st.columns(2, gap="large"), shown.calibration, strict=True):
        with column:
            show.exhibit(exhibit, titled=False)


def curves(shown: PairExhibits) -> None:
    if shown.curves.is_empty:
        notice("Only models that train in epochs have learning curves.")
    show.exhibit(shown.curves, titled=False)


def sweep(shown: PairExhibits) -> None:
    if not shown.sweeps:
        notice("Neither has runs with several values of an option. Start some on Train, under More options.")
    for exhibit in shown.sweeps:
        show.exhibit(exhibit)
