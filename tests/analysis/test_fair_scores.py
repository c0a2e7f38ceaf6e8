"""Which games and which runs count in a score."""

import math
import random
from contextlib import nullcontext
from dataclasses import replace

import pandas as pd
import pytest

import cpa as api
from cpa.analysis.asking.contenders import find_pair
from cpa.analysis.experiments.ablation import OVERALL, Family, ablation
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.analysis.studies.study import load_study
from cpa.core.metrics import mean_score
from cpa.core.tasks import Task
from cpa.predictors.shipped import shipped
from cpa.report.exhibits.pair import PairExhibits
from cpa.report.exhibits.study import ablation_tables
from cpa.report.tables.cells import mean_sd
from cpa.runs.jobs import training
from cpa.runs.worker.execute import run_now
from tests.analysis.memoriser import Guesser, Memoriser, f1_by_hand, predictions, renamed_copy
from tests.support import SMALL, train
from tests.ui.driving import address_of, markup, rerun, visit

FOLDS = ("1/3", "2/3", "3/3")


def trained(model=Guesser, corpus=SMALL, **fields):
    return api.train(corpus, task="pmk", model=model, **fields)


def imported(table, **fields):
    return api.import_predictions(table, SMALL, task="pmk", name="theirs", **fields)


def row_of(model, corpus=SMALL):
    (row,) = api.score_table(corpus).query("model == @model and task == 'pmk'").to_dict("records")
    return row


def learnt_games(corpus):
    return corpus.part("training") + corpus.part("validation")


def test_fold_runs_do_not_move_an_import_onto_its_own_training_games(small):
    table = predictions(small.games, "pmk", learnt_games(small))
    imported(table)
    for fold in FOLDS:
        trained(fold=fold)
    true_score = f1_by_hand(table, small.part("test"), "pmk")
    assert row_of("theirs")["f1"] == pytest.approx(true_score)
    for rival in ("Guesser", "plan-rule"):
        compared = api.compare("theirs", rival, SMALL, task="pmk")
        assert (compared["a_f1"], compared["games"]) == (pytest.approx(true_score), 4)
    cautions = api.compare("theirs", "Guesser", SMALL, task="pmk")["cautions"]
    assert "Left out: 16 test games of B, since A was fitted or chosen on them." in cautions


def test_an_import_of_the_test_games_alone_stays_on_compare(small, no_workers):
    table = predictions(small.part("test"), "pmk")
    imported(table)
    for fold in FOLDS:
        trained(fold=fold)
    page = visit("compare", task="pmk", a="theirs", b="Guesser")
    assert f"{f1_by_hand(table, small.part('test'), 'pmk'):.1f}" in markup(page) and "4 test games" in markup(page)


def test_an_import_that_was_trained_on_nothing_is_scored_on_every_fold(small):
    table = predictions(small.games, "pmk")
    imported(table, trained_on="none")
    for fold in FOLDS:
        trained(fold=fold)
    compared = api.compare("theirs", "Guesser", SMALL, task="pmk")
    assert (compared["a_f1"], compared["games"]) == (pytest.approx(f1_by_hand(table, small.games, "pmk")), 20)


def test_the_import_that_was_given_last_is_the_one_shown(small):
    first, second = (predictions(small.games, "pmk", share=share) for share in (0.2, 0.9))
    for table in (first, second, first):
        with pytest.warns(UserWarning, match="replaces the import") if api.scores(SMALL).size else nullcontext():
            imported(table)
        assert row_of("theirs")["f1"] == pytest.approx(f1_by_hand(table, small.part("test"), "pmk"))


def test_an_import_that_saw_this_whole_corpus_is_refused(small):
    with pytest.raises(api.CpaError, match="has no game left to be tested on"):
        imported(predictions(small.games, "pmk", small.games), trained_on=SMALL)


def test_correcting_what_an_import_was_trained_on_replaces_it(small, tmp_path):
    tested = small.part("test")
    table = predictions(small.games, "pmk", tested[:2])
    imported(table, trained_on="none")
    other = renamed_copy(small, {game.id: "training" for game in tested[:2]}, tmp_path / "other")
    with pytest.warns(UserWarning, match="replaces the import"):
        imported(table, trained_on=other)
    true_score = pytest.approx(f1_by_hand(table, tested[2:], "pmk"))
    assert row_of("theirs")["f1"] == true_score
    assert api.compare("theirs", "plan-rule", SMALL, task="pmk")["a_f1"] == true_score


