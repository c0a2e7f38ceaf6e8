"""Reads and writes web_<game>.log: the players' answers to the pop-up questions."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from cpa.core.errors import FormatError
from cpa.core.events import Form
from cpa.core.tasks import MINDCRAFT_TOM_TASKS, Task
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.mindcraft.clock import parse_clock, past_midnight
from cpa.environments.crafting.questions import ANSWERS, WORDINGS, QuestionPair, Record, Submission, slot, wording
from cpa.environments.crafting.vocabulary import MATERIALS
from cpa.files.text import known_name, read_lines

_RECORD = re.compile(r"#\s*\[[^\]]*? (\d\d?:\d\d:\d\d)[^\]]*\][^#]*#\s*player([12])\s*,(.*)", re.IGNORECASE)
# The rest of a record whose start is lost, or the zeros that a crash leaves in the middle of a file.
_DAMAGE = re.compile(r"#\s*player[12]\s*,\s*QUESTION:|\x00{8}", re.IGNORECASE)
_BINARY = re.compile(r"[\x00-\x06]")
_FIELDS = ["QUESTION"] * 3 + ["ANSWER"] * 3


def read_web_log(path: Path, opened: int) -> list[Submission]:
    """Seconds count from midnight, since the game's start is not known yet."""
    lines = read_lines(path)
    is_binary = any(map(_BINARY.search, lines)) and not any(map(_RECORD.search, lines))
    if is_binary:
        raise FormatError(path, "is damaged: it is not text. Restore it, or remove it to do without the questions.")
    submissions = []
    for number, line in enumerate("\n".join(lines).rstrip("\0\n").split("\n"), 1):
        if line.lstrip().startswith("#"):
            submissions.append(_submission(" ".join(line.split()), opened, path, number))
        elif _DAMAGE.search(line):
            problem = "is damaged, so answers may be lost and the game's times wrong."
            raise FormatError(path, f"{problem} Restore the file, or remove the line.", number)
    return submissions


def _submission(line: str, opened: int, path: Path, number: int) -> Submission:
    match = _RECORD.fullmatch(line)
    fields = [field.partition(":") for field in match[3].rstrip(";").split(";")] if match else []
    if not match or [name.strip().upper() for name, _, _ in fields] != _FIELDS:
        problem = "is not a whole record (a time, a player, three questions and three answers); it may be cut off."
        raise FormatError(path, f"{problem} Restore the file, or remove the line.", number)
    values = [value.strip() for _, _, value in fields]
    asked = [_question(values[slot(task)], task, path, number) for task in MINDCRAFT_TOM_TASKS]
    answers = [
        known_name(values[3 + slot(t)], ANSWERS[t], f"{t.label} answer", path, number) for t in MINDCRAFT_TOM_TASKS
    ]
    first, second = (known_name(name, MATERIALS, "material", path, number) for _, name in asked[:2])
    time = past_midnight(parse_clock(match[1], path, number), opened)
    return Submission(int(match[2]), (first, second), Record(time, tuple(f for f, _ in asked), tuple(answers)))


def _question(text: str, task: Task, path: Path, number: int) -> tuple[Form, str]:
    """The form of a question, and its subject if it has one."""
    for form, template in WORDINGS[task].items():
        if match := re.fullmatch(template.format("(.+?)") + r"\??", text, re.IGNORECASE):
            return form, "".join(match.groups())
    expected = " or ".join(repr(template.format("X")) for template in WORDINGS[task].values())
    raise FormatError(path, f"{text[:80]!r} is not question {slot(task) + 1}. Write it as {expected}.", number)


def pair_up(submissions: list[Submission], start: int) -> tuple[tuple[QuestionPair, ...], tuple[Submission, ...]]:
    """The pairs, and the records left over, timed from `start`.

    Two records pair if they share their subjects and come from both players in opposite forms.
    """
    waiting: dict[tuple[str, str], Submission] = {}
    pairs, unpaired = [], []
    for new in (replace(s, record=replace(s.record, second=s.record.second - start)) for s in submissions):
        old = waiting.pop(new.subjects, None)
        if old and old.player != new.player and all(map(str.__ne__, old.record.forms, new.record.forms)):
            one, two = (s.record for s in sorted((old, new), key=lambda s: s.player))
            pairs.append(QuestionPair(new.subjects, (one, two)))
        else:
            unpaired += [old] if old else []
            waiting[new.subjects] = new
    left = sorted([*unpaired, *waiting.values()], key=lambda submission: submission.record.second)
    return tuple(sorted(pairs, key=lambda pair: pair.second)), tuple(left)


def web_log_text(game: CraftingGame, midnight: datetime) -> str:
    lines = []
    for submission in game.submissions:
        when = midnight + timedelta(seconds=game.start + submission.record.second)
        fields = [
            f"QUESTION:{wording(task, submission.record.forms[slot(task)], submission.subjects)}"
            for task in MINDCRAFT_TOM_TASKS
        ]
        fields += [f"ANSWER:{answer}" for answer in submission.record.answers]
        lines.append(
            f"# [{when:%a %b %d %Y %H:%M:%S} GMT+0000 (Coordinated Universal Time)] "
            f"Number of records inserted: 1 # player{submission.player},{';'.join(fields)}\n"
        )
    return "".join(lines)
