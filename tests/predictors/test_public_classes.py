"""Predictors in a notebook: made by hand, loaded from a run, or derived from ours."""

from collections.abc import Set

import numpy as np
import pytest
import torch

import cpa as api
from cpa.analysis.experiments.mechanisms import effects
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.core.edits import Edit
from cpa.core.tasks import Task
from cpa.predictors import Listener, option
from cpa.predictors.interface.examples import Example, Inputs, truth_of
from cpa.predictors.shipped import MODELS
from cpa.runs.store import StoredJob
from cpa.runs.worker.inference import explain_stored
from tests.support import SMALL


def probabilities(prediction):
    if isinstance(prediction, Set):
        return dict.fromkeys(prediction, 1.0)
    return {edge: value[0] if isinstance(value, tuple) else value for edge, value in prediction.items()}


def stored_probabilities(run, game, player):
    rows = StoredJob(run).table().query("game == @game.id and player == @player")
    assert not rows.empty
    return dict(zip(zip(rows["source"], rows["target"], strict=True), rows["probability"], strict=True))


def test_each_shipped_model_is_exported_and_stands_for_its_name():
    assert {name.lower() for name in api.predictors.__all__} >= set(MODELS)
    assert api.train(SMALL, task="omk", model=Listener) == api.train(SMALL, task="omk", model="listener")


@pytest.mark.parametrize(
    "fields",
    [
        {"model": "listener"},
        {"model": "listener", "tom": "knowledge", "tom_input": "labels"},
        {"model": "plan-and-words"},
        {"model": "grounded", "epochs": 1, "modalities": "M", "tom": "status"},
        {"model": "graph", "epochs": 1, "modalities": "M"},
        {"model": "baseline", "epochs": 1, "modalities": "M"},
    ],
    ids=lambda fields: " ".join(map(str, fields.values())),
)
def test_a_loaded_run_predicts_what_it_stored(small, fields):
    run = api.train(small, task="pmk", **fields)
    model = api.load(run)
    game = small.part("test")[0]
    stored = stored_probabilities(run, game, 1)
    predicted = dict.fromkeys(stored, 0.0) | probabilities(model.predict(game.view(1)))
    assert predicted == pytest.approx(stored, abs=1e-4)
    assert isinstance(model, torch.nn.Module) == ("epochs" in fields)


def test_an_import_has_no_model_to_load(small):
    run = api.import_predictions(api.predict("copy", small, task="pmk"), small, task="pmk", name="theirs")
    with pytest.raises(api.CpaError, match="has no model to ask"):
        api.load(run)


def test_a_predictor_made_by_hand_fits_and_predicts_as_its_run_does_and_stores_nothing(small, home):
    game = small.part("test")[0]
    by_hand = Listener("omk", {"shrinkage": 2}).fit_on(small).predict(game.view(2))
    assert not (home / "runs").exists()
    run = api.train(small, task="omk", model="listener", options={"shrinkage": 2})
    assert probabilities(by_hand) == pytest.approx(stored_probabilities(run, game, 2), abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("omq",), "Did you mean 'omk'"), (("omk", {"shrinkag": 1}), "shrinkage"), (("omk", None, 1.5), "valid seed")],
)
def test_a_slip_in_making_one_is_named(arguments, message):
    with pytest.raises(api.CpaError, match=message):
        Listener(*arguments)


class Cautious(Listener):
    def predict(self, view):
        chances = probabilities(super().predict(view))
        return {edge: (chance, chance > 0.9) for edge, chance in chances.items()}


def test_a_subclass_changes_the_prediction_and_keeps_the_explanation(small):
    ours, theirs = (api.train(small, task="omk", model=model) for model in (Listener, Cautious))
    table = StoredJob(theirs).table()
    assert table["predicted"].equals(table["probability"] > 0.9)
    assert not table["predicted"].equals(StoredJob(ours).table()["predicted"])
    view = small.part("test")[0].view(1)
    explanations = [explain_stored(run, small, view, Edit(), "cpu") for run in (ours, theirs)]
    assert explanations[0] == explanations[1] and explanations[0]["beliefs"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("switch", "name"), [("speakers", "knowing who spoke"), ("partner", "any evidence on what the partner lacks")]
)
def test_a_subclass_keeps_the_ablation_of_the_partner_model(switch, name):
    corpus = api.load_corpus("simulated:games=10")
    for fold in Setup(folds=5).fold_names:
        for is_on in (True, False):
            api.train(corpus, task="pmk", model=Cautious, fold=fold, options={switch: is_on})
    ((mechanism, by_measure),) = effects(load_results(corpus), Setup()).items()
    scores = api.score_table(corpus).query("model == 'Cautious'").set_index("options")["f1"]
    assert (mechanism.name, list(by_measure)) == (name, [Task.PMK])
    assert by_measure[Task.PMK].difference == pytest.approx(scores["{}"] - scores[f'{{"{switch}": false}}'])


