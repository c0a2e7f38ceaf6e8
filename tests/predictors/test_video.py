"""Recordings as real ones are: every frame differs."""

import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2Model

import cpa
from cpa.bench.recordings import pillow_frames, write_recording
from cpa.core.stopping import Stopped, check_stop, stoppable
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.files import frame_cache, pixels
from cpa.files.video import VideoFile
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.neural import frames, images
from cpa.predictors.neural.loop import Stepper
from cpa.runs.store import LOG, StoredJob
from tests.predictors.test_devices import prepared
from tests.support import NETWORKS, job_of

FEW = "simulated:games=5,seed=2"


@pytest.fixture
def gif(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_cache, "_QUICK_BYTES", 0)
    write_recording(path := tmp_path / "play1.gif", 30, (120, 80))
    return path


def test_a_gif_is_decoded_once_for_all_sizes_and_as_pillow_decodes_it(gif, monkeypatch):
    video, progress = VideoFile(gif, 5), []
    frame_cache.decode_all([video], 2, lambda *step: progress.append(step))
    monkeypatch.setattr(pixels, "decode", lambda *_, **__: pytest.fail("decoded again"))
    frame_cache.decode_all([video], 2, lambda *step: progress.append(step))
    assert progress == [(1, 1)]
    for side in (32, 96):
        distinct, shown = frame_cache.load_frames(video, side)
        assert np.array_equal(distinct[shown], pillow_frames(gif, 6, side))


@pytest.mark.parametrize(("count", "is_used"), [(30, True), (12, False), (None, False)])
def test_only_a_valid_npz_beside_a_gif_is_used(gif, count, is_used):
    beside = gif.with_suffix(".npz")
    np.savez(beside, data=np.full((count, 96, 96, 3), (1, 2, 3), np.uint8)) if count else beside.write_bytes(b"PK")
    distinct, _ = VideoFile(gif, 5, beside=beside).frames(96)
    assert (distinct == (3, 2, 1)).all() == is_used


def test_an_array_under_the_name_of_an_npz_is_passed_over(gif):
    with (beside := gif.with_suffix(".npz")).open("wb") as file:
        np.save(file, np.zeros((30, 96, 96, 3), np.uint8))
    assert np.array_equal(VideoFile(gif, 5, beside=beside).frames(96)[0], VideoFile(gif, 5).frames(96)[0])


def test_a_changed_npz_is_not_served_from_the_cache(gif):
    for shade in (1, 2):
        np.savez(beside := gif.with_suffix(".npz"), data=np.full((30, 96, 96, 3), shade, np.uint8))
        assert (frame_cache.load_frames(VideoFile(gif, 5, beside=beside), 96)[0] == shade).all()


def test_an_npz_beside_a_gif_gives_new_runs(tmp_path):
    write_corpus(simulate(5), root := tmp_path / "games")
    corpora = [cpa.load_corpus(root)]
    for content in (b"", b"other"):
        min(root.rglob("play1*.gif")).with_suffix(".npz").write_bytes(content)
        corpora.append(corpus := cpa.load_corpus(root))
        assert corpus.stored_frames_digest
    assert len({job_of(corpus, modalities="V+M").id for corpus in corpora}) == 3


def test_work_on_other_threads_sees_a_request_to_stop(gif):
    with stoppable(gif), pytest.raises(Stopped):
        frame_cache.in_parallel(lambda video: check_stop(), [VideoFile(gif, 5)], 2, lambda *step: None)


@pytest.mark.parametrize(("size", "count"), [("compact", 600), ("compact", 2401), ("paper", 41)])
def test_the_cnn_in_pieces_equals_the_plain_one_with_its_dropout(size, count):
    cnn, side, found = frames.FrameEncoder(SIZES[size]), SIZES[size].frame_side, []
    pictures = torch.randint(256, (count, side, side, 3), generator=torch.Generator().manual_seed(0)).byte()

    def plain(whole):
        return torch.cat([cnn._encode(chunk) for chunk in whole.split(frames._PIXELS_AT_ONCE // side**2)])

    for encode in (cnn, plain):
        torch.manual_seed(0)
        cnn.zero_grad()
        (output := encode(pictures)).mean().backward()
        found.append([output, *(parameter.grad.clone() for parameter in cnn.parameters())])
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("model", NETWORKS)
def test_a_frozen_image_encoder_is_read_from_its_cache(tmp_path, monkeypatch, model):
    config = Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, image_size=112, patch_size=56)
    Dinov2Model(config).save_pretrained(encoder := tmp_path / "encoder")
    (encoder / "preprocessor_config.json").write_text("{}")
    fields = {"task": "omk", "model": model, "epochs": 1, "options": {"image_encoder": str(encoder)}}
    run = cpa.train(FEW, modalities="V+M", **fields)
    assert "Encoded 10 of 10 videos." in StoredJob(run).text(LOG)
    plain = cpa.train(FEW, task="omk", model=model, epochs=1, modalities="V+M")
    assert not cpa.predict(run, FEW)["probability"].equals(cpa.predict(plain, FEW)["probability"])
    images.image_encoder.cache_clear()
    monkeypatch.setattr(images, "load_pretrained", lambda *_, **__: pytest.fail("loaded again"))
    cpa.train(FEW, modalities="V+M", seed=2, **fields)
    with pytest.raises(cpa.CpaError, match="needs modality V"):
        cpa.train(FEW, modalities="M", **fields)


def test_a_batch_that_would_not_fit_is_split_with_the_same_gradients(monkeypatch):
    model, batch, _ = prepared("graph", "knowledge")
    Stepper(model.eval()).gradients(batch)
    whole, sizes = [parameter.grad.clone() for parameter in model.parameters()], []
    monkeypatch.setattr("cpa.predictors.graph.model._MOST_PAIRS", 1)
    model.register_forward_pre_hook(lambda module, inputs: sizes.append(len(inputs[0])))
    Stepper(model).gradients(batch)
    assert sizes == [1] * len(batch)
    torch.testing.assert_close([parameter.grad for parameter in model.parameters()], whole, atol=1e-5, rtol=1e-3)