@pytest.mark.filterwarnings("ignore:.*trained or validated on")
def test_an_import_may_not_deny_the_games_that_its_file_marks_as_seen():
    run = trained(Memoriser, fold="2/3")
    table = api.predict(run, SMALL, split="all")
    for trained_on in ("split", "none", "simulated:games=5,seed=9"):
        with pytest.raises(api.CpaError, match=r"its column seen marks .* that would be scored"):
            imported(table, trained_on=trained_on)
    again = imported(table, fold="2/3")
    test_f1 = api.scores(SMALL).set_index("run")["test_f1"]
    assert test_f1[again] == test_f1[run]


@pytest.mark.parametrize("way", ["inference", "by id", "train-corpus", "import"])
def test_a_game_is_known_by_its_content_in_another_corpus_under_another_name(small, tmp_path, way):
    tested = small.part("test")
    splits = {tested[0].id: "training", tested[1].id: "validation", small.part("training")[0].id: "test"}
    other = renamed_copy(small, splits, tmp_path / "other")
    table = predictions(small.games, "pmk", tested[:2])
    if way == "import":
        name = imported(table, trained_on=other)
    elif way == "train-corpus":
        name = trained(Memoriser, train_corpus=other)
    else:
        name = trained(Memoriser, other)
    if way == "inference":
        with pytest.warns(UserWarning, match="trained or validated on 2 of the 4 games"):
            api.predict(name, SMALL)
    compared = api.compare(name, "plan-rule", SMALL, task="pmk")
    assert (compared["a_f1"], compared["games"]) == (pytest.approx(f1_by_hand(table, tested[2:], "pmk")), 2)
    assert "A is scored on 2 of 4 test games, since it saw 2 in training or validation." in compared["cautions"]


def test_a_model_that_has_seen_every_test_game_gets_no_score(small, tmp_path):
    splits = dict.fromkeys(small.splits, "training") | {small.part("validation")[0].id: "validation"}
    run = trained(Memoriser, renamed_copy(small, splits, tmp_path / "other"))
    with pytest.raises(api.CpaError, match="share no test game that neither has seen"):
        api.compare(run, "plan-rule", SMALL, task="pmk")
    assert math.isnan(row_of("Memoriser")["f1"])
    table = api.result_tables(SMALL)["cpa"]
    assert table.loc[table["predictor"].str.startswith("Memoriser"), "PMK"].item() == "0 of 4 test games"


def test_a_copy_of_a_training_game_is_no_test_game_of_its_own_corpus(small, tmp_path):
    original = max(small.part("training"), key=lambda game: len(game.utterances))
    twin = replace(original, id="twin", utterances=original.utterances[:-1])  # The reader skips an exact copy.
    doubled = replace(small, games=(*small.games, twin), splits={**small.splits, "twin": "test"})
    corpus = renamed_copy(doubled, doubled.splits, tmp_path / "doubled")
    (warning,) = (warning for warning in corpus.warnings if "is the same game as" in warning)
    assert "copy_20" in warning
    trained(Memoriser, corpus)
    row = row_of("Memoriser", corpus)
    expected = f1_by_hand(predictions(small.games, "pmk"), small.part("test"), "pmk")
    assert (row["f1"], row["games"]) == (pytest.approx(expected), 4)


def test_the_same_plan_with_another_chat_is_another_game(small, tmp_path):
    game, talker = small.part("test")[:2]
    replayed = replace(game, id="replayed", utterances=talker.utterances)
    wider = replace(small, games=(*small.games, replayed))
    other = renamed_copy(wider, {"replayed": "training", small.part("training")[0].id: "validation"}, tmp_path / "o")
    assert api.compare(trained(Memoriser, other), "plan-rule", SMALL, task="pmk")["games"] == 4


class Tuned(api.Predictor):
    """Accepts every edge at the `good` seed, half of them with good=0, and otherwise none."""

    tasks = ("pmk",)
    seeded = True

    class Options(api.Options):
        good: int = 1

    def predict(self, view):
        edges = api.candidates(view, self.task)
        if self.options.good == 0:
            return set(edges[::2])
        return set(edges if self.seed == self.options.good else ())


def test_more_seeds_for_a_sweeps_winner_do_not_hand_the_table_to_a_loser():
    winner = [trained(Tuned, seed=1)]
    loser = trained(Tuned, options={"good": 0})
    winner += [trained(Tuned, seed=seed) for seed in (2, 3)]
    validation_f1 = api.scores(SMALL).set_index("run")["validation_f1"]
    assert validation_f1[winner].mean() < validation_f1[loser] < validation_f1[winner[0]]
    row = row_of("Tuned")
    assert (row["runs"].split(), row["seeds"], row["swept"]) == (winner, 3, 2)


