"""Checks imported rows against a corpus, and turns them into a predictions table."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, counted, suggest
from cpa.core.game import Game, target_answers, views_of
from cpa.core.splits import SPLITS, TEST
from cpa.core.tasks import THRESHOLD, Edge, Task
from cpa.core.view import View, candidates
from cpa.predictors.checking import check_direction
from cpa.predictors.predictions import AnswerRow, EdgeRow, predictions_table
from cpa.runs.importing.columns import tidied, yes_or_no
from cpa.runs.importing.files import Row
from cpa.runs.importing.slips import Key, answer_slips, edge_slips

_SHOWN = 5  # Faulty rows.
ByView = dict[Key, dict[Any, tuple[str, Any]]]  # By edge, or by a question's place: its place in the file, and its row.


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


def _probability(cells: dict[str, str]) -> float | None:
    if not (text := cells.get("probability")):
        return None
    chance = _number(text, "probability")
    if not 0 <= chance <= 1:
        raise CpaError(f"the probability {text!r} is not from 0 to 1. Give probabilities, not logits or percentages.")
    return chance


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _one_of(text: str, names: Collection[str], what: str) -> str:
    """The name as the corpus spells it, whatever the text's letter case and whatever stands between its words."""
    spellings = {_plain(name): name for name in names}
    if _plain(text) not in spellings:
        nearest = get_close_matches(_plain(text), spellings, n=1, cutoff=0.5)
        raise CpaError(f"{text!r} is not {what}. {suggest(spellings[nearest[0]] if nearest else text, names)}")
    return spellings[_plain(text)]


def _view(cells: dict[str, str], games: dict[str, Game], corpus: Corpus) -> View:
    # A spreadsheet or pandas reads an id of digits as a number, and may write it back as 123.0.
    spellings = cells["game"], cells["game"].lower(), re.sub(r"[.,]0+$", "", cells["game"])
    game = next(filter(None, map(games.get, spellings)), None)
    if game is None:
        hint = suggest(cells["game"], corpus.splits) or "Check the corpus."
        raise CpaError(f"there is no game {cells['game']!r} in {corpus.name}. {hint}")
    player = re.fullmatch(r"(?:player[ _]?)?0*([12])(?:[.,]0+)?(?:e\+?0+)?", cells["player"].lower())
    if not player:
        raise CpaError(f"{cells['player']!r} is not a player. Write 1 or 2.")
    return game.view(int(player[1]))


def _edge(cells: dict[str, str], view: View, environment: Environment) -> EdgeRow:
    source_name, target_name = environment.end_names
    source = cells.get(source_name) or cells.get("source", "")
    target = cells.get(target_name) or cells.get("target", "")
    if _plain(target) in set(map(_plain, view.plan.sources)) - set(map(_plain, view.plan.targets)):
        raise CpaError(f"{source} → {target} is reversed. Edges run from {source_name} to {target_name}.")
    source = _one_of(source, view.plan.sources, f"a possible {source_name} in {view.game}")
    target = _one_of(target, view.plan.targets, f"a possible {target_name} in {view.game}")
    chance = _probability(cells)
    word = cells.get("predicted", "")
    accepted = yes_or_no(word)
    if accepted is None:
        if word or chance is None:
            raise CpaError(f"predicted is {word!r}. Write true or false, or give a probability.")
        accepted = chance >= THRESHOLD
    return EdgeRow(source, target, float(accepted) if chance is None else chance, accepted)


def _places(cells: dict[str, str], view: View, task: Task, environment: Environment) -> list[int]:
    """Of the questions that the row may answer: those at its second, or without a clock those on its subject."""
    asked = f"player {view.player} of {view.game}"
    if not environment.has_clock:
        subjects = [question.subject(task) or "" for question in view.questions]
        subject = _one_of(cells["subject"], subjects, f"the subject of a question of {asked}")
        return [place for place, other in enumerate(subjects) if other == subject]
    second = _number(cells["second"], "second")
    places = [place for place, question in enumerate(view.questions) if question.second == second]
    if not places:
        seconds = ", ".join(str(question.second) for question in view.questions) or "none"
        raise CpaError(f"{asked} has no question at second {second:g}. Theirs are at: {seconds}.")
    return places


