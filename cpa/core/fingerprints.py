"""Knows a game by its content, so that a copy under another name or in another corpus is not taken for a new one."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cpa.core.game import Game
from cpa.core.hashing import digest
from cpa.core.players import PLAYERS

# With the same plan and the same parts hidden, this share of the lines makes it the same game. A lab may give one plan
# to many pairs of players.
_SAME_CHAT = 3 / 4
# With the same name, this share of the edges does. Two reconstructions of one recorded game differ in text and plan.
_SAME_PLAN = 1 / 3


@dataclass(frozen=True)
class Fingerprint:
    """It holds no text, so runs can carry it to a machine that lacks the games."""

    name: str
    setting: str  # A hash of the plan, and of what each player lacks.
    edges: frozenset[int]
    lines: frozenset[int]

    @staticmethod
    def of(game: Game) -> "Fingerprint":
        lacked = sorted(sorted(game.missing_edges(player)) for player in PLAYERS)
        texts = [" ".join(said.text.casefold().split()) for said in game.utterances if said.text]
        moves = [repr([said.move.name, said.move.args]) for said in game.utterances if said.move]
        setting = digest([sorted(game.plan_edges), lacked])
        return Fingerprint(game.id, setting, _hashes(map(repr, game.plan_edges)), _hashes(texts or moves))

    def is_same_game(self, other: "Fingerprint") -> bool:
        if self.name == other.name and _overlap(self.edges, other.edges) >= _SAME_PLAN:
            return True
        return self.setting == other.setting and _overlap(self.lines, other.lines) >= _SAME_CHAT


def _hashes(texts: Iterable[str]) -> frozenset[int]:
    return frozenset(zlib.crc32(text.encode(errors="replace")) for text in texts)


def _overlap(first: frozenset[int], second: frozenset[int]) -> float:
    larger = max(len(first), len(second))
    return len(first & second) / larger if larger else 1.0


def recognise(games: Iterable[Fingerprint], known: Mapping[Fingerprint, str]) -> dict[str, str]:
    """For each of the games that is among the known ones, by its name: what `known` holds for it."""
    index: dict[str, list[Fingerprint]] = defaultdict(list)
    for fingerprint in known:
        index[fingerprint.name].append(fingerprint)
        index[fingerprint.setting].append(fingerprint)
    recognised = {}
    for game in games:
        for other in (*index[game.name], *index[game.setting]):
            if game.is_same_game(other):
                recognised[game.name] = known[other]
                break
    return recognised


def copies_among(games: Iterable[Fingerprint]) -> dict[str, str]:
    """For each game of one corpus that repeats an earlier one, by its name: that one's name."""
    earlier_by_setting: dict[str, list[Fingerprint]] = defaultdict(list)
    copies = {}
    for game in games:
        earlier = earlier_by_setting[game.setting]
        if original := next(filter(game.is_same_game, earlier), None):
            copies[game.name] = original.name
        else:
            earlier.append(game)
    return copies
