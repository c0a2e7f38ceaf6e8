"""What pages say about reviewer matching."""

from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.events import Move
from cpa.environments.extensions.wording import Wording
from cpa.environments.matching.assignment import proposed_in_order
from cpa.environments.matching.vocabulary import PROPOSE

# The ids of the games that our models and the reader of the chat were designed on.
DESIGN_GAMES = frozenset(Path(__file__).with_name("design_games.txt").read_text(encoding="utf-8").split())


class MatchingWording(Wording):
    introduction = (
        "In **DialOp**, two players give each of eight reviewers one of eight papers. Each sees part of a table of "
        "affinities, and they chat to find the best assignment. Its cells are the edges of their plan."
    )
    edges_note = (
        "The players give each reviewer (row) one paper (column). An edge is a cell, and its number is how well they "
        "fit. A player lacks a cell of the best plan if only the partner sees it."
    )
    timeline_note = "On the slider a dot is a message, a star a proposal, and a diamond the Knowledge questions."
    scores_note = (
        "Proposals are the assignments that the players put forward, so they hold the players' own answer. "
        "A rule that reads no chat shows what a player's own cells give away."
    )
    moves_caution = "give away the players' own solution"
    questions_note = (
        "Nobody was asked these questions: what each player saw gives the answers, so the players have no score."
    )
    key_move = PROPOSE

    def move_text(self, move: Move) -> str:
        if move.name != PROPOSE:
            return f"{move.name} the proposal"
        cells = proposed_in_order(move)
        return f"{move.name} " + ", ".join(f"{reviewer.split()[0]} → {paper}" for reviewer, paper in cells)

    def note(self, corpus: Corpus) -> str:
        origin = "DialOp (Lin et al. 2023): people's chat, with exactly known best plans."
        if designed_on := len(DESIGN_GAMES.intersection(corpus.splits)):
            share = "these" if designed_on == len(corpus.splits) else f"{designed_on} of these"
            return f"{origin} Listener and our network were designed on {share} games."
        return "Reviewer matching, as in DialOp (Lin et al. 2023). Nothing here was designed on these games."
