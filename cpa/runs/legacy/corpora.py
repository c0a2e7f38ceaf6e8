"""A stored job may have been made when less was read of its corpus, or recorded of its environment."""

from typing import TYPE_CHECKING

from cpa.core.corpus import Corpus
from cpa.environments.registry import code_of
from cpa.predictors.interface.spec import NO_TOM, Spec
from cpa.runs.corpus_ref import CorpusRef

if TYPE_CHECKING:
    import pandas as pd


def _had_usual_names(recorded: CorpusRef, corpus: Corpus) -> bool:
    """Before format 4, every game of matching was given the usual eight reviewers."""
    return corpus.environment.name == "matching" and recorded.answers != corpus.answers_digest


def what_it_lacked(recorded: CorpusRef, spec: Spec, corpus: Corpus) -> str:
    """For the label of a run on this corpus. Empty if it had all that a run has today."""
    if _had_usual_names(recorded, corpus):
        return "with the usual reviewers in every game"
    sees_questions = spec.task.is_tom or spec.tom != NO_TOM or not spec.predictor.ignores_questions
    if sees_questions and recorded.answers != corpus.answers_digest:
        return "without pop-ups"
    return "" if recorded.code == code_of(spec.environment) else "environment's code unknown"


def with_todays_names(table: "pd.DataFrame", recorded: CorpusRef, corpus: Corpus) -> "pd.DataFrame":
    """A stored table of edges, with each row of a game under that game's own name."""
    if "source" not in table or not _had_usual_names(recorded, corpus):
        return table
    usual = corpus.environment.names
    own = {game.id: dict(zip(usual, game.part(1).sources, strict=False)) for game in corpus.games}
    return table.assign(source=[own[game][row] for game, row in zip(table["game"], table["source"], strict=True)])
