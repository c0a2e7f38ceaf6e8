"""What part a clause's names play: product, ingredients, or neither."""

from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting.chat import cues
from cpa.predictors.listener.crafting.chat.claims import Kind
from cpa.predictors.listener.crafting.chat.clauses import Clause, Stance

SHORT = 7  # Words. A longer clause with one name, or none, is rarely a piece of a recipe or a reply to one.

# How much each sign speaks for a name being the product, and how much it takes.
_MARKED_BEFORE = 3
_STANDS_APART = 3
_MARKED_AFTER = 2
_IS_LACKED = 2
_IS_SET_OFF = 1
_ENOUGH = 2


def _is_joined(gap: str) -> bool:
    return bool(cues.JOINS.search(gap)) and not (cues.LINKS.search(gap) or cues.BEFORE_PRODUCT.search(gap))


def _is_listed(gap: str) -> bool:
    return _is_joined(gap) or bool(cues.JOINS_LOOSELY.search(gap))


def _is_one_of_several(clause: Clause, place: int) -> bool:
    """As both names are in "lime and iron"."""
    last = len(clause.names) - 1
    before, after = clause.gaps[place], clause.gaps[place + 1]
    if place == last:
        return _is_joined(before)
    # In "for gold then stack lime on iron", "then" joins nothing.
    opens_a_recipe = place == 0 and last >= 2 and cues.BEFORE_PRODUCT.search(before)
    return _is_joined(after) and not (opens_a_recipe and after.split()[0] not in ("and", "or", "nor", "+", "/"))


def _signs(clause: Clause, place: int, plan: Plan) -> int:
    last = len(clause.names) - 1
    before, after = clause.gaps[place], clause.gaps[place + 1]
    signs = 0
    if cues.BEFORE_PRODUCT.search(before):
        signs += _MARKED_BEFORE
    if cues.AFTER_PRODUCT.search(after) and (place == 0 or not _is_listed(before)):
        signs += _MARKED_AFTER
    name = clause.names[place]
    is_likelier = name in plan.hidden or clause.names[last - place] in plan.mined
    if last == 1 and is_likelier and not _is_listed(clause.gaps[1]):  # As in "there is no lime in gold".
        return signs + _IS_LACKED + (_MARKED_AFTER if clause.denies else 0)
    if last < 2 or place not in (0, last):
        return signs

    inner = clause.gaps[1:-1]
    own_gap, *other_gaps = inner if place == 0 else inner[::-1]
    if not _is_listed(own_gap) and all(map(_is_listed, other_gaps)):
        signs += _STANDS_APART
    elif not _is_joined(own_gap) and all(map(_is_joined, other_gaps)):
        signs += _IS_SET_OFF
    # Where recipes have any size, one that still needs a use may as well be one more ingredient.
    if name in plan.hidden and (plan.has_mindcraft_rules or name not in plan.unused):
        signs += _IS_LACKED
    return signs


def product_in(clause: Clause, plan: Plan) -> str | None:
    """A recipe that the player knows settles it. Otherwise the words around the names do."""
    for name in clause.names:
        if name in plan.recipes and {name, *plan.recipes[name]} == set(clause.names):
            return name
    signs = {
        name: _signs(clause, place, plan)
        for place, name in enumerate(clause.names)
        if name not in plan.mined and not _is_one_of_several(clause, place)
    }
    best = max(signs, key=signs.__getitem__, default=None)
    return best if best and signs[best] >= _ENOUGH else None


def is_list_of_products(clause: Clause, plan: Plan, product: str | None = None) -> bool:
    """Names that all have a use in the player's plan, and that nothing links, are rarely a new recipe."""
    parts = set(clause.names) - {product}
    is_known = any(parts == set(ingredients) for ingredients in plan.recipes.values())
    are_used_products = parts.isdisjoint((*plan.mined, *plan.unused))
    return are_used_products and not (is_known or clause.has_link or clause.has(cues.COMBINING))


def _is_about_the_name_itself(clause: Clause) -> bool:
    """As "what does lime take?" and "can you get lime?" are. "What about lime?" offers it as an ingredient."""
    if not clause.stance:
        return False
    asks = clause.stance.kind in (Kind.ASKS, Kind.ASKS_IF_KNOWN) and not clause.has(cues.WHAT_ABOUT)
    return asks or clause.stance == Stance(Kind.LACKS) or clause.has(cues.ABOUT_RECIPES)


def is_piece(clause: Clause) -> bool:
    """Whether it may be no more than ingredients."""
    if not clause.names or clause.length > SHORT + 2 * len(clause.names) or clause.is_off_topic:
        return False
    if len(clause.names) == 1 and _is_about_the_name_itself(clause):
        return False
    return len(clause.names) > 1 or not (cues.ORDER.search(clause.gaps[0]) or cues.REMARK.search(clause.gaps[1]))


def is_new_subject(clause: Clause, plan: Plan, product: str | None) -> bool:
    """A lone name of something that is made, and that already has a use, more likely opens another topic."""
    is_usable = clause.names[0] in (*plan.mined, *plan.unused, *plan.recipes.get(product or "", ()))
    return len(clause.names) == 1 and not is_usable and not clause.has(cues.GOES_ON)
