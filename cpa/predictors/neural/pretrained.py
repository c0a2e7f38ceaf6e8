"""Loads a Hugging Face model with what prepares its input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from cpa.core.errors import CpaError
from cpa.files.workspace import environment_defaults
from cpa.predictors.encoders import NO_CONVERSION, location


@dataclass(frozen=True)
class Pretrained:
    preparer: Any  # The tokenizer, or the image processor's settings.
    model: Any
    has_pooler_weights: bool


def _cause(error: Exception) -> str:
    first_line = (str(error).strip() or repr(error)).splitlines()[0]
    return "it has no model.safetensors" if "file named model.safetensors" in first_line else first_line[:160]


@contextmanager
def refusing(name: str, kind: str, remedy: str) -> Iterator[None]:
    """For a call into a model, which may be of an architecture that takes other inputs or gives other outputs."""
    try:
        yield
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
        raise CpaError(f"{name} does not work as {kind} here ({_cause(error)}). {remedy}") from error


def load_pretrained(
    name: str, kind: str, remedy: str, *, auto_class: Callable[[Any], str] | None = None, images: bool = False
) -> Pretrained:
    """`auto_class` names the transformers class for the model's configuration, if that is not AutoModel."""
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
            class_name = auto_class(transformers.AutoConfig.from_pretrained(source)) if auto_class else "AutoModel"
            model, found = getattr(transformers, class_name).from_pretrained(
                source, use_safetensors=True, output_loading_info=True
            )
        if images:
            preparer, _ = transformers.ImageProcessingMixin.get_image_processor_dict(source)
        else:
            preparer = transformers.AutoTokenizer.from_pretrained(source)
    except Exception as error:  # The hub and its HTTP client raise many unrelated types.
        cause = _cause(error)
        raise CpaError(f"The {kind} {source!r} could not be downloaded or loaded ({cause}). {remedy}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if had_bars:
            transformers.logging.enable_progress_bar()

    # transformers fills what a checkpoint lacks with random numbers.
    missing = sorted(found["missing_keys"])
    unused = ("pooler",) if auto_class else ("pooler", "decoder", "mask_token")
    if needed := [key for key in missing if not any(part in key for part in unused)]:
        raise CpaError(f"The {kind} {source!r} has no trained weights for {needed[0]}. {remedy}")
    return Pretrained(preparer, model.eval(), not any("pooler" in key for key in missing))
