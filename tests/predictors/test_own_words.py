"""Every model and control on games in a lab's own words, and on large plans."""

import pytest

import cpa as api
from cpa.analysis.scores.controls import controls_of
from cpa.core.errors import CpaError
from cpa.core.game import target_edges
from cpa.core.tasks import PAPERS_TASKS, Task, edge_f1
from cpa.environments.crafting.made_up import told_game
from cpa.environments.crafting.plan import made_from
from cpa.environments.extensions.prompts import Prompts
from cpa.files import limits
from cpa.predictors import Graph, Inputs, Listener
from cpa.predictors.prompted import prompts, reading
from tests.lab_games import write_lab
from tests.support import NETWORKS, SMALL, build, predict, rule_rows, train


@pytest.fixture
def lab(tmp_path):
    return write_lab(tmp_path / "lab")


@pytest.mark.slow
@pytest.mark.parametrize("task", ["omk", "pmk", "knowledge", "intention"])
@pytest.mark.parametrize("model", ["listener", *NETWORKS])
def test_a_model_trains_on_them_and_predicts_on_games_with_other_names(lab, tmp_path, encoder, model, task):
    run = train(lab, model=model, task=task, modalities="D+M", text_encoder=encoder, epochs=1)
    with pytest.warns(UserWarning, match="trained or validated on"):
        again = api.predict(run.id, lab, split="all")
    assert again["probability"].tolist() == pytest.approx(run.table()["probability"].tolist(), abs=1e-4, nan_ok=True)
    assert api.predict(run.id, SMALL)["probability"].between(0, 1).any()


def test_every_control_scores_them(lab):
    corpus = api.load_corpus(lab)
    scores = api.score_table(corpus).groupby(["task", "model"])["f1"].mean()
    assert set(scores.index) == {
        (task, name) for task in PAPERS_TASKS for name in controls_of(task, corpus.environment)
    }
    assert scores["omk", "plan-and-moves"] == 100 > scores["omk", "plan-search"] > scores["omk", "all-candidates"]


def test_a_run_carries_its_names_to_a_machine_without_its_games(lab, tmp_path, monkeypatch):
    run = train(lab, model="graph", epochs=1)
    expected = api.predict(run.id, SMALL)
    api.pack(tmp_path / "runs.zip", lab)
    lab.rename(tmp_path / "gone")
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "other"))
    api.unpack(tmp_path / "runs.zip")
    assert api.predict(run.id, SMALL).equals(expected)


def test_a_network_made_by_hand_takes_the_names_of_the_corpus_that_it_is_fitted_on(lab):
    corpus = api.load_corpus(lab)
    model = Graph("intention", modalities="M", epochs=1).fit_on(corpus)
    (answer,) = model.predict(corpus.games[0].view(1))[0]
    assert answer in corpus.environment.answers[Task.INTENTION] and "GOLD_BLOCK" not in model.answers


def test_a_language_model_is_asked_and_read_in_their_words(lab):
    corpus = api.load_corpus(lab)
    game, environment = corpus.games[0], corpus.environment
    text = prompts.filled(
        prompts.TEMPLATE, environment, game.view(1), Prompts.of(environment).edge_request(game.view(1), Task.OMK)
    )
    assert "Minecraft" not in text and "block" not in text and "? + ?" not in text
    reply = Prompts.of(environment).edge_reply(game.missing_edges(1), Task.OMK)
    assert reading.read_edges(reply, game.view(1), Task.OMK, environment) == game.missing_edges(1)


@pytest.mark.parametrize("in_pairs", [True, False])
@pytest.mark.parametrize("size", [12, 70, limits.TABLE_NODES])
def test_the_listener_finds_what_was_plainly_told(lab, size, in_pairs):
    game = told_game(1, size, in_pairs=in_pairs)
    for task in (Task.OMK, Task.PMK):
        listener = Listener(task).fit_on(api.load_corpus(lab))
        accepted = {edge for edge, (_, is_accepted) in listener.predict(game.view(1)).items() if is_accepted}
        assert edge_f1(accepted, target_edges(game, 1, task)) >= 95
    assert size < 70 or "approximate" in listener.explain(Inputs(game.view(1))).title


@pytest.mark.parametrize("in_pairs", [True, False])
def test_with_no_chat_the_search_still_gives_a_whole_plan(in_pairs):
    view = told_game(2, 40, in_pairs=in_pairs, told=0).view(1)
    for rows in (rule_rows("plan-search", Task.OMK, view), predict(build(model="listener"), [Inputs(view)])[0]):
        recipes = {made: [r.source for r in rows if r.predicted and r.target == made] for made in view.plan.hidden}
        assert all(len(parts) in view.plan.recipe_sizes for parts in recipes.values())
        assert made_from(view.plan.recipes | recipes, view.plan.goal) == set(view.plan.materials)


def test_the_baseline_says_when_a_plan_is_larger_than_it_was_built_for():
    with pytest.raises(CpaError, match="has room for plans of 21 materials"):
        predict(build(model="baseline"), [Inputs(told_game(0, 30).view(1))])
