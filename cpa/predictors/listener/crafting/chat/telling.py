"""Reads a clause that gives a recipe, or begins one."""

from collections.abc import Sequence

from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting.chat import cues, revising
from cpa.predictors.listener.crafting.chat.claims import Kind
from cpa.predictors.listener.crafting.chat.clauses import Clause
from cpa.predictors.listener.crafting.chat.floor import Floor
from cpa.predictors.listener.crafting.chat.roles import is_list_of_products, is_new_subject, is_piece, product_in
from cpa.predictors.listener.crafting.chat.spelling import symbols

# In messages.
_WISH_LASTS = 8
_SUBJECT_LASTS = 2


def _kind_of(clause: Clause) -> Kind:
    if clause.denies:
        return Kind.DENIES
    return Kind.CHECKS if clause.is_question else Kind.ASSERTS


def hear_in_full(floor: Floor, clause: Clause) -> bool:
    """A clause that names both a product and ingredients. Like the others, it says whether it understood."""
    plan, recipe = floor.plan, floor.recipe_in_hand
    if clause.is_off_topic:
        return False
    if len(clause.names) < 2:
        return bool(clause.names) and _hear_product_alone(floor, clause)
    if clause.has(cues.SHARING) and not clause.is_question:
        for sharer in floor.products(clause.names[-3:-1]):
            floor.tell(Kind.ASSERTS, sharer, clause.names[-1:], is_implied=False)
        return True
    if clause.stance and not clause.has_link and floor.are_products(clause.names):
        return False  # As in "i know iron, cyan and gold".
    if clause.has(cues.OFFERS_PRODUCTS) and len(clause.names) > 3:
        return _hear_choice_of_products(floor, clause)
    product = product_in(clause, plan)
    if not product or is_list_of_products(clause, plan, product):
        return False
    if clause.has(cues.OR) and (clause.is_question or clause.has(cues.EITHER)):
        return _hear_choice(floor, product, clause)

    parts = [name for name in clause.names if name != product]
    kind = _kind_of(clause)
    if len(clause.excluded) > 1 and kind is Kind.ASSERTS:  # As in "gold is lime + iron, not lime + white".
        floor.tell(Kind.DENIES, product, clause.excluded, is_implied=False)
    if recipe and recipe.product == product and kind is Kind.ASSERTS and clause.has(cues.ADDING):
        whole = list(dict.fromkeys([*recipe.parts, *parts]))
        if len(whole) <= plan.recipe_sizes[-1]:
            return revising.restate(floor, recipe, whole)
    replaced = floor.misspoken(product, parts) if kind is Kind.ASSERTS else []
    return floor.tell(kind, product, parts, is_implied=False, replacing=replaced)


def _hear_product_alone(floor: Floor, clause: Clause) -> bool:
    """As in "that is the gold" after its ingredients, and "gold, not lime and iron"."""
    recipe, (name,) = floor.recipe_in_hand, clause.names
    if recipe and not recipe.product and cues.THAT_IS.search(clause.gaps[0]):
        return _hear_result(floor, clause)
    if recipe and recipe.product != name and clause.has(cues.THE_SAME) and floor.are_products([name]):
        parts = [part for part in recipe.parts if part not in clause.excluded]
        return floor.tell(Kind.ASSERTS, name, parts, is_implied=False)
    if clause.excluded and not clause.stance and name in floor.plan.hidden and not revising.takes_out(floor, clause):
        return floor.tell(Kind.DENIES, name, clause.excluded, is_implied=False)
    return False


def _hear_choice(floor: Floor, product: str, clause: Clause) -> bool:
    """As in "is gold lime and iron, or lime and white?", and "is it lime and iron or white?"."""
    options: list[list[str]] = []
    for text in clause.text.split(" or "):
        parts = [name for name in Clause(text, clause.materials).names if name != product]
        shared = options[0][:-1] if options and len(parts) == 1 else []
        options.append([*shared, *parts])
    for parts in filter(None, options):
        floor.tell(Kind.CHECKS, product, parts, is_implied=False)
    floor.offer([" + ".join(symbols(parts, floor.plan.materials)) for parts in options], are_recipes=True)
    return True


def _hear_choice_of_products(floor: Floor, clause: Clause) -> bool:
    """As in "do lime and iron make gold or emerald?"."""
    parts, products = clause.names[:-2], clause.names[-2:]
    for product in floor.products(products):
        floor.tell(Kind.CHECKS, product, parts, is_implied=False)
    ingredients = " + ".join(symbols(parts, floor.plan.materials))
    floor.offer([f"{ingredients} makes {made}" for made in symbols(products, floor.plan.materials)], are_recipes=True)
    return True


def hear_part(floor: Floor, clause: Clause) -> bool:
    """A clause that needs earlier ones to be a recipe."""
    if len(clause.names) == 1 and not clause.excluded and _hear_result(floor, clause):
        return True
    return revising.hear(floor, clause) or _hear_ingredients(floor, clause)


