"""Plans of any size in a kitchen's words, with a chat that tells them plainly."""

from itertools import product as pairings
from random import Random

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.events import Utterance
from cpa.core.players import PLAYERS, partner_of
from cpa.core.splits import balanced_split
from cpa.core.vocabulary import Vocabulary
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.lexicon import Lexicon
from cpa.environments.crafting.plan import Node, Plan
from cpa.environments.crafting.simulator import MAX_GAMES
from cpa.environments.crafting.vocabulary import NO_MINE
from cpa.files import limits

_FOODS = ("tomato", "crème", "olive", "jalapeño", "almond", "lemon", "rice", "pear", "garlic", "cocoa", "maple", "plum")
_FORMS = ("", " sauce", " paste", " oil", " purée", " syrup", " broth", " flour", " glaze", " butter", " cream")
_NAMES = [food + form for form, food in pairings(_FORMS, _FOODS)]
_LEAST_SIZE = 5
_REUSE = 0.15  # The chance that an ingredient is one that another recipe takes too.

_ASKING = ("how do i make {}?", "what goes into {}?", "i don't have the recipe for {}")
_TELLING = ("{0} is {1}", "{1} make {0}", "for {0} you need {1}", "{1}")


def _recipes(draw: Random, size: int, in_pairs: bool) -> dict[str, tuple[str, ...]]:
    """Grown from the goal down, until the plan has `size` materials."""
    goal, *unplaced = draw.sample(_NAMES[: max(3 * len(_FOODS), size)], size)
    recipes: dict[str, tuple[str, ...]] = {}
    leaves = [goal]
    shared: list[str] = []
    while unplaced:
        product = leaves.pop(draw.randrange(len(leaves)))
        count = 2 if in_pairs else draw.randint(2, 4)
        # A material that is used again stays a starting material, so that no cycle can form.
        may_reuse = len(leaves) > 1 and draw.random() < _REUSE * count
        reused = [leaves.pop(draw.randrange(len(leaves)))] if may_reuse else []
        new = [unplaced.pop() for _ in range(min(count - len(reused), len(unplaced)))]
        if len(new) + len(reused) < 2:
            reused.append(draw.choice(leaves + shared))
        recipes[product] = tuple(sorted(new + reused))
        leaves += new
        shared += reused
    return recipes


def told_game(seed: int, size: int, *, in_pairs: bool = False, told: float = 1.0) -> CraftingGame:
    """Each player lacks about a third of the recipes, asks for the share `told` of those, and is answered."""
    draw = Random(f"{seed}/{size}")
    recipes = _recipes(draw, size, in_pairs)
    starting = sorted({part for parts in recipes.values() for part in parts} - recipes.keys())
    nodes = [Node(name, recipe=parts) for name, parts in recipes.items()] + [Node(n, mine=NO_MINE) for n in starting]
    plan = Plan(tuple(nodes), Lexicon(is_minecraft=False), has_mindcraft_rules=in_pairs)

    hideable = draw.sample(list(recipes)[1:], len(recipes) - 1)
    lacking = {product: PLAYERS[place % 3] for place, product in enumerate(hideable) if place % 3 < len(PLAYERS)}
    lines = []
    for product, player in lacking.items():
        if draw.random() < told:
            *others, last = recipes[product]
            lines.append((player, draw.choice(_ASKING).format(product)))
            lines.append((partner_of(player), draw.choice(_TELLING).format(product, f"{', '.join(others)} and {last}")))
            lines.append((player, "thanks"))
    chat = tuple(Utterance(number, speaker, text) for number, (speaker, text) in enumerate(lines, 1))
    first, second = (frozenset(product for product in lacking if lacking[product] == player) for player in PLAYERS)
    return CraftingGame(f"kitchen-{seed}", 0, len(chat) + 1, plan, (first, second), chat, ())


def kitchen_corpus(games: int, seed: int, size: int) -> Corpus:
    """Large plans, whose shape gives less away than MindCraft's."""
    if not 1 <= games <= MAX_GAMES:
        raise CpaError(f"Cannot simulate {games} games. Choose 1 to {MAX_GAMES}.")
    if not _LEAST_SIZE <= size <= limits.TABLE_NODES:
        raise CpaError(f"Cannot make plans of {size} materials. Choose {_LEAST_SIZE} to {limits.TABLE_NODES}.")
    first = (seed + 1) * MAX_GAMES  # The games below this are those that our models and agents were designed on.
    played = tuple(told_game(first + number, size) for number in range(games))
    names = sorted({material for game in played for material in game.plan.materials})
    environment = CRAFTING.with_vocabulary(Vocabulary(tuple(names), has_clock=False))
    return Corpus("kitchen (simulated)", "", played, balanced_split(played), simulated=True, environment=environment)
