"""Two players talk and propose, until one accepts the other's assignment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from cpa.core.drawing import Matrix, MatrixCell
from cpa.core.encoding import Encoding
from cpa.core.events import Move
from cpa.core.play import ACTIONS, MESSAGES, Outcome, Play
from cpa.core.tasks import THRESHOLD, Edge
from cpa.core.turns import Act, ActionForm, Asking, Minutes, Turn, Unreadable
from cpa.environments.matching.assignment import Proposal
from cpa.environments.matching.game import MatchingGame, count_words
from cpa.environments.matching.mentions import mentions
from cpa.environments.matching.play.observation import MatchingObservation, cells_of
from cpa.environments.matching.vocabulary import ACCEPT, ANSWERS, NO, PAPERS, REJECT, YES, Reviewers

_UNSCALED = (1.0, 1.0)  # Here both players are shown the values themselves.


def _proposed_papers(text: str, reviewers: Reviewers) -> tuple[str, ...]:
    """By reviewer. Reviewers and papers pair off in their order."""
    names = [mention.name for mention in mentions(text, reviewers)]
    named_reviewers = [name for name in names if name in reviewers]
    papers = [name for name in names if name in PAPERS]
    for name in (*reviewers, *PAPERS):
        if names.count(name) != 1:
            fault = "repeats" if name in names else "lacks"
            raise Unreadable(f"A proposal names each reviewer and each paper once, and this {fault} {name}.")
    paper_of = dict(zip(named_reviewers, papers, strict=True))
    return tuple(paper_of[reviewer] for reviewer in reviewers)


class MatchingPlay(Play[MatchingGame]):
    verbs = (Act.SAY, Act.PROPOSE, Act.ACCEPT, Act.REJECT, Act.PASS)
    outcomes = (
        Outcome("quality", "plan quality", "points", margin=1, decimals=1, lower_is_better=False),
        Outcome("words", "words", "words", margin=10, decimals=1),
        ACTIONS,
        MESSAGES,
    )
    limit = 60
    version = 2

    def __init__(self, game: MatchingGame, seed: int) -> None:
        super().__init__(replace(game, scales=_UNSCALED), seed)
        self._proposal: frozenset[Edge] | None = None  # It awaits an answer, or was accepted.
        self._proposer = 0

    def _observation(self, **common: Any) -> MatchingObservation:
        proposal = None if self.is_over else self._proposal
        if common["view"].player == self._proposer:
            return MatchingObservation(**common, own_proposal=proposal)
        return MatchingObservation(**common, proposal=proposal)

    @property
    def _awaits_answer(self) -> bool:
        """From the player whose turn it is."""
        return self._proposal is not None and self._proposer != self.player

    def _read(self, verb: Act, rest: str) -> Turn:
        if verb is Act.PROPOSE:
            return Turn(self.player, verb, names=_proposed_papers(rest, self.game.reviewers))
        if not self._awaits_answer:
            raise Unreadable(f"There is no proposal to {verb}.")
        return Turn(self.player, verb, rest if re.search(r"\w", rest) else "")

    def _apply(self, turn: Turn) -> None:
        if turn.act is Act.ACCEPT:
            self._record(turn.player, "", Move(ACCEPT))
            self.is_finished = True
        elif turn.act in (Act.REJECT, Act.PROPOSE) and self._awaits_answer:
            self._record(turn.player, "", Move(REJECT))
            self._proposal = None
        if turn.act is Act.PROPOSE:
            self._record(turn.player, "", Proposal(args=turn.names, reviewers=self.game.reviewers))
            self._proposal, self._proposer = cells_of(turn, self.game.reviewers), turn.player

    def scores(self) -> dict[str, float]:
        """A proposal that was turned down counts as a mistake. With no agreement the quality is 0."""
        turned_down = sum(said.move == Move(REJECT) for said in self._chat)
        quality = self.game.plan_quality(self._proposal) if self._proposal and self.is_finished else 0.0
        return super().scores() | {"mistakes": turned_down, "quality": quality, "words": count_words(self._chat)}

    @staticmethod
    def recorded_scores(game: MatchingGame) -> Mapping[str, float]:
        # Here a player who turns a proposal down can speak or propose in the same turn.
        joined = sum(one.move == Move(REJECT) and one.speaker == two.speaker for one, two in pairwise(game.utterances))
        return {
            "finished": game.agreed is not None,
            "quality": game.players_quality or 0.0,
            "words": game.words,
            "actions": len(game.utterances) - joined,
            "messages": game.duration - 1,
        }

    def as_game(self, name: str) -> MatchingGame:
        chat = self.utterances
        return replace(self.game, id=name, duration=self._messages + 1, utterances=chat, guesses=((), ()))

    def questions(self, player: int) -> Sequence[Asking]:
        """At the end, those that the Knowledge task puts to a model."""
        cells = self.game.part(player).highest if self.is_over else ()
        return [Asking(f"Do you think that your partner sees {row} for {paper}?", ANSWERS) for row, paper in cells]

    def agents_answers(self, player: int, partner_lacks: Mapping[Edge, float] | None) -> tuple[str, ...]:
        """With no belief it says no, since a player sees fewer than half of the cells."""
        chances = [(partner_lacks or {}).get(cell, 1) for cell in self.game.part(player).highest]
        return tuple(YES if chance < THRESHOLD else NO for chance in chances)

    def as_studied(self, name: str, minutes: Minutes) -> MatchingGame:
        guesses = {given.player: given.answers for given in minutes.answered if given.player != minutes.agent}
        return replace(self.as_game(name), guesses=(guesses.get(1, ()), guesses.get(2, ())))

    @staticmethod
    def draw(observation: MatchingObservation) -> Matrix:
        table = observation.view.plan
        seen = table.cells
        unseen = MatrixCell(0, is_seen=False, about="you do not see it")
        cells = {cell: MatrixCell(seen[cell], is_seen=True) if cell in seen else unseen for cell in table.grid}
        return Matrix(table.reviewers, PAPERS, cells)

    @staticmethod
    def form(observation: MatchingObservation) -> ActionForm:
        fields = dict.fromkeys(observation.view.plan.reviewers, PAPERS)
        return ActionForm(Act.PROPOSE, fields, "{label} {choice}", takes_several=False)

    @staticmethod
    def shortcuts(observation: MatchingObservation) -> list[str]:
        return [Act.ACCEPT, Act.REJECT] if observation.proposal else [Act.PASS]

    @staticmethod
    def encoding(games: Sequence[MatchingGame]) -> Encoding:
        from cpa.environments.matching.play.encoding import MatchingEncoding  # It loads NumPy.

        return MatchingEncoding()
