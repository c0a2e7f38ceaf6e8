"""Sites in the shipped networks and in users', through the commands and the Python API."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import cpa as api
from cpa.core.errors import CpaError
from cpa.core.game import views_of
from cpa.core.view import candidates
from cpa.inside.concepts import PARTNER_KNOWS, all_concepts
from cpa.inside.samples import Games, sample_to_edit
from cpa.inside.untrained import undo_training
from cpa.predictors.interface.examples import Inputs
from cpa.runs.store import stored_jobs
from cpa.runs.worker import inference
from cpa.runs.worker.execute import run_now
from cpa.runs.worker.inspecting import subject_of, survey
from tests.support import ROOT, SMALL, build, train

LAYERS = [f"layer {number}" for number in range(4)]


@pytest.fixture(autouse=True)
def jobs_in_this_process(monkeypatch):
    monkeypatch.setattr(
        "cpa.runs.worker.pool.run_all", lambda jobs, *_, **options: [run_now(job, "cpu") for job in jobs]
    )


def inputs_of(model, corpus):
    return [Inputs(model.spec.visible(view)) for view in views_of(corpus.games[:4])]


def probabilities(rows):
    return [row.probability for of_view in rows for row in of_view]


@pytest.mark.parametrize(
    ("fields", "sites"),
    [
        ({"model": "grounded"}, ["input", *LAYERS]),
        ({"model": "grounded", "task": "knowledge"}, ["input", *LAYERS]),
        ({"model": "grounded", "tom": "status", "tom_input": "joint"}, ["input", *LAYERS]),
        ({"model": "graph"}, ["pair"]),
        ({"model": "graph", "options": {"scorer": "mlp"}}, ["pair"]),
    ],
)
def test_watching_changes_no_prediction_and_each_view_gets_its_own_states(small, fields, sites):
    model = build(**fields)
    subject, inputs = subject_of(model), inputs_of(model, small)
    watched = subject.edited(inputs, sites[-1], lambda states: states, lambda view: view.plan.edges)
    assert probabilities(watched) == pytest.approx(probabilities(subject.predict(inputs)), abs=1e-5)
    for item, together in zip(inputs, subject.states(inputs), strict=True):
        (alone,) = subject.states([item])
        assert list(together) == sites
        for edge in item.view.plan.edges:
            assert together[sites[-1]][edge] == pytest.approx(alone[sites[-1]][edge], abs=1e-4)


@pytest.mark.parametrize(("model", "site"), [("grounded", "layer 3"), ("graph", "pair")])
def test_an_edit_before_the_head_moves_its_edge_and_no_other(matching, encoder, model, site):
    corpus = api.load_corpus(matching)
    network = build(corpus, model=model, task="pmk", text_encoder=encoder)
    subject, inputs = subject_of(network), inputs_of(network, corpus)
    edited = subject.edited(inputs, site, np.negative, lambda view: candidates(view, "pmk")[2:3])
    for item, before, after in zip(inputs, subject.predict(inputs), edited, strict=True):
        moved = [
            one.edge
            for one, other in zip(before, after, strict=True)
            if abs(one.probability - other.probability) > 1e-5
        ]
        assert moved == candidates(item.view, "pmk")[2:3]


def test_a_tom_network_is_read_at_the_moment_asked_for(small):
    run = train(model="grounded", task="knowledge").id
    game = next(game for game in small.games if len(game.view(1).questions) > 1)
    early, late = (api.states(run, game=game.id, sites="layer 0", moment=moment) for moment in (0, 100))
    assert list(early["source"]) == list(late["source"])
    assert not np.allclose(np.stack(early["state"]), np.stack(late["state"]))


def test_the_untrained_network_has_its_first_weights_and_the_fitted_scaling(matching, encoder):
    run = train(matching, model="grounded", text_encoder=encoder, options={"redraws": 0})
    trained, undone = (inference.restore(run.id, "cpu") for _ in range(2))
    fresh = inference.untrained(run.training().spec, "cpu")
    undo_training(undone, fresh)
    assert torch.equal(undone.body.edge_input.weight, fresh.body.edge_input.weight)
    assert not torch.equal(undone.body.edge_input.weight, trained.body.edge_input.weight)
    assert torch.equal(undone.meanings.axes, trained.meanings.axes)


@pytest.mark.slow
def test_a_run_stands_for_its_seeds_and_the_commands_give_the_promised_rows(cpa):
    runs = [train(model="grounded", task="pmk", seed=seed) for seed in (1, 2)]
    train(model="grounded", task="omk")
    probed = cpa("probe", runs[0].id[:6], "--json").json
    inputs = ["trained", "untrained", "raw input", "shuffled"]
    assert [(row["site"], row["input"]) for row in probed] == [(site, name) for site in LAYERS for name in inputs]
    assert all(0 <= row["low"] <= row["auc"] <= row["high"] <= 100 and row["runs"] == 2 for row in probed)
    assert "simulated" in probed[0]["corpus"]

    erased = cpa("erase", "grounded", "--task", "pmk", "--corpus", SMALL, "--json").json
    assert [row["site"] for row in erased] == LAYERS
    assert all(row["low"] <= row["difference"] <= row["high"] for row in erased)
    assert all(row["beyond_control"] == pytest.approx(row["difference"] - row["control"]) for row in erased)
    assert erased[0]["f1"] == pytest.approx(np.mean([run.status().summary["test_f1"] for run in runs]))
    assert ["proves nothing" in row["caution"] for row in erased] == [False, False, False, True]

    stored = len(stored_jobs("jobs"))
    assert api.probe(runs[1].id)["auc"].tolist() == [row["auc"] for row in probed]
    assert "Is it used?" in cpa("erase", runs[1].id).out
    assert len(stored_jobs("jobs")) == stored == 4


def test_the_auc_is_that_of_the_stored_probe_on_the_test_games_states():
    from safetensors.numpy import load_file

    run = train(model="grounded", task="omk").id
    row = api.probe(run, sites="layer 1").iloc[0]
    states = api.states(run, sites="layer 1").query("known")
    weights = load_file(stored_jobs("jobs")[0].path / "weights.safetensors")["layer 1/weights"]
    assert not states["seen"].any()
    assert row["auc"] == pytest.approx(
        100 * roc_auc_score(states["partner_knows"], np.stack(states["state"]) @ weights), abs=0.05
    )
    assert row["low"] < row["auc"] and not row["emerged"] and "one seed" in row["caution"]


def test_probes_and_edits_are_fitted_without_the_test_games(small, monkeypatch):
    from cpa.inside import erasure
    from cpa.runs.worker import inspecting

    fitted_on = []

    def spy(site, training, rng):
        fitted_on.extend(training.games)
        return erasure.edits_at(site, training, rng)

    monkeypatch.setattr(inspecting, "edits_at", spy)
    api.erase(train(model="grounded", fold="2/4").id, sites="layer 0")
    assert set(fitted_on) == {game.id for game in small.part("training", "2/4")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "concept"),
    [
        ({"task": "knowledge"}, "knowledge"),
        ({"task": "pmk", "tom": "knowledge"}, "intention"),
        (
            {"task": "omk", "tom": "status", "tom_input": "labels", "train_corpus": "simulated:games=20,seed=3"},
            "partner-alone-knows",
        ),
    ],
)
def test_any_run_of_ours_can_be_looked_into_for_any_concept(fields, concept):
    run = train(model="grounded", **fields)
    assert set(api.probe(run.id, concept=concept, sites="layer 1")["concept"]) == {concept}
    (row,) = api.erase(run.id, concept=concept, sites="layer 1").to_dict("records")
    assert row["f1"] == pytest.approx(run.status().summary["test_f1"])


@pytest.mark.slow
def test_what_was_found_inside_travels_in_a_bundle_and_goes_into_the_report(tmp_path, monkeypatch):
    run = train(model="grounded", task="pmk").id
    found = api.probe(run), api.erase(run)
    api.pack(tmp_path / "bundle.zip", SMALL)
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "elsewhere"))
    api.unpack(tmp_path / "bundle.zip")
    monkeypatch.setattr("cpa.runs.worker.inspecting.inspect", None)
    assert found[0].equals(api.probe(run)) and found[1].equals(api.erase(run))
    names = {*api.result_tables(SMALL, epochs=2), *api.result_figures(SMALL, epochs=2)}
    for kind in ("probes", "probes-figure", "erasure", "erasure-figure", "steering"):
        assert f"{kind}-partner-knows-pmk-grounded-m-2-epochs" in names


@pytest.mark.slow
def test_one_line_gives_a_users_network_a_site():
    run = api.train(SMALL, task="omk", model=f"{ROOT / 'examples' / 'counter.py'}:Counter", epochs=3)
    probed = api.probe(run)
    # It has states for its candidates alone, so it is asked about those.
    assert set(zip(probed["site"], probed["concept"], strict=True)) == {("hidden", "partner-alone-knows")}
    assert probed["auc"][0] > 60
    assert api.states(run)["state"][0].shape == (16,)


class Marking(api.TorchPredictor):
    """Has one state for each candidate, which `mark` is given."""

    def build(self):
        self.layer = torch.nn.Linear(1, 3)

    def encode(self, inputs):
        return candidates(inputs.view, self.task)

    def forward(self, batch):
        (edges,) = batch
        return self.mark(self.layer(torch.arange(len(edges))[:, None].float()), edges)

    def decode(self, batch, output):
        return [dict(zip(batch[0], output[:, 0].sigmoid().tolist(), strict=True))]


def surveyed(small, mark):
    model = Marking("pmk")
    model.mark = mark
    training = Games("training", small.games[:2], small.environment, lambda views: list(map(Inputs, views)))
    return survey(subject_of(model), training, PARTNER_KNOWS)


def test_a_site_may_have_further_axes_and_name_its_own_edges(small):
    def mark(states, edges):
        api.site("input", states)
        api.site("first two", states[:2], edges[:2])
        return api.site("padded", states[None])[0]

    assert surveyed(small, mark) == (["input", "first two", "padded"], PARTNER_KNOWS)


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        (lambda states, edges: states, r"Marking has no sites.*cpa\.site"),
        (lambda states, edges: api.site("input", states), "Marking has no sites"),
        (lambda states, edges: api.site("h", states / 0), r"'h' has a state that is infinite or no number\. Scale"),
        (lambda states, edges: api.site("h", states[1:]), r"'h' has the shape.*cpa\.site\(name, states, edges\)"),
        (lambda states, edges: api.site("h", list(states)), "'h' is a list, but needs a tensor"),
    ],
)
def test_a_users_network_is_told_what_its_sites_lack(small, mark, message):
    with pytest.raises(CpaError, match=message):
        surveyed(small, mark)


@pytest.mark.parametrize("fields", [{"model": "listener"}, {"model": "baseline"}, {"task": "status"}])
def test_a_model_without_sites_is_refused_before_any_job(fields):
    run = train(**fields).id
    for look in (api.probe, api.erase, api.states):
        with pytest.raises(CpaError, match=r"has no sites.*Look inside grounded"):
            look(run)
    assert not stored_jobs("jobs")


def test_an_unknown_site_is_refused_with_those_that_there_are():
    run = train(model="grounded").id
    for look in (api.erase, api.states):
        with pytest.raises(CpaError, match=r"Choose from: .*layer 0, layer 1"):
            look(run, sites="layer 9")


def test_a_tom_concept_is_erased_from_the_states_that_a_cpa_network_predicts_from(small):
    model = build(model="grounded", task="pmk")
    games = Games("training", small.games, small.environment, lambda views: list(map(model.inputs_for, views)))
    subject, concept = subject_of(model), all_concepts()["knowledge"]
    fitted_on = sample_to_edit(subject, games, concept)
    view, labels = next(case for game in small.games for case in concept.cases(game, 1, small.environment))
    first = list(fitted_on.games).index(view.game)
    (at_the_end,) = subject.states([model.inputs_for(small.game(view.game).view(1))])
    assert view.duration < small.game(view.game).duration
    assert fitted_on.states["layer 2"][first] == pytest.approx(at_the_end["layer 2"][next(iter(labels))], abs=1e-4)


def test_a_site_whose_edited_edges_cannot_reach_the_answer_is_no_evidence(cpa):
    outcome = cpa("erase", train(model="graph", task="omk").id)
    assert "Erasure cannot tell" in outcome.out and "no longer reach the answer" in outcome.out


def test_naive_sampling_is_not_steered():
    run = train(model="graph", task="omk", sampling="naive").id
    assert api.erase(run, concept="partner-alone-knows")["steered_rightly"].isna().all()
