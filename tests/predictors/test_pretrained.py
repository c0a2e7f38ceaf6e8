"""Loading models from the hub."""

import os
import shutil

import numpy as np
import pytest
import torch
import transformers
from transformers import BertConfig, modeling_utils

from cpa.core.errors import CpaError
from cpa.predictors.neural.images import ImageEncoder
from cpa.predictors.neural.pretrained import load_pretrained
from cpa.predictors.neural.text import TextEncoder
from cpa.predictors.seeding import borrowed_process


def test_a_hub_model_without_safetensors_is_refused_and_no_conversion_is_asked_for(monkeypatch, encoder):
    """transformers' own search for the weights, on a hub that has none of them."""

    def from_pretrained(name, **options):
        return real("someone/pickled", config=BertConfig.from_pretrained(encoder), **options)

    real, asked = modeling_utils.PreTrainedModel.from_pretrained, []
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr("transformers.AutoModel.from_pretrained", from_pretrained)
    monkeypatch.setattr(modeling_utils, "is_offline_mode", lambda: False)
    monkeypatch.setattr(modeling_utils, "cached_file", lambda *_, **__: None)
    monkeypatch.setattr(modeling_utils, "auto_conversion", lambda name, **_: asked.append(name) or (None, "", False))
    with pytest.raises(CpaError, match=r"it has no model\.safetensors"):
        load_pretrained(encoder, "text encoder", "")
    assert not asked
    with pytest.raises(OSError, match="safetensors"):
        from_pretrained(encoder, use_safetensors=True)
    assert asked


def test_conversion_is_off_for_whatever_a_run_loads_and_no_longer(monkeypatch):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    with borrowed_process(1):
        assert os.environ["DISABLE_SAFETENSORS_CONVERSION"] == "1"
    assert "DISABLE_SAFETENSORS_CONVERSION" not in os.environ


def test_a_folder_with_pickled_weights_alone_is_refused(tmp_path, encoder):
    shutil.copytree(encoder, folder := tmp_path / "pickled")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(CpaError, match=r"it has no model\.safetensors"):
        load_pretrained(str(folder), "text encoder", "")


def test_loading_reseeds_neither_the_cpu_nor_a_card(monkeypatch, encoder):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("The cards were reseeded."))
    before = torch.get_rng_state()
    load_pretrained(encoder, "text encoder", "")
    assert torch.equal(torch.get_rng_state(), before)


SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
PICTURES = SIZES | {"image_size": 224, "patch_size": 16}
WORDS = SIZES | {"vocab_size": 64, "max_position_embeddings": 20, "bos_token_id": 2, "eos_token_id": 3}
BOTH = {"text_config": WORDS, "vision_config": PICTURES}


def saved(folder, encoder, architecture, **config):
    """A tiny model with random weights, with a tokenizer and an image processor's settings."""
    shutil.copytree(encoder, folder)
    cls = getattr(transformers, architecture)
    cls(cls.config_class(**config)).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"image_mean": [0.5, 0.5, 0.5], "image_std": [0.5, 0.5, 0.5]}')
    return str(folder)


@pytest.mark.parametrize(
    ("architecture", "config"),
    [
        ("SiglipModel", BOTH),
        ("CLIPModel", BOTH),
        ("DeiTForImageClassification", PICTURES),
        ("BeitModel", PICTURES),
        ("ViTMAEModel", PICTURES),
    ],
)
def test_an_image_model_gives_the_same_vectors_each_time(tmp_path, encoder, architecture, config):
    model = ImageEncoder(saved(tmp_path / "model", encoder, architecture, **config))
    frames = np.random.default_rng(0).integers(0, 256, (2, 96, 96, 3), np.uint8)
    vectors = model._encode(frames)
    assert vectors.shape == (2, 16) and (vectors[0] != vectors[1]).any()
    assert (vectors == model._encode(frames)).all()


@pytest.mark.parametrize(
    ("architecture", "config"),
    [
        ("SiglipModel", BOTH),
        ("CLIPModel", BOTH),
        ("T5ForConditionalGeneration", {"vocab_size": 64, "d_model": 16, "d_ff": 16, "num_layers": 1}),
        ("T5EncoderModel", {"vocab_size": 64, "d_model": 16, "d_ff": 16, "num_layers": 1}),
    ],
)
def test_the_text_part_of_a_larger_model_is_an_encoder(tmp_path, encoder, architecture, config):
    vectors = TextEncoder(saved(tmp_path / "model", encoder, architecture, **config))(["iron", "gold " * 200])
    assert vectors.shape == (2, 16) and not torch.equal(*vectors)


def test_what_cannot_encode_is_refused_by_name(tmp_path, encoder):
    pictures = saved(tmp_path / "pictures", encoder, "ViTModel", **PICTURES)
    with pytest.raises(CpaError, match="pictures does not work as a text encoder"):
        TextEncoder(pictures)(["iron"])
    no_pooler = saved(tmp_path / "masked", encoder, "BertForMaskedLM", **WORDS)
    with pytest.raises(CpaError, match="masked has no trained weights for BERT's pooler"):
        TextEncoder(no_pooler)(["iron"])
    deeper = saved(tmp_path / "deeper", encoder, "BertModel", **WORDS)
    BertConfig(**WORDS | {"num_hidden_layers": 2}).save_pretrained(deeper)
    with pytest.raises(CpaError, match=r"deeper' has no trained weights for encoder\.layer\.1"):
        TextEncoder(deeper)(["iron"])
