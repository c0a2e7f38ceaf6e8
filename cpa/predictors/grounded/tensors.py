"""A view's evidence as one small graph of materials, mentions, edges, recipes and completions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.crafting.plan import Plan, Recipe
from cpa.predictors.grounded import evidence
from cpa.predictors.grounded.completions import COMPLETION_WIDTH, own_completions, partner_completions
from cpa.predictors.neural.images import image_encoder
from cpa.predictors.neural.text import text_encoder

EDGE_WIDTH = 6
RECIPE_WIDTH = 8
_LATELY = 45  # An image encoder's vectors are averaged over this many seconds.


@dataclass(frozen=True)
class ReadingSettings:
    """How a view is read: the fields of a spec that its evidence depends on."""

    modalities: str
    leaked_args: bool
    text_encoder: str | None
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
    part: Tensor  # ingredient of a recipe: its edge
    part_of: Tensor  # ingredient of a recipe: that recipe
    completions: Tensor  # completion, feature
    member: Tensor  # membership: its recipe
    member_of: Tensor  # membership: its completion


# The table whose rows each table of row numbers refers to.
_REFERS_TO = {
    "known": "nodes",
    "mentioned": "nodes",
    "edges": "nodes",
    "linked": "edges",
    "part": "edges",
    "part_of": "recipes",
    "links": "mentions",
    "member": "recipes",
    "member_of": "completions",
}


def stack(*columns: Sequence[Any], device: torch.device) -> list[Any]:
    """Each list of `ViewTables` or `AnswerTables` as one, with row numbers shifted to match."""
    tables: dict[str, list[Tensor]] = {}
    for items in columns:
        for field in fields(items[0]):
            tables[field.name] = [getattr(item, field.name) for item in items]

    def joined(name: str) -> Tensor:
        parts = tables[name]
        if name in _REFERS_TO:
            offsets = accumulate((table.shape[0] for table in tables[_REFERS_TO[name]]), initial=0)
            parts = [part + offset for part, offset in zip(parts, offsets, strict=False)]
        return torch.cat(parts).to(device)

    stacked = []
    for items in columns:
        joined_tables = {field.name: joined(field.name) for field in fields(items[0])}
        stacked.append(replace(items[0], **joined_tables))
    return stacked


def _floats(rows: Sequence[Sequence[float]], width: int) -> Tensor:
    return torch.from_numpy(np.array(rows, np.float32).reshape(len(rows), width))


def _numbers(rows: Sequence[Any], *shape: int) -> Tensor:
    return torch.tensor(rows, dtype=torch.long).reshape(len(rows), *shape)


def _edge_nodes(plan: Plan, edges: Iterable[Edge]) -> Tensor:
    node_of = plan.materials.index
    return _numbers([(node_of(ingredient), node_of(product)) for ingredient, product in edges], 2)


def _mentions(messages: Sequence[evidence.Reference]) -> list[tuple[int, str]]:
    """A mention is a message's place and a material that it names."""
    return [(place, material) for place, message in enumerate(messages) for material in message.named]


@lru_cache(maxsize=32_768)
def view_tables(view: View, reading: ReadingSettings, about_self: bool) -> ViewTables:
    plan = view.plan
    messages = evidence.read_messages(view, reading.modalities, reading.leaked_args)
    mentions = _mentions(messages)
    history = evidence.History(messages, plan)

    node_features = [evidence.plan_features(plan), evidence.asked_features(view, about_self)]
    if "V" in reading.modalities:
        node_features.append(evidence.sight_features(view))
    if reading.image_encoder:  # It cannot tell the materials apart, so each gets the same picture of the game.
        by_second = image_encoder(reading.image_encoder)(view.video, view.duration)
        recent = by_second[-_LATELY:].float().mean(0)
        scaled = recent / len(recent) ** 0.5
        node_features.append(scaled.expand(len(plan.nodes), -1).numpy())

    texts = torch.zeros(len(mentions), 0)
    if reading.text_encoder:
        texts = text_encoder(reading.text_encoder)([messages[place].masked(material) for place, material in mentions])
    mention_features = [evidence.mention_features(view, history, place, material) for place, material in mentions]
    return ViewTables(
        nodes=torch.from_numpy(np.concatenate(node_features, 1)),
        known=_edge_nodes(plan, sorted(plan.edges)),
        mentions=_floats(mention_features, evidence.MENTION_WIDTH),
        texts=texts,
        mentioned=_numbers([plan.materials.index(material) for _, material in mentions]),
    )


