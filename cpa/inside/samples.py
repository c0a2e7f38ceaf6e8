"""A concept's labelled edges in some games, with a network's states for them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from cpa.core.edits import Edit
from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.game import Game, views_of
from cpa.core.players import PLAYERS
from cpa.core.view import View
from cpa.environments.extensions.grounding import Grounding
from cpa.inside.concepts import Case, Concept
from cpa.inside.raw_input import chat_features, own_part_features
from cpa.inside.subject import Subject
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.sites import INPUT

END = 100
MOMENTS = (0, 25, 50, 75, END)  # Percent of the messages.


@dataclass(frozen=True)
class Games:
    """The games of one split."""

    split: str
    games: Sequence[Game]
    environment: Environment
    inputs_for: Callable[[Sequence[View]], list[Inputs]]  # What the run is given beside views of these games.

    @cached_property
    def inputs(self) -> list[Inputs]:
        """For their whole views."""
        return self.inputs_for(views_of(self.games))


@dataclass(frozen=True, eq=False)
class Sample:
    """Each array has a row for each labelled edge that all sites have a state for. Both labels occur."""

    games: np.ndarray
    labels: np.ndarray
    states: dict[str, np.ndarray]  # By site, in the network's order.
    own_part: np.ndarray
    chat: np.ndarray
    given: np.ndarray | None  # What the network says that it was given.

    @cached_property
    def raw_inputs(self) -> list[np.ndarray]:
        """A wide input can hide what a narrow one shows, so a probe may choose."""
        parts = [self.own_part, self.chat] if self.given is None else [self.own_part, self.chat, self.given]
        return [np.hstack(parts[:count]) for count in range(1, len(parts) + 1)]

    @cached_property
    def residuals(self) -> np.ndarray:
        """The labels, less what a linear regression on the player's own part predicts of them."""
        features = np.column_stack([self.own_part, np.ones(len(self.labels))])
        return self.labels - features @ np.linalg.lstsq(features, self.labels)[0]


def cut_at(view: View, moment: float) -> Edit:
    """Ends a view after this percentage of its messages."""
    if moment == END:
        return Edit()
    order = sorted(range(len(view.utterances)), key=lambda place: view.utterances[place].second)
    heard = heard_by(moment, len(order))
    second = view.utterances[order[heard - 1]].second if heard else 0
    return Edit(removed=tuple(order[heard:]), until=second, before_questions=True)


def heard_by(moment: float, messages: int) -> int:
    return round(messages * moment / END)


def _stacked(site: str, rows: Sequence[np.ndarray], count: int) -> np.ndarray:
    if len(rows) != count or len({row.shape for row in rows}) > 1:
        raise CpaError(f"The site {site!r} is absent or has another width in some views. Make it the same in all.")
    return np.stack(rows)


def _cases(games: Games, concept: Concept) -> list[Case]:
    pairs = product(games.games, PLAYERS)
    return [case for game, player in pairs for case in concept.cases(game, player, games.environment)]


def sample(subject: Subject, games: Games, concept: Concept, moment: int = END) -> Sample:
    """With the states after this percentage of the chat. For a ToM question, of the chat before it."""
    cases = _cases(games, concept)
    return _sample(subject, games, concept, cases, [subject.as_of(view, cut_at(view, moment)) for view, _ in cases])


def sample_to_edit(subject: Subject, games: Games, concept: Concept) -> Sample:
    """With the states from which the network predicts. For OMK and PMK those are at the end of the game."""
    if subject.spec.task.is_tom:
        return sample(subject, games, concept)
    cases = _cases(games, concept)
    by_id = {game.id: game for game in games.games}
    return _sample(subject, games, concept, cases, [by_id[view.game].view(view.player) for view, _ in cases])


def _sample(subject: Subject, games: Games, concept: Concept, cases: Sequence[Case], views: Sequence[View]) -> Sample:
    grounding = Grounding.of(games.environment)
    inputs = games.inputs_for(views)
    game_ids: list[str] = []
    labels: list[bool] = []
    own_part: list[np.ndarray] = []
    chat: list[np.ndarray] = []
    by_site: dict[str, list[np.ndarray]] = defaultdict(list)
    for case, item, states in zip(cases, inputs, subject.states(inputs), strict=True):
        edges = [edge for edge in case.labels if states and all(edge in of_site for of_site in states.values())]
        if not edges:
            continue
        game_ids += [case.view.game] * len(edges)
        labels += [case.labels[edge] for edge in edges]
        own_part.extend(own_part_features(item.view, edges, grounding))
        chat.extend(chat_features(item.view, edges, grounding))
        for site, of_site in states.items():
            by_site[site].extend(np.stack([of_site[edge] for edge in edges]))
    stacked = {site: _stacked(site, rows, len(labels)) for site, rows in by_site.items()}
    if len(set(labels)) < 2:
        raise CpaError(
            f"The {games.split} games lack the concept {concept.name}: it holds for {sum(labels)} of the "
            f"{len(labels)} edges that it is about and that the network has a state for. "
            "Choose another concept, or a corpus with more games."
        )
    given = stacked.pop(INPUT, None)
    return Sample(np.array(game_ids), np.array(labels, bool), stacked, np.array(own_part), np.array(chat), given)
