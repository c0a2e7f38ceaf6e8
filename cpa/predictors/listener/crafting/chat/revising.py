"""Reads what is said about the recipe in hand: a yes or no, a correction, or a further ingredient."""

from collections.abc import Sequence

from cpa.predictors.listener.crafting.chat import cues
from cpa.predictors.listener.crafting.chat.claims import Claim, Kind
from cpa.predictors.listener.crafting.chat.clauses import Clause
from cpa.predictors.listener.crafting.chat.floor import NOTHING, Floor
from cpa.predictors.listener.crafting.chat.roles import SHORT, is_new_subject, is_piece
from cpa.predictors.listener.crafting.chat.spelling import names_in
from cpa.predictors.listener.wording.meanings import OnRecipe

# In messages.
_REPLY_WITHIN = 3
_GOES_ON_WITHIN = 2

# In words.
_TERSE = 3
_BRIEF = 5  # A longer remark is a verdict on the recipe only if it points back at it.


def hear_reply(floor: Floor, clause: Clause) -> bool:
    """A yes or no. Like the others, it says whether it understood the clause."""
    recipe = floor.recipe_in_hand
    if not recipe or clause.reply is None or floor.age(recipe.place) > _REPLY_WITHIN:
        return False
    if clause.reply is False and clause.has(cues.THAT_IS_ALL):
        return False
    is_brief_denial = clause.meaning is OnRecipe.DENIES and clause.length <= _BRIEF
    is_verdict = is_brief_denial or (clause.denies and clause.has(cues.POINTS_BACK))
    if (clause.meaning is OnRecipe.DENIES or clause.stance or clause.length > SHORT) and not is_verdict:
        return False
    if recipe.kind is Kind.DENIES:  # The other player may go along with it.
        admits = is_verdict and not floor.is_own(recipe.speaker)
        return floor.tell(Kind.DENIES, recipe.product, recipe.parts, is_implied=True) if admits else True
    is_just_told = recipe.place == floor.place and recipe.kind is Kind.ASSERTS
    if is_just_told and not is_verdict and clause.length > _TERSE:
        return False  # As the end of "gold is lime and iron, no ifs or buts".
    if recipe.place == floor.place or (floor.speaker is not None and recipe.speaker == floor.speaker):
        return not clause.reply and _hear_retraction(floor, recipe, is_verdict)
    if recipe.kind is Kind.WITHDRAWS or not (recipe.product or recipe.kind is Kind.CHECKS or is_verdict):
        return False
    return floor.tell(Kind.CONFIRMS if clause.reply else Kind.DENIES, recipe.product, recipe.parts, is_implied=True)


def _hear_retraction(floor: Floor, recipe: Claim, is_verdict: bool) -> bool:
    """A bare "no" after one's own recipe mostly answers something else, such as "anything more?"."""
    goes_on = floor.text.startswith("no ") and len(floor.text.split()) > 3
    if not (is_verdict or goes_on or floor.is_correcting or recipe.place == floor.place):
        return False
    floor.correcting = floor.here()
    return floor.tell(Kind.DENIES, recipe.product, recipe.parts, is_implied=True, replacing=[recipe])


def takes_out(floor: Floor, clause: Clause) -> bool:
    """Whether the clause excludes a name of the recipe in hand."""
    recipe = floor.recipe_in_hand
    return bool(recipe and set(clause.excluded) & set(recipe.names))


def repeats_a_removal(floor: Floor, clause: Clause) -> bool:
    """Whether it only excludes what this message has already replaced, as the end of "i mean lime, no green" does."""
    recipe = floor.recipe_in_hand
    if not recipe or recipe.place != floor.place or clause.names:
        return False
    return any(set(clause.excluded) <= set(earlier.parts) for earlier in recipe.replaces)


