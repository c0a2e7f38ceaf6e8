"""Writes every table and figure of a corpus into a folder."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cpa.analysis.scores.results import Jobs, failures_in_words, load_results
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, suggest
from cpa.environments.registry import is_the_papers
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.exhibits.study import all_exhibits, published_exhibit
from cpa.report.export.formats import DRAWN_FORMATS, csv_bytes, exported, formats_of, images
from cpa.report.tables.numbers import run_scores, score_table
from cpa.report.tables.published import TITLES
from cpa.runs.jobs import Inference
from cpa.runs.store import StoredJob, spec_of, statuses

_EXPECTED = {"table1": "Table 1", "table2": "Table 2", "table3": "Table 3", "table4": "Table 4", "figure4": "Figure 4"}


@dataclass(frozen=True)
class Report:
    written: list[Path]
    left_out: list[str]


def _model_of(entry: StoredJob) -> str | None:
    """The one that a job trains or uses."""
    with suppress(CpaError):  # It is a match or damaged, or its run is gone.
        job = entry.model_job()
        trained = entry.trained() if isinstance(job, Inference) else None
        return (trained.spec if trained else spec_of(job)).model
    return None


def _of_models(jobs: Jobs, corpus: Corpus, models: Sequence[str]) -> Jobs:
    results = load_results(corpus, jobs)
    known = sorted({source.spec.model for source in (*results.runs, *results.inferences)})
    # An import's name may hold a comma.
    chosen = {part.strip() for name in models for part in ([name] if name in known else name.split(","))}
    if unknown := sorted(chosen.difference(known)):
        remedy = suggest(unknown[0], known) or "Train it first."
        raise CpaError(f"{corpus.name} has no finished run of the model {unknown[0]!r}. {remedy}")
    return [(entry, status) for entry, status in jobs if _model_of(entry) in chosen]


def write_report(corpus: Corpus, out: Path, models: Sequence[str] = ()) -> Report:
    """A folder for each set-up, so that sizes are never mixed, and one for the published tables.

    Given `models`, it leaves out all others. The rules stay.
    """
    jobs = _of_models(statuses(), corpus, models) if models else statuses()
    results = load_results(corpus, jobs)
    published = TITLES if is_the_papers(corpus.environment) else {}
    placed: list[tuple[Path, Exhibit]] = [(out / "published", published_exhibit(number)) for number in published]
    left_out = []
    for setup in results.setups or [results.usual_setup]:
        exhibits = [exhibit for exhibit in all_exhibits(results, setup, jobs) if not exhibit.is_empty]
        placed += [(out / re.sub(r"\W+", "-", setup.label), exhibit) for exhibit in exhibits]
        with_runs = [exhibit.name for exhibit in exhibits if exhibit.runs]
        lacking = [
            title for prefix, title in _EXPECTED.items() if not any(name.startswith(prefix) for name in with_runs)
        ]
        if lacking:
            why = (
                "`cpa study starter` makes their runs"
                if corpus.has_questions
                else f"{corpus.name} has no pop-up questions"
            )
            left_out.append(f"{', '.join(lacking)} ({setup.label}): no finished runs; {why}.")
    if results.failures:
        left_out.append(f"{failures_in_words(results.failures)}. `cpa runs` gives the reason.")

    tables = {"scores.csv": score_table(results), "runs.csv": run_scores(results)}
    report = write_exhibits(placed, {out / name: table for name, table in tables.items()})
    return Report(report.written, left_out + report.left_out)


def write_exhibits(placed: Sequence[tuple[Path, Exhibit]], tables: Mapping[Path, pd.DataFrame]) -> Report:
    """Each exhibit in all its formats, in its folder; and plain tables as CSV. Empty ones are left out."""
    wanted = {
        folder / f"{exhibit.name}.{kind}": (exhibit, kind)
        for folder, exhibit in placed
        if not exhibit.is_empty
        for kind in formats_of(exhibit)
    }
    drawn = {path: item for path, item in wanted.items() if item[1] in DRAWN_FORMATS}
    files = {path: csv_bytes(table) for path, table in tables.items() if not table.empty}
    left_out = []
    try:
        files |= zip(drawn, images(list(drawn.values())), strict=True)
    except CpaError as error:
        left_out.append(f"{len(drawn)} SVG and PDF files: {error}")
    for path, (exhibit, kind) in wanted.items():
        # A figure's float would not compile without its PDF.
        if path not in drawn and (exhibit.is_table or kind != "tex" or not left_out):
            files[path] = exported(exhibit, kind, path.stem, [path.parent.as_posix(), path.parent.name])
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return Report(sorted(files), left_out)