def test_with_unequal_seeds_the_difference_is_that_of_the_scores_shown():
    """On the one seed that they share with most, the sign would be the other."""
    for seed in (1, 2, 3):
        trained(Tuned, seed=seed)
    for seed in (1, 4):
        trained(Guesser, seed=seed)
    tuned, guesser = row_of("Tuned"), row_of("Guesser")
    at_seed_1 = api.scores(SMALL).query("seed == 1").set_index("model")["test_f1"]
    assert at_seed_1["Tuned"] > at_seed_1["Guesser"] and tuned["f1"] < guesser["f1"]
    compared = api.compare("Tuned", "Guesser", SMALL, task="pmk")
    assert compared["difference"] == pytest.approx(tuned["f1"] - guesser["f1"])
    differences = api.result_tables(SMALL)["cpa-differences"].set_index(["model", "against"])
    assert differences.loc[(tuned["predictor"], guesser["predictor"]), "difference"] == round(compared["difference"], 1)


def test_half_way_through_a_study_each_verdict_is_about_the_scores_beside_it(small):
    for task, tom, seeds in (("omk", "none", (1, 2, 3)), ("pmk", "none", (1, 2)), ("omk", "status", (1, 2))):
        for seed in seeds:
            train(model="grounded", task=task, tom=tom, tom_input="labels", seed=seed, epochs=1)
    family = Family(Setup(epochs=1), shipped("grounded", "crafting"), "M", "labels", environment="crafting")
    scores, _, verdicts = (exhibit.content for exhibit in ablation_tables(load_results(small), (family,)))
    cells = scores.set_index("ToM input").rename(columns=lambda name: name.label)["OMK: grounded, M"]
    assert cells["Status"].text.endswith("(2 seeds)")
    assert verdicts["difference"].item() == round(cells["Status"].numbers[""] - cells["no ToM"].numbers[""], 1)
    assert not ablation(load_results(small), family, OVERALL).evaluations  # Its tasks have unequal seeds.


def test_one_seed_gives_no_interval_and_no_p_anywhere(cpa):
    run = trained()
    for name in (run, "Guesser"):
        compared = cpa("compare", name, "plan-rule", "--task", "pmk", "--corpus", SMALL, "--json").json
        assert [compared[key] for key in ("low", "high", "p", "verdict")] == [None, None, None, "inconclusive"]
        assert "A has one seed" in compared["cautions"][0]
    assert math.isnan(row_of("Guesser")["low"])


def test_partial_folds_are_shown_aside_and_a_partial_seed_is_named():
    trained(fold="1/3")
    table = api.result_tables(SMALL, folds=3)["cpa"]
    assert table["PMK"].iloc[0] == f"{row_of('Guesser')['f1']:.1f} on 1 of 3 folds"
    assert "has only 1 of 3 folds" in table.attrs["source"] and not row_of("Guesser")["whole"]
    for fold in FOLDS:
        trained(fold=fold, seed=2)
    row = row_of("Guesser")
    assert (row["games"], row["seeds"]) == (20, 1) and "has 1 of 3 folds at seed 1, which is left" in row["cautions"]


def test_a_failed_run_is_mentioned_wherever_its_score_would_count(no_workers):
    with pytest.raises(api.CpaError, match="an unlucky seed"):
        trained(seed=13)
    with pytest.raises(api.CpaError, match="has 1 run that failed"):
        api.compare("Guesser", "plan-rule", SMALL, task="pmk")
    for seed in (1, 2):
        trained(seed=seed)
    texts = [
        row_of("Guesser")["cautions"],
        " ".join(api.compare("Guesser", "plan-rule", SMALL, task="pmk")["cautions"]),
        api.result_tables(SMALL)["cpa"].attrs["source"],
        markup(visit("overview")),
    ]
    assert all("1 run that failed" in text for text in texts)


def test_the_mean_over_the_views_of_predict_is_the_score():
    corpus = api.load_corpus("simulated:games=60,seed=1")
    table = api.predict("plan-search", corpus, task="omk", split="all")
    assert table["source"].isna().any()  # A view with nothing to judge.

    def f1(rows):
        size = rows["predicted"].sum() + rows["missing"].sum()
        return 200 * (rows["predicted"] & rows["missing"]).sum() / size if size else 100

    by_view = table.groupby(["game", "player"]).apply(f1)
    compared = api.compare("plan-search", "plan-rule", corpus, task="omk")
    assert (len(by_view), by_view.mean()) == (120, pytest.approx(compared["a_f1"]))


def test_a_score_rounds_alike_in_whatever_order_it_was_summed():
    above, below = math.nextafter(81.25, 100), math.nextafter(81.25, 0)
    assert f"{above:.1f}" != f"{below:.1f}"
    texts = {f"{mean_score([score]):.1f}" for score in (above, below)}
    texts |= {mean_sd(pd.Series({-1: score})).text for score in (above, below)}
    assert texts == {"81.2"}


