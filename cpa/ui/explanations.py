"""What a predictor shows of its own workings, beside its edges or answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.environments.crafting.plan import Edge
from cpa.environments.crafting.vocabulary import partner_of, spoken
from cpa.evaluation.sources import Source
from cpa.ui import show
from cpa.ui.text import notice, small, strong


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


def worlds(belief: Mapping[str, Any], game: Game, player: int) -> None:
    """The likeliest worlds, with the true one marked."""
    lacked, rows = game.hidden[partner_of(player) - 1], []
    for world in belief["worlds"]:
        recipes = world["recipes"].items()
        is_true = set(world["partner_lacks"]) == lacked and all(
            {*own} == {*game.plan.recipes[made]} for made, own in recipes
        )
        rows.append(
            {
                "probability": f"{world['probability']:.2f}" + " ✓ true" * is_true,
                "my hidden recipes": "; ".join(
                    f"{spoken(made)} = {spoken(a)} + {spoken(b)}" for made, (a, b) in recipes
                )
                or "none",
                "my partner lacks": ", ".join(map(spoken, world["partner_lacks"])) or "nothing",
            }
        )
    strong(f"The likeliest of {belief['count']:,} worlds" + " (approximate: the plan has more)" * (not belief["exact"]))
    show.table(pd.DataFrame(rows), wrap=True)


def evidence(belief: Mapping[str, Any], edge: Edge) -> None:
    strong("The evidence")
    if edge not in belief["evidence"]:
        small("The game's rules settle this edge: all worlds agree on it.")
    elif not (named := belief["evidence"][edge][:6]):
        small("Nothing that was said bears on it.")
    else:
        show.table(
            pd.DataFrame([(name, f"{effect:+.1f}") for name, effect in named], columns=["feature", "log odds"]),
            wrap=True,
        )
        small("What each adds to the worlds with this edge, over those without it. Some count through its rivals.")
