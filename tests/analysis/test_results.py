import json
from dataclasses import replace

import numpy as np
import pytest

from cpa.analysis.asking.choices import sources
from cpa.analysis.experiments.ablation import Family, ablation, largest_differences
from cpa.analysis.experiments.correlation import panels
from cpa.analysis.experiments.sensitivity import dial_gains
from cpa.analysis.scores.contrast import Verdict
from cpa.analysis.scores.controls import control_scores
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.statistics import jackknife_f1
from cpa.core.tasks import Task
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.questions import QuestionPair, Record
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus
from cpa.inside.diagnostic import PROBE_INPUTS, fit_probe
from cpa.predictors.scoring import f1, human_score, score_view
from cpa.predictors.shipped import shipped
from cpa.report.tables.numbers import score_table
from cpa.report.tables.published import published
from cpa.report.words.notes import human_note
from cpa.runs.jobs import Probing
from cpa.runs.store import JOB, statuses
from cpa.runs.worker.execute import run_now
from tests.support import BLUE, GOLD, IRON, RED, SAND, job_of, rule_rows, say, tiny_game, train

SHORT = Setup(epochs=2)


def accepted(name, task, view):
    return {row[:2] for row in rule_rows(name, task, view) if row.predicted}


def test_the_rules_by_hand():
    silent = tiny_game().view(1)
    assert accepted("plan-rule", Task.OMK, silent) == accepted("copy-else-plan", Task.OMK, silent) == {(RED, GOLD)}
    assert accepted("plan-rule", Task.PMK, silent) == {(IRON, BLUE), (SAND, BLUE)}
    assert accepted("copy", Task.OMK, silent) == accepted("copy", Task.PMK, silent) == set()
    stated = [(2, RED, IRON), (2, SAND, IRON), (2, "LIME_WOOL", IRON), (1, RED, SAND)]
    chat = [say(n, who, "Statement-Recipe", GOLD, *parts) for n, (who, *parts) in enumerate(stated)]
    view = tiny_game(*chat, say(9, 2, "Inquiry-Recipe", BLUE)).view(1)
    assert accepted("copy-else-plan", Task.OMK, view) == {(SAND, GOLD), (IRON, GOLD)}
    assert accepted("copy", Task.PMK, view) == {(IRON, BLUE), (SAND, BLUE)}


def test_the_searching_rules_by_hand():
    """Red is unused, so it goes into gold, with iron, sand or blue."""
    told = say(1, 2, "Statement-Recipe", GOLD, RED, SAND, text="gold is red + snad")
    for name in ("plan-and-moves", "plan-and-words"):
        assert accepted(name, Task.OMK, tiny_game(told).view(1)) == {(RED, GOLD), (SAND, GOLD)}
    guess = accepted("plan-search", Task.OMK, tiny_game(told).view(1))
    assert guess == accepted("plan-search", Task.OMK, tiny_game().view(1)) and (RED, GOLD) in guess and len(guess) == 2
    assert accepted("plan-search", Task.PMK, tiny_game().view(1)) == {(IRON, BLUE), (SAND, BLUE)}
    assert not accepted("plan-search", Task.PMK, replace(tiny_game(), hidden=(frozenset(),) * 2).view(1))


def test_a_control_that_needs_labels_says_so_and_is_never_the_default(folder, cpa):
    (folder / "config" / "dialogue_move_labels.json").unlink()
    labels = [source.in_words for source in sources(load_results(load_corpus(folder)), Task.OMK)]
    assert ["needs move labels" in label for label in labels] == [False] * 4 + [True] * 3
    assert "reads move labels" in cpa("predict", "copy", "--task", "omk", "--corpus", folder).err
    assert cpa("train", "--task", "omk", "--model", "listener", "--corpus", folder, "--json").json["modalities"] == "D"