class Generous(api.Predictor):
    """Its mechanism is off by default, and it ignores it on OMK."""

    tasks = ("omk", "pmk")

    class Options(api.Options):
        generous: bool = option(False, "Accepts every edge.", ablates="generosity", tasks=["pmk"])

    def predict(self, view):
        return set(api.candidates(view, self.task) if self.options.generous else ())


@pytest.mark.slow
def test_a_mechanism_that_is_off_by_default_is_compared_on_against_off():
    corpus = api.load_corpus("simulated:games=10")
    for fold in Setup(folds=5).fold_names:
        api.train(corpus, task="omk", model=Generous, fold=fold)
        for generous in (True, False):
            api.train(corpus, task="pmk", model=Generous, fold=fold, options={"generous": generous})
    (by_measure,) = effects(load_results(corpus), Setup()).values()
    scores = api.score_table(corpus).query("model == 'Generous' and task == 'pmk'").set_index("options")["f1"]
    assert by_measure[Task.PMK].difference == pytest.approx(scores['{"generous": true}'] - scores["{}"])
    assert by_measure[Task.PMK].difference > 0 and Task.OMK not in by_measure


class CountsMoves(api.Predictor):
    tasks = ("pmk",)

    def predict(self, view):
        has_moves = any(said.move for said in view.utterances)
        return dict.fromkeys(view.plan.edges, float(has_moves))


class AsksForMoves(CountsMoves):
    reads = "D+M"


def test_move_labels_reach_only_a_model_that_asks_for_them(small):
    view = small.games[0].view(1)
    for model, fields, expected in ((CountsMoves, {}, 0), (CountsMoves, {"modalities": "M"}, 1), (AsksForMoves, {}, 1)):
        run = api.train(small, task="pmk", model=model, **fields)
        assert StoredJob(run).table()["probability"].max() == expected
        assert set(model("pmk", **fields).predict(view).values()) == {expected}
        assert set(api.load(run).predict(view).values()) == {expected}
    assert "A reads move labels" in api.compare(run, "plan-rule", small, task="pmk")["cautions"][0]


class SeesProposals(api.Predictor):
    """Each method says whether it was given any."""

    def fit(self, training, validation):
        self.has_seen = self.probe([example.view for example in training], self.task)

    def probe(self, views, task):
        return any(said.move for view in views for said in view.utterances)

    def tom_features(self, views):
        return self.probe(views, self.task)

    def choose_plan(self, view):
        return self.probe([view], self.task)

    def predict_batch(self, batch):
        return self.probe([item.view for item in batch], self.task)

    def explain(self, inputs):
        return self.predict_batch([inputs])


@pytest.mark.parametrize(("modalities", "expected"), [(None, False), ("D+M", True)])
def test_every_method_of_a_predictor_made_by_hand_gets_only_what_it_reads(matching, modalities, expected):
    game = api.load_corpus(matching).games[0]
    view = game.view(1)
    model = SeesProposals("omk", environment="matching", modalities=modalities)
    model.fit([Example(Inputs(view), truth_of(game, 1, Task.OMK))], [])
    seen = [model.has_seen, model.probe((view,), "knowledge"), model.tom_features(views=iter([view]))]
    seen += [model.choose_plan(view), model.predict_batch([Inputs(view)]), model.explain(Inputs(view))]
    assert seen == [expected] * 6


def with_features(make):
    class Featured(api.Predictor):
        tom_inputs = ("features",)

        def tom_features(self, views):
            return [make(place) for place in range(len(views))]

        def predict_batch(self, batch):
            if self.task.is_tom:
                return [["NO"] * len(item.view.questions) for item in batch]
            return [dict.fromkeys(item.view.plan.edges, item.features["status"].max() / 131_072) for item in batch]

    return Featured


@pytest.mark.parametrize(
    ("make", "value"),
    [
        (lambda place: torch.full((2, 3), 65_536, dtype=torch.bfloat16), 65_536),
        (lambda place: torch.full((2,), 3.0, requires_grad=True) * 2, 6),
        (lambda place: np.full((1, place + 1), 70_000.0), 70_000),
    ],
    ids=["bfloat16", "gradient", "large and ragged"],
)
def test_tom_features_arrive_with_their_values(small, make, value):
    run = api.train(small, task="pmk", model=with_features(make), tom="status")
    assert set(StoredJob(run).table()["probability"]) == {value / 131_072}