def hear_reversal(floor: Floor, clause: Clause) -> bool:
    """As in "wait, other way round", after claims on two products."""
    claims = [claim for claim in floor.last_own_claims(_REPLY_WITHIN) if claim.product]
    if len(claims) != 2 or not clause.has(cues.REVERSING):
        return False
    for claim, other in zip(claims, reversed(claims), strict=True):
        floor.claim(claim.kind, other.product, claim.parts, replacing=[claim], is_vague=claim.is_vague)
    return True


def restate(floor: Floor, recipe: Claim, parts: Sequence[str], product: str | None = None) -> bool:
    """Gives the recipe anew. A speaker replaces their own claim, and denies the other's."""
    product = product or recipe.product
    is_own = floor.is_own(recipe.speaker) and recipe.kind is not Kind.DENIES
    answers_a_check = recipe.kind is Kind.CHECKS and floor.is_others(recipe.speaker)
    only_completes = len(recipe.parts) == 1 and set(recipe.parts) <= set(parts)
    differs = set(parts) != set(recipe.parts) and not only_completes
    if differs and recipe.kind is not Kind.DENIES and (answers_a_check or not is_own):
        floor.tell(Kind.DENIES, recipe.product, recipe.parts, is_implied=True)
    if not parts:
        return False
    kind = Kind.CHECKS if recipe.kind is Kind.CHECKS and not answers_a_check else Kind.ASSERTS
    replaced = [recipe] if is_own else floor.misspoken(product, parts)
    return floor.tell(kind, product, parts, is_implied=recipe.is_implied or not is_own, replacing=replaced)


def hear(floor: Floor, clause: Clause) -> bool:
    """A clause with names."""
    recipe = floor.recipe_in_hand
    steps = (_hear_addition, _hear_removal, _hear_approval, _hear_correction, _hear_further_ingredients)
    return recipe is not None and any(step(floor, recipe, clause) for step in steps)


def _new_names(recipe: Claim, clause: Clause) -> list[str]:
    return [name for name in clause.names if name not in recipe.names]


def _hear_addition(floor: Floor, recipe: Claim, clause: Clause) -> bool:
    """As in "those two plus garlic"."""
    parts = [*recipe.parts, *_new_names(recipe, clause)]
    return clause.has(cues.THOSE_AND) and len(parts) <= floor.plan.recipe_sizes[-1] and restate(floor, recipe, parts)


def _hear_removal(floor: Floor, recipe: Claim, clause: Clause) -> bool:
    """As in "lime, not green", "drop the basil" and "the white is wrong"."""
    removed, added = set(clause.excluded), _new_names(recipe, clause)
    if not removed and not added and clause.has(cues.IS_WRONG) and len(clause.names) < len(recipe.parts):
        removed = set(clause.names)
    if recipe.product in removed and len(added) == 1:
        return restate(floor, recipe, recipe.parts, added[0])
    is_another_recipe = len(removed) > 1 and not removed <= set(recipe.parts)
    if removed.isdisjoint(recipe.parts) or len(clause.names) > 1 or is_another_recipe:
        return False
    is_understood = restate(floor, recipe, [*(part for part in recipe.parts if part not in removed), *added])
    floor.correcting = NOTHING
    if not added:
        floor.last_word = None  # So the next name fills the gap, and replaces nothing.
    return is_understood


def _hear_approval(floor: Floor, recipe: Claim, clause: Clause) -> bool:
    """As in "lime is right"."""
    names_some_parts = clause.names and set(clause.names) < set(recipe.parts)
    if not (names_some_parts and (clause.reply or clause.has(cues.KEEPING))):
        return False
    floor.approved = clause.names
    return True


def _expects_correction(floor: Floor, recipe: Claim) -> bool:
    if floor.is_own(recipe.speaker):
        return recipe.kind is Kind.DENIES or floor.is_correcting
    is_guess = recipe.kind is Kind.CHECKS or (floor.is_players(recipe.speaker) and recipe.product in floor.plan.hidden)
    return is_guess and (floor.age(recipe.place) == 1 or bool(floor.approved))


