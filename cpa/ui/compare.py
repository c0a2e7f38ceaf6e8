"""The parts of the Compare page."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cpa.analysis.asking.contenders import contenders, find_contender, on_same_games
from cpa.analysis.mistakes.differences import differing_fields
from cpa.analysis.mistakes.edges import judged_rows
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import Contrast
from cpa.analysis.scores.sources import Source
from cpa.analysis.scores.statistics import TOLERANCE
from cpa.core.errors import CpaError, counted
from cpa.core.tasks import Task
from cpa.environments.extensions.wording import Wording
from cpa.predictors.shipped import title_of
from cpa.report.exhibits.pair import PairExhibits
from cpa.report.export.formats import csv_bytes
from cpa.report.words.verdicts import signed
from cpa.runs.naming import TOM_INPUT_NAMES, inputs_in_words
from cpa.ui import address, browser, games, show, side_by_side
from cpa.ui.predictions import Prediction
from cpa.ui.session import current
from cpa.ui.text import UNLABELLED, notice, small, strong, terms

_ALONE = "none"
_MOST_ROWS = 200
_FIELD_NAMES = {"modalities": "reads", "tom": "ToM questions", "tom_input": "ToM input"}


def _choose(label: str, key: str, task: Task, default: Condition | None) -> Condition | None:
    results = current().results
    offered = {condition.id: condition for condition in contenders(results, task)}
    asked = address.read(key)
    if asked and asked not in (*offered, _ALONE):  # An address may name it as a command does.
        try:
            named = find_contender(results, task, asked)
        except CpaError as error:
            if address.is_from_link(key):
                address.refuse(key, str(error))
        else:
            offered.pop(named.id, None)
            offered[asked] = named
    labels = {name: condition.full_name.words for name, condition in offered.items()}
    if key == "b":
        labels[_ALONE] = "nothing: analyse A alone"
    usual = next((name for name, condition in offered.items() if default and condition.id == default.id), _ALONE)
    lettered = {name: f"{key.upper()}: {words}" for name, words in labels.items()}
    return offered.get(address.choose(label, key, lettered, default=usual, named=True, **UNLABELLED))


def choose_sides(task: Task) -> tuple[Condition, Condition | None]:
    offered = contenders(current().results, task)
    first = next((condition for condition in offered if condition.games), offered[0])
    a = _choose("Predictor A", "a", task, first) or first
    others = [other for other in offered if other.spec.predictor != a.spec.predictor]
    rivals = (other for other in others if other.is_whole and (other.folds == a.folds or not other.runs))
    b = _choose("Predictor B", "b", task, next(rivals, None))
    return on_same_games(a, b) if b else (a, None)


def _typical_source(side: Condition, game: str) -> Source:
    """The run whose score on this game is nearest to the mean over seeds."""
    by_seed = side.evaluation.by_game[game]
    return side.source_for(game, (by_seed - by_seed.mean()).abs().idxmin())


def _as_most_seeds(side: Condition, row: Mapping[str, Any], is_right: bool) -> Source:
    """A run that is right or wrong on this edge or question, as most of the side's seeds are."""
    rows = judged_rows(side)
    for key in ("game", "player", *(("question",) if side.task.is_tom else ("source", "target"))):
        rows = rows[rows[key] == row[key]]
    wrong = set(rows.loc[~rows["right"], "seed"])
    return side.source_for(row["game"], min(set(side.evaluation.by_seed.index) - wrong if is_right else wrong))


def _opener(shown: PairExhibits, text: str, game: str, player: int, runs: Sequence[Source]) -> show.Link:
    ids = [run.id for run in runs]
    where = {"corpus": current().corpus.source, "game": game}
    if shown.task.is_tom:
        return show.Link(text, "games", where | {"question": shown.task, "answers": ids[0]})
    panels = dict(zip(("left", "right"), ids, strict=False))
    return show.Link(text, "predictions", where | {"player": player, "task": shown.task} | panels)


def _field_in_words(side: Condition, name: str, value: object) -> object:
    if name == "model":
        return title_of(side.spec.predictor)
    if name == "modalities":
        return inputs_in_words(side.spec.modalities, current().environment)
    if name == "tom_input":
        return TOM_INPUT_NAMES[side.spec.tom_input]
    return "none" if value in (None, "") else value


def scores(shown: PairExhibits) -> None:
    if shown.contrast:
        show.exhibit(shown.difference_figure, titled=False)
    show.exhibit(shown.difference, titled=False)
    if shown.b:
        strong("What differs between them")
        rows = [
            (_FIELD_NAMES.get(name, name.replace("_", " ")), *map(_field_in_words, shown.sides, (name, name), values))
            for name, values in differing_fields(shown.a, shown.b).items()
        ]
        show.table(pd.DataFrame(rows or [("nothing", "", "")], columns=["", "A", "B"]), wrap=True)
    what = "question" if shown.task.is_tom else "edge"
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
        return Wording.of(session.environment).when(row["second"])
    return session.corpus.game(row["game"]).view(row["player"]).questions[row["question"]].subject(task) or ""


