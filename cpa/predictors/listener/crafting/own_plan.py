"""One half of a world: the recipes that the player lacks. Its alternatives, their prior, and the evidence for each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import combinations

import numpy as np

from cpa.environments.crafting.conversation import Turn
from cpa.environments.crafting.plan import Plan, made_from
from cpa.predictors.listener.crafting import generator

MOST_COMPLETIONS = 3000  # Plans of the published sizes have fewer, so for them the belief is exact.
_NEAR = 2  # Turns that name materials, before or after, within which a name is taken as the topic.


class Speaker(StrEnum):
    PARTNER = "the partner"
    PLAYER = "you"


class Sign(StrEnum):
    """One kind of evidence for a recipe. The values, with a `Speaker` for {}, name the weights in explanations."""

    GAVE_IN_FULL = "{} gave this recipe in full"
    OTHER_ROLES = "{} named its three materials, in other roles"
    PAIR_AS_ANSWER = "{} named both ingredients after the product was asked for"
    PAIR_NEAR_TOPIC = "{} named both ingredients next to talk of the product"
    PAIR = "{} named both ingredients together"
    GAVE_INGREDIENT = "{} gave an ingredient for the product"
    INGREDIENT_NEAR_PRODUCT = "{} named an ingredient and the product close together"
    LAST_GIVEN = "it is the last recipe given for the product"
    DOUBTED = "it was doubted or taken back"


class Prior(StrEnum):
    """The features of a completed plan that do not depend on the chat."""

    OFTEN_DRAWN = "the game's generator often draws this shape"
    NEVER_DRAWN = "the game's generator never draws this shape"
    UNUSED = "a material is left unused"
    MINED_SHARED = "a mined material serves several recipes"
    CRAFTED_SHARED = "a crafted material serves several recipes"
    MUCH_SHARED = "a material serves three recipes or more"
    SAME_INGREDIENTS = "two recipes have the same ingredients"
    BOTH_MINED = "a recipe takes two mined materials"
    NESTED_INGREDIENTS = "a recipe takes a material and what is made of it"
    DEPTH = "the plan is deep"


# The weights before training. The partner knows these recipes and the player does not, so the partner counts more.
_SIGN_WEIGHTS: dict[tuple[Sign, Speaker | None], float] = {
    (Sign.GAVE_IN_FULL, Speaker.PARTNER): 3.0,
    (Sign.GAVE_IN_FULL, Speaker.PLAYER): 1.0,
    (Sign.OTHER_ROLES, Speaker.PARTNER): 1.0,
    (Sign.OTHER_ROLES, Speaker.PLAYER): 0.5,
    (Sign.PAIR_AS_ANSWER, Speaker.PARTNER): 2.0,
    (Sign.PAIR_AS_ANSWER, Speaker.PLAYER): 0.5,
    (Sign.PAIR_NEAR_TOPIC, Speaker.PARTNER): 1.5,
    (Sign.PAIR_NEAR_TOPIC, Speaker.PLAYER): 0.5,
    (Sign.PAIR, Speaker.PARTNER): 1.5,
    (Sign.PAIR, Speaker.PLAYER): 1.0,
    (Sign.GAVE_INGREDIENT, Speaker.PARTNER): 0.5,
    (Sign.GAVE_INGREDIENT, Speaker.PLAYER): 0.3,
    (Sign.INGREDIENT_NEAR_PRODUCT, Speaker.PARTNER): 0.2,
    (Sign.INGREDIENT_NEAR_PRODUCT, Speaker.PLAYER): 0.1,
    (Sign.LAST_GIVEN, None): 1.5,
    (Sign.DOUBTED, None): -1.0,
}
_PRIOR_WEIGHTS = {
    Prior.OFTEN_DRAWN: 1.0,
    Prior.NEVER_DRAWN: -1.0,
    Prior.UNUSED: -5.0,
    Prior.MINED_SHARED: 0.0,
    Prior.CRAFTED_SHARED: 0.0,
    Prior.MUCH_SHARED: 0.0,
    Prior.SAME_INGREDIENTS: 0.0,
    Prior.BOTH_MINED: 0.0,
    Prior.NESTED_INGREDIENTS: 0.0,
    Prior.DEPTH: 0.0,
}
_COLUMN = {key: column for column, key in enumerate(_SIGN_WEIGHTS)}
EVIDENCE = {sign.value.format(speaker): weight for (sign, speaker), weight in _SIGN_WEIGHTS.items()}
PRIOR = {feature.value: weight for feature, weight in _PRIOR_WEIGHTS.items()}
FEATURES = EVIDENCE | PRIOR

# For the search. A recipe with this much evidence is kept even if it leaves materials unused.
_STRONG_EVIDENCE = _SIGN_WEIGHTS[Sign.GAVE_IN_FULL, Speaker.PARTNER]
_UNUSED_COST = 1.5  # What an unused material takes off a completion's evidence when the beam is cut.


@dataclass(frozen=True, eq=False)
class Completions:
    parts: np.ndarray  # completion, hidden recipe, 2: the ingredients' places in the plan
    features: np.ndarray  # completion, feature
    exact: bool

    def recipes(self, plan: Plan, row: int) -> dict[str, tuple[str, str]]:
        return {
            product: (plan.materials[first], plan.materials[second])
            for product, (first, second) in zip(plan.hidden, self.parts[row], strict=False)
        }


def _is_about_known(plan: Plan, turn: Turn, expecting_answer: bool) -> bool:
    """Whether a recipe that the player knows explains the turn. Two recipes may share their ingredients."""
    named = set(turn.named)
    if len(named) < 2:
        return False
    for product, ingredients in plan.recipes.items():
        whole_recipe = {product, *ingredients}
        if named == whole_recipe:
            return True
        if named == set(ingredients) and not expecting_answer:
            return True
        if turn.product == product and named <= whole_recipe:
            return True
    return False


def _is_about(turn: Turn, product: str) -> bool:
    if turn.product:
        return turn.product == product
    return turn.named == (product,)


def _is_retracted(turns: Sequence[Turn], place: int) -> bool:
    """Whether the speaker of the turn at `place` takes something back in the next two turns."""
    speaker = turns[place].speaker
    return any(later.retracts and later.speaker == speaker for later in turns[place + 1 : place + 3])


def _count_signs(plan: Plan, product: str, turns: Sequence[Turn], player: int | None) -> np.ndarray:
    """Counts by (ingredient, ingredient, sign) for one hidden product. A pair is counted in the order it was named.

    Evidence for a single ingredient fills its whole row, since it holds whatever the other ingredient is.
    """
    counts = np.zeros((len(plan.nodes), len(plan.nodes), len(EVIDENCE)))
    place_of = {material: place for place, material in enumerate(plan.materials)}
    naming_turns = [(place, turn) for place, turn in enumerate(turns) if turn.named]
    awaits_answer = False
    last_given: list[int] | None = None
    for number, (place, turn) in enumerate(naming_turns):
        speaker = Speaker.PLAYER if turn.speaker == player else Speaker.PARTNER
        if turn.asks and turn.product == product and player in (None, turn.speaker):
            awaits_answer = True
        nearby = naming_turns[max(number - _NEAR, 0) : number + 1 + _NEAR]
        is_topic = any(_is_about(other, product) for _, other in nearby if other is not turn)
        ingredients = [place_of[material] for material in turn.named if material != product]
        if _is_about_known(plan, turn, expecting_answer=awaits_answer or is_topic):
            continue

        # Evidence for each ingredient alone.
        names_product = product in turn.named
        if turn.product == product:
            counts[ingredients, :, _COLUMN[Sign.GAVE_INGREDIENT, speaker]] += 1
        elif names_product or (is_topic and len(set(turn.named)) == 1):
            counts[ingredients, :, _COLUMN[Sign.INGREDIENT_NEAR_PRODUCT, speaker]] += 1

        # Evidence for the pair.
        if len(ingredients) != 2:
            continue
        first, second = ingredients
        gives_recipe = False
        if names_product:
            # A mined material has no recipe, so a turn that has it as the product was misread.
            gives_recipe = turn.product in (product, None) or turn.product in plan.mined
            sign = Sign.GAVE_IN_FULL if gives_recipe else Sign.OTHER_ROLES
            counts[first, second, _COLUMN[sign, speaker]] += 1
        elif turn.product not in plan.hidden:
            counts[first, second, _COLUMN[Sign.PAIR, speaker]] += 1
            gives_recipe = awaits_answer or is_topic
            if gives_recipe:
                is_answer = awaits_answer and speaker is Speaker.PARTNER
                sign = Sign.PAIR_AS_ANSWER if is_answer else Sign.PAIR_NEAR_TOPIC
                counts[first, second, _COLUMN[sign, speaker]] += 1
            if awaits_answer:  # One of the two may be a slip, so each also counts alone.
                counts[ingredients, :, _COLUMN[Sign.GAVE_INGREDIENT, speaker]] += 1
        if not gives_recipe:
            continue

        # Only the latest statement of a recipe decides whether it is doubted, in whichever order it was named before.
        counts[second, first, _COLUMN[Sign.DOUBTED, None]] = 0
        counts[first, second, _COLUMN[Sign.DOUBTED, None]] = turn.doubts or _is_retracted(turns, place)
        if speaker is Speaker.PARTNER:
            awaits_answer = False
        # The player is only guessing, so their recipe replaces an earlier one only as a correction.
        if speaker is Speaker.PARTNER or last_given is None or turn.retracts:
            last_given = ingredients

    if last_given:
        first, second = last_given
        counts[first, second, _COLUMN[Sign.LAST_GIVEN, None]] = 1
    return counts


def _evidence(plan: Plan, turns: Sequence[Turn], player: int | None) -> np.ndarray:
    """Log counts by (hidden product, ingredient, ingredient, sign). With no `player`, nobody lacks anything."""
    counts = np.zeros((len(plan.hidden), len(plan.nodes), len(plan.nodes), len(EVIDENCE)))
    for place, product in enumerate(plan.hidden):
        counts[place] = _count_signs(plan, product, turns, player)
    log_counts = np.log2(1 + counts)
    return np.asarray(log_counts + log_counts.transpose(0, 2, 1, 3))  # The ingredients' order does not matter.


def _bits(plan: Plan, materials: Iterable[str]) -> int:
    """A set of materials as an integer, with a bit for each place in the plan."""
    return sum(1 << plan.materials.index(material) for material in materials)


def _search(plan: Plan, recipe_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The completions without a cycle, what goes into each material in each (as bits), and whether those are all.

    A beam search that adds one hidden recipe at a time. `recipe_scores` has the evidence by (hidden product,
    ingredient, ingredient). Completions leave as few materials unused as can be, except that a recipe with strong
    evidence may leave two more.
    """
    pairs = np.array(list(combinations(range(1, len(plan.nodes)), 2)), int).reshape(-1, 2)  # Without the goal, 0.
    firsts, seconds = pairs.T
    exact = True

    # The beam has a row for each partial completion, and starts with the empty one.
    parts = np.zeros((1, 0, 2), int)
    contents = np.array([[_bits(plan, made_from(plan.recipes, material)) for material in plan.materials]])
    unused = np.array([_bits(plan, plan.unused)])
    scores = np.zeros(1)
    allowance = np.zeros(1)  # How many more materials it may leave unused.

    for place, product in enumerate(plan.hidden):
        # Extend each row by each pair that the product does not go into, which would be a cycle.
        product_bit = _bits(plan, [product])
        pair_contents = contents[:, firsts] | contents[:, seconds]
        parent, pair = np.nonzero((pair_contents & product_bit) == 0)
        if not len(parent):
            return np.zeros((0, len(plan.hidden), 2), int), contents[:0], exact
        pair_scores = recipe_scores[place, firsts, seconds][pair]
        pair_bits = (1 << pairs[pair]).sum(1)
        unused = unused[parent] & ~pair_bits
        scores = scores[parent] + pair_scores
        allowance = allowance[parent] + np.where(pair_scores >= _STRONG_EVIDENCE, 2, 0)

        # Keep the extensions whose unused materials the remaining recipes can still take, two each.
        unused_count = np.bitwise_count(unused)
        recipes_left = len(plan.hidden) - place - 1
        most_unused = max(2 * recipes_left, unused_count.min())
        kept = np.flatnonzero(unused_count <= most_unused + allowance)
        if len(kept) > MOST_COMPLETIONS:
            # Ties are broken at random, or the first materials would fill the beam.
            noise = np.random.default_rng(0).random(len(unused_count)) / 100
            costs = _UNUSED_COST * unused_count - scores + noise
            cheapest = costs[kept].argsort()[:MOST_COMPLETIONS]
            kept = np.sort(kept[cheapest])
            exact = False
        parent = parent[kept]
        pair = pair[kept]
        unused = unused[kept]
        scores = scores[kept]
        allowance = allowance[kept]

        # Whatever contains the product now contains its ingredients too.
        contents = contents[parent]
        contents = np.where(contents & product_bit, contents | pair_contents[parent, pair, None], contents)
        parts = np.concatenate([parts[parent], pairs[pair, None]], axis=1)
    return parts, contents, exact


