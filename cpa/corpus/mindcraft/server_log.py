"""Reads and writes mcc_<game>.log: who joined, the chat, and when the server stopped."""

import re
from dataclasses import dataclass
from pathlib import Path

from cpa.corpus import limits
from cpa.corpus.mindcraft.clock import format_clock, parse_clock, past_midnight
from cpa.corpus.text import read_lines
from cpa.errors import FormatError
from cpa.game.game import Game

_TIMED = re.compile(r"\s*\[(\d\d?:\d\d:\d\d)\]\s*(.*)")
_CHAT = re.compile(r"\[\]<([^<>]*)>(?:\s(.*)|$)")
_JOINED = re.compile(r"PLAYER (\S+) HAS JOINED")
_HALF_A_PREFIX = re.compile(r"\[[\d:]{0,8}(\] ?(\[[^\]]*)?)?")
_ACCOUNTS = {"sledmcc1": 1, "sledmcc2": 2}


@dataclass(frozen=True)
class ChatLine:
    time: int
    account: int
    text: str


@dataclass(frozen=True)
class ServerLog:
    opened: int
    both_joined: int
    stopped: int | None
    swapped: bool
    chat: tuple[ChatLine, ...]


def read_server_log(path: Path, opened: int | None) -> ServerLog:
    """`opened` is the time in the folder's name; without it, the log's first time stands in."""
    lines = read_lines(path)
    chat = []
    joined = first_player = both_joined = stopped = None
    for number, line in enumerate(lines, 1):
        time, rest = None, line
        if timed := _TIMED.fullmatch(line):
            time, rest = parse_clock(timed[1], path, number), timed[2]
            opened = time if opened is None else opened
            time = past_midnight(time, opened)
        raw, rest = rest, rest.replace("\N{NO-BREAK SPACE}", " ")
        is_chat = rest.startswith("[Async Chat Thread")
        said = _CHAT.search(raw) if is_chat else None
        if number == len(lines) and stopped is None and (_HALF_A_PREFIX.fullmatch(line) or (is_chat and not said)):
            raise FormatError(path, "is cut off in this line. Restore the file, or remove the line.", number)
        if is_chat:
            if said and time is not None and said[1] in _ACCOUNTS:
                chat.append(ChatLine(time, _ACCOUNTS[said[1]], (said[2] or "").rstrip()))
        elif arrival := _JOINED.search(rest):
            joined = arrival[1]
        elif "THEY ARE PLAYER ONE" in rest:
            first_player = first_player or joined
        elif "THEY ARE PLAYER TWO" in rest and both_joined is None:
            both_joined = time
        elif "Stopping" in rest and stopped is None:
            stopped = time
    if both_joined is None or opened is None:
        raise FormatError(
            path,
            "ends with no timed 'THEY ARE PLAYER TWO' line, so the game never starts. "
            "If the file is cut off, restore it from a copy.",
            len(lines),
        )
    if len(chat) > limits.MESSAGES:
        raise FormatError(path, f"has {len(chat)} messages, over the limit of {limits.MESSAGES}. Split the game.")
    return ServerLog(opened, both_joined, stopped, first_player == "sledmcc2", tuple(chat))


def server_log_text(game: Game) -> str:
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
