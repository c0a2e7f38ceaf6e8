import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import precision_score, recall_score

import cpa as api
from cpa.analysis.asking.contenders import find_pair
from cpa.analysis.mistakes.edges import calibration_error, precision_recall
from cpa.analysis.scores.results import load_results
from cpa.core.tasks import Task
from cpa.report.exhibits.pair import PairExhibits
from cpa.runs.store import SCORES
from tests.support import SMALL, train
from tests.ui.driving import markup, visit


def shown(corpus, a, b, task=Task.OMK):
    return PairExhibits(results := load_results(corpus), *find_pair(results, task, a, b))


def test_two_runs_without_seeds_are_a_paired_t_test_over_their_shared_games(cpa):
    runs = train(model="listener"), train(model="copy")
    one, two = (run.table(SCORES).query("split == 'test'").groupby("game")["f1"].mean() for run in runs)
    found = cpa("compare", runs[0].id[:6], runs[1].id, "--task", "omk", "--corpus", SMALL, "--json").json
    test = stats.ttest_rel(one, two)
    assert [found[key] for key in ("difference", "low", "high", "p")] == pytest.approx(
        [(one - two).mean(), *test.confidence_interval(), test.pvalue]
    )
    assert found["games"] == 4 and found["differs"]["modalities"] == ["D", "M"]


def test_a_comparison_has_the_interval_that_the_tables_give_it(filled):
    found = api.compare("grounded", "plan-rule", SMALL, task="pmk")
    row = api.result_tables(SMALL, epochs=2)["cpa-differences"].query(
        "task == 'PMK' and against == 'plan-rule' and model.str.startswith('grounded')"
    )
    assert row["95% interval"].item() == f"[{found['low']:+.1f}, {found['high']:+.1f}]"
    assert api.compare("plan-rule", "grounded", SMALL, task="pmk")["low"] == pytest.approx(-found["high"])


def test_names_fields_folds_and_sweeps_are_resolved(small):
    for fold in (None, "1/3", "2/3", "3/3"):
        for fields in ({}, {"options": {"shrinkage": 9}}, {"modalities": "M"}):
            last = train(model="listener", fold=fold, **fields)
    found = api.compare("listener", "listener,modalities=M", SMALL, task="omk")
    assert found["games"] == 20 and found["a"].endswith("best of 2 on validation · 3 folds")
    assert "best of" not in api.compare("listener,modalities=D,shrinkage=9.0", "copy", SMALL, task="omk")["a"]
    assert api.compare("copy", last.id, SMALL, task="omk")["games"] == len(small.part("test", "3/3"))
    for a, b, message in (
        ("listner", "copy", "Did you mean 'listener'"),
        (last.id, train(model="listener", task="pmk").id, "is for pmk"),
    ):
        with pytest.raises(api.CpaError, match=message):
            api.compare(a, b, SMALL, task="omk")


@pytest.mark.parametrize(("task", "control"), [(Task.OMK, "plan-search"), (Task.KNOWLEDGE, "majority")])
def test_slices_add_up_to_the_whole_and_the_edge_table_holds_the_truth(small, task, control):
    for fold in ("1/3", "2/3", "3/3"):
        train(model="listener", task=task, fold=fold)
    pair = shown(small, "listener", control, task)
    rows = pair.edges().query("predictor == 'listener · D'")
    whole = 100 * rows["right"].mean() if task.is_tom else pair.a.f1
    for kind in ("plan size", "game length", "amount of chat", "question form" if task.is_tom else "recipes"):
        parts = [part for part in pair.slices if part.kind == kind]
        assert len(parts) > 1 and np.average(
            [s.evaluations[0].score for s in parts], weights=[s.count for s in parts]
        ) == pytest.approx(whole)
        assert all(
            s.contrast.difference == pytest.approx(s.evaluations[0].score - s.evaluations[1].score) for s in parts
        )
    if not task.is_tom:
        by_value = {part.value: part.evaluations[0].score for part in pair.slices}
        assert by_value["all stated"] > 95 > by_value["one never stated"]
        assert rows["missing"].sum() == sum(len(game.missing_edges(n)) for game in small.games for n in (1, 2))
        assert set(pair.contrast.by_game.loc[lambda gap: gap.abs() > 1e-9].index) <= set(pair.disagreements["game"])


def test_calibration_and_precision_by_hand():
    rows = pd.DataFrame(
        {"probability": [0.95, 0.95, 0.25, 0.25, 0.25, 0.25], "missing": [True, False, True, False, False, False]}
    )
    assert calibration_error(rows) == pytest.approx(2 / 6 * 0.45)
    for threshold, precision, recall in precision_recall(rows).itertuples(index=False):
        taken = rows["probability"] >= threshold
        assert [precision, recall] == pytest.approx(
            [100 * score(rows["missing"], taken) for score in (precision_score, recall_score)]
        )


def test_calibration_takes_the_probabilities_0_and_1():
    rows = pd.DataFrame({"probability": [0.0, 0.0, 1.0, 1.0], "missing": [False, True, True, True]})
    assert calibration_error(rows) == pytest.approx(2 / 4 * 0.5)
    assert calibration_error(rows.assign(missing=[True, True, False, False])) == 1


def test_the_page_and_the_command_score_a_control_on_the_same_games(small):
    before = api.compare("plan-and-words", "plan-search", SMALL, task="omk")
    for fold in ("1/3", "2/3", "3/3"):
        train(model="listener", fold=fold)
    assert api.compare("plan-and-words", "plan-search", SMALL, task="omk") == before and before["games"] == 20
    difference = api.compare("listener", "plan-search", SMALL, task="omk")["difference"]
    page = visit("compare", a="listener", b="plan-search")
    assert f"{abs(difference):.1f} points" in markup(page) and "20 test games" in markup(page)


def test_an_import_with_missing_views_says_so_wherever_it_is_scored(small):
    edges = api.predict("plan-search", SMALL, task="pmk")
    api.import_predictions(edges[edges["game"] == edges["game"].iloc[0]], SMALL, task="pmk", name="theirs")
    assert "views are missing" in " ".join(api.compare("theirs", "copy", SMALL, task="pmk")["cautions"])
    assert "views are missing" in api.result_tables(SMALL)["cpa"].attrs["source"]


def test_a_slice_and_a_disagreement_open_a_seed_that_shows_the_failure(small):
    truth = api.predict("all-candidates", SMALL, task="omk").drop(columns=["probability", "seen"])
    right, wrong = truth.assign(predicted=truth["missing"]), truth.assign(predicted=False)
    runs = [
        api.import_predictions(table, SMALL, task="omk", name="theirs", seed=seed)
        for seed, table in enumerate([right, right, wrong])
    ]
    shown = markup(visit("compare", a="theirs", b="all-candidates", part="slices", slice="recipes-all-stated"))
    assert set(re.findall(r"left=(\w+)", shown)) == {runs[2]}
    shown = markup(visit("compare", a="theirs", b="all-candidates", part="games"))
    assert runs[2] not in shown[shown.index("A alone is right") :]
