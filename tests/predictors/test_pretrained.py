"""Loading models from the hub."""

import os
import shutil

import pytest
import torch
from transformers import BertConfig, modeling_utils

from cpa.core.errors import CpaError
from cpa.predictors.neural.pretrained import load_pretrained
from cpa.runs.worker.seeding import borrowed_process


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
        load_pretrained(encoder, "AutoModel", "text encoder", "")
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
        load_pretrained(str(folder), "AutoModel", "text encoder", "")


def test_loading_reseeds_neither_the_cpu_nor_a_card(monkeypatch, encoder):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("The cards were reseeded."))
    before = torch.get_rng_state()
    load_pretrained(encoder, "AutoModel", "text encoder", "")
    assert torch.equal(torch.get_rng_state(), before)
