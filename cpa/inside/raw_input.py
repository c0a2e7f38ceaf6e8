"""What is in plain sight about an edge. A probe that reads this as well as a network has found nothing new."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cpa.core.players import partner_of
from cpa.core.tasks import Edge
from cpa.core.view import View, node_names
from cpa.environments.extensions.grounding import Grounding
from cpa.predictors import mentions


@lru_cache(maxsize=2048)
def _mention_counts(view: View, grounding: Grounding) -> Counter[tuple[str, int, Edge | str]]:
    """By kind, speaker, and edge or node."""
    nodes = node_names(view.plan)
    edges = set(mentions.edges_in_view(view.plan))
    counts: Counter[tuple[str, int, Edge | str]] = Counter()
    first_speakers: dict[Edge, int] = {}
    for clauses in (
        mentions.text_clauses(view.utterances, nodes),
        mentions.move_clauses(view.utterances, nodes, grounding),
    ):
        counts.update(("node", clause.said.speaker, name) for clause in clauses for name, _, _ in clause.names)
        for mention in mentions.edge_mentions(clauses, edges):
            counts["clear" if mention.is_clear else "near", mention.said.speaker, mention.edge] += 1
            if mention.is_clear:
                first_speakers.setdefault(mention.edge, mention.said.speaker)
    counts.update(("first", speaker, edge) for edge, speaker in first_speakers.items())
    return counts


def own_part_features(view: View, edges: Sequence[Edge], grounding: Grounding) -> np.ndarray:
    """What the player's part of the plan shows of each edge and of its ends."""
    of_nodes = dict(zip(node_names(view.plan), grounding.nodes(view), strict=True))
    pairs = zip(edges, grounding.edges(view.plan, edges), strict=True)
    rows = [[edge in view.plan.edges, *seen, *of_nodes[edge[0]], *of_nodes[edge[1]]] for edge, seen in pairs]
    return np.array(rows, np.float32)


def chat_features(view: View, edges: Sequence[Edge], grounding: Grounding) -> np.ndarray:
    """Whether and how often each player has named each edge, and its ends."""
    counts = _mention_counts(view, grounding)
    speakers = view.player, partner_of(view.player)
    rows = []
    for edge in edges:
        kinds: list[tuple[str, Edge | str]] = [("clear", edge), ("near", edge), ("first", edge)]
        kinds += [("node", name) for name in edge]
        rows.append([counts[kind, speaker, what] for speaker in speakers for kind, what in kinds])
    return np.hstack([np.log1p(rows), np.sign(rows)], dtype=np.float32)
