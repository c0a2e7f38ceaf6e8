"""Counts, calibration and captions say what is so, and a page has no answer before its runs have ended."""

from dataclasses import replace

import pandas as pd
import pytest

import cpa as api
from cpa.analysis.mistakes.edges import calibration_error, judged_rows
from cpa.analysis.scores.contrast import as_family
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.core.tasks import CPA_TASKS, Task
from cpa.report.exhibits import study as exhibits
from cpa.report.export.printed_table import _is_best
from cpa.report.words import captions
from cpa.runs import queue
from cpa.runs.worker.execute import run_now
from tests.analysis.test_compare import shown
from tests.support import SMALL, job_of, train
from tests.ui.driving import markup, visit


@pytest.fixture
def edges(small):
    """Every candidate of the test games, with its truth."""
    return api.predict("all-candidates", small, task="omk").dropna(subset="source")


def imported(rows, name, **fields):
    columns = ["game", "player", "source", "target", "probability"]
    return api.import_predictions(rows[columns], SMALL, task="omk", name=name, **fields)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_edge_that_is_left_out_counts_as_probability_0_in_calibration(small, edges):
    edges["probability"] = [0.75 if place % 4 == 0 else 0.0 for place in range(len(edges))]
    imported(edges, "whole"), imported(edges.query("probability > 0"), "sparse")
    by_bin = edges.groupby("probability")["missing"].agg(["mean", "size"])
    expected = (abs(by_bin["mean"] - by_bin.index) * by_bin["size"]).sum() / len(edges)
    sides = shown(small, "whole", "sparse").sides
    assert [calibration_error(judged_rows(side)) for side in sides] == pytest.approx([expected] * 2)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_disagreements_go_by_the_majority_of_seeds(small, edges):
    """On the first edge two seeds of A are right and one of B. On the second, all of A and two of B."""
    first, second = edges.index[:2]
    wrong = {"a": [[first], [], []], "b": [[first], [first, second], []]}
    for name, by_seed in wrong.items():
        for seed, places in enumerate(by_seed):
            rows = edges.assign(probability=(edges["missing"] != edges.index.isin(places)).astype(float))
            imported(rows, name, seed=seed)
    found = shown(small, "a", "b").disagreements
    assert found[["source", "target"]].to_numpy().tolist() == [edges.loc[first, ["source", "target"]].tolist()]
    assert found[["a", "b"]].to_numpy().tolist() == [pytest.approx([2 / 3, 1 / 3])]


def test_an_oracle_rule_is_never_the_best_in_bold(matching):
    _, table, *_ = exhibits.scoreboard(load_results(api.load_corpus(matching)), Setup(folds=5), False)
    scores = pd.Series([getattr(cell, "numbers", {"": 0})[""] for cell in table.table["PMK"]])
    is_oracle = table.table["predictor"].map(lambda name: "oracle" in name.label)
    assert is_oracle[scores.idxmax()]
    assert list(_is_best(table)["PMK"]) == list(scores == scores[~is_oracle].max())


def test_a_caption_claims_holms_correction_only_for_the_rows_that_got_it(small):
    alone = shown(small, "copy", "plan-rule").contrast
    corrected = list(as_family({"one": alone, "two": replace(alone)}).values())
    assert "Verdicts are corrected for 2 comparisons" in captions.on_verdicts(corrected)
    assert "the other verdicts and the bars are not" in captions.on_verdicts([alone, *corrected])
    assert "Holm" not in captions.on_verdicts([alone])


def test_compares_caption_is_the_same_whichever_predictor_is_a(small):
    folds = ",".join(train(model="listener", fold=f"{fold}/3").id for fold in (1, 2, 3))
    fixed = train(model="listener").id
    sources = {shown(small, *sides).difference.source for sides in ((folds, fixed), (fixed, folds))}
    assert len(sources) == 1 and "3-fold cross-validation against one fixed split" in sources.pop()


def answer_of(view, corpus):
    return markup(visit(view, corpus)).partition('class="cpa-answer">')[2].partition("</div>")[0]


@pytest.mark.slow
def test_no_page_answers_while_a_run_that_it_needs_has_not_ended(no_workers):
    corpus = "simulated:games=10"
    jobs = [
        job_of(corpus, model="listener", task=task, fold=fold, options={"speakers": speakers})
        for task in CPA_TASKS
        for fold in Setup(folds=5).fold_names
        for speakers in (True, False)
    ]
    for job in jobs[:16]:
        run_now(job)
    assert answer_of("ablations?tab=partner", corpus).startswith("Only 1 of 2 comparisons have their runs.")
    queue.submit(jobs[16:])
    for view in ("ablations?tab=partner", "ablations?tab=controls", "overview"):
        assert answer_of(view, corpus) == "There is no answer yet. It appears here once its runs have ended."
    assert "no answer yet" in answer_of(f"compare?task={Task.PMK}&a=listener", corpus)
    assert "A is Listener" in answer_of(f"compare?task={Task.OMK}&a=listener", corpus)
    for job in jobs[16:]:
        run_now(job)
    answer = answer_of("ablations?tab=partner", corpus)
    assert "what a player lacks" in answer and "what the partner lacks" in answer and "Only" not in answer
