"""What a predictor shows of its own workings, beside its edges or answers."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.core.tasks import Edge
from cpa.evaluation.sources import Source
from cpa.predictors.interface.explanation import Explanation
from cpa.ui import show
from cpa.ui.text import notice, small, strong


def replies(source: Source, game: Game, players: Sequence[int]) -> None:
    """A language model's prompts and replies, as they were stored."""
    stored = [source.entry.explanation(game.id, player) for player in players if source.entry]
    for transcript in filter(None, stored):
        for turn in transcript["replies"]:
            if turn.get("cut_off"):
                notice(
                    "This reply was cut off, so it predicts nothing. Raise max_tokens, or the server's limit.",
                    "warning",
                )
            elif not turn["readable"]:
                notice("This reply could not be read, so it predicts nothing.", "warning")
            if turn.get("scored"):
                small(turn["prompt"].rpartition("\n")[2])
            st.code(turn["reply"] or "(an empty reply)", language=None, wrap_lines=True)
            with st.expander("The prompt"):
                examples = transcript["examples"]
                small(f"After {counted(examples, 'solved example')}:" if examples else "Zero-shot:")
                st.code(turn["prompt"], language=None, wrap_lines=True)


def beliefs(explanation: Explanation) -> None:
    """What it holds likeliest, with whatever is true marked."""
    strong(explanation.title)
    if explanation.beliefs:
        show.table(pd.DataFrame([dict(belief.cells) for belief in explanation.beliefs]), wrap=True)


def evidence(explanation: Explanation, edge: Edge) -> None:
    strong("The evidence")
    named = explanation.evidence.get(edge, ())[:6]
    if not explanation.evidence:
        small("This predictor gives none.")
    elif edge not in explanation.evidence:
        small("The game's rules settle this edge: all worlds agree on it.")
    elif not named:
        small("Nothing that was said bears on it.")
    else:
        show.table(
            pd.DataFrame([(name, f"{effect:+.1f}") for name, effect in named], columns=["feature", "log odds"]),
            wrap=True,
        )
        small(explanation.evidence_note)
