"""`grounded` outside crafting, redrawn games, and the learned kinds of ToM input."""

import json
import random
from collections import Counter
from dataclasses import replace
from itertools import count

import pytest
import torch

import cpa
from cpa.analysis.scores.results import load_results
from cpa.core.game import target_answers, target_edges, views_of
from cpa.core.splits import TEST, TRAINING
from cpa.core.tasks import Task, edge_f1
from cpa.environments.matching.environment import MATCHING, Matching
from cpa.predictors import Grounded, mentions_in, text_vectors
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.neural.loop import Encoded, epoch_examples
from cpa.report.words.headline import tom_sentences
from cpa.runs import predicting
from cpa.runs.jobs import why_untrainable
from cpa.runs.store import StoredJob
from cpa.runs.worker import inference
from tests.matching_games import invented_game, invented_line, write_lines
from tests.support import build, job_of, predict, train

KNOWLEDGE = Task.KNOWLEDGE


@pytest.fixture
def fields(encoder):
    return {"model": "grounded", "text_encoder": encoder, "options": {"redraws": 18}}


@pytest.fixture
def trained_on(monkeypatch):
    """The examples that each fit of a network was given, by its task."""
    examples = {}
    usual = cpa.TorchPredictor.fit

    def fit(self, training, validation):
        examples[self.task] = training
        usual(self, training, validation)

    monkeypatch.setattr(cpa.TorchPredictor, "fit", fit)
    return examples


def test_a_redrawn_game_keeps_its_chat_and_its_named_cells_and_has_targets_of_its_own():
    game = invented_game(1)
    named = {mention.edge for mention in mentions_in(game.view(1))}

    def cell(of, edge):
        return of.values[edge], of.sees(1, edge), of.sees(2, edge)

    redrawn = [MATCHING.redraw(game, named, random.Random(seed)) for seed in range(5)]
    for other in redrawn:
        assert (other.id, other.utterances) == (game.id, game.utterances)
        assert all(cell(other, edge) == cell(game, edge) for edge in named)
        assert Counter(cell(other, edge) for edge in game.values) == Counter(cell(game, edge) for edge in game.values)
    assert len({other.plan_edges for other in [game, *redrawn]}) == 6


@pytest.mark.parametrize("fold", [None, "2/3"])
def test_only_training_games_are_redrawn(matching, fields, monkeypatch, fold):
    corpus, redrawn = cpa.load_corpus(matching), []
    usual = Matching.redraw
    monkeypatch.setattr(
        Matching, "redraw", lambda self, game, *rest: redrawn.append(game.id) or usual(self, game, *rest)
    )
    train(corpus, task="pmk", tom="knowledge", tom_input="guesses", fold=fold, **fields)
    assert set(redrawn) == {game.id for game in corpus.part(TRAINING, fold)}


def test_an_environment_that_cannot_redraw_gives_no_further_examples(small):
    model = build(model="grounded")
    assert model.redrawn(predicting.examples(model.spec, small, TRAINING), 10) == []


def test_redrawn_games_take_turns_and_real_ones_alone_all_come_in_each_epoch():
    examples = [Encoded(number, None, None, is_redrawn=number >= 4) for number in range(30)]
    epochs = epoch_examples(examples, 10, random.Random(1))
    assert sorted(example.encoded for _ in range(3) for example in next(epochs)) == list(range(30))
    assert next(epoch_examples(examples[:4], 2, random.Random(1))) == examples[:4]


@pytest.mark.slow
@pytest.mark.parametrize("task", ["omk", "pmk", "knowledge"])
@pytest.mark.parametrize("tom_input", ["features", "guesses"])
def test_what_a_player_cannot_see_moves_none_of_their_probabilities(matching, fields, task, tom_input):
    corpus = cpa.load_corpus(matching)
    tom = {} if task == "knowledge" else {"tom": "knowledge", "tom_input": tom_input}
    model = cpa.load(train(corpus, task=task, **tom, **fields).id)
    game = corpus.part(TEST)[0]
    table = tuple(value if game.sees(1, cell) else 99 - value for cell, value in game.values.items())
    other = replace(game, table=table, seen=(game.seen[0], frozenset(game.values) - game.seen[1]), scales=(2.5, 1))
    assert other.plan_edges != game.plan_edges
    assert model.predict(other.view(1)) == model.predict(game.view(1)) != model.predict(game.view(1).until(0))