def _generator_chances(plan: Plan, recipes: np.ndarray, unused_count: np.ndarray) -> np.ndarray:
    """For each completion, how likely the generator is to draw it. All are 0 in a plan too large to compute this."""
    chances = np.zeros(len(recipes))
    if recipes.shape[1] <= generator.MOST_RECIPES:
        products = [plan.materials.index(product) for product in (*plan.hidden, *plan.recipes)]
        for row in np.flatnonzero(unused_count == 0):
            lower, higher = recipes[row].T.tolist()
            chances[row] = generator.probability(frozenset(zip(products, lower, higher, strict=True)))
    return chances


@lru_cache(maxsize=1024)
def _prior(plan: Plan, parts_bytes: bytes, contents_bytes: bytes) -> np.ndarray:
    """Takes `_search`'s arrays as bytes, so that it can be cached: most messages leave them as they were."""
    parts = np.frombuffer(parts_bytes, int).reshape(-1, len(plan.hidden), 2)
    count = len(parts)
    contents = np.frombuffer(contents_bytes, int).reshape(count, -1)

    known_rows = [sorted(map(plan.materials.index, recipe)) for recipe in plan.recipes.values()]
    known = np.array(known_rows, int).reshape(-1, 2)
    # completion, recipe, 2: the hidden recipes and then the known ones.
    recipes = np.concatenate([parts, np.broadcast_to(known, (count, *known.shape))], axis=1)
    uses = (recipes.reshape(count, -1, 1) == np.arange(len(plan.nodes))).sum(1)  # completion, material
    unused_count = (uses[:, 1:] == 0).sum(1)  # The goal, at place 0, is never used.
    is_mined = np.isin(plan.materials, plan.mined)

    chances = _generator_chances(plan, recipes, unused_count)
    is_drawn = chances > 0
    log_chances = np.log(np.where(is_drawn, chances, 1))
    mean_log_chance = log_chances[is_drawn].mean() if is_drawn.any() else 0

    is_same_recipe = (recipes[:, :, None] == recipes[:, None]).all(3)  # completion, recipe, recipe
    ingredient_contents = np.take_along_axis(contents, recipes.reshape(count, -1), 1).reshape(recipes.shape)
    other_ingredient = recipes[..., ::-1]
    contains_the_other = (ingredient_contents >> other_ingredient) & 1

    columns = {
        Prior.OFTEN_DRAWN: np.where(is_drawn, log_chances - mean_log_chance, 0),
        Prior.NEVER_DRAWN: ~is_drawn,
        Prior.UNUSED: unused_count,
        Prior.MINED_SHARED: (uses[:, is_mined] > 1).sum(1),
        Prior.CRAFTED_SHARED: (uses[:, ~is_mined] > 1).sum(1),
        Prior.MUCH_SHARED: (uses > 2).sum(1),
        # Each recipe also matches itself. That adds the same to all completions, so the softmax removes it.
        Prior.SAME_INGREDIENTS: is_same_recipe.sum((1, 2)) / 2,
        Prior.BOTH_MINED: is_mined[recipes].all(2).sum(1),
        Prior.NESTED_INGREDIENTS: contains_the_other.sum((1, 2)),
        Prior.DEPTH: np.bitwise_count(contents).sum(1) / len(plan.nodes),
    }
    return np.column_stack([columns[feature] for feature in _PRIOR_WEIGHTS])


def completions(plan: Plan, turns: Sequence[Turn], player: int | None) -> Completions:
    """The ways to fill in the hidden recipes, with their `FEATURES`. If there is none, a single empty one."""
    evidence = _evidence(plan, turns, player)
    recipe_scores = evidence @ np.array(list(EVIDENCE.values()))
    parts, contents, exact = _search(plan, recipe_scores)
    if not len(parts) or not plan.hidden:
        return Completions(np.zeros((1, 0, 2), int), np.zeros((1, len(FEATURES))), exact)
    evidence_by_recipe = evidence[np.arange(len(plan.hidden)), parts[..., 0], parts[..., 1]]
    prior = _prior(plan, parts.tobytes(), contents.tobytes())
    return Completions(parts, np.hstack([evidence_by_recipe.sum(1), prior]), exact)
