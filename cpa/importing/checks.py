"""Checks imported rows against a corpus, and turns them into a predictions table."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, counted, suggest
from cpa.core.game import Game, target_answers, views_of
from cpa.core.splits import SPLITS, TEST
from cpa.core.tasks import THRESHOLD, Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.registry import all_tasks
from cpa.files.tables import Row, RowError
from cpa.importing.columns import end_columns, read_columns, tidied, yes_or_no
from cpa.importing.slips import Key, answer_slips, edge_slips
from cpa.predictors.checking import check_direction
from cpa.predictors.predictions import AnswerRow, EdgeRow, predictions_table

_SHOWN = 5  # Faulty rows. The check ends there, since looking for a name that may be meant is slow.
ByView = dict[Key, dict[Any, tuple[Row, Any]]]  # By edge, or by a question's place: as it was given, and as read.


@dataclass(frozen=True, eq=False)
class Checked:
    table: pd.DataFrame
    games: list[Game]
    warnings: list[str]
    marked_seen: set[str]  # The games that the file's column `seen` marks, as `cpa predict` writes it.


def _number(text: str, column: str) -> float:
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise CpaError(f"the {column} {text!r} is not a number. Correct it.") from None


def _probability(row: Row) -> float | None:
    if not (text := row.text("probability")):
        return None
    chance = _number(text, "probability")
    if not 0 <= chance <= 1:
        raise CpaError(f"the probability {text!r} is not from 0 to 1. Give probabilities, not logits or percentages.")
    return chance


@lru_cache(maxsize=65_536)
def _plain(name: str) -> str:
    """Without letter case, and with a space for whatever joins its words. Other signs count, as in C# and C++."""
    return re.sub(r"(?<=\w)[\s_./>→-]+(?=\w)", " ", name.casefold())


def _spelt_like(text: str, names: Collection[str]) -> list[str]:
    return [text] if text in names else [name for name in names if _plain(name) == _plain(text)]


def _named(row: Row, column: str, names: Collection[str], what: str) -> str:
    """The one of `names` that the cell stands for."""
    text = row.text(column)
    alike = _spelt_like(text, names) or _spelt_like(row.name(column), names)
    if len(alike) > 1:
        raise CpaError(f"{text!r} may be {alike[0]!r} or {alike[1]!r}. Spell it as the corpus does.")
    if not alike:
        raise CpaError(f"{text[:60]!r} is not {what}. {suggest(text, names) or 'Check the corpus.'}")
    return alike[0]


def _view(row: Row, corpus: Corpus) -> View:
    if row.text("game") not in corpus.splits and row.looks_rounded("game"):
        raise row.rounded("game")
    game = corpus.game(_named(row, "game", corpus.splits, f"a game of {corpus.name}"))
    player = re.fullmatch(r"(?:player[ _]?)?0*([12])", row.name("player").lower())
    if not player:
        raise CpaError(f"{row.text('player')!r} is not a player. Write 1 or 2.")
    return game.view(int(player[1]))


def _edge(row: Row, view: View, environment: Environment) -> EdgeRow:
    source_name, target_name = end_columns(environment)
    source_column = source_name if row.text(source_name) else "source"
    target_column = target_name if row.text(target_name) else "target"
    source, target = row.text(source_column), row.text(target_column)
    if _spelt_like(target, view.plan.sources) and not _spelt_like(target, view.plan.targets):
        raise CpaError(f"{source} → {target} is reversed. Edges run from {source_name} to {target_name}.")
    source = _named(row, source_column, view.plan.sources, f"a possible {source_name} in {view.game}")
    target = _named(row, target_column, view.plan.targets, f"a possible {target_name} in {view.game}")
    chance = _probability(row)
    word = row.text("predicted")
    accepted = yes_or_no(word)
    if accepted is None:
        if word or chance is None:
            raise CpaError(f"predicted is {word!r}. Write true or false, or give a probability.")
        accepted = chance >= THRESHOLD
    return EdgeRow(source, target, float(accepted) if chance is None else chance, accepted)