def _hear_result(floor: Floor, clause: Clause) -> bool:
    """As in "that makes gold", after the ingredients."""
    recipe, (name,), before = floor.recipe_in_hand, clause.names, clause.gaps[0]
    if name in floor.plan.mined or clause.is_question or clause.stance:
        return False
    is_result = bool(cues.RESULT.search(before))
    kind = Kind.DENIES if clause.denies else Kind.ASSERTS
    if recipe and name == recipe.product and kind is Kind.DENIES:
        return floor.tell(kind, name, recipe.parts, is_implied=False)

    is_answer = recipe and recipe.kind is Kind.CHECKS and not recipe.product and name in floor.plan.hidden
    if recipe and name not in recipe.names and (is_result or is_answer or cues.THAT_IS.search(before)):
        was_guessed_at = recipe.is_implied and recipe.kind is Kind.ASSERTS and is_result
        was_mistaken = recipe.kind is Kind.DENIES or floor.is_correcting
        if recipe.product is None or was_guessed_at or was_mistaken:
            replaced = [recipe] if recipe.kind is not Kind.DENIES and floor.is_own(recipe.speaker) else []
            return floor.tell(kind, name, recipe.parts, is_implied=False, replacing=replaced)

    parts = [part for part in floor.loose.names if part != name][-floor.plan.recipe_sizes[-1] :]
    if is_result and len(parts) > 1 and floor.age(floor.loose.place) <= _SUBJECT_LASTS:
        return floor.tell(Kind.ASSERTS, name, parts, is_implied=False)
    return False


def _could_take(plan: Plan, product: str, parts: Sequence[str]) -> bool:
    """Whether these may be meant as ingredients of the product, going by the player's own recipes."""
    if any(product in plan.contents[part] for part in parts):
        return False
    return product not in plan.recipes or bool(set(parts) & set(plan.recipes[product]))


def _revises(floor: Floor, clause: Clause) -> bool:
    """Whether it gives the speaker's own last recipe anew. In MindCraft many recipes share an ingredient."""
    recipe = floor.recipe_in_hand
    if not recipe or not floor.is_own(recipe.speaker) or len(clause.names) < 2:
        return False
    is_close = recipe.place == floor.place or not floor.plan.has_mindcraft_rules
    return is_close and not set(clause.names).isdisjoint(recipe.parts)


def _implied_product(floor: Floor, clause: Clause) -> str | None:
    """That of a recipe which is given again, or else the one that was last asked for or named."""
    plan, recipe = floor.plan, floor.recipe_in_hand
    is_again = recipe and (
        recipe.kind is not Kind.ASSERTS or floor.is_correcting or clause.has(cues.IT_IS) or _revises(floor, clause)
    )
    candidates = [recipe.product] if recipe and recipe.product and is_again else []
    is_fresh = floor.age(floor.subjects.place) <= _SUBJECT_LASTS and not floor.is_recipe_newest
    subjects = floor.subjects.names if is_fresh else ()
    may_answer = floor.is_others(floor.wanted.speaker) or floor.is_correcting or clause.is_question
    wanted = floor.wanted.names if may_answer and floor.age(floor.wanted.place) <= _WISH_LASTS else ()
    candidates += [*subjects, *wanted] if floor.subjects.place > floor.wanted.place else [*wanted, *subjects]
    candidates = [product for product in candidates if _could_take(plan, product, clause.names)]

    # The ingredients of a known recipe are about that one, unless they plainly answer something else.
    known = [product for product, parts in plan.recipes.items() if set(parts) == set(clause.names)]
    if told := [product for product in candidates if product in known]:
        return told[0]
    is_direct_answer = floor.age(floor.wanted.place) == 1 and candidates[:1] == list(wanted[:1])
    return candidates[0] if candidates and (not known or is_direct_answer or is_again) else None


def _is_first_ingredient(floor: Floor, clause: Clause, product: str) -> bool:
    """Whether a lone name begins the product's recipe."""
    if clause.denies:
        return True
    is_asked = product in floor.wanted.names
    is_answer = is_asked and floor.age(floor.wanted.place) == 1 and clause.names[0] not in floor.plan.hidden
    if is_new_subject(clause, floor.plan, product) and not is_answer:
        return False
    return is_asked or floor.loose.names[-1:] == (product,) or clause.has(cues.IT_IS)


def _hear_ingredients(floor: Floor, clause: Clause) -> bool:
    plan, recipe, parts = floor.plan, floor.recipe_in_hand, clause.names
    if not parts:  # As in "and no onion".
        if recipe and recipe.product and not clause.is_question:
            return floor.tell(Kind.DENIES, recipe.product, clause.excluded, is_implied=True)
        subjects = [
            name for name in floor.loose.names[-1:] if name in plan.hidden and floor.age(floor.loose.place) <= 1
        ]
        return bool(subjects) and floor.tell(Kind.DENIES, subjects[0], clause.excluded, is_implied=True)
    is_combined = len(parts) > 1 and clause.has(cues.COMBINING)
    if len(parts) > plan.recipe_sizes[-1] or not (is_piece(clause) or is_combined):
        return False
    product = _implied_product(floor, clause)
    if len(parts) == 1 and not (product and _is_first_ingredient(floor, clause, product)):
        return False
    if not product and is_list_of_products(clause, plan):
        return False
    kind = _kind_of(clause)
    replaced = floor.misspoken(product, parts) if kind is Kind.ASSERTS else []
    return floor.tell(kind, product, parts, is_implied=True, replacing=replaced)
