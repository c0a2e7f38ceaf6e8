"""One half of a world: the recipes that the player lacks. Its alternatives, their prior, and the evidence for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from cpa.environments.crafting.conversation import Turn
from cpa.environments.crafting.plan import Plan, made_from
from cpa.predictors.listener.crafting import generator

MOST_COMPLETIONS = 3000  # Plans of the published sizes have fewer, so for them the belief is exact.
_NEAR = 2  # Turns that name materials, before or after, within which a name is taken as the topic.

# Each feature with the weight that it has before training. The partner knows these recipes, and the player does not.
_BY_SPEAKER = {
    "{} gave this recipe in full": (3.0, 1.0),
    "{} named its three materials, in other roles": (1.0, 0.5),
    "{} named both ingredients after the product was asked for": (2.0, 0.5),
    "{} named both ingredients next to talk of the product": (1.5, 0.5),
    "{} named both ingredients together": (1.5, 1.0),
    "{} gave an ingredient for the product": (0.5, 0.3),
    "{} named an ingredient and the product close together": (0.2, 0.1),
}
EVIDENCE = {
    name.format(who): own[n] for name, own in _BY_SPEAKER.items() for n, who in enumerate(("the partner", "you"))
} | {"it is the last recipe given for the product": 1.5, "it was doubted or taken back": -1.0}
PRIOR = {
    "the game's generator often draws this shape": 1.0,
    "the game's generator never draws this shape": -1.0,
    "a material is left unused": -5.0,
    "a mined material serves several recipes": 0.0,
    "a crafted material serves several recipes": 0.0,
    "a material serves three recipes or more": 0.0,
    "two recipes have the same ingredients": 0.0,
    "a recipe takes two mined materials": 0.0,
    "a recipe takes a material and what is made of it": 0.0,
    "the plan is deep": 0.0,
}
FEATURES = EVIDENCE | PRIOR
_FULL, _ROLES, _ANSWER, _TOPIC, _PAIR, _PART, _CLOSE = range(0, 2 * len(_BY_SPEAKER), 2)
_LAST, _DOUBTED = len(EVIDENCE) - 2, len(EVIDENCE) - 1


@dataclass(frozen=True, eq=False)
class Completions:
    parts: np.ndarray  # completion, hidden recipe, 2: the ingredients' places in the plan
    features: np.ndarray  # completion, feature
    exact: bool

    def recipes(self, plan: Plan, row: int) -> dict[str, tuple[str, str]]:
        return {
            made: (plan.materials[a], plan.materials[b])
            for made, (a, b) in zip(plan.hidden, self.parts[row], strict=False)
        }


def _is_about_known(plan: Plan, turn: Turn, expecting_answer: bool) -> bool:
    """Whether a recipe that the player knows explains the turn. Two recipes may share their ingredients."""
    named = set(turn.named)
    return len(named) > 1 and any(
        named == {made, *parts}
        or (named == set(parts) and not expecting_answer)
        or (turn.product == made and named <= {made, *parts})
        for made, parts in plan.recipes.items()
    )


def _evidence(plan: Plan, turns: Sequence[Turn], player: int | None) -> np.ndarray:
    """Log counts by (hidden product, ingredient, ingredient, feature). With no `player`, nobody lacks anything."""
    index, size = {name: place for place, name in enumerate(plan.materials)}, len(plan.nodes)
    counts = np.zeros((len(plan.hidden), size, size, len(EVIDENCE)))
    naming = [(place, turn) for place, turn in enumerate(turns) if turn.named]
    for row, product in zip(counts, plan.hidden, strict=True):
        asked, last = False, None
        for n, (place, turn) in enumerate(naming):
            who, named = int(turn.speaker == player), set(turn.named)
            asked |= turn.asks and turn.product == product and player in (None, turn.speaker)
            around = [other for _, other in naming[max(n - _NEAR, 0) : n + 1 + _NEAR] if other is not turn]
            is_topic = any(
                product == (other.product or (other.named[0] if len(other.named) == 1 else None)) for other in around
            )
            others, given = [index[name] for name in turn.named if name != product], None
            if _is_about_known(plan, turn, asked or is_topic):
                continue
            if turn.product == product:
                row[others, :, _PART + who] += 1
            elif product in named or (is_topic and len(named) == 1):
                row[others, :, _CLOSE + who] += 1
            if product in named and len(others) == 2:
                is_full = turn.product in (product, None) or turn.product in plan.mined
                row[others[0], others[1], (_FULL if is_full else _ROLES) + who] += 1
                given = others if is_full else None
            elif product not in named and len(others) == 2 and turn.product not in plan.hidden:
                row[others[0], others[1], _PAIR + who] += 1
                if asked or is_topic:
                    row[others[0], others[1], (_ANSWER if asked and not who else _TOPIC) + who] += 1
                    row[others, :, _PART + who] += asked  # One of the two may be a slip.
                    given = others
            if given:
                retracted = any(
                    other.retracts and other.speaker == turn.speaker for other in turns[place + 1 : place + 3]
                )
                row[given[::-1], given, _DOUBTED] = 0, turn.doubts or retracted  # The latest word on it counts.
                asked, last = asked and bool(who), last if who and last and not turn.retracts else given
        if last:
            row[last[0], last[1], _LAST] = 1
    counts = np.log2(1 + counts)
    return np.asarray(counts + counts.transpose(0, 2, 1, 3))


def _bits(plan: Plan, materials: Sequence[str] | set[str]) -> int:
    return sum(1 << plan.materials.index(name) for name in materials)


def _search(plan: Plan, promise: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The completions without a cycle, what goes into each material in each (as bits), and whether those are all.

    They leave as few materials unused as can be, except that a recipe with much `promise` may leave more.
    """
    size = len(plan.nodes)
    pairs = np.array(list(combinations(range(1, size), 2)), int).reshape(-1, 2)
    below = np.array([[_bits(plan, made_from(plan.recipes, name)) for name in plan.materials]])
    parts, unused, merit, slack, exact = (
        np.zeros((1, 0, 2), int),
        np.array([_bits(plan, plan.unused)]),
        np.zeros(1),
        np.zeros(1),
        True,
    )
    for done, product in enumerate(plan.hidden):
        bit, gains = _bits(plan, [product]), promise[done, pairs[:, 0], pairs[:, 1]]
        taken = below[:, pairs[:, 0]] | below[:, pairs[:, 1]]
        old, pair = np.nonzero(taken & bit == 0)
        if not len(old):  # No two materials are free to go in.
            return np.zeros((0, len(plan.hidden), 2), int), below[:0], exact
        unused, merit = unused[old] & ~(1 << pairs[pair]).sum(1), merit[old] + gains[pair]
        slack, left = (
            slack[old] + 2 * (gains[pair] >= EVIDENCE["the partner gave this recipe in full"]),
            np.bitwise_count(unused),
        )
        kept = np.flatnonzero(left <= max(2 * (len(plan.hidden) - done - 1), left.min()) + slack)
        if len(kept) > MOST_COMPLETIONS:
            # Ties are broken at random, or the first materials would fill the beam.
            order = (1.5 * left - merit + np.random.default_rng(0).random(len(left)) / 100)[kept].argsort()
            kept, exact = np.sort(kept[order[:MOST_COMPLETIONS]]), False
        old, pair, unused, merit, slack = old[kept], pair[kept], unused[kept], merit[kept], slack[kept]
        below = np.where(below[old] & bit, below[old] | taken[old, pair, None], below[old])
        parts = np.concatenate([parts[old], pairs[pair, None]], 1)
    return parts, below, exact


