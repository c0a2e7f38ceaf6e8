"""One game's messages and pop-ups from their rows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from cpa.core.errors import suggest
from cpa.core.events import Form, Move, Utterance
from cpa.core.players import PLAYERS
from cpa.core.tasks import MINDCRAFT_TOM_TASKS
from cpa.environments.crafting.questions import OPPOSITE, QuestionPair, Record, Submission
from cpa.environments.crafting.tables.cells import required, seconds
from cpa.environments.crafting.tables.layout import ARGUMENTS
from cpa.environments.crafting.tables.names import Materials, Speakers
from cpa.environments.crafting.vocabulary import MOVES, NOT_SURE, YES_NO
from cpa.files import limits
from cpa.files.tables import Row

_MOVES = {name.lower(): name for name in MOVES}


def _move(row: Row, materials: Materials) -> Move | None:
    name = row.name("move")
    arguments = [materials.spelt(row.name(column)) or None for column in ARGUMENTS]
    while arguments and arguments[-1] is None:
        arguments.pop()
    return Move(_MOVES.get(name.lower(), name), tuple(arguments)) if name else None


def read_chat(
    rows: Sequence[Row], materials: Materials, speakers: Speakers, warnings: list[str]
) -> tuple[Utterance, ...]:
    """Without times, a message's second is its number. Among times, one that has none takes the last."""
    if len(rows) > limits.MESSAGES:
        raise rows[limits.MESSAGES].fault(f"the game has over {limits.MESSAGES} messages. Check its column game.")
    has_times = any(row.text("second") for row in rows)
    chat: list[Utterance] = []
    for row in rows:
        text, move = row.text("text"), _move(row, materials)
        if row.is_error("text") or not (text or move):
            remedy = "If it began with =, + or -, a spreadsheet took it for a formula: put an apostrophe before it."
            warnings.append(str(row.fault(f"has no text, so it is left out. {remedy}")))
            continue
        row.require_values(["text"])
        second = seconds(row, "second") if has_times else len(chat) + 1
        if second is None:
            second = chat[-1].second if chat else 0
        chat.append(Utterance(second, speakers.player(row), text, move))
    return tuple(sorted(chat, key=lambda said: said.second))


def _one_of(row: Row, column: str, allowed: Sequence[str], default: str = "") -> str:
    given = (row.name(column) or default) or required(row, column)
    for name in allowed:
        if name.lower() == given.lower():
            return name
    raise row.fault(f"{given[:60]!r} is no value for {column}. {suggest(given.lower(), map(str.lower, allowed))}")


def _submission(row: Row, materials: Materials, speakers: Speakers) -> Submission:
    second = seconds(row, "second")
    if second is None:
        raise row.fault("has no second. Give the time of the answers, or the number of messages before them.")
    forms = tuple(cast(Form, _one_of(row, f"{task}_about", list(OPPOSITE), "self")) for task in MINDCRAFT_TOM_TASKS)
    is_unsure = required(row, "intention").upper().replace(" ", "_") == NOT_SURE
    intention = NOT_SURE if is_unsure else materials.named(row, "intention")
    answers = (_one_of(row, "status", YES_NO), _one_of(row, "knowledge", YES_NO), intention)
    subjects = materials.named(row, "status_material"), materials.named(row, "knowledge_material")
    return Submission(speakers.player(row), subjects, Record(second, forms, answers))


def _pair(rows: Sequence[Row], given: Sequence[Submission]) -> QuestionPair:
    first, *others = sorted(given, key=lambda submission: submission.player)
    players = tuple(submission.player for submission in (first, *others))
    if players != PLAYERS or first.subjects != others[0].subjects:
        raise rows[-1].fault(
            f"shares its pop_up with row {rows[0].number}. A pop-up has one row for each speaker, about the same "
            "materials. Correct the row, or its pop_up."
        )
    return QuestionPair(first.subjects, (first.record, others[0].record))


def read_pop_ups(
    rows: Sequence[Row], materials: Materials, speakers: Speakers
) -> tuple[tuple[QuestionPair, ...], tuple[Submission, ...]]:
    """Those that both players answered, and the answers that have no partner's beside them."""
    rounds: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        rounds[row.name("pop_up") or row].append(row)
    pairs, unpaired = [], []
    for shared in rounds.values():
        given = [_submission(row, materials, speakers) for row in shared]
        if len(given) == 1:
            unpaired += given
        else:
            pairs.append(_pair(shared, given))
    return tuple(pairs), tuple(unpaired)
