"""What a predictor shows of its own workings, beside its edges or answers."""

from collections.abc import Sequence

import streamlit as st

from cpa.analysis.sources import Source
from cpa.errors import counted
from cpa.game.game import Game
from cpa.ui.text import notice, small


def replies(source: Source, game: Game, players: Sequence[int]) -> None:
    """A language model's prompts and replies, as they were stored."""
    stored = [source.stored.entry.explanation(game.id, player) for player in players if source.stored]
    for own in filter(None, stored):
        for turn in own["replies"]:
            if not turn["readable"]:
                notice("This reply could not be read, so it predicts nothing.", "warning")
            st.code(turn["reply"] or "(an empty reply)", language=None, wrap_lines=True)
            with st.expander("The prompt"):
                small(f"After {counted(own['examples'], 'solved example')}:" if own["examples"] else "Zero-shot:")
                st.code(turn["prompt"], language=None, wrap_lines=True)
