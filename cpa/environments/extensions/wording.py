"""What pages and commands say about an environment."""

from collections.abc import Sequence
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.environment import Extension
from cpa.core.events import Message, Move
from cpa.core.tasks import Edge


class Wording(Extension):
    introduction = "Two players each hold part of a plan, and chat to finish it."  # Markdown.
    edges_note = ""  # How to read its drawing.
    timeline_note = "On the slider a dot is a message."
    scores_note = ""  # What its controls and modalities mean for a score.
    moves_caution = "may hold the answer"  # Why a score from modality M flatters.
    questions_note = ""  # Why there may be no human score.
    moves_help = ""  # Beside a move that a what-if writes.
    key_move = ""  # The one that a timeline marks.

    @property
    def viewer_note(self) -> str:
        return f"{self.edges_note} {self.timeline_note}"

    @property
    def key_move_name(self) -> str:
        return self.move_name(self.key_move)

    @property
    def move_arguments(self) -> tuple[str, ...]:
        """Those that a what-if may give a move."""
        return self.environment.names

    def edge_text(self, edge: Edge) -> str:
        return " → ".join(map(self.environment.spoken, edge))

    def move_text(self, move: Move) -> str:
        arguments = ", ".join(self.environment.spoken(argument) for argument in move.args if argument)
        return f"{move.name}: {arguments}" if arguments else move.name

    def move_name(self, name: str) -> str:
        """What a speaker does with this move, in plain words."""
        return name

    def move_words(self, move: Move) -> str:
        """For pages. Commands give `move_text`, which keeps the move's code."""
        return self.move_name(move.name) + self.move_text(move).removeprefix(move.name)

    def when(self, second: int) -> str:
        if not self.environment.has_clock:
            return f"message {second}" if second else "the start"
        minutes, seconds = divmod(abs(second), 60)
        return f"{'-' if second < 0 else ''}{minutes}:{seconds:02}"

    def claims(self, chat: Sequence[Message], part: Any, player: int) -> Sequence[Sequence[str]] | None:
        """What each message's text claims, as the player with this `part` reads it. Each follows a speaker's name."""
        return None

    def note(self, corpus: Corpus) -> str:
        """See `note_on`."""
        return ""


def note_on(corpus: Corpus) -> str:
    """What a reader must know beside any figure from this corpus."""
    if corpus.simulated:
        return "Simulated games: scores say nothing about the real logs."
    return Wording.of(corpus.environment).note(corpus)
