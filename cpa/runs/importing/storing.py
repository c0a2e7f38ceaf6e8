"""Stores predictions that were made elsewhere as a run."""

from pathlib import Path

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.predictors.interface.declaration import ANY_MODALITY, Declaration
from cpa.predictors.shipped import MODELS, control_names
from cpa.runs.importing.checks import check_rows
from cpa.runs.importing.files import frame_rows, read_rows
from cpa.runs.jobs import CorpusRef, Training
from cpa.runs.scoring import score, split_f1
from cpa.runs.spec import FIELDS, RunSpec
from cpa.runs.spec_parsing import task_in
from cpa.runs.store import LOG, PREDICTIONS, SCORES, StoredJob


def import_predictions(
    source: Path | pd.DataFrame, corpus: Corpus, task: str, name: str, seed: int | None = None, fold: str | None = None
) -> tuple[StoredJob, list[str]]:
    """The run, and warnings. Imports of one name with several seeds or folds form one condition."""
    name = " ".join(name.split())
    if not name or name in (*MODELS, *control_names(corpus.environment.name)):
        raise CpaError(f"{name!r} cannot name an import. Give a name that no shipped predictor has.")
    asked, fold = task_in(corpus.environment, task), fold and FIELDS["fold"].parse(fold)
    rows, where = (frame_rows(source), "The table") if isinstance(source, pd.DataFrame) else (read_rows(source), source)
    try:
        checked = check_rows(rows, asked, corpus, fold)
    except CpaError as error:
        raise CpaError(f"{where}: {error}") from None
    declared = Declaration(name, 1, "imported", tasks=(asked,), seeded=seed is not None, threshold=True)
    spec = RunSpec(
        asked,
        declared,
        modalities=ANY_MODALITY,
        seed=FIELDS["seed"].parse(1 if seed is None else seed),
        fold=fold,
        environment=corpus.environment.name,
    )
    # Stored ids hash the table with the environment's own names for an edge's ends.
    table = checked.table.rename(columns=dict(zip(("source", "target"), corpus.environment.end_names, strict=True)))
    content = digest([table.round(9).to_csv(index=False), declared.seeded])
    entry = StoredJob.create(Training(CorpusRef.to(corpus), spec, content))
    with entry.lock():
        if not entry.status().finished:
            scores = score(checked.table, asked, checked.games, corpus.splits_for(fold))
            entry.begin()
            entry.append(LOG, "\n".join([f"Imported {len(rows)} rows.", *checked.warnings]))
            entry.write_table(PREDICTIONS, checked.table)
            entry.write_table(SCORES, scores)
            caution = " ".join(checked.warnings)
            entry.finish(split_f1(scores) | {"best_epoch": None, "parameters": None, "caution": caution})
    return entry, [f"{where}: {warning}" for warning in checked.warnings]
