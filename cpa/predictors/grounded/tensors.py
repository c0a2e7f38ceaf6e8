"""A view's evidence as one small graph of materials, mentions, edges, recipes and completions."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.crafting.completions import Recipe
from cpa.predictors.grounded import evidence
from cpa.predictors.grounded.completions import COMPLETION_WIDTH, own_completions, partner_completions
from cpa.predictors.neural.images import image_encoder
from cpa.predictors.neural.text import text_encoder

EDGE_WIDTH, RECIPE_WIDTH = 6, 8
_LATELY = 45  # Seconds.


@dataclass(frozen=True)
class ReadingSettings:
    """How a view is read: the fields of a spec that its evidence depends on."""

    modalities: str
    leaked_args: bool
    text_encoder: str | None
    version: int | str
    image_encoder: str | None


@dataclass(frozen=True)
class ViewTables:
    """Tables of features, and of row numbers in other tables. A batch is the same with the tables stacked."""

    nodes: Tensor  # node, feature
    known: Tensor  # edge, (ingredient's node, product's node)
    mentions: Tensor  # mention, feature
    texts: Tensor  # mention, width
    mentioned: Tensor  # mention: its node


@dataclass(frozen=True)
class AnswerTables:
    edges: Tensor  # edge, (ingredient's node, product's node)
    relations: Tensor  # edge, feature
    links: Tensor  # link, (ingredient's mention, product's mention): one message names both ends of an edge
    linked: Tensor  # link: its edge
    recipes: Tensor  # recipe, feature
    recipe_edges: Tensor  # recipe, 2
    completions: Tensor  # completion, feature
    member: Tensor  # membership: its recipe
    member_of: Tensor  # membership: its completion


# The table whose rows each table of row numbers refers to.
_REFERS_TO = {
    **dict.fromkeys(("known", "mentioned", "edges"), "nodes"),
    **dict.fromkeys(("linked", "recipe_edges"), "edges"),
    "links": "mentions",
    "member": "recipes",
    "member_of": "completions",
}


def stack(*columns: Sequence[Any], device: torch.device) -> list[Any]:
    """Each list of `ViewTables` or `AnswerTables` as one, with row numbers shifted to match."""
    tables = {f.name: [getattr(item, f.name) for item in items] for items in columns for f in fields(items[0])}

    def joined(name: str) -> Tensor:
        parts = tables[name]
        if name in _REFERS_TO:
            firsts = accumulate((table.shape[0] for table in tables[_REFERS_TO[name]]), initial=0)
            parts = [part + first for part, first in zip(parts, firsts, strict=False)]
        return torch.cat(parts).to(device)

    return [replace(items[0], **{f.name: joined(f.name) for f in fields(items[0])}) for items in columns]


def _floats(rows: Sequence[Sequence[float]], width: int) -> Tensor:
    return torch.from_numpy(np.array(rows, np.float32).reshape(len(rows), width))


def _numbers(rows: Sequence[Any], *shape: int) -> Tensor:
    return torch.tensor(rows, dtype=torch.long).reshape(len(rows), *shape)


def _mention_rows(messages: Sequence[evidence.Reference]) -> list[tuple[int, str]]:
    return [(place, material) for place, message in enumerate(messages) for material in message.named]


@lru_cache(maxsize=32_768)
def view_tables(view: View, reading: ReadingSettings, about_self: bool) -> ViewTables:
    plan, index = view.plan, view.plan.materials.index
    messages = evidence.read_messages(view, reading.modalities, reading.leaked_args, reading.version)
    rows, history = _mention_rows(messages), evidence.History(messages, plan)
    nodes = [evidence.plan_features(plan), evidence.asked_features(view, about_self)]
    if "V" in reading.modalities:
        nodes.append(evidence.sight_features(view))
    if reading.image_encoder:  # It cannot tell the materials apart, so each gets the same picture of the game.
        seen = image_encoder(reading.image_encoder)(view.video, view.duration)[-_LATELY:].float().mean(0)
        nodes.append((seen / len(seen) ** 0.5).expand(len(plan.nodes), -1).numpy())
    texts = torch.zeros(len(rows), 0)
    if reading.text_encoder:
        texts = text_encoder(reading.text_encoder)([messages[place].masked(name) for place, name in rows])
    return ViewTables(
        torch.from_numpy(np.concatenate(nodes, 1)),
        _numbers([(index(a), index(b)) for a, b in sorted(plan.edges)], 2),
        _floats([evidence.mention_features(view, history, *row) for row in rows], evidence.MENTION_WIDTH),
        texts,
        _numbers([index(material) for _, material in rows]),
    )


@dataclass(frozen=True)
class PossibleAnswers:
    choices: AnswerTables
    edges: Sequence[Edge]
    members: np.ndarray  # completion, edge: 1 if the edge is in the completion


@lru_cache(maxsize=8192)
def view_answers(view: View, reading: ReadingSettings, task: Task) -> PossibleAnswers:
    plan, index = view.plan, view.plan.materials.index
    messages = evidence.read_messages(view, reading.modalities, reading.leaked_args, reading.version)
    statements: dict[Recipe, list[evidence.Reference]] = {}
    last: dict[tuple[str, bool], Recipe] = {}
    for message in messages:
        for product in message.named:
            if message.may_give(product, plan):
                a, b = sorted(set(message.named) - {product})
                statements.setdefault((product, a, b), []).append(message)
                last[product, message.own] = (product, a, b)
    completions = own_completions(plan, frozenset(statements)) if task is Task.OMK else partner_completions(plan)

    def recipe_features(recipe: Recipe) -> list[float]:
        product, a, b = recipe
        counts = [sum(message.own == own for message in statements.get(recipe, ())) for own in (False, True)]
        return [
            *np.log1p(counts),
            *(last.get((product, own)) == recipe for own in (False, True)),
            *(a in plan.mined and b in plan.mined, a not in plan.mined and b not in plan.mined),
            any({a, b} == set(parts) for other, parts in plan.recipes.items() if other != product),
            a in plan.recipes.get(b, ()) or b in plan.recipes.get(a, ()),
        ]

    edges = {edge: row for row, edge in enumerate(candidates(view, task))}
    recipes = {r: row for row, r in enumerate(sorted({r for completion in completions for r in completion.recipes}))}
    recipe_edges = [(edges[a, product], edges[b, product]) for product, a, b in recipes]
    memberships = [
        (recipes[recipe], row) for row, completion in enumerate(completions) for recipe in completion.recipes
    ]
    members = np.zeros((len(completions), len(edges)), np.float32)
    for recipe_row, row in memberships:
        members[row, list(recipe_edges[recipe_row])] = 1
    mention = {key: row for row, key in enumerate(_mention_rows(messages))}
    links = [
        (mention[place, a], mention[place, b], row)
        for place in range(len(messages))
        for (a, b), row in edges.items()
        if (place, a) in mention and (place, b) in mention
    ]
    choices = AnswerTables(
        _numbers([(index(a), index(b)) for a, b in edges], 2),
        _floats([evidence.relation_features(plan, *edge) for edge in edges], EDGE_WIDTH),
        _numbers([link[:2] for link in links], 2),
        _numbers([link[2] for link in links]),
        _floats([recipe_features(recipe) for recipe in recipes], RECIPE_WIDTH),
        _numbers(recipe_edges, 2),
        _floats([completion.features for completion in completions], COMPLETION_WIDTH),
        _numbers([recipe_row for recipe_row, _ in memberships]),
        _numbers([row for _, row in memberships]),
    )
    return PossibleAnswers(choices, list(edges), members)