def test_it_learns_from_the_chat_which_cells_a_player_lacks(tmp_path, encoder):
    corpus = cpa.load_corpus(write_lines(tmp_path / "optimization.jsonl", map(invented_line, range(1, 41))))
    run = train(corpus, model="grounded", text_encoder=encoder, epochs=8, options={"redraws": 300})
    model, games = cpa.load(run.id), corpus.part(TEST)

    def hits(views):
        found = [{row.edge for row in rows if row.predicted} for rows in predict(model, list(map(Inputs, views)))]
        targets = [target_edges(corpus.game(view.game), view.player, Task.OMK) for view in views]
        return sum(map(edge_f1, found, targets)) / len(views)

    views = views_of(games)
    assert hits(views) > hits([replace(view, utterances=()) for view in views]) + 20


def test_each_games_guesses_come_from_a_model_that_never_saw_it(matching, fields):
    corpus = cpa.load_corpus(matching)
    run = train(corpus, task="pmk", tom="knowledge", tom_input="guesses", **fields)
    spec, feeders = run.training().spec, [StoredJob(need) for need in run.needs()]
    for item in inference.all_inputs(spec, run.needs(), corpus, "cpu"):
        feeder = feeders[spec.cross_fit_part(item.view.game) - 1]
        assert item.view.game not in [game.id for game in feeder.training().spec.fitting_games(corpus)[TRAINING]]
        stored = feeder.table().query("game == @item.view.game and player == @item.view.player")
        answers, chances = zip(*item.guesses[KNOWLEDGE], strict=True)
        assert list(answers) == list(stored["predicted"])
        assert chances == pytest.approx(list(stored["probability"]), abs=1e-4)
    # Those models saw fewer games, so no table may take them for the Knowledge model.
    assert [source.task for source in load_results(corpus).runs] == [Task.PMK]


def test_cross_fitting_is_refused_where_no_training_game_would_be_left(matching, fields):
    corpus = cpa.load_corpus(matching)
    spec = job_of(corpus, task="pmk", tom="knowledge", tom_input="guesses", **fields).spec
    assert "too few training games" in why_untrainable(replace(spec, train_games=1), corpus)


@pytest.mark.parametrize("tom_input", ["labels", "shuffled-labels"])
def test_a_redrawn_game_gets_labels_of_its_own(matching, fields, trained_on, tom_input):
    train(matching, task="pmk", tom="knowledge", tom_input=tom_input, **fields)
    redrawn = [example for example in trained_on[Task.PMK] if example.is_redrawn]
    right = [e.inputs.labels[KNOWLEDGE] == target_answers(e.truth.game, e.view.player, KNOWLEDGE) for e in redrawn]
    assert len(right) == 36 and (all(right) if tom_input == "labels" else sum(right) < 6)


def test_a_redrawn_game_gets_features_of_its_own(matching, fields, trained_on):
    run = train(matching, task="pmk", tom="knowledge", **fields)
    example = trained_on[Task.PMK][-1]
    (expected,) = inference.tom_features(run.needs()[0], [example.view], "cpu")
    assert example.is_redrawn and example.inputs.features[KNOWLEDGE] == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("on_matching", [True, False])