def _places(row: Row, view: View, task: Task, environment: Environment) -> list[int]:
    """Of the questions that the row may answer: those at its second, or without a clock those on its subject."""
    asked = f"player {view.player} of {view.game}"
    if not environment.has_clock:
        subjects = [question.subject(task) or "" for question in view.questions]
        subject = _named(row, "subject", dict.fromkeys(subjects), f"the subject of a question of {asked}")
        return [place for place, other in enumerate(subjects) if other == subject]
    second = _number(row.text("second"), "second")
    places = [place for place, question in enumerate(view.questions) if question.second == second]
    if not places:
        seconds = ", ".join(str(question.second) for question in view.questions) or "none"
        raise CpaError(f"{asked} has no question at second {second:g}. Theirs are at: {seconds}.")
    return places


def _answer(
    row: Row, view: View, task: Task, taken: Collection[Any], environment: Environment
) -> tuple[int, AnswerRow]:
    """The question's place in the view, and its row."""
    places = _places(row, view, task, environment)
    place = next((place for place in places if place not in taken), places[0])
    question, chance = view.questions[place], _probability(row)
    answer = _named(row, "predicted", environment.answers[task], f"an answer to {task.label}")
    return place, AnswerRow(question.second, question.subject(task), answer, 1.0 if chance is None else chance)


def _require_task(row: Row, task: Task) -> None:
    """A column of that name may also mean something else, so only the name of another task is a fault."""
    named = _plain(row.text("task")).removeprefix("task ")
    if named != _plain(task) and named in all_tasks():
        raise CpaError(f"its task is {named}, not {task}. Import each task's rows on their own, under that task.")


def _is_about_another_question(row: Row, game: Game, player: int, place: int, task: Task) -> bool:
    """By the columns `subject` and `answer`, where the file has them."""
    ours = {
        "subject": game.view(player).questions[place].subject(task) or "",
        "answer": target_answers(game, player, task)[place],
    }
    return any(row.text(name) and _plain(row.text(name)) != _plain(text) for name, text in ours.items())


def _reversed(by_view: ByView, corpus: Corpus, task: Task) -> list[RowError]:
    """An edge is reversed if only its opposite can be missing. A file that judges both directions is not."""
    direction = " to ".join(corpus.environment.end_names)
    faults = []
    for (game, player), edges in by_view.items():
        offered = set(candidates(corpus.game(game).view(player), task))
        faults += [
            row.fault(
                f"{a} → {b} is reversed, as only {b} → {a} can be missing. Edges run from {direction}. "
                "If yours do, check the task, and that player is the one who predicts."
            )
            for (a, b), (row, _) in edges.items()
            if (a, b) not in offered and (b, a) in offered and (b, a) not in edges
        ]
    return faults


def _mostly_reversed(by_view: ByView, corpus: Corpus, task: Task) -> bool:
    views = [corpus.game(game).view(player) for game, player in by_view]
    rows = [[row for _, row in edges.values()] for edges in by_view.values()]
    try:
        check_direction(views, rows, task, corpus.environment)
    except ValueError:
        return True
    return False


def _names_no_edge(row: Row, environment: Environment) -> bool:
    """`cpa.predict` gives such a row to a view with nothing to judge."""
    ends = (row.text(name) for name in ("source", "target", *end_columns(environment)))
    return not any(ends) and not row.text("probability") and not yes_or_no(row.text("predicted"))


