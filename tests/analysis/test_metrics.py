from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

import cpa as api
from cpa.core.metrics import METRICS, Metric
from cpa.core.tasks import weighted_f1
from cpa.environments.crafting import slices
from tests.support import ROOT, SMALL
from tests.ui.driving import assert_sound, markup, visit

PAIR = ("plan-search", "plan-rule")


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=8))
def test_each_metric_of_a_view_is_scikit_learns(edges):
    missing, predicted = zip(*edges, strict=True)
    as_sets = [{place for place, marked in enumerate(marks) if marked} for marks in (predicted, missing)]
    if_undefined = 0.0 if any(as_sets) else 1.0
    for name, theirs in (("f1", f1_score), ("precision", precision_score), ("recall", recall_score)):
        assert METRICS[name].of_view(*as_sets) == pytest.approx(
            100 * theirs(missing, predicted, zero_division=if_undefined)
        )
    assert METRICS["exact_match"].of_view(*as_sets) == 100 * (missing == predicted)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1, max_size=12))
def test_the_weighted_f1_is_scikit_learns(questions):
    answers, predicted = zip(*questions, strict=True)
    theirs = f1_score(answers, predicted, average="weighted", zero_division=0)
    assert weighted_f1(answers, predicted) == pytest.approx(100 * theirs)


def test_a_name_and_a_function_give_one_comparison_in_python_on_the_command_line_and_on_compare(cpa, no_workers):
    def exact(predicted, truth):
        return 100 * (predicted == truth)

    rows = api.predict(PAIR[0], SMALL, task="omk", split="all")
    by_hand = 100 * fmean((view["predicted"] == view["missing"]).all() for _, view in rows.groupby(["game", "player"]))
    comparisons = [
        api.compare(*PAIR, SMALL, task="omk", metric=metric) for metric in (exact, "exact match", "Exact-Match")
    ]
    comparisons.append(cpa("compare", *PAIR, "--task", "omk", "--corpus", SMALL, "--metric", "exact", "--json").json)
    numbers = {
        tuple(compared[key] for key in ("a_score", "difference", "low", "high", "p")) for compared in comparisons
    }
    assert len(numbers) == 1 and comparisons[0]["a_score"] == pytest.approx(by_hand) != comparisons[0]["a_f1"]
    page = visit("compare", a=PAIR[0], b=PAIR[1], metric="exact_match")
    assert f"A is better by {comparisons[0]['difference']:.1f} points" in markup(page)


def test_a_tom_task_has_accuracy_and_takes_a_function_of_a_views_answers():
    pair = ("question-only", "majority")
    rows = api.predict("majority", SMALL, task="status")
    run = api.train(SMALL, task="status", model="majority")
    compared = api.compare(run, pair[0], SMALL, task="status", metric="accuracy")
    assert compared["a_score"] == pytest.approx(100 * accuracy_score(rows["answer"], rows["predicted"]))
    counted = api.compare(run, pair[0], SMALL, task="status", metric=lambda predicted, truth: len(truth))
    assert counted["a_score"] == pytest.approx(rows.groupby(["game", "player"]).size().mean())


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("recal", "Did you mean 'recall'"),
        (lambda predicted, truth: float("nan"), "one finite number"),
        (lambda predicted, truth: [1], "one finite number"),
        (lambda predicted, truth: 1 / 0, r"test_metrics\.py:\d+: your metric <lambda> raised ZeroDivisionError"),
    ],
)
def test_a_faulty_metric_is_named(metric, message):
    with pytest.raises(api.CpaError, match=message):
        api.compare(*PAIR, SMALL, task="omk", metric=metric)


def test_one_new_entry_of_metrics_reaches_every_surface(monkeypatch, no_workers):
    corpus = "simulated:games=10,seed=71"  # Of this test alone, since scores are cached by corpus.
    monkeypatch.setitem(METRICS, "size", Metric("size", lambda predicted, missing: len(predicted)))
    run = api.train(corpus, task="omk", model="listener")
    accepted = api.predict(run, corpus).groupby(["game", "player"])["predicted"].sum().mean()
    assert api.compare(run, "plan-rule", corpus, task="omk", metric="size")["a_score"] == pytest.approx(accepted)
    assert api.score_table(corpus).query("runs == @run")["size"].item() == pytest.approx(accepted)
    assert f"{accepted:.1f}" in markup(visit("compare", corpus, a=run, b="plan-rule", metric="size"))


def test_one_new_slice_of_an_environment_reaches_compare(monkeypatch, no_workers):
    corpus = "simulated:games=10,seed=72"  # Of this test alone, since slices are cached by corpus.
    monkeypatch.setattr(
        slices.CraftingSlicing, "view_slices", lambda self, game, player, task: {"seat": f"seat {player}"}
    )
    page = visit("compare", corpus, a=PAIR[0], b=PAIR[1], part="slices", slice="seat-seat-2")
    assert_sound(page)
    assert "seat: seat 2" in [box.format_func(box.value) for box in page.selectbox]


def test_a_metric_in_a_file_reaches_the_command_and_its_tables(cpa, tmp_path):
    metric = f"{ROOT / 'examples' / 'jaccard.py'}:jaccard"
    words = ["compare", "copy", "all-candidates", "--task", "omk", "--corpus", SMALL, "--metric", metric]
    compared = cpa(*words, "--json").json
    edges = api.predict("all-candidates", SMALL, task="omk", split="all")
    is_right = edges["missing"] | edges["source"].isna()  # A view with no candidates has one row, and scores 1.
    by_hand = is_right.groupby([edges["game"], edges["player"]]).mean().mean()
    assert (compared["metric"], compared["b_score"]) == ("jaccard", pytest.approx(by_hand))
    assert f"jaccard {by_hand:.3f}" in cpa(*words).out
    assert "has no function called 'other'" in cpa(*words[:-1], metric.replace(":jaccard", ":other")).err


def test_a_figure_does_not_hold_a_users_metric_between_0_and_100(cpa, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", "no-chrome")
    (tmp_path / "cost.py").write_text("def cost(predicted, missing):\n    return -50 * len(predicted ^ missing)\n")
    is_held = {}
    for name, metric in {"ours": "recall", "theirs": f"{tmp_path / 'cost.py'}:cost"}.items():
        cpa("compare", *PAIR, "--task", "omk", "--corpus", SMALL, "--metric", metric, "--out", tmp_path / name)
        (figure,) = (tmp_path / name).glob("slices-figure*.html")
        is_held[name] = '"clipmin":-2' in figure.read_text(encoding="utf-8")
    assert is_held == {"ours": True, "theirs": False}


def test_exports_say_nothing_of_a_users_metric_that_holds_only_for_ours(cpa, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", "no-chrome")
    (tmp_path / "mine.py").write_text("def count(predicted, truth):\n    return len(predicted)\n")
    for task, pair in {"omk": PAIR, "status": ("majority", "question-only")}.items():
        words = ["compare", *pair, "--task", task, "--corpus", SMALL, "--out"]
        cpa(*words, tmp_path / task, "--metric", f"{tmp_path / 'mine.py'}:count")
        cpa(*words, tmp_path / f"{task} by F1")
    notes = [next((tmp_path / name).glob("compare-*.tex")).read_text() for name in ("omk", "omk by F1")]
    assert ["scores 100 there" in note for note in notes] == [False, True]
    assert [file.name for file in (tmp_path / "status").glob("slices-*.csv")] == [
        "slices-accuracy-status-majority-question-only.csv"
    ]
