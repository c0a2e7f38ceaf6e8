"""Stores predictions that were made elsewhere as a run."""

import os
from collections.abc import Set
from pathlib import Path

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, counted
from cpa.core.fingerprints import recognise
from cpa.core.hashing import digest
from cpa.core.splits import TEST, TRAINING
from cpa.files.tables import RowError
from cpa.importing.checks import Checked, check_rows
from cpa.importing.columns import read_columns
from cpa.importing.files import frame_rows, read_rows
from cpa.predictors.interface.declaration import ANY_MODALITY, Declaration
from cpa.predictors.scoring import score, split_f1
from cpa.predictors.shipped import MODELS, control_names
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Training
from cpa.runs.requests import requested
from cpa.runs.seen import record_seen, seen_games, splits_of_run
from cpa.runs.spec import FIELDS, RunSpec
from cpa.runs.spec_parsing import task_in
from cpa.runs.store import LOG, PREDICTIONS, SCORES, StoredJob, stored_jobs

OWN_SPLIT, NOTHING = "split", "none"  # What an import may have been trained on, besides another corpus.


def _spec(
    corpus: Corpus,
    task: str,
    name: str,
    seed: int | None,
    fold: str | None,
    trained_on: str | os.PathLike[str] | Corpus,
) -> RunSpec:
    name = " ".join(name.split())
    if not name or name in (*MODELS, *control_names(corpus.environment.name)):
        raise CpaError(f"{name!r} cannot name an import. Give a name that no shipped predictor has.")
    asked = task_in(corpus.environment, task)
    keyword = str(trained_on).strip().lower()
    other = None if keyword in (OWN_SPLIT, NOTHING) else FIELDS["train_corpus"].parse(trained_on)
    if other and other.matches(corpus):
        raise CpaError(
            f"A model that was trained on all of {corpus.name} has no game left to be tested on. "
            f"If it saw the training and validation games alone, say that it was trained on {OWN_SPLIT!r}."
        )
    return RunSpec(
        asked,
        Declaration(name, 1, "imported", tasks=(asked,), seeded=seed is not None, threshold=True),
        modalities=ANY_MODALITY,
        seed=FIELDS["seed"].parse(1 if seed is None else seed),
        fold=FIELDS["fold"].parse(fold),
        train_corpus=other,
        trained_on_nothing=keyword == NOTHING,
        environment=corpus.environment.name,
    )


def _store(entry: StoredJob, job: Training, checked: Checked, corpus: Corpus, rows: int) -> None:
    spec = job.spec
    entry.begin()
    entry.append(LOG, "\n".join([f"Imported {counted(rows, 'row')}.", *checked.warnings]))
    if spec.train_corpus:  # We cannot know how it was split, so all of it counts as seen.
        other = spec.train_corpus.load()
        record_seen(entry, other, {TRAINING: other.games})
    splits = splits_of_run(corpus, spec.fold, seen_games(entry, job, corpus))
    scores = score(checked.table, spec.task, checked.games, splits)
    entry.write_table(PREDICTIONS, checked.table)
    entry.write_table(SCORES, scores)
    entry.finish(split_f1(scores) | {"best_epoch": None, "parameters": None, "caution": " ".join(checked.warnings)})


def _require_unseen_test_games(spec: RunSpec, corpus: Corpus, marked_seen: Set[str]) -> None:
    """The file may know better than its importer what the model has seen."""
    if not marked_seen:
        return
    if spec.train_corpus:
        known = dict.fromkeys(spec.train_corpus.load().fingerprints.values(), TRAINING)
        declared = set(recognise(corpus.fingerprints.values(), known))
    elif spec.trained_on_nothing:
        declared = set()
    else:
        declared = corpus.splits.keys() - {game.id for game in corpus.part(TEST, spec.fold)}
    if undeclared := marked_seen - declared:
        raise CpaError(
            f"its column seen marks {counted(len(undeclared), 'game')} that would be scored, first {min(undeclared)}. "
            "Give the model's --fold, or the corpus that it was --trained-on."
        )


def _replaced_by(job: Training) -> list[str]:
    """The import that tables have shown in this one's place."""

    def gives_way(entry: StoredJob) -> bool:
        other = entry.status().job
        if not isinstance(other, Training) or other.corpus != job.corpus:
            return False
        return other.spec == job.spec or job.spec.corrects_import(other.spec)

    shown = max(filter(gives_way, stored_jobs()), key=StoredJob.chosen, default=None)
    if shown is None or shown.id == job.id:
        return []
    return [f"In tables it replaces the import {shown.id}, which has the same name. That one still opens by its id."]


def import_predictions(
    source: Path | pd.DataFrame,
    corpus: Corpus,
    task: str,
    name: str,
    seed: int | None = None,
    fold: str | None = None,
    trained_on: str | os.PathLike[str] | Corpus = OWN_SPLIT,
) -> tuple[StoredJob, list[str]]:
    """The run, and warnings. Imports of one name with several seeds or folds form one condition."""
    spec = _spec(corpus, task, name, seed, fold, trained_on)
    if isinstance(source, pd.DataFrame):
        where, rows = "The table", frame_rows(source, "The table")
    else:
        where, rows = str(source), read_rows(source, read_columns(corpus.environment))
    try:
        checked = check_rows(rows, spec.task, corpus, spec.fold)
        _require_unseen_test_games(spec, corpus, checked.marked_seen)
    except RowError:
        raise
    except CpaError as error:
        raise CpaError(f"{where}: {error}") from None
    table = checked.table.rename(columns=dict(zip(("source", "target"), corpus.environment.end_names, strict=True)))
    job = Training(CorpusRef.to(corpus), spec, digest([table.round(9).to_csv(index=False), spec.predictor.seeded]))
    (job,) = requested([job], reuse=True)
    warnings = [*checked.warnings, *_replaced_by(job)]
    entry = StoredJob.create(job)
    with entry.lock():
        if not entry.status().finished:
            _store(entry, job, checked, corpus, len(rows))
    entry.choose()
    return entry, [f"{where}: {warning}" for warning in warnings]