@pytest.mark.parametrize("margin", [math.nan, math.inf, -5, "2", True])
def test_a_margin_must_be_a_number_of_points(margin):
    with pytest.raises(api.CpaError, match="The margin is"):
        api.compare("plan-rule", "copy", SMALL, task="pmk", margin=margin)


@pytest.mark.parametrize("margin", ["nan", "-5"])
def test_the_command_refuses_such_a_margin_too(cpa, margin):
    outcome = cpa("compare", "plan-rule", "copy", "--task", "pmk", "--corpus", SMALL, f"--margin={margin}")
    assert outcome.code == 2 and "margin" in outcome.err


@pytest.mark.parametrize(
    ("model", "field", "value", "reason"),
    [
        ("listener", "epochs", 5, "listener is no network"),
        ("listener", "size", "paper", "listener is no network"),
        ("listener", "seed", 7, "listener needs no seed"),
        ("listener", "tom_input", "labels", "the run has no ToM input"),
        ("plan-rule", "train_games", 3, "plan-rule does not train"),
    ],
)
def test_a_field_that_does_not_apply_is_named(cpa, model, field, value, reason):
    with pytest.warns(UserWarning, match=f"has no effect here, since {reason}"):
        trained(model, **{field: value})
    flag = f"--{field.replace('_', '-')}"
    assert reason in cpa("train", "--task", "pmk", "--model", model, flag, value, "--corpus", SMALL).err


def test_a_split_beside_a_game_is_named(small):
    with pytest.warns(UserWarning, match="split has no effect here"):
        api.predict("plan-rule", SMALL, task="pmk", game=small.games[0].id, split="all")


def test_the_partner_models_folds_leave_the_pages_where_they_were(no_workers):
    for fold in Setup(folds=5).fold_names:
        for partner in (True, False):
            trained("listener", fold=fold, options={"partner": partner})
    page = visit("overview")
    (selector,) = (box for box in page.selectbox if box.label == "Set-up")
    assert selector.options == ["one fixed split, small networks", "5-fold cross-validation, small networks"]
    assert selector.value == selector.options[0]
    assert address_of(rerun(selector.select_index(1)))["setup"] == "compact_folds-5"


def test_train_games_are_a_seeded_subset_and_a_larger_one_holds_a_smaller(small):
    def remembered(**fields):
        table = api.predict(trained(Memoriser, **fields), SMALL, split="training")
        games = set(table.loc[table["probability"].isin([0, 1]), "game"])
        assert games == set(table.loc[table["seen"], "game"])
        return games

    with pytest.warns(UserWarning, match="trained or validated on"):
        three, six, other_three = (
            remembered(train_games=3),
            remembered(train_games=6),
            remembered(train_games=3, seed=2),
        )
    assert (len(three), len(six)) == (3, 6) and three < six and other_three != three
    with pytest.raises(api.CpaError, match="12 training games"):
        trained(Memoriser, train_games=13)


def test_with_a_train_corpus_a_run_is_validated_on_that_corpus():
    other = "simulated:games=15,seed=9"
    transferred = trained(train_corpus=other)
    at_home = trained(corpus=other)
    here = api.scores(SMALL).set_index("run").loc[transferred]
    there = api.scores(other).set_index("run").loc[at_home]
    assert (here["training_f1"], here["validation_f1"]) == (there["training_f1"], there["validation_f1"])


class Gambler(api.Predictor):
    tasks = ("pmk",)
    seeded = True

    def predict(self, view):
        return {edge: random.random() for edge in api.candidates(view, self.task)}


def test_a_model_that_draws_as_it_predicts_has_one_score_on_another_corpus(small):
    run = trained(Gambler, "simulated:games=5,seed=9")
    by_hand = f1_by_hand(api.predict(run, SMALL), small.part("test"), "pmk")
    assert api.compare(run, "plan-rule", SMALL, task="pmk")["a_f1"] == pytest.approx(by_hand)


def test_compare_plots_the_score_against_the_number_of_training_games(small, cpa, tmp_path):
    (tmp_path / "sizes.toml").write_text(
        'task = "pmk"\nmodel = "listener"\nseed = [1, 2]\n[[grid]]\ntrain-games = [2, 6, "none"]'
    )
    for spec in load_study(str(tmp_path / "sizes.toml"), small).specs:
        run_now(training(spec, small), "cpu")
    results = load_results(small)
    figure = PairExhibits(results, *find_pair(results, Task.PMK, "listener", "plan-rule")).training_games.content
    rows = api.score_table(SMALL).query("model == 'listener'").sort_values("train_games")
    assert list(figure.data[0].x) == [2, 6, 12] and list(figure.data[0].y) == pytest.approx(rows["f1"].tolist())
