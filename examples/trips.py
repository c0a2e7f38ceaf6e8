"""Two players plan a trip, and each is shown some of its legs. Each also prefers the bus or the train."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any

import cpa
from cpa.environments import Answer, Box, LayeredGraph, Mention, Question, Utterance, balanced_split, find_names

TOWNS = ("Ash", "Birch", "Cedar", "Elm", "Oak")
Legs = frozenset[tuple[str, str]]


class TripMessage(cpa.Message):
    @cached_property
    def mentions(self) -> tuple[Mention, ...]:
        return find_names(self.text, TOWNS)


@dataclass(frozen=True)
class ShownLegs:
    edges: Legs
    sources = targets = TOWNS

    def unknown_edges(self) -> list[tuple[str, str]]:
        return [leg for leg in permutations(TOWNS, 2) if leg not in self.edges]

    def read(self, said: Utterance) -> TripMessage:
        return TripMessage(said.second, said.speaker, said.text)


@dataclass(frozen=True)
class Trip(cpa.Game):
    id: str
    duration: int
    utterances: tuple[Utterance, ...]
    route: tuple[str, ...]
    prefers: tuple[str, ...]  # Of player 1, and of player 2.

    @property
    def plan_edges(self) -> Legs:
        return frozenset(pairwise(self.route))

    def missing_edges(self, player: int) -> Legs:
        """Player 1 lacks the first leg, and player 2 the second."""
        return frozenset([(self.route[player - 1], self.route[player])])

    def part(self, player: int) -> ShownLegs:
        return ShownLegs(self.plan_edges - self.missing_edges(player))

    def content(self) -> list[Any]:
        return [self.id, self.route, self.prefers, [[said.speaker, said.text] for said in self.utterances]]

    def questions(self, player: int) -> tuple[Question, ...]:
        """After the chat: how does the partner want to travel the leg that they lack?"""
        (leg,) = self.missing_edges(3 - player)
        return (Question(self.duration - 1, leg, ("partner",)),)

    def answers(self, task: str) -> list[Answer]:
        return [Answer(self.duration - 1, player, "Bus or train?", self.prefers[player - 1], 0) for player in (1, 2)]


class Trips(cpa.Environment[Trip]):
    name = "trips"
    names = TOWNS
    answers = {"preference": ("BUS", "TRAIN")}

    def draw(self, game: Trip, player: int | None) -> LayeredGraph:
        return LayeredGraph(tuple(Box(town, town, self.colour(town)) for town in TOWNS), game.plan_edges)


class TripFile(cpa.Reader):
    environment = Trips()
    title = "trip"
    expects = "Trips are in a file whose name ends in .trips."

    def files(self, path: Path) -> list[Path]:
        return [path] if path.suffix == ".trips" else []

    def read(self, path: Path, source: str, name: str | None) -> cpa.Corpus:
        return self._corpus(json.loads(path.read_text(encoding="utf-8")), name or path.stem, source)

    def sample(self) -> cpa.Corpus:
        return self._corpus(made_up()[:10], "sample", "sample")

    def _corpus(self, records: list[dict[str, Any]], name: str, source: str) -> cpa.Corpus:
        games = []
        for number, record in enumerate(records):
            chat = tuple(Utterance(place, *said) for place, said in enumerate(record["chat"], 1))
            games.append(Trip(f"trip{number}", len(chat) + 1, chat, tuple(record["route"]), tuple(record["prefers"])))
        return cpa.Corpus(name, source, tuple(games), balanced_split(games), environment=self.environment)


def made_up() -> list[dict[str, Any]]:
    records = []
    for number, route in enumerate(permutations(TOWNS)):
        prefers = ["BUS" if number % period else "TRAIN" for period in (2, 3)]
        chat = [[2, f"go from {route[0]} to {route[1]}"], [1, f"then from {route[1]} to {route[2]}"]]
        chat += [[n, f"{route[n - 1]} to {route[n]} by {prefers[n - 1].lower()}, please"] for n in (1, 2)]
        records.append({"route": route, "prefers": prefers, "chat": chat})
    return records


if __name__ == "__main__":
    Path("made-up.trips").write_text(json.dumps(made_up()), encoding="utf-8")