def _answer(
    cells: dict[str, str], view: View, task: Task, taken: Collection[Any], environment: Environment
) -> tuple[int, AnswerRow]:
    """The question's place in the view, and its row."""
    places = _places(cells, view, task, environment)
    place = next((place for place in places if place not in taken), places[0])
    question, chance = view.questions[place], _probability(cells)
    answer = _one_of(cells["predicted"], environment.answers[task], f"an answer to {task.label}")
    return place, AnswerRow(question.second, question.subject(task), answer, 1.0 if chance is None else chance)


def _require_task(cells: dict[str, str], task: Task) -> None:
    """A column of that name may also mean something else, so only the name of another task is a fault."""
    named = _plain(cells.get("task", "")).removeprefix("task ")
    if named != task and named in list(Task):
        raise CpaError(f"its task is {named}, not {task}. Import each task's rows on their own, under that task.")


def _is_about_another_question(cells: dict[str, str], game: Game, player: int, place: int, task: Task) -> bool:
    """By the columns `subject` and `answer`, where the file has them."""
    ours = {
        "subject": game.view(player).questions[place].subject(task) or "",
        "answer": target_answers(game, player, task)[place],
    }
    return any(cells.get(name) and _plain(cells[name]) != _plain(text) for name, text in ours.items())


def _reversed(by_view: ByView, corpus: Corpus, task: Task) -> list[str]:
    """An edge is reversed if only its opposite can be missing. A file that judges both directions is not."""
    direction = " to ".join(corpus.environment.end_names)
    faults = []
    for (game, player), edges in by_view.items():
        offered = set(candidates(corpus.game(game).view(player), task))
        faults += [
            f"{place}: {a} → {b} is reversed, as only {b} → {a} can be missing. Edges run from {direction}. "
            "If yours do, check the task, and that player is the one who predicts."
            for (a, b), (place, _) in edges.items()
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


def _names_no_edge(cells: dict[str, str], environment: Environment) -> bool:
    """`cpa.predict` gives such a row to a view with nothing to judge."""
    ends = (cells.get(name) for name in ("source", "target", *environment.end_names))
    return not any(ends) and not cells.get("probability") and not yes_or_no(cells.get("predicted", ""))


def check_rows(rows: Sequence[Row], task: Task, corpus: Corpus, fold: str | None) -> Checked:
    environment = corpus.environment
    rows, warnings = tidied(rows, task, environment)
    games = {name: game for game in corpus.games for name in (game.id.lower(), game.id)}
    by_view: ByView = defaultdict(dict)
    marked_seen = set()
    stated_truth: dict[Key, dict[Edge, bool]] = defaultdict(dict)
    mismatched = []
    faults = []
    for place, cells in rows:
        try:
            _require_task(cells, task)
            view = _view(cells, games, corpus)
            if yes_or_no(cells.get("seen", "")):
                marked_seen.add(view.game)
            view_rows = by_view[view.game, view.player]
            key: int | Edge
            row: AnswerRow | EdgeRow
            if task.is_tom:
                key, row = _answer(cells, view, task, view_rows, environment)
                if _is_about_another_question(cells, games[view.game], view.player, key, task):
                    mismatched.append(place)
            elif _names_no_edge(cells, environment):
                continue
            else:
                row = _edge(cells, view, environment)
                key = row.edge
                if (is_missing := yes_or_no(cells.get("missing", ""))) is not None:
                    stated_truth[view.game, view.player][row.edge] = is_missing
            if key in view_rows:
                raise CpaError(
                    f"it is a duplicate of {view_rows[key][0]}. Keep one, and import each task or seed on its own."
                )
            view_rows[key] = place, row
        except CpaError as error:
            faults.append(f"{place}: {error}")
    # A file with the truth in it may be `cpa predict`'s, and some of our models judge a few reversed pairs.
    if not task.is_tom and (not stated_truth or _mostly_reversed(by_view, corpus, task)):
        faults += _reversed(by_view, corpus, task)
    if faults:
        raise CpaError("\n".join([f"{counted(len(faults), 'row')} cannot be imported, so none was.", *faults[:_SHOWN]]))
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
