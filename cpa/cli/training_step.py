"""Times the graph model's training step against its plain implementation, and compares their numbers."""

import time
from collections.abc import Sequence

import torch

from cpa.core.corpus import Corpus
from cpa.core.game import views_of
from cpa.core.splits import TRAINING
from cpa.core.tasks import Task
from cpa.devices.cards import choose_device
from cpa.predictors.graph.model import Graph
from cpa.predictors.interface.examples import Example, Inputs, truth_of
from cpa.predictors.neural.loop import Encoded, Stepper, chunks
from cpa.predictors.neural.loop import encoded as encode_all
from cpa.predictors.neural.text import text_encoder
from cpa.runs.spec_parsing import make_spec
from cpa.runs.worker.inference import untrained

_BATCH = 16
_STAND_IN = "random vectors"  # Both sides read cached vectors of bert-large's width, so their values do not matter.


def max_error(model: Graph, batch: Sequence[Encoded]) -> float:
    """The largest gap in any output or gradient, without dropout, between the batched shortcut and the plain
    implementation taking one view at a time."""
    model.eval()
    found = []
    for model.shortcut, size in ((True, len(batch)), (False, 1)):
        model.zero_grad()
        outputs = []
        for part in chunks(batch, size):
            encoded = [example.encoded for example in part]
            output = model(encoded)
            (model.loss(encoded, output, [example.truth for example in part]) * size / len(batch)).backward()
            if model.task.is_tom:
                outputs.append(output.flatten())
            else:  # Without the padding, which depends on the batch.
                sizes = [len(timeline.view.plan.nodes) for timeline in encoded]
                outputs += [logits[:n, :n].flatten() for logits, n in zip(output, sizes, strict=True)]
        gradients = [parameter.grad.flatten() for parameter in model.parameters() if parameter.grad is not None]
        found.append(torch.cat([*outputs, *gradients]).detach())
    model.shortcut = True
    return float((found[0] - found[1]).abs().max())


def _prepared(corpus: Corpus, modalities: str, device: str) -> tuple[Graph, list[Encoded]]:
    """At paper size and on one thread, with 32 views that span the corpus's game lengths."""
    torch.set_num_threads(1)
    games = sorted(corpus.part(TRAINING), key=lambda game: game.duration)
    views = views_of(games[len(games) // 32 :: len(games) // _BATCH][:_BATCH])
    texts = {"ok", *(said.text for view in views for said in view.utterances)}
    generator = torch.Generator().manual_seed(0)
    text_encoder(_STAND_IN).preload({text: torch.randn(1024, generator=generator).tanh() for text in sorted(texts)})
    fields = {"model": "graph", "size": "paper", "modalities": modalities, "text_encoder": _STAND_IN}
    spec = make_spec({"task": Task.OMK, **fields}, corpus)
    model = untrained(spec, str(choose_device(device)))
    assert isinstance(model, Graph)
    examples = [Example(Inputs(v), truth_of(corpus.game(v.game), v.player, Task.OMK)) for v in views]
    return model, encode_all(model, examples)


def time_steps(corpus: Corpus, modalities: str, device: str) -> dict[str, float]:
    """Views a second, with the shortcut and without."""
    model, prepared = _prepared(corpus, modalities, device)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # Or a card's convolutions keep only 10 bits.
        error = max_error(model, prepared[::8])
    speeds = {}
    model.train()
    step = Stepper(model)
    for name, model.shortcut, size, passes in (("fast", True, _BATCH, 4), ("plain", False, 1, 1)):
        step(prepared[:size])  # Warms up.
        began = time.perf_counter()
        for batch in list(chunks(prepared, size)) * passes:
            step(batch)
        speeds[name] = passes * len(prepared) / (time.perf_counter() - began)
    return {
        "training_speedup": speeds["fast"] / speeds["plain"],
        "max_error": error,
        "views_per_second": speeds["fast"],
        "plain_views_per_second": speeds["plain"],
    }
