"""A local language model's sites: each layer's output at the last token of a question."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from torch import Tensor, nn

from cpa.predictors.sites import Block, batched_site


def _visited(name: str, state: Tensor, block: Block) -> Tensor:
    """The edges that a question is about share its one state. An edit to any of them is an edit to that."""
    rows = batched_site(name, state.expand(len(block.edges), -1), [block])
    return rows[(rows - state).norm(dim=1).argmax()]


def _hook(name: str, position: int, block: Block, _layer: nn.Module, _given: Any, output: Any) -> Any:
    is_tuple = isinstance(output, tuple)
    hidden = (output[0] if is_tuple else output).clone()
    # The batch's rows are answers, which differ only after this position.
    hidden[:, position] = _visited(name, hidden[0, position], block)
    return (hidden, *output[1:]) if is_tuple else hidden


@contextmanager
def layer_sites(model: Any, position: int, block: Block | None) -> Iterator[None]:
    """Around a pass in which the question's last token is at this position."""
    with ExitStack() as hooks:
        if block and block.edges:
            layers = next(module for module in model.get_decoder().modules() if isinstance(module, nn.ModuleList))
            for number, layer in enumerate(layers, 1):
                hooks.enter_context(layer.register_forward_hook(partial(_hook, f"layer {number}", position, block)))
        yield