def test_a_corpus_without_test_games_can_be_trained_on(folder, cpa):
    splits = json.loads((path := folder / "config" / "dataset_splits.json").read_text())
    path.write_text(json.dumps({"training": splits["training"] + splits["test"], "validation": splits["validation"]}))
    row = cpa("train", "--task", "omk", "--model", "listener", "--corpus", folder, "--json").json
    assert row["test_f1"] is None and row["validation_f1"] > 0 and score_table(load_results(load_corpus(folder))).empty


@pytest.mark.slow
def test_one_players_answers_serve_every_tom_task_and_keep_older_runs_attached(small, tmp_path):
    def written(name, keep):
        games = [replace(g, pairs=(), unpaired=tuple(s for s in g.submissions if keep(s))) for g in small.games]
        write_corpus(replace(small, games=tuple(games)), tmp_path / name, video=False)
        return load_corpus(tmp_path / name)

    corpus = written("one", lambda submission: submission.player == 1)
    job = job_of(corpus, model="grounded")
    old = run_now(replace(job, request="earlier"), "cpu")
    record = json.loads(old.text(JOB))
    record["corpus"]["answers"] = None  # As it was stored before single answers were read.
    (old.path / JOB).write_text(json.dumps(record))
    train(corpus, model="grounded", tom="status,knowledge,intention"), train(corpus, model="grounded")
    assert set(run_now(Probing(job.corpus, job.spec), "cpu").table()["task"]) == {"status", "knowledge", "intention"}
    scores = score_table(load_results(corpus)).set_index(["task", "predictor"])
    assert scores.loc[("omk", "grounded · without pop-ups · M · 2 epochs"), "runs"] == old.id != job.id
    assert scores.loc[("status", "majority"), "scored"] == sum(len(game.pairs) for game in small.part("test"))
    assert "no score here" in human_note(corpus)


def test_a_pooled_scores_game_shares_are_its_jackknife(small):
    scores = control_scores("question-only", Task.KNOWLEDGE, small)
    games = sorted(set(scores["game"]))
    without = np.array([f1(scores[scores["game"] != game]) for game in games])
    assert jackknife_f1(scores).mean() == pytest.approx(f1(scores))
    assert jackknife_f1(scores).sem() == pytest.approx(((len(games) - 1) * without.var()) ** 0.5)


def test_each_fold_chooses_its_own_setting_on_its_own_validation_games(small):
    setup = Setup(folds=3, epochs=2)
    runs = {
        fold: [train(model="grounded", fold=fold, options={"rate": r}) for r in (1e-7, 0.05, 0.008)]
        for fold in setup.fold_names
    }
    best = load_results(small).get(
        setup, Family(setup, shipped("grounded", "crafting"), "M", environment="crafting").spec("omk")
    )
    scores = {fold: max(run.status().summary["validation_f1"] for run in of_fold) for fold, of_fold in runs.items()}
    assert {run.fold: run.summary["validation_f1"] for run in best.runs} == scores and best.swept == 3


@pytest.mark.slow
def test_with_the_candidates_loss_patience_waits_out_the_flat_start():
    run = train(simulate(), loss="candidates", epochs=None)
    assert run.status().summary["validation_f1"] > 25 > run.curve()[0]["validation_f1"]


def test_a_views_scores_by_hand():
    game = tiny_game()
    rows = rule_rows("plan-rule", Task.OMK, game.view(1))
    assert score_view(rows, game, 1, Task.OMK) == pytest.approx(
        {"f1": 200 / 3, "precision": 100, "recall": 50, "exact_match": 0, "accepted": 20, "nothing_to_find": 0}
    )


def test_the_human_score_is_the_players_agreement():
    def pair(one, two):
        return QuestionPair((GOLD, GOLD), tuple(Record(0, ("self",) * 3, (answer,) * 3) for answer in (one, two)))

    game = replace(tiny_game(), pairs=(pair("YES", "YES"), pair("YES", "NO")))
    assert human_score([game], Task.STATUS) == pytest.approx(50)  # YES: F1 2/3 on three answers of four; NO: 0.
    assert human_score([tiny_game()], Task.STATUS) is None


