"""Whole runs, in this process."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest
import torch
from safetensors.numpy import load_file

from cpa.analysis.studies.study import load_study, plan_study
from cpa.core.errors import CpaError
from cpa.core.game import views_of
from cpa.core.view import candidates
from cpa.environments.crafting.simulator import simulate
from cpa.predictors.neural.text import TextEncoder
from cpa.predictors.scoring import f1, score
from cpa.runs.jobs import Inference, Training
from cpa.runs.store import SCORES, StoredJob, stored_jobs
from cpa.runs.worker import inference
from cpa.runs.worker.execute import run_now
from cpa.runs.worker.work import _train
from tests.support import NETWORKS, job_of, train, with_other_secrets

FEW = simulate(5, 11)


@pytest.mark.slow
def test_every_kind_of_run_in_the_paper_study_trains_and_judges_each_view(encoder):
    plan = plan_study(load_study("paper", simulate(5), seed=1, epochs=1, text_encoder=encoder), FEW)
    assert len(plan.runs) == 92 and not plan.impossible
    for job in plan.jobs:
        run = run_now(job, "cpu")
        if isinstance(job, Training):
            task, table = job.spec.task, run.table()
            judged = {
                (v.game, v.player) for v in views_of(FEW.games) if (v.questions if task.is_tom else candidates(v, task))
            }
            assert set(zip(table["game"], table["player"], strict=True)) == judged, job.name.label
            assert table["probability"].nunique() > 1 and run.curve()[0]["loss"] > 0, job.name.label
            assert run.status().summary["test_f1"] == f1(score(table, task, FEW.part("test"), FEW.splits))


@pytest.mark.slow
@pytest.mark.parametrize("model", NETWORKS)
def test_each_model_finishes_an_epoch_at_paper_size_with_all_modalities(model, encoder):
    run = train(simulate(3, 11), model=model, size="paper", modalities="D+V+M", text_encoder=encoder, epochs=1)
    assert len(run.curve()) == 1 and run.training().spec.text_encoder.startswith(encoder)


def test_a_cpa_run_brings_in_its_tom_runs_and_computes_their_features_once(monkeypatch):
    run = train(FEW, tom="status,intention", fold="2/5")
    feeders = [StoredJob(need).training().spec for need in run.needs()]
    assert [(spec.task, spec.fold) for spec in feeders] == [("status", "2/5"), ("intention", "2/5")]
    monkeypatch.setattr(inference, "tom_features", None)
    train(FEW, task="pmk", tom="status", fold="2/5")
    assert len(stored_jobs()) == 4


def test_the_kept_epoch_is_the_best_on_validation():
    run = train(task="status", epochs=8)
    best = max(row["validation_f1"] for row in run.curve())
    assert run.status().summary["validation_f1"] == pytest.approx(best)


@pytest.mark.parametrize("model", NETWORKS)
def test_the_test_games_secrets_reach_neither_the_weights_nor_the_predictions(model):
    """Through a whole run, which holds the full games. Only player 1's view stays the same."""

    def weights(corpus):
        entry = StoredJob.create(job := job_of(corpus, model=model))
        _train(entry, job.spec, corpus, "cpu")
        rows = pd.read_parquet(entry.path / "predictions.parquet").query("player == 1").to_numpy().tolist()
        return (entry.path / "weights.safetensors").read_bytes(), rows

    changed = replace(FEW, games=tuple(with_other_secrets(g, 1) if g in FEW.part("test") else g for g in FEW.games))
    assert changed.digest != FEW.digest and weights(changed) == weights(FEW)


@pytest.mark.parametrize("model", NETWORKS)
def test_inference_repeats_the_stored_predictions_and_keeps_the_runs_fold(model):
    run = train(FEW, model=model, tom="knowledge", fold="3/5")
    inferred = run_now(Inference(run.training().corpus, run.id), "cpu")
    assert set(inferred.table(SCORES)["game"]) == {game.id for game in FEW.part("test", "3/5")}
    stored = run.table().merge(inferred.table(), on=["game", "player", "source", "target"])
    assert len(stored) == len(inferred.table())
    assert stored["probability_x"].tolist() == pytest.approx(stored["probability_y"].tolist(), abs=1e-3)


def test_each_message_is_encoded_once_and_kept_on_disk(encoder, monkeypatch):
    first = TextEncoder(encoder)(["red on blue", "hi", "red on blue"])
    assert torch.equal(first[0], first[2]) and not torch.equal(first[0], first[1])
    monkeypatch.setattr(TextEncoder, "_load", None)
    assert torch.equal(TextEncoder(encoder)(["hi"])[0], first[1])


def test_other_weights_in_an_encoders_folder_make_another_run(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    fields = {"modalities": "D", "text_encoder": str(folder), "epochs": 1}
    asked, weights = job_of(FEW, **fields), folder / "model.safetensors"
    original = weights.read_bytes()
    inference.save_arrays({name: -tensor for name, tensor in load_file(weights).items()}, weights)
    with pytest.raises(CpaError, match="has changed since the run was asked for"):
        run_now(asked, "cpu")
    changed = train(FEW, **fields)
    weights.write_bytes(original)
    restored = train(FEW, **fields)
    assert restored.id == asked.id != changed.id and not restored.table().equals(changed.table())


def test_an_encoder_that_cannot_be_had_fails_its_run_with_advice(tmp_path):
    with pytest.raises(CpaError, match=r"could not be downloaded or loaded.*--text-encoder"):
        train(FEW, modalities="D", text_encoder=str(tmp_path / "no" / "such" / "model"))