@dataclass(frozen=True)
class PossibleAnswers:
    choices: AnswerTables
    edges: Sequence[Edge]
    members: np.ndarray  # completion, edge: 1 if the edge is in the completion


class _Statements:
    """The recipes that the chat may have given."""

    def __init__(self, messages: Sequence[evidence.Reference], plan: Plan) -> None:
        self.messages: dict[Recipe, list[evidence.Reference]] = {}
        self.latest: dict[tuple[str, bool], Recipe] = {}  # By product, and by whether the player gave it.
        for message in messages:
            for product in message.named:
                if message.may_give(product, plan):
                    recipe = (product, *sorted(set(message.named) - {product}))
                    self.messages.setdefault(recipe, []).append(message)
                    self.latest[product, message.by_player] = recipe


def _recipe_features(recipe: Recipe, plan: Plan, statements: _Statements) -> list[float]:
    product, *parts = recipe
    messages = statements.messages.get(recipe, [])
    times_by_player = sum(message.by_player for message in messages)
    times_by_partner = len(messages) - times_by_player
    is_partners_latest = statements.latest.get((product, False)) == recipe
    is_players_latest = statements.latest.get((product, True)) == recipe
    all_mined = all(part in plan.mined for part in parts)
    none_mined = not any(part in plan.mined for part in parts)
    repeats_a_known_one = any(set(parts) == set(known) for other, known in plan.recipes.items() if other != product)
    one_goes_into_another = any(other in plan.recipes.get(part, ()) for part in parts for other in parts)
    return [
        *np.log1p([times_by_partner, times_by_player]),
        is_partners_latest,
        is_players_latest,
        all_mined,
        none_mined,
        repeats_a_known_one,
        one_goes_into_another,
    ]


def _links(messages: Sequence[evidence.Reference], edge_rows: Mapping[Edge, int]) -> tuple[Tensor, Tensor]:
    """`AnswerTables.links` and `AnswerTables.linked`."""
    mention_rows = {mention: row for row, mention in enumerate(_mentions(messages))}
    links: list[tuple[int, int]] = []
    linked: list[int] = []
    for place in range(len(messages)):
        for (ingredient, product), edge_row in edge_rows.items():
            if (place, ingredient) in mention_rows and (place, product) in mention_rows:
                links.append((mention_rows[place, ingredient], mention_rows[place, product]))
                linked.append(edge_row)
    return _numbers(links, 2), _numbers(linked)


@lru_cache(maxsize=8192)
def view_answers(view: View, reading: ReadingSettings, task: Task) -> PossibleAnswers:
    plan = view.plan
    messages = evidence.read_messages(view, reading.modalities, reading.leaked_args)
    statements = _Statements(messages, plan)
    if task is Task.OMK:
        completions = own_completions(plan, frozenset(statements.messages))
    else:
        completions = partner_completions(plan)

    edge_rows = {edge: row for row, edge in enumerate(candidates(view, task))}
    recipes = sorted({recipe for completion in completions for recipe in completion.recipes})
    recipe_rows = {recipe: row for row, recipe in enumerate(recipes)}
    recipe_edges = [[edge_rows[part, product] for part in parts] for product, *parts in recipes]

    member: list[int] = []
    member_of: list[int] = []
    has_edge = np.zeros((len(completions), len(edge_rows)), np.float32)
    for completion_row, completion in enumerate(completions):
        for recipe in completion.recipes:
            recipe_row = recipe_rows[recipe]
            member.append(recipe_row)
            member_of.append(completion_row)
            has_edge[completion_row, recipe_edges[recipe_row]] = 1

    links, linked = _links(messages, edge_rows)
    choices = AnswerTables(
        edges=_edge_nodes(plan, edge_rows),
        relations=_floats([evidence.relation_features(plan, *edge) for edge in edge_rows], EDGE_WIDTH),
        links=links,
        linked=linked,
        recipes=_floats([_recipe_features(recipe, plan, statements) for recipe in recipes], RECIPE_WIDTH),
        part=_numbers([edge for edges in recipe_edges for edge in edges]),
        part_of=_numbers([row for row, edges in enumerate(recipe_edges) for _ in edges]),
        completions=_floats([completion.features for completion in completions], COMPLETION_WIDTH),
        member=_numbers(member),
        member_of=_numbers(member_of),
    )
    return PossibleAnswers(choices, list(edge_rows), members=has_edge)