def check_rows(rows: Sequence[Row], task: Task, corpus: Corpus, fold: str | None) -> Checked:
    environment = corpus.environment
    rows, warnings = tidied(rows, task, environment)
    columns = read_columns(environment)
    by_view: ByView = defaultdict(dict)
    marked_seen = set()
    stated_truth: dict[Key, dict[Edge, bool]] = defaultdict(dict)
    mismatched = []
    faults: list[RowError] = []
    for row in rows:
        if len(faults) == _SHOWN:
            break
        try:
            row.require_values(columns)
            _require_task(row, task)
            view = _view(row, corpus)
            if yes_or_no(row.text("seen")):
                marked_seen.add(view.game)
            view_rows = by_view[view.game, view.player]
            key: int | Edge
            read: AnswerRow | EdgeRow
            if task.is_tom:
                key, read = _answer(row, view, task, view_rows, environment)
                if _is_about_another_question(row, corpus.game(view.game), view.player, key, task):
                    mismatched.append(f"row {row.number}")
            elif _names_no_edge(row, environment):
                continue
            else:
                read = _edge(row, view, environment)
                key = read.edge
                if (is_missing := yes_or_no(row.text("missing"))) is not None:
                    stated_truth[view.game, view.player][read.edge] = is_missing
            if key in view_rows:
                earlier = view_rows[key][0].number
                raise CpaError(
                    f"it is a duplicate of row {earlier}. Keep one, and import each task or seed on its own."
                )
            view_rows[key] = row, read
        except CpaError as error:
            faults.append(error if isinstance(error, RowError) else row.fault(str(error)))
    # A file with the truth in it may be `cpa predict`'s, and some of our models judge a few reversed pairs.
    if not task.is_tom and (not stated_truth or _mostly_reversed(by_view, corpus, task)):
        faults += _reversed(by_view, corpus, task)
    if faults:
        raise RowError("\n".join(["Nothing was imported.", *map(str, faults[:_SHOWN])]))
    covered = _covered_games({game for game, _ in by_view}, corpus, fold)
    table, gaps = _table(by_view, task, covered)
    slips = answer_slips(mismatched, task) if task.is_tom else edge_slips(table, stated_truth, task, covered)
    return Checked(table, covered, [*warnings, *gaps, *slips], marked_seen)


def _covered_games(named: set[str], corpus: Corpus, fold: str | None) -> list[Game]:
    """The test games, each other split that the file mostly has, and any further game that it names."""
    parts = {split: {game.id for game in corpus.part(split, fold)} for split in SPLITS}
    if parts[TEST] and not parts[TEST] & named:
        raise CpaError(
            f"it has none of the {len(parts[TEST])} test games of {corpus.name}. Check the corpus and --fold."
        )
    covered = named | parts[TEST]
    for games in parts.values():
        if len(games & named) > len(games) / 2:
            covered |= games
    return [game for game in corpus.games if game.id in covered]


def _blank_rows(view: View, task: Task) -> dict[Any, AnswerRow | EdgeRow]:
    """What stands for each question or candidate that the file leaves out."""
    if task.is_tom:
        questions = enumerate(view.questions)
        return {place: AnswerRow(question.second, question.subject(task), "", 0.0) for place, question in questions}
    return {edge: EdgeRow(*edge, 0.0, False) for edge in candidates(view, task)}


def _table(by_view: ByView, task: Task, games: Sequence[Game]) -> tuple[pd.DataFrame, list[str]]:
    """With warnings of what the file leaves out."""
    rows: list[Any] = []
    absent = []
    unanswered = 0
    for view in views_of(games):
        given = {key: row for key, (_, row) in by_view.get((view.game, view.player), {}).items()}
        blank = _blank_rows(view, task)
        if task.is_tom:
            unanswered += len(blank) - len(given)
        if blank and not given:
            absent.append(f"{view.game}, player {view.player}")
        rows.append([row for _, row in sorted((blank | given).items())])
    warnings = []
    if absent:
        warnings.append(f"{len(absent)} of {len(rows)} views are missing, first {absent[0]}. They predict nothing.")
    if unanswered:
        warnings.append(f"{counted(unanswered, 'question')} without an answer count as wrong.")
    return predictions_table(task, views_of(games), rows), warnings