def _games_that_differ(shown: PairExhibits, difference: Contrast) -> None:
    gaps = difference.by_game[difference.by_game.abs() > TOLERANCE]
    largest = gaps.sort_values(key=abs, ascending=False, kind="stable").head(_MOST_ROWS)
    of_a = difference.a.by_game.mean()
    of_b = difference.b.by_game.mean()
    players = shown.disagreements.groupby("game")["player"].agg(lambda players: players.mode()[0])
    strong(f"They differ in {len(gaps)} of {counted(len(shown.games), 'game')}")
    rows = []
    for game, gap in largest.items():
        link = _opener(shown, game, game, players.get(game, 1), [_typical_source(side, game) for side in shown.sides])
        rows.append((link, f"{of_a[game]:.0f}", f"{of_b[game]:.0f}", signed(gap)))
    show.table(pd.DataFrame(rows, columns=["game", "A", "B", "A − B"]), height=270)


def _rows_that_differ(shown: PairExhibits) -> None:
    environment = current().environment
    differing = shown.disagreements
    a_is_right = differing["a"] > differing["b"]
    strong(f"A alone is right on {a_is_right.sum()}, and B alone on {(~a_is_right).sum()}")
    cells = []
    for row in differing.head(_MOST_ROWS).to_dict("records"):
        if shown.task.is_tom:
            text = _question_text(row, shown.task)
            truth = environment.spoken(row["answer"])
        else:
            text = Wording.of(environment).edge_text((row["source"], row["target"]))
            truth = "missing" if row["missing"] else "not missing"
        rights = row["a"] > row["b"], row["b"] > row["a"]
        runs = [_as_most_seeds(side, row, is_right) for side, is_right in zip(shown.sides, rights, strict=True)]
        link = _opener(shown, text, row["game"], row["player"], runs)
        cells.append((link, row["game"], row["player"], truth, "A" if row["a"] > row["b"] else "B"))
    columns = ["question" if shown.task.is_tom else "edge", "game", "player", "truth", "right"]
    show.table(pd.DataFrame(cells, columns=columns), height=460)


def _replay(shown: PairExhibits, difference: Contrast) -> None:
    """Both on one game. Those on which they differ most come first."""
    gaps = difference.by_game.sort_values(key=abs, ascending=False, kind="stable")
    labels = {game: f"{game} · A minus B, over both players: {signed(gap)}" for game, gap in gaps.items()}
    with st.container(horizontal=True):
        game = address.choose("Game", "game", labels, named=True, **UNLABELLED)
        address.pass_on("game", game)
        # Each game opens on the player for whom they differ most.
        address.clear_on_change("compared game", game, ["player"])
        player = games.choose_player(int(difference.by_player(game).abs().idxmax()), **UNLABELLED)
    sides = dict(zip(("left", "right"), shown.sides, strict=True))
    predictions = {name: Prediction(_typical_source(side, game), game, player) for name, side in sides.items()}
    side_by_side.draw(predictions, {"left": "A", "right": "B"})


def disagreements(shown: PairExhibits) -> None:
    if shown.contrast is None:
        notice("Choose B to see where the two disagree.")
    elif shown.contrast.identical and shown.disagreements.empty:
        notice("They agree in every game.")
    else:
        if not shown.task.is_tom:
            _replay(shown, shown.contrast)
        _games_that_differ(shown, shown.contrast)
        _rows_that_differ(shown)
        by_majority = "A side is right where more than half of its seeds are."
        small(f"{by_majority} At most {_MOST_ROWS} of each are listed; Scores has the download of all.")


def slices(shown: PairExhibits) -> None:
    def open_slice(name: str) -> None:
        address.write("slice", name)
        st.session_state["slice clicked"] = True

    figure, table = shown.by_slice
    show.exhibit(figure, open_slice, titled=False)
    terms("slice")
    by_id = {part.id: part for part in shown.slices}
    labels = {"none": "Click a slice, or choose"} | {name: part.name for name, part in by_id.items()}
    if chosen := by_id.get(address.choose("List the games of", "slice", labels)):
        rows = []
        for (game, player), *view_scores in chosen.views.head(_MOST_ROWS).itertuples():
            seeds = (worst[game, player] for worst in chosen.worst_seeds)
            runs = [side.source_for(game, seed) for side, seed in zip(shown.sides, seeds, strict=True)]
            rows.append((_opener(shown, game, game, player, runs), player, *(f"{score:.0f}" for score in view_scores)))
        show.table(
            pd.DataFrame(rows, columns=["game, A's worst first", "player", *"AB"[: len(shown.sides)]]), height=300
        )
        small("A score is the mean over seeds. A game opens on the seed at which each does worst in it.")
        if st.session_state.pop("slice clicked", False):
            browser.scroll_to("widget-slice")
    show.exhibit(table, titled=False)


def calibration(shown: PairExhibits) -> None:
    for column, exhibit in zip(st.columns(2, gap="large"), shown.calibration, strict=True):
        with column:
            show.exhibit(exhibit, titled=False)
    terms("calibration", "precision", "recall")


def curves(shown: PairExhibits) -> None:
    if shown.curves.is_empty:
        notice("Only models that train in epochs have learning curves.")
    show.exhibit(shown.curves, titled=False)


def training_games(shown: PairExhibits) -> None:
    if shown.training_games.is_empty:
        notice("Neither has runs on fewer training games. Start some on Train, under More options.")
    with st.container(width=760):
        show.exhibit(shown.training_games, titled=False)


def sweep(shown: PairExhibits) -> None:
    if not shown.sweeps:
        notice("Neither has runs with several values of an option. Start some on Train, under More options.")
    for exhibit in shown.sweeps:
        show.exhibit(exhibit)
