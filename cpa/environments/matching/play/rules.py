"""Two players talk and propose, until one accepts the other's assignment."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from cpa.core.drawing import Matrix, MatrixCell
from cpa.core.events import Move
from cpa.core.play import ACTIONS, MESSAGES, Outcome, Play
from cpa.core.tasks import Edge
from cpa.core.turns import Act, ActionForm, Turn, Unreadable
from cpa.environments.matching.assignment import Proposal
from cpa.environments.matching.game import MatchingGame, count_words
from cpa.environments.matching.mentions import mentions
from cpa.environments.matching.play.observation import MatchingObservation, cells_of
from cpa.environments.matching.vocabulary import ACCEPT, PAPERS, REJECT, Reviewers

_UNSCALED = (1.0, 1.0)  # Here both players are shown the values themselves.
_YES = (
    "accept(?:ed)?|yes|yeah|yep|ok|okay|sure|deal|agreed?|fine|good|great|perfect|works|go with|go for|do it|lgtm|like"
)
_FILLER = "i|it|it'?s|that|that'?s|this|is|looks|sounds|let'?s|all|very|to me|for me|by me|then|thanks|thx"
_AGREEMENT = re.compile(
    rf"\W*(?:(?:{_FILLER})\b\W*)*(?:{_YES})\b(?:[^\w?]*\b(?:{_YES}|{_FILLER})\b)*[^\w?]*", re.IGNORECASE
)
_REFUSAL = re.compile(r"\W*(?:no|nope|nah|(?:i )?reject(?: it| that)?)\W*", re.IGNORECASE)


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

    def __init__(self, game: MatchingGame, seed: int) -> None:
        super().__init__(replace(game, scales=_UNSCALED), seed)
        self._proposal: frozenset[Edge] | None = None  # It awaits an answer, or was accepted.

    def _observation(self, **common: Any) -> MatchingObservation:
        is_asked = common["view"].player == self.player and not self.is_over
        return MatchingObservation(**common, proposal=self._proposal if is_asked else None)

    def action_meant(self, typed: str) -> str:
        """Any message would turn a proposal down, so a plain yes or no is taken as the answer."""
        if self._proposal and _AGREEMENT.fullmatch(typed):
            return Act.ACCEPT
        if self._proposal and _REFUSAL.fullmatch(typed):
            return Act.REJECT
        return super().action_meant(typed)

    def _is_action(self, rest: str) -> bool:
        return bool(mentions(rest, self.game.reviewers))

    def _read(self, verb: Act, rest: str) -> Turn:
        if verb is Act.PROPOSE:
            return Turn(self.player, verb, names=_proposed_papers(rest, self.game.reviewers))
        if self._proposal is None:
            raise Unreadable(f"There is no proposal to {verb}.")
        return Turn(self.player, verb)

    def _apply(self, turn: Turn) -> None:
        if turn.act is Act.ACCEPT:
            self._record(turn.player, "", Move(ACCEPT))
            self.is_finished = True
            return
        if self._proposal:
            self._record(turn.player, "", Move(REJECT))
            self._proposal = None
        if turn.act is Act.PROPOSE:
            self._record(turn.player, "", Proposal(args=turn.names, reviewers=self.game.reviewers))
            self._proposal = cells_of(turn, self.game.reviewers)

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
        return replace(self.game, id=name, duration=self._messages + 1, utterances=self.utterances)

    @staticmethod
    def draw(observation: MatchingObservation) -> Matrix:
        table = observation.view.plan
        seen = table.cells
        unseen = MatrixCell(0, is_seen=False, about="you do not see it")
        cells = {cell: MatrixCell(seen[cell], is_seen=True) if cell in seen else unseen for cell in table.grid}
        return Matrix(table.reviewers, PAPERS, cells)

    @staticmethod
    def form(observation: MatchingObservation) -> ActionForm:
        """It starts from the last proposal, or from the best by the player's own cells."""
        reviewers = observation.view.plan.reviewers
        proposals = [cells_of(turn, reviewers) for turn in observation.turns if turn.act is Act.PROPOSE]
        draft = proposals[-1] if proposals else observation.best_given({})
        return ActionForm(Act.PROPOSE, dict.fromkeys(reviewers, PAPERS), "{label} {choice}", defaults=dict(draft))

    @staticmethod
    def shortcuts(observation: MatchingObservation) -> list[str]:
        return [Act.ACCEPT, Act.REJECT] if observation.proposal else [Act.PASS]
