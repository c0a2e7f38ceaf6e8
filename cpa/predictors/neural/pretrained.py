"""Loads a Hugging Face model with what prepares its input."""

from typing import Any

import torch

from cpa.core.errors import CpaError
from cpa.files.workspace import environment_defaults
from cpa.predictors.encoders import NO_CONVERSION, location


def load_pretrained(name: str, auto_class: str, kind: str, remedy: str, *, images: bool = False) -> tuple[Any, Any]:
    """The tokenizer, or for `images` the image processor's settings, and the model."""
    source = location(name)
    import transformers  # Seconds to import, and not needed once a cache is full.

    verbosity = transformers.logging.get_verbosity()
    had_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        # Loading draws random numbers, and must not change the run that happens to trigger it.
        with torch.random.fork_rng(devices=[]), environment_defaults(NO_CONVERSION):
            torch.default_generator.manual_seed(0)
            model = getattr(transformers, auto_class).from_pretrained(source, use_safetensors=True)
        if images:
            settings, _ = transformers.ImageProcessingMixin.get_image_processor_dict(source)
            return settings, model.eval()
        return transformers.AutoTokenizer.from_pretrained(source), model.eval()
    except Exception as error:  # The hub and its HTTP client raise many unrelated types.
        first_line = (str(error).strip() or repr(error)).splitlines()[0]
        cause = "it has no model.safetensors" if "file named model.safetensors" in first_line else first_line[:160]
        raise CpaError(f"The {kind} {source!r} could not be downloaded or loaded ({cause}). {remedy}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if had_bars:
            transformers.logging.enable_progress_bar()
