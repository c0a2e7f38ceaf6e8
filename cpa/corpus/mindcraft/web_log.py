"""Reads and writes web_<game>.log: the players' answers to the pop-up questions."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from cpa.corpus.mindcraft.clock import parse_clock, past_midnight
from cpa.corpus.text import known_name, read_lines
from cpa.errors import FormatError
from cpa.game.events import Form, QuestionPair, Record
from cpa.game.game import Game
from cpa.game.questions import WORDINGS, wording
from cpa.game.tasks import TOM_TASKS, Task
from cpa.game.vocabulary import MATERIALS, PLAYERS

_RECORD = re.compile(r"#\s*\[[^\]]*? (\d\d?:\d\d:\d\d)[^\]]*\][^#]*#\s*player([12])\s*,(.*)", re.IGNORECASE)
_FIELDS = ["QUESTION"] * 3 + ["ANSWER"] * 3


@dataclass(frozen=True)
class Submission:
    player: int
    subjects: tuple[str, str]
    record: Record  # Its second counts from midnight until the game's start is known.


def read_web_log(path: Path, opened: int) -> list[Submission]:
    lines = (" ".join(line.split()) for line in read_lines(path))
    return [_submission(line, opened, path, n) for n, line in enumerate(lines, 1) if line.startswith("#")]


def _submission(line: str, opened: int, path: Path, number: int) -> Submission:
    match = _RECORD.fullmatch(line)
    fields = [field.partition(":") for field in match[3].rstrip(";").split(";")] if match else []
    if not match or [name.strip().upper() for name, _, _ in fields] != _FIELDS:
        problem = "is not a whole record (a time, a player, three questions and three answers); it may be cut off."
        raise FormatError(path, f"{problem} Restore the file, or remove the line.", number)
    values = [value.strip() for _, _, value in fields]
    asked = [_question(values[task.slot], task, path, number) for task in TOM_TASKS]
    answers = [known_name(values[3 + t.slot], t.classes, f"{t.label} answer", path, number) for t in TOM_TASKS]
    first, second = (known_name(name, MATERIALS, "material", path, number) for _, name in asked[:2])
    time = past_midnight(parse_clock(match[1], path, number), opened)
    return Submission(int(match[2]), (first, second), Record(time, tuple(f for f, _ in asked), tuple(answers)))


def _question(text: str, task: Task, path: Path, number: int) -> tuple[Form, str]:
    """The form of a question, and its subject if it has one."""
    for form, template in WORDINGS[task].items():
        if match := re.fullmatch(template.format("(.+?)") + r"\??", text, re.IGNORECASE):
            return form, "".join(match.groups())
    expected = " or ".join(repr(template.format("X")) for template in WORDINGS[task].values())
    raise FormatError(path, f"{text[:80]!r} is not question {task.slot + 1}. Write it as {expected}.", number)


def pair_up(submissions: list[Submission], start: int) -> tuple[QuestionPair, ...]:
    """Two records pair if they share their subjects and come from both players in opposite forms."""
    waiting: dict[tuple[str, str], Submission] = {}
    pairs = []
    for new in submissions:
        old = waiting.pop(new.subjects, None)
        if old and old.player != new.player and all(map(str.__ne__, old.record.forms, new.record.forms)):
            one, two = (s.record for s in sorted((old, new), key=lambda s: s.player))
            records = replace(one, second=one.second - start), replace(two, second=two.second - start)
            pairs.append(QuestionPair(new.subjects, records))
        else:
            waiting[new.subjects] = new
    return tuple(sorted(pairs, key=lambda pair: pair.second))


def web_log_text(game: Game, midnight: datetime) -> str:
    lines = []
    for pair in game.pairs:
        for player in sorted(PLAYERS, key=lambda player: pair.record(player).second):
            record = pair.record(player)
            when = midnight + timedelta(seconds=game.start + record.second)
            fields = [f"QUESTION:{wording(t, record.forms[t.slot], pair.subjects)}" for t in TOM_TASKS]
            fields += [f"ANSWER:{answer}" for answer in record.answers]
            lines.append(
                f"# [{when:%a %b %d %Y %H:%M:%S} GMT+0000 (Coordinated Universal Time)] "
                f"Number of records inserted: 1 # player{player},{';'.join(fields)}\n"
            )
    return "".join(lines)
