"""What one player has of a game of matching in progress."""

from dataclasses import dataclass

from cpa.core.tasks import Edge
from cpa.core.turns import Act, Observation, Turn
from cpa.environments.matching.assignment import best_assignment
from cpa.environments.matching.play.wording import pairs
from cpa.environments.matching.prompts import MatchingPrompts, seen_cells_text
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import UNSEEN_VALUE, Reviewers


def cells_of(proposal: Turn, reviewers: Reviewers) -> frozenset[Edge]:
    return frozenset(zip(reviewers, proposal.names, strict=True))


@dataclass(frozen=True)
class MatchingObservation(Observation[Table]):
    def proposals_of(self, player: int) -> list[frozenset[Edge]]:
        proposals = (turn for turn in self.turns if turn.act is Act.PROPOSE and turn.player == player)
        return [cells_of(turn, self.view.plan.reviewers) for turn in proposals]

    def best_given(self, told: dict[Edge, int]) -> frozenset[Edge]:
        """The best assignment by the player's own cells, and else by what they were `told`."""
        table = self.view.plan
        return best_assignment(dict.fromkeys(table.grid, UNSEEN_VALUE) | told | table.cells, self.view)

    @property
    def rules(self) -> str:
        return (
            f"{MatchingPrompts.rules} You take turns, and the game ends when a proposal is accepted. "
            "Use few words. The actions are:\n"
            "say MESSAGE\n"
            "propose REVIEWER PAPER, REVIEWER PAPER, ...: with all eight pairs.\n"
            "accept, or reject with any MESSAGE: your partner's proposal. It stays open while you talk.\n"
            "pass"
        )

    @property
    def instructions(self) -> str:
        return (
            "You and a partner give each of eight reviewers one of eight papers. A number in your table says how well "
            "the two fit, from 0 to 99. Your partner sees other cells, so tell each other what matters.\n\n"
            "You take turns. In a turn, send a message or propose all eight pairs. A proposal stays open while you "
            "talk, and the game ends when it is accepted. Aim for the highest total, in few words."
        )

    @property
    def task(self) -> str:
        if self.proposal:
            return "Your partner proposes the outlined cells. Accept or reject them, or talk first."
        if self.own_proposal:
            return "You have proposed the outlined cells. Your partner has yet to accept or reject them."
        return "Give each reviewer one paper, for the highest total, in few words. Your partner sees other cells."

    @property
    def situation(self) -> str:
        waiting = "\nYour partner's proposal awaits your answer." if self.proposal else ""
        waiting += "\nYour own proposal is still open." if self.own_proposal else ""
        return seen_cells_text(self.view.plan) + waiting

    def described(self, turn: Turn) -> str:
        if turn.act is Act.PROPOSE:
            return f"proposed {pairs(cells_of(turn, self.view.plan.reviewers), self.view.plan)}"
        if turn.act in (Act.ACCEPT, Act.REJECT):
            return f"{turn.act}ed the proposal" + (f", and said: {turn.text}" if turn.text else "")
        return super().described(turn)
