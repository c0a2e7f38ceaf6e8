"""An environment in a package, as an earlier manual had it written. Two players plan a route."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, permutations

from cpa.core.corpus import Corpus
from cpa.core.drawing import Box, LayeredGraph
from cpa.core.environment import Environment, Rule
from cpa.core.events import Mention, Message, Utterance
from cpa.core.game import Game
from cpa.core.reader import Reader
from cpa.core.splits import balanced_split
from cpa.core.view import candidates

TOWNS = ("Ash", "Birch", "Cedar", "Elm", "Oak")


@dataclass(frozen=True)
class TownMessage(Message):
    @cached_property
    def mentions(self):
        places = sorted((self.text.find(town), town) for town in TOWNS if town in self.text)
        return tuple(Mention(town, start, start + len(town)) for start, town in places)


@dataclass(frozen=True)
class Legs:
    """What one player is shown."""

    edges: frozenset
    sources = targets = TOWNS

    def unknown_edges(self):
        return [leg for leg in permutations(TOWNS, 2) if leg not in self.edges]

    def read(self, said):
        return TownMessage(said.second, said.speaker, said.text)


@dataclass(frozen=True)
class RouteGame(Game):
    id: str
    duration: int
    route: tuple
    utterances: tuple

    @property
    def plan_edges(self):
        return frozenset(pairwise(self.route))

    def missing_edges(self, player):
        """Player 1 lacks the first leg, and player 2 the second."""
        return frozenset([self.route[player - 1 : player + 1]])

    def part(self, player):
        return Legs(self.plan_edges - self.missing_edges(player))

    def content(self):
        return [self.id, self.route, [[said.speaker, said.text] for said in self.utterances]]


def named_legs(view, task):
    return {said.names for said in view.utterances} & set(candidates(view, task))


class Routes(Environment):
    name = "routes"
    names = TOWNS
    rules = (Rule("named-legs", "Accepts the legs that a message names.", named_legs),)

    def draw(self, game, player):
        return LayeredGraph(tuple(Box(town, town, self.colour(town)) for town in TOWNS), game.plan_edges)


class RouteFile(Reader):
    environment = Routes()
    title = "route"
    expects = "Routes are in a file whose name ends in .routes."

    def files(self, path):
        return [path] if path.suffix == ".routes" else []

    def read(self, path, source, name):
        return self._corpus(json.loads(path.read_text(encoding="utf-8")), name or path.stem, source)

    def sample(self):
        return self._corpus(made_up_routes(10), "sample", "sample")

    def _corpus(self, records, name, source):
        games = []
        for number, record in enumerate(records):
            chat = tuple(Utterance(place, *said) for place, said in enumerate(record["chat"], 1))
            games.append(RouteGame(f"route{number}", len(chat) + 1, tuple(record["route"]), chat))
        return Corpus(name, source, tuple(games), balanced_split(games), environment=self.environment)


def made_up_routes(count):
    routes = list(permutations(TOWNS))[:: 120 // count]
    return [{"route": r, "chat": [[2, f"from {r[0]} go to {r[1]}"], [1, f"then {r[1]} to {r[2]}"]]} for r in routes]