def test_tom_features_that_are_not_finite_are_refused(small):
    with pytest.raises(api.CpaError, match="tom_features gave a value that is infinite"):
        api.train(small, task="pmk", model=with_features(lambda place: np.array([1e300])), tom="status")


def returning(form):
    """A model that gives each candidate edge the probability 0.75, in this form."""

    class Formed(api.Predictor):
        tasks = ("omk", "pmk")

        def predict(self, view):
            return dict(form(edge, 0.75) for edge in api.candidates(view, self.task))

    return Formed


@pytest.mark.parametrize(
    "form",
    [
        lambda edge, chance: (edge, np.array([chance])),
        lambda edge, chance: (edge, np.float32(chance)),
        lambda edge, chance: (edge, torch.tensor([[chance]])),
        lambda edge, chance: (edge, (chance, np.True_)),
        lambda edge, chance: (edge, (np.array([chance]), 1)),
    ],
)
def test_a_number_in_any_wrapping_is_that_number(small, form):
    table = StoredJob(api.train(small, task="pmk", model=returning(form))).table()
    assert set(table["probability"]) == {0.75} and table["predicted"].all()


@pytest.mark.parametrize("task", ["omk", "pmk"])
@pytest.mark.parametrize(
    ("form", "message"),
    [
        (lambda edge, chance: (edge, (1 - chance, chance)), "probabilities of no and yes, give the second alone"),
        (lambda edge, chance: (edge, (0.0, 1.0)), "probabilities of no and yes, give the second alone"),
        (lambda edge, chance: (edge, np.array([1 - chance, chance])), "must be a number from 0 to 1"),
        (lambda edge, chance: (edge, np.nan), "must be a number from 0 to 1"),
        (lambda edge, chance: (edge[::-1], chance), r"reversed edge.*An edge is \(ingredient, product\)"),
    ],
)
def test_an_output_that_could_be_misread_is_refused(small, task, form, message):
    with pytest.raises(api.CpaError, match=message):
        api.train(small, task=task, model=returning(form))


def model_with(**members):
    return type("Mine", (api.Predictor,), {"tasks": ("pmk",), "predict": CountsMoves.predict, **members})


def test_a_predict_from_a_mixin_gets_no_more_than_a_run_gives(small):
    mixin = type("Mixin", (), {"predict": CountsMoves.predict.__wrapped__})
    model = type("Mixed", (mixin, api.Predictor), {})
    assert set(model("pmk").predict(small.games[0].view(1)).values()) == {0}


@pytest.mark.parametrize(
    ("members", "modalities"),
    [
        ({"reads": "D+M", "default_reads": "d"}, "D"),
        ({"reads": "D+M", "default_reads": "M, D"}, "D+M"),
        ({"reads": "D+M", "default_reads": ("M",)}, "M"),
        ({"default_reads": "D+M"}, "D+M"),
    ],
)
def test_default_reads_may_be_spelt_as_reads_may(members, modalities):
    assert model_with(**members)("pmk").spec.modalities == modalities


def test_candidates_takes_a_task_in_any_case_and_nothing_else(small):
    view = small.games[0].view(1)
    assert api.candidates(view, "PMK") == sorted(view.plan.edges)
    with pytest.raises(api.CpaError, match="'pkm' is not a task"):
        api.candidates(view, "pkm")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"reads": "D", "default_reads": "M"}, "default_reads holds 'm'"),
        ({"threshold": 0.7}, "threshold is 0.7, but we read it as True or False"),
        ({"__init__": lambda self, *arguments: None}, r"must call super\(\).__init__"),
        ({"build": lambda self: setattr(self, "summary", "mine")}, "sets self.summary"),
        ({"fit": lambda self, *parts: setattr(self, "spec", "mine")}, "sets self.spec"),
        ({"build": lambda self: self.summary.update(best_epoch="last")}, "which we read as a number"),
    ],
)
def test_a_class_that_misuses_one_of_our_names_is_told_so(small, members, message):
    with pytest.raises(api.CpaError, match=message):
        api.train(small, task="pmk", model=model_with(**members))


def test_a_mistake_with_a_predictor_made_by_hand_names_its_remedy(small):
    assert Listener("pmk", modalities=["m", "D"]).spec.modalities == "D+M"
    with pytest.raises(api.CpaError, match=r"options=\{'shrinkage'"):
        Listener("pmk", shrinkage=2)
    with pytest.raises(api.CpaError, match=r"game\.view\(1\)"):
        Listener("pmk").predict(small.games[0])