def test_corpora_and_set_ups_are_never_pooled(small):
    train(seed=1), train(seed=42), train(seed=5, epochs=1), train(seed=6, fold="1/3")
    train(simulate(20, 3), seed=7), train(seed=8, size="paper", model="grounded"), train(seed=9, model="grounded")
    results = load_results(small)
    assert list(
        ablation(results, Family(SHORT, shipped("graph", "crafting"), "M", environment="crafting"), "omk")
        .evaluations["none"]
        .seeds
    ) == [1, 42]
    assert list(
        ablation(results, Family(SHORT, shipped("grounded", "crafting"), "M", environment="crafting"), "omk")
        .evaluations["none"]
        .seeds
    ) == [9]
    assert set(results.setups) == {SHORT, Setup(epochs=1), Setup("paper", epochs=2), Setup(folds=3, epochs=2)}


def test_a_seed_counts_once_all_its_folds_are_there_and_then_covers_every_game(small):
    family = Family(Setup(folds=3, epochs=2), shipped("grounded", "crafting"), "M", environment="crafting")
    for fold in ("1/3", "2/3", "3/3"):
        assert not ablation(load_results(small), family, "omk").evaluations
        train(model="grounded", fold=fold)
    assert ablation(load_results(small), family, "omk").evaluations["none"].by_game.shape == (1, len(small.games))


def test_overall_and_correlation_follow_from_the_runs(filled, small):
    results, family = load_results(small), Family(SHORT, shipped("grounded", "crafting"), "M", environment="crafting")
    omk, pmk, overall = (
        {subset: scored.by_game for subset, scored in ablation(results, family, measure).evaluations.items()}
        for measure in ("omk", "pmk", "overall")
    )
    assert np.allclose(overall["status"], (omk["status"] + pmk["status"]) / 2)
    found = panels(results, family)
    assert len(found) == 6
    helped = results.get(SHORT, family.spec("omk", "status")).runs
    assert found[0].seeds[0] == max(helped, key=lambda run: run.summary["validation_f1"]).spec.seed
    assert np.allclose(found[0].points["gain"], (omk["status"] - omk["none"]).loc[found[0].seeds[0]])
    assert not largest_differences(results, family, Task.OMK, "none", "none")
    assert set(results.probes[0].entry.table()["input"]) == set(PROBE_INPUTS)


def test_a_probe_reads_what_is_there_and_not_what_is_not():
    rng = np.random.default_rng(0)
    answers, splits = rng.choice(["NO", "YES"], 600), np.repeat(["training", "validation", "test"], 200)
    noise = rng.normal(size=(600, 10))
    telling = np.column_stack([noise, (answers == "YES") * 1e-3])
    assert (fit_probe(telling, answers, splits) == answers[400:]).mean() > 0.95
    assert (fit_probe(noise, answers, splits) == answers[400:]).mean() < 0.6


def test_the_published_figures_are_whole():
    assert [len(published(table)) for table in range(1, 7)] == [36, 56, 12, 32, 36, 48]
    assert published(2).query("task == 'omk' and model == 'graph' and condition == 'none'")["f1"].item() == 57.6


@pytest.mark.slow
def test_the_positive_control_helps_with_true_labels_and_not_with_shuffled_ones():
    for reveal in (0.0, 1.0):
        for seed in (1, 42, 123):
            for tom, kind in (
                ("none", "labels"),
                *(("status,knowledge,intention", k) for k in ("labels", "shuffled-labels")),
            ):
                train(
                    simulate(162, 0, reveal),
                    task="pmk",
                    model="grounded",
                    seed=seed,
                    tom=tom,
                    tom_input=kind,
                    epochs=None,
                )
    dial = dial_gains(simulate(), Setup(), statuses())
    top = {family.tom_input: gains[1].verdict for (family, _), gains in dial.items()}
    assert top["labels"] is Verdict.HELPS is not top["shuffled-labels"]
