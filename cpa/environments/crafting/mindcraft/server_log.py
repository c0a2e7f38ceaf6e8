"""Reads and writes mcc_<game>.log: who joined, the chat, and when the server stopped."""

import re
from dataclasses import dataclass
from pathlib import Path

from cpa.core.errors import FormatError
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.mindcraft.clock import format_clock, parse_clock, past_midnight
from cpa.files import limits
from cpa.files.text import read_lines

_TIMED = re.compile(r"\s*\[(\d\d?:\d\d:\d\d)\]\s*(.*)")
# MindCraft's own server writes "[Async Chat Thread - #0/INFO]: []<name> text", and a stock one has no "[]".
_CHAT = re.compile(r"(?:\[[^\]]*\]:?\s*)+<([^<>]*)>(?:\s(.*)|$)")
_JOINED = re.compile(r"PLAYER (\S+) HAS JOINED")
_STOCK_JOINED = re.compile(r"\]: (\S+) joined the game\s*$")
_STOPPING = re.compile(r"(?:\[[^\]]*\]:?\s*)?Stopping")
_HALF_A_PREFIX = re.compile(r"\[[\d:]{0,8}(\] ?(\[[^\]]*)?)?")
_ACCOUNTS = ("sledmcc1", "sledmcc2")


@dataclass(frozen=True)
class ChatLine:
    time: int
    player: int
    text: str


@dataclass(frozen=True)
class ServerLog:
    opened: int
    both_joined: int
    stopped: int | None
    swapped: bool | None  # None if the accounts' names do not number them.
    chat: tuple[ChatLine, ...]
    unheard: tuple[str, ...]  # Others who wrote in the chat.


def read_server_log(path: Path, opened: int | None) -> ServerLog:
    """`opened` is the time in the folder's name; without it, the log's first time stands in."""
    lines = read_lines(path)
    said_by: list[tuple[int, str, str]] = []
    arrivals: dict[str, int | None] = {}  # As a stock server logs them.
    joined = first_player = second_player = both_joined = stopped = None
    for number, line in enumerate(lines, 1):
        time, rest = None, line
        if timed := _TIMED.fullmatch(line):
            time, rest = parse_clock(timed[1], path, number), timed[2]
            opened = time if opened is None else opened
            time = past_midnight(time, opened)
        raw, rest = rest, rest.replace("\N{NO-BREAK SPACE}", " ")
        is_chat = rest.startswith("[Async Chat Thread")
        said = _CHAT.match(raw) or (_CHAT.search(raw) if is_chat else None)
        if number == len(lines) and stopped is None and (_HALF_A_PREFIX.fullmatch(line) or (is_chat and not said)):
            raise FormatError(path, "is cut off in this line. Restore the file, or remove the line.", number)
        if is_chat or said:
            if said and len(said[2] or "") > limits.MESSAGE_CHARACTERS:
                raise FormatError(path, f"this message {limits.too_long(said[2])} Shorten it.", number)
            if said and time is not None:
                said_by.append((time, said[1].lower(), (said[2] or "").rstrip()))
        elif arrival := _JOINED.search(rest):
            joined = arrival[1].lower()
        elif arrival := _STOCK_JOINED.search(rest):
            arrivals.setdefault(arrival[1].lower(), time)
        elif "THEY ARE PLAYER ONE" in rest:
            first_player = first_player or joined
        elif "THEY ARE PLAYER TWO" in rest and both_joined is None:
            second_player, both_joined = joined, time
        elif _STOPPING.match(rest) and stopped is None:
            stopped = time
    if first_player is None and both_joined is None and len(arrivals) > 1:
        (first_player, _), (second_player, both_joined), *_ = arrivals.items()
    players, swapped = _players(first_player, second_player)
    chat = [ChatLine(time, players.index(name) + 1, text) for time, name, text in said_by if name in players]
    if both_joined is None or opened is None:
        raise FormatError(
            path,
            "ends with no timed 'THEY ARE PLAYER TWO' line, so the game never starts. "
            "If the file is cut off, restore it from a copy.",
            len(lines),
        )
    if len(chat) > limits.MESSAGES:
        raise FormatError(path, f"has {len(chat)} messages, over the limit of {limits.MESSAGES}. Split the game.")
    unheard = tuple(dict.fromkeys(name for _, name, _ in said_by if name not in players))
    return ServerLog(opened, both_joined, stopped, swapped, tuple(chat), unheard)


def _players(first: str | None, second: str | None) -> tuple[tuple[str | None, ...], bool | None]:
    """The accounts of players 1 and 2, and whether account 2 is player 1."""
    if {first, second} <= {None, *_ACCOUNTS}:
        return (_ACCOUNTS[::-1], True) if first == _ACCOUNTS[1] else (_ACCOUNTS, False)
    numbers = "".join(name[-1] for name in (first, second) if name)
    return (first, second), {"12": False, "21": True}.get(numbers)


def server_log_text(game: CraftingGame) -> str:
    def server(second: int, message: str) -> str:
        return f"[{format_clock(game.start + second)}] [Server thread/INFO]: {message}"

    lines = []
    for player, word in ((1, "ONE"), (2, "TWO")):
        lines += [server(0, ""), f"PLAYER sledmcc{game.account(player)} HAS JOINED."]
        lines += [server(0, f"THEY ARE PLAYER {word} ({player}).")]
    for said in game.utterances:
        clock, account = format_clock(game.start + said.second), game.account(said.speaker)
        lines.append(f"[{clock}] [Async Chat Thread - #0/INFO]: []<sledmcc{account}> {said.text}")
    return "\n".join([*lines, server(game.duration - 1, "Stopping the server"), ""])
