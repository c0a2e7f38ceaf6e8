"""Seeds a job, and gives the process its own random state and threads back afterwards."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType

import numpy as np

from cpa.files.workspace import environment_defaults
from cpa.predictors.encoders import NO_CONVERSION

# On the CPU, torch keeps 1,024 compiled convolutions, by shape. Our batches seldom repeat a shape, so those
# caches would only grow with every step of video.
_ENVIRONMENT = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):  # A predictor that does not use torch should not wait for it to load.
        torch.manual_seed(seed)


def _set_up_torch(torch: ModuleType, threads: int, restore: ExitStack) -> None:
    """Gives torch the settings that a run expects. `restore` puts the caller's back."""
    cards = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    restore.enter_context(torch.random.fork_rng(devices=cards))
    restore.enter_context(torch.inference_mode(False))
    restore.enter_context(torch.enable_grad())

    # Not `torch.autocast(enabled=False)`: inside that, a model's autocast blocks would keep stale casts of its weights.
    for device_kind in ("cpu", "cuda"):
        restore.callback(torch.set_autocast_enabled, device_kind, torch.is_autocast_enabled(device_kind))
        torch.set_autocast_enabled(device_kind, False)

    restore.callback(torch.set_default_dtype, torch.get_default_dtype())
    restore.callback(torch.set_num_threads, torch.get_num_threads())
    torch.set_default_dtype(torch.float32)
    torch.set_num_threads(threads)


@contextmanager
def borrowed_process(threads: int) -> Iterator[None]:
    """A notebook that trains keeps its own seeds, threads and gradient mode, and they do not reach the run."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        restore.enter_context(environment_defaults(_ENVIRONMENT | NO_CONVERSION))  # A user's model may use the hub too.
        if torch := sys.modules.get("torch"):
            _set_up_torch(torch, threads, restore)
        yield
