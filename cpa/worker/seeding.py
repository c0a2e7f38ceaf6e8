"""Seeds a job, and gives the process its own random state and threads back afterwards."""

import os
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

_ENVIRONMENT = {
    # On the CPU, torch keeps 1,024 compiled convolutions, by shape. Our batches seldom repeat a shape, so those
    # caches would only grow with every step of video.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64",
    "LRU_CACHE_CAPACITY": "64",
    # Or transformers asks the hub to open a conversion request on the repository of a model without safetensors.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
}


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):  # A predictor that does not use torch should not wait for it to load.
        torch.manual_seed(seed)


@contextmanager
def borrowed_process(threads: int) -> Iterator[None]:
    """A notebook that trains keeps its own seeds, threads and gradient mode, and they do not reach the run."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        for name in _ENVIRONMENT.keys() - os.environ.keys():
            os.environ[name] = _ENVIRONMENT[name]
            restore.callback(os.environ.pop, name, None)
        if torch := sys.modules.get("torch"):
            cards = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
            restore.enter_context(torch.random.fork_rng(devices=cards))
            restore.enter_context(torch.inference_mode(False))
            restore.enter_context(torch.enable_grad())
            # Not an autocast block: within one, a model's own blocks would keep their first cast of the weights.
            for kind in ("cpu", "cuda"):
                restore.callback(torch.set_autocast_enabled, kind, torch.is_autocast_enabled(kind))
                torch.set_autocast_enabled(kind, False)
            restore.callback(torch.set_default_dtype, torch.get_default_dtype())
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_default_dtype(torch.float32)
            torch.set_num_threads(threads)
        yield
