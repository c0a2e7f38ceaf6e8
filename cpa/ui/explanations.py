"""What a predictor shows of its own workings, beside its edges or answers."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import pandas as pd
import streamlit as st

from cpa.analysis.asking.what_if import explain
from cpa.analysis.experiments.ablation import Family
from cpa.analysis.scores.sources import Source
from cpa.core.edits import Edit
from cpa.core.environment import Environment
from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.core.names import with_details
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.shipped import title_of
from cpa.report.words import glossary
from cpa.runs.naming import TOM_INPUT_NAMES, inputs_in_words
from cpa.ui import show
from cpa.ui.session import current
from cpa.ui.text import notice, small, strong, terms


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


def beliefs(explanation: Explanation, about: str, note: str = "") -> None:
    """What it holds likeliest, with whatever is true marked. `about` says who, and when."""
    strong(f"{about}. {explanation.title}")
    if note:
        small(note)
    if explanation.beliefs:
        show.table(pd.DataFrame([dict(row.cells) for row in explanation.beliefs]), wrap=True)


@lru_cache(maxsize=32)
def belief(source: Source, game_id: str, player: int, cut: Edit) -> Explanation | None:
    return explain(source, source.corpus.game(game_id).view(player), cut)


def predictors(declared: Iterable[Declaration], environment: Environment, *words: str, note: str = "") -> None:
    """A line on what each does, and then these words of the glossary."""
    lines = {_predictor_name(predictor, environment): predictor.description for predictor in declared}
    terms(*words, note=note, after={name: line for name, line in lines.items() if line})


def moves_term(environment: Environment) -> list[str]:
    """What this environment calls modality M, if the glossary has it."""
    name = environment.modalities.get("M", "")
    return [name] if name in glossary.TERMS else []


def family(shown: Family, *more_terms: str) -> None:
    """Its model, what that reads, and the kinds of question."""
    environment = current().environment
    reads = moves_term(environment) if "M" in shown.modalities else []
    predictors([shown.predictor], environment, *reads, *(task.label for task in shown.tom_tasks), *more_terms)


def _predictor_name(predictor: Declaration, environment: Environment) -> str:
    """Rules may share a title, and differ in what they read."""
    if predictor.kind != "control":
        return title_of(predictor)
    reads = inputs_in_words(predictor.modalities, environment)
    return with_details(title_of(predictor), [reads, TOM_INPUT_NAMES["labels"]] if predictor.oracle else [reads])