@lru_cache(maxsize=1024)
def _prior(plan: Plan, parts_bytes: bytes, below_bytes: bytes) -> np.ndarray:
    """Takes `_search`'s arrays as bytes, so that it can be cached: most messages leave them as they were."""
    parts = np.frombuffer(parts_bytes, int).reshape(-1, len(plan.hidden), 2)
    below = np.frombuffer(below_bytes, int).reshape(len(parts), -1)
    index, count = plan.materials.index, len(parts)
    known = np.array([sorted(map(index, own)) for own in plan.recipes.values()], int).reshape(-1, 2)
    every = np.concatenate([parts, np.broadcast_to(known, (count, *known.shape))], 1)
    uses = (every.reshape(count, -1, 1) == np.arange(len(plan.nodes))).sum(1)
    mined, unused = np.isin(plan.materials, plan.mined), (uses[:, 1:] == 0).sum(1)
    chances = np.zeros(count)
    if every.shape[1] <= generator.MOST_RECIPES:
        products = [index(name) for name in (*plan.hidden, *plan.recipes)]
        for row in np.flatnonzero(unused == 0):
            chances[row] = generator.probability(frozenset(zip(products, *every[row].T.tolist(), strict=True)))
    drawn = chances > 0
    logs = np.log(np.where(drawn, chances, 1))
    inside = np.take_along_axis(below, every.reshape(count, -1), 1).reshape(every.shape)
    return np.column_stack(
        [
            np.where(drawn, logs - (logs[drawn].mean() if drawn.any() else 0), 0),
            ~drawn,
            unused,
            (uses[:, mined] > 1).sum(1),
            (uses[:, ~mined] > 1).sum(1),
            (uses > 2).sum(1),
            (every[:, :, None] == every[:, None]).all(3).sum((1, 2)) / 2,
            mined[every].all(2).sum(1),
            ((inside >> every[..., ::-1]) & 1).sum((1, 2)),
            np.bitwise_count(below).sum(1) / len(plan.nodes),
        ]
    )


def completions(plan: Plan, turns: Sequence[Turn], player: int | None) -> Completions:
    evidence = _evidence(plan, turns, player)
    parts, below, exact = _search(plan, evidence @ np.array(list(EVIDENCE.values())))
    if not len(parts) or not plan.hidden:
        return Completions(np.zeros((1, 0, 2), int), np.zeros((1, len(FEATURES))), exact)
    heard = evidence[np.arange(len(plan.hidden)), parts[..., 0], parts[..., 1]].sum(1)
    return Completions(parts, np.hstack([heard, _prior(plan, parts.tobytes(), below.tobytes())]), exact)
