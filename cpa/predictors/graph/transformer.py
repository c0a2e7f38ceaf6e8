"""The paper's single causal Transformer block (appendix A.3.2), by default without a feed-forward layer."""

import math
from collections.abc import Mapping
from functools import lru_cache

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from cpa.predictors.neural.dropout import Dropout
from cpa.predictors.neural.timeline import Projection, Stream

HEADS = 8


@lru_cache(maxsize=8)
def _sinusoids(length: int, width: int, device: torch.device) -> Float[Tensor, "second width"]:
    rates = torch.exp(torch.arange(0, width, 2, device=device) * (-math.log(10_000) / width))
    angles = torch.arange(length, device=device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


class CausalBlock(nn.Module):
    """Dropout sits on the attention weights and the block's output, where it keeps `at` exact."""

    def __init__(
        self, plan_width: int, widths: Mapping[str, int], width: int, dropout: float, feed_forward: int
    ) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, HEADS, dropout, batch_first=True)
        self.dropout = Dropout(dropout)
        self.norm = nn.LayerNorm(width)
        self.plan = nn.Linear(plan_width, width)
        self.feed_forward = None
        if feed_forward:
            self.feed_forward = nn.Sequential(nn.Linear(width, feed_forward), nn.GELU(), nn.Linear(feed_forward, width))
            self.last_norm = nn.LayerNorm(width)
        self.inputs = Projection(widths, width)  # Last, so that ablations of one seed share the other weights.

    def _positions(self, length: int) -> Tensor:
        # Rounded up to a power of two, so that games of all lengths share a few cached tables.
        table_length = 1 << max(length, 2047).bit_length()
        return _sinusoids(table_length, self.plan.out_features, self.plan.weight.device)[:length]

    def everywhere(
        self, plan: Float[Tensor, "view plan"], streams: Mapping[str, Stream], length: int
    ) -> Float[Tensor, "view second width"]:
        """The plain computation: every second projected, and full causal attention."""
        dense = {name: Stream(stream.spread(length)) for name, stream in streams.items()}
        steps = self.plan(plan)[:, None] + self.inputs(dense, length) + self._positions(length)
        projected = nn.functional.linear(steps, self.attention.in_proj_weight, self.attention.in_proj_bias)
        query, key, value = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in projected.chunk(3, -1))
        dropout = self.dropout.p if self.training else 0.0
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout, is_causal=True)
        return self._output(steps, mixed.transpose(1, 2))

    def at(
        self,
        plan: Float[Tensor, "view plan"],
        streams: Mapping[str, Stream],
        length: int,
        seconds: Int[Tensor, "view query"],
    ) -> Float[Tensor, "view query width"]:
        """`everywhere` at a few seconds, exactly, without projecting the others.

        A step is linear in its inputs. So the key and input projections fold into each query, and the value
        and input projections apply once, to the attention-weighted sum of the raw inputs.

        The axes in the einsums are b: view, q: query, h: head, d: a head's width, w: the block's width.
        """
        positions = self._positions(length)
        plan_term = self.plan(plan)[:, None]  # The same at every second.
        steps = plan_term + positions[seconds]
        for name, stream in streams.items():
            steps = steps + self.inputs.blocks[name](_values_at(stream, seconds))

        to_query, to_key, to_value = self.attention.in_proj_weight.unflatten(0, (3, HEADS, -1))
        query_bias, _, value_bias = self.attention.in_proj_bias.unflatten(0, (3, HEADS, -1))
        query = (torch.einsum("bqw,hdw->bqhd", steps, to_query) + query_bias) / math.sqrt(to_query.shape[1])
        # Its dot product with a step is the attention score. It has a row for each query and head.
        folded_query = torch.einsum("bqhd,hdw->bqhw", query, to_key).flatten(1, 2)

        # The plan and the key's bias add the same to every second's score, which the softmax removes.
        scores = folded_query @ positions.T
        for name, stream in streams.items():
            matches = folded_query @ self.inputs.blocks[name].get_parameter("weight") @ stream.values.mT
            if stream.seconds is None:
                scores = scores + matches
            else:
                scores = scores.scatter_add(2, stream.seconds[:, None].expand_as(matches), matches.to(scores.dtype))
        is_future = torch.arange(length, device=seconds.device) > seconds.repeat_interleave(HEADS, 1)[..., None]
        weights = self.dropout(scores.masked_fill(is_future, -math.inf).softmax(-1))

        mass = weights.sum(-1, keepdim=True)  # Not 1 under dropout.
        weighted_steps = weights @ positions + mass * plan_term
        for name, stream in streams.items():
            event_weights = weights
            if stream.seconds is not None:
                event_weights = weights.gather(2, stream.seconds[:, None].expand(-1, weights.shape[1], -1))
            weighted_steps = weighted_steps + self.inputs.blocks[name](event_weights @ stream.values)
        mixed = torch.einsum("bqhw,hdw->bqhd", weighted_steps.unflatten(1, (-1, HEADS)), to_value)
        return self._output(steps, mixed + mass.unflatten(1, (-1, HEADS)) * value_bias)

    def _output(self, steps: Tensor, mixed: Float[Tensor, "view query head part"]) -> Tensor:
        attended = self.attention.out_proj(mixed.flatten(2))
        states = self.norm(steps + self.dropout(attended))
        if self.feed_forward is None:
            return states
        return self.last_norm(states + self.dropout(self.feed_forward(states)))


def _values_at(stream: Stream, seconds: Int[Tensor, "view query"]) -> Float[Tensor, "view query width"]:
    if stream.seconds is None:
        return stream.values.gather(1, seconds[..., None].expand(-1, -1, stream.values.shape[-1]))
    is_at_query = seconds[..., None] == stream.seconds[:, None]  # view, query, event
    return is_at_query.to(stream.values.dtype) @ stream.values
