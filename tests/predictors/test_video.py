"""Recordings as real ones are: every frame differs."""

import numpy as np
import pytest
import torch
from PIL import Image
from transformers import Dinov2Config, Dinov2Model

import cpa
from cpa.core.errors import FormatError
from cpa.core.stopping import Stopped, check_stop, stoppable
from cpa.files import frame_cache, pixels
from cpa.files.video import VideoFile
from cpa.predictors.neural import images
from cpa.predictors.neural.loop import Stepper
from cpa.runs.store import LOG, StoredJob
from tests.predictors.test_devices import prepared
from tests.support import NETWORKS

FEW = "simulated:games=5,seed=2"


def noise(seed):
    return np.random.default_rng(seed).integers(0, 4, (80, 120, 3), np.uint8) * 80


@pytest.fixture
def gif(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_cache, "_QUICK_BYTES", 0)
    first, *rest = (Image.fromarray(noise(number)) for number in range(30))
    first.save(path := tmp_path / "play1.gif", save_all=True, append_images=rest, duration=170)
    return path


def test_a_gif_is_decoded_once_for_all_sizes_to_a_frame_a_second(gif, monkeypatch):
    video, progress = VideoFile(gif, 5), []
    frame_cache.decode_all([video], 2, lambda *step: progress.append(step))
    monkeypatch.setattr(pixels, "decode", lambda *_, **__: pytest.fail("decoded again"))
    frame_cache.decode_all([video], 2, lambda *step: progress.append(step))
    assert progress == [(1, 1)]
    for side in (32, 96):
        distinct, shown = frame_cache.load_frames(video, side)
        assert np.array_equal(distinct[shown], [pixels.resized(Image.fromarray(noise(6 * n)), side) for n in range(5)])


def test_a_gif_that_ends_within_a_frame_is_refused(gif):
    gif.write_bytes(gif.read_bytes()[:1500] + b";")
    with pytest.raises(FormatError, match=r"play1\.gif.*corrupt video"):
        VideoFile(gif, 5).frames(48)


def test_work_on_other_threads_sees_a_request_to_stop(gif):
    with stoppable(gif), pytest.raises(Stopped):
        frame_cache.in_parallel(lambda video: check_stop(), [VideoFile(gif, 5)], 2, lambda *step: None)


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