def _hear_correction(floor: Floor, recipe: Claim, clause: Clause) -> bool:
    """As in "*lime", and "lime" after a "no"."""
    was_just_replaced = any(set(clause.names) <= set(earlier.parts) for earlier in recipe.replaces)
    if was_just_replaced and recipe.place == floor.place and not clause.has(cues.GOES_ON):
        return True  # It only names the slip that this message has mended.
    added = _new_names(recipe, clause)
    if len(added) != 1 or not (clause.has(cues.INSTEAD) or _expects_correction(floor, recipe)):
        return False
    (name,) = added
    if len(clause.names) == 2 and clause.has(cues.MEANT) and clause.has_link and recipe.product not in clause.names:
        return restate(floor, recipe, [*(part for part in recipe.parts if part not in clause.names), name])
    if len(clause.names) > 1 or not is_piece(clause):
        return False

    has_room = len(recipe.parts) < floor.plan.recipe_sizes[-1]
    asks_for_more = recipe.kind is Kind.CHECKS and len(recipe.parts) == 1 and not floor.said_now
    if has_room and (clause.has(cues.ADDING) or not floor.last_word or asks_for_more):
        return restate(floor, recipe, [*recipe.parts, name])
    if _corrects_product(floor, recipe, name):
        return restate(floor, recipe, recipe.parts, name)
    if len(recipe.parts) == 1 and recipe.kind is Kind.ASSERTS and not cues.MEANT.search(floor.text):
        return False
    wrong = _wrong_part(floor, recipe)
    return restate(floor, recipe, [*(part for part in recipe.parts if part != wrong), name])


def _corrects_product(floor: Floor, recipe: Claim, name: str) -> bool:
    plan = floor.plan
    if set(plan.recipes.get(name, ())) == set(recipe.parts):
        return True
    if name in plan.mined or name in plan.unused:
        return False
    was_last_word = floor.last_word == recipe.product and recipe.kind is not Kind.DENIES
    return was_last_word or (name in plan.hidden and recipe.product in plan.hidden)


def _wrong_part(floor: Floor, recipe: Claim) -> str:
    """The one that a correction replaces: the last, unless the message names another, or that one was approved."""
    doubtful = [part for part in recipe.parts if part not in floor.approved]
    named = [part for part in names_in(floor.text, floor.plan.materials) if part in doubtful]
    return (named or doubtful or recipe.parts)[-1]


def _hear_further_ingredients(floor: Floor, recipe: Claim, clause: Clause) -> bool:
    plan = floor.plan
    adds_to_a_yes = recipe.kind is Kind.CONFIRMS and clause.has(cues.ADDING) and not clause.is_question
    may_grow = recipe.kind in (Kind.ASSERTS, Kind.CHECKS) or adds_to_a_yes
    is_open = floor.is_own(recipe.speaker) and may_grow and not floor.is_recipe_closed
    is_complete = set(recipe.parts) == set(plan.recipes.get(recipe.product or "", ()))
    if not is_open or is_complete or not is_piece(clause) or clause.denies or clause.has(cues.IS_WRONG):
        return False
    parts = list(dict.fromkeys([*recipe.parts, *clause.names]))
    if not len(recipe.parts) < len(parts) <= plan.recipe_sizes[-1]:
        return False

    is_half = len(recipe.parts) == 1
    is_said_again = bool(set(clause.names) & set(recipe.names))
    is_afterthought = floor.is_correcting or floor.age(recipe.place) > _GOES_ON_WITHIN
    if not is_half and (is_said_again or (is_afterthought and not clause.has(cues.GOES_ON))):
        return False
    is_terse = len(clause.names) == 1 and (clause.length <= _TERSE or clause.has(cues.COMBINING))
    if not (is_half or is_terse or clause.has(cues.GOES_ON) or clause.has(cues.BARE)):
        return False  # "Grab lime and iron" begins another recipe, and "my gran hates garlic" is none.
    must_go_on = is_half and plan.has_mindcraft_rules
    if is_new_subject(clause, plan, recipe.product) and not must_go_on:
        return False
    return restate(floor, recipe, parts)