def test_every_arm_of_an_ablation_has_the_same_size_start_and_steps(matching, small, fields, on_matching):
    corpus = cpa.load_corpus(matching) if on_matching else small
    arms = [{}, *({"tom": "knowledge", "tom_input": kind} for kind in ("features", "guesses", "joint", "labels"))]
    plain, *others = (build(corpus, task="pmk", **fields, **arm).state_dict() for arm in arms)
    assert all(torch.equal(plain[name], other[name]) for other in others for name in {*plain, *other})
    runs = [train(corpus, task="pmk", epochs=3, **fields, **arm) for arm in arms]
    assert {len(run.curve()) for run in runs} == {3}
    assert len({json.dumps(run.table()["probability"].tolist()) for run in runs}) == len(arms)


def test_joint_training_learns_the_answers_and_is_given_none(matching, fields):
    joint, plain = (train(matching, task="pmk", tom=tom, tom_input="joint", **fields) for tom in ("knowledge", "none"))
    assert joint.needs() == []
    counted = [cpa.load(run.id).answer_heads["knowledge"].shares.sum() for run in (joint, plain)]
    assert counted[0] > counted[1] == 2
    inputs = cpa.load(joint.id).inputs_for(invented_game(1).view(1))
    assert inputs == Inputs(inputs.view)


def test_a_users_model_gets_mentions_vectors_and_redrawn_games(matching, encoder):
    class Mine(cpa.Predictor):
        def fit(self, training, validation):
            self.examples = self.redrawn(training, 5)

    corpus = cpa.load_corpus(matching)
    examples = Mine("omk", environment="matching").fit_on(corpus).examples
    assert len(examples) == 10 and not any(said.move for example in examples for said in example.view.utterances)
    assert all(e.truth.missing == target_edges(e.truth.game, e.view.player, Task.OMK) for e in examples)
    mentions = mentions_in(examples[0].view)
    assert text_vectors([mention.text for mention in mentions], encoder).shape == (len(mentions), 16)


@pytest.mark.slow
def test_a_study_runs_from_python_with_a_class_as_its_model(matching, encoder, tmp_path):
    class Shallow(Grounded):
        class Options(cpa.Options):
            layers: int = 1
            redraws: int = 0

    study = tmp_path / "mine.toml"
    study.write_text('task = "pmk"\ntom = ["none", "knowledge"]\ntom-input = "joint"\nepochs = 1', encoding="utf-8")
    runs = cpa.study(study, matching, model=Shallow, text_encoder=encoder)
    assert runs[["model", "tom", "state"]].values.tolist() == [
        ["Shallow", tom, "finished"] for tom in ("none", "knowledge")
    ]
    assert set(runs["run"]) == set(cpa.scores(matching)["run"])


@pytest.mark.slow
def test_a_study_from_python_runs_on_workers_and_says_what_it_left_out(matching, tmp_path):
    study = tmp_path / "mine.toml"
    study.write_text('model = "listener"\ntask = ["omk", "status"]', encoding="utf-8")
    with pytest.warns(UserWarning, match="no Status task"):
        runs = cpa.study(study, matching, folds=3, workers=1)
    assert list(runs["fold"]) == ["1/3", "2/3", "3/3"] and runs["test_f1"].notna().all()


def test_with_redrawn_games_no_early_epoch_is_kept(matching, fields, monkeypatch):
    losses = count()
    monkeypatch.setattr("cpa.predictors.neural.loop.validate", lambda model, examples: (next(losses), 50.0))
    kept = [
        train(matching, task=task, epochs=8, **fields).status().summary["best_epoch"] for task in ("pmk", KNOWLEDGE)
    ]
    assert kept == [7, 1]


def test_the_headline_answers_from_our_network_and_does_not_repeat_itself(matching, fields):
    for task in ("omk", "pmk"):
        for model in ({"model": "graph", "text_encoder": fields["text_encoder"]}, fields):
            for tom in ("none", "knowledge"):
                train(matching, task=task, tom=tom, **model)
        train(matching, task=task, tom="knowledge", tom_input="joint", **fields)
    results = load_results(cpa.load_corpus(matching))
    _, features = tom_sentences(results, results.setups[0])
    assert "our network" in features.lower() and "learned ToM features" in features
