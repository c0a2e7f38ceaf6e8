"""What a view says about each material. No feature depends on which material that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from cpa.core.events import Message, Utterance, Video
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, STATES_RECIPE, YES_NO, colour_of
from cpa.files.frame_cache import load_frames

Array = NDArray[np.float32]

# Moves that mean the same for a plan share a kind, since each alone is too rare to learn from.
_KINDS = {
    STATES_RECIPE: 0,
    **dict.fromkeys(LACKS_RECIPE, 1),
    "Directive-Make": 2,
    "Directive-PutOn": 3,
    **dict.fromkeys(("Directive-PickUp", "Directive-PutDown"), 4),
    "Statement-StepDone": 5,
    **dict.fromkeys(("Statement-NextStep", "Statement-OwnAct"), 6),
}
_OTHER_KIND = 7
_REPLIES = ("AnsAff", "AnsNeg", "APOLOGY")
_MOVE_ROLES = 2 * (_OTHER_KIND + 1)  # For each kind of move: as its first argument, or as a later one.
_TEXT_ROLES = 8
_ROLES = _MOVE_ROLES + _TEXT_ROLES

# The number of columns of each `..._features` function below.
MENTION_WIDTH = 2 * _ROLES + 17
PLAN_WIDTH = 14
ASKED_WIDTH = 6
SIGHT_WIDTH = 4
LABEL_WIDTH = 12

_SIGHT_SIDE = 32  # Frames are read at this many pixels a side.
_COLOUR_TOLERANCE = 12  # In each channel, out of 255.
_NEAR_SHARE = 0.03  # A block whose colour fills more of the frame than this is near.
_FAR_SHARE = 0.002  # With no more than this, it is not in sight.


@dataclass(frozen=True)
class Reference:
    """A message that names materials of the plan."""

    utterance: Message
    by_player: bool
    by_move: tuple[str | None, ...]  # The move's arguments, None where not in the plan.
    by_text: tuple[str, ...]
    reply: str | None  # The next move in the chat, if it answers or takes back.

    def masked(self, focus: str) -> str:
        """The text with `focus` as "this" and other materials as "something", so only its role is left."""
        text = self.utterance.text
        for material, start, end in reversed(self.utterance.mentions):
            stand_in = "this" if material == focus else "something"
            text = text[:start] + stand_in + text[end:]
        return text

    @cached_property
    def named(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name in (*self.by_move, *self.by_text) if name))

    @property
    def kind(self) -> int:
        if self.by_move and self.utterance.move:
            return _KINDS.get(self.utterance.move.name, _OTHER_KIND)
        return _OTHER_KIND

    def may_give(self, product: str, plan: Plan) -> bool:
        """Whether this could be the recipe of `product`: by its move, or else by what the player knows."""
        if len(self.named) - 1 not in plan.recipe_sizes or product not in self.named:
            return False
        if self.by_move:
            return self.by_move[0] == product
        known_products = [name for name in self.named if {name, *plan.recipes.get(name, ())} == set(self.named)]
        if known_products:
            return product in known_products
        return product in plan.hidden


def _reply_to(chat: Sequence[Utterance], place: int) -> str | None:
    """The move of the next message, if it is one of `_REPLIES`."""
    next_move = chat[place + 1].move if place + 1 < len(chat) else None
    return next_move.name if next_move and next_move.name in _REPLIES else None


@lru_cache(maxsize=1)  # A view's tables and its possible answers are made one after the other.
def read_messages(view: View, modalities: str, leaked_args: bool) -> list[Reference]:
    messages = []
    for place, utterance in enumerate(view.utterances):
        by_move: tuple[str | None, ...] = ()
        reply = None
        if "M" in modalities and utterance.move:
            args = utterance.move.args
            if utterance.move.name in LACKS_RECIPE and not leaked_args:
                args = args[:1]  # A question's further arguments may hold its answer.
            by_move = tuple(arg if arg in view.plan.materials else None for arg in args)
            reply = _reply_to(view.utterances, place)
        by_text = tuple(dict.fromkeys(name for name, _, _ in utterance.mentions if name in view.plan.materials))
        message = Reference(utterance, utterance.speaker == view.player, by_move, by_text, reply)
        if message.named:
            messages.append(message)
    return messages


class History:
    """Where in the chat each material is named and its recipe given, so that no mention need scan all messages."""

    def __init__(self, messages: Sequence[Reference], plan: Plan) -> None:
        self.messages = messages
        self.given = [[name for name in message.named if message.may_give(name, plan)] for message in messages]
        self.first_named: dict[str, int] = {}
        self.last_named: dict[str, int] = {}
        self.first_given: dict[str, int] = {}
        self.last_given: dict[str, dict[frozenset[str], int]] = {}  # By product, and by the materials named.
        for place, message in enumerate(messages):
            for name in message.named:
                self.first_named.setdefault(name, place)
                self.last_named[name] = place
            for name in self.given[place]:
                self.first_given.setdefault(name, place)
                self.last_given.setdefault(name, {})[frozenset(message.named)] = place

    def is_corrected(self, place: int) -> bool:
        """Whether a later message gives another recipe for the same product."""
        named = frozenset(self.messages[place].named)
        return any(
            last > place and other != named
            for name in self.given[place]
            for other, last in self.last_given[name].items()
        )


def _roles(history: History, place: int, material: str) -> list[float]:
    """The `_ROLES` that `material` may have in one message: by the move, and then by the text."""
    message = history.messages[place]
    move_roles = [0.0] * _MOVE_ROLES
    if material in message.by_move:
        is_later_argument = message.by_move[0] != material
        move_roles[2 * message.kind + int(is_later_argument)] = 1.0

    is_given = material in history.given[place]
    was_given_before = history.first_given.get(material, place) < place
    is_alone = message.by_text == (material,)
    is_question = "?" in message.utterance.text
    is_first = message.by_text[:1] == (material,)
    is_last = message.by_text[-1:] == (material,)
    return [
        *move_roles,
        is_given,
        is_given and not was_given_before,
        not is_given and len(message.named) == 3,
        not was_given_before and len(message.named) == 1,
        is_alone and is_question,
        is_alone and not is_question,
        is_first and not is_alone,
        is_last and not is_alone,
    ]


def _in_speakers_columns(values: list[float], by_player: bool) -> list[float]:
    """The player's columns and then the partner's. Those of the one who did not speak are 0."""
    zeros = [0.0] * len(values)
    return values + zeros if by_player else zeros + values


def mention_features(view: View, history: History, place: int, material: str) -> list[float]:
    """The part that `material` plays in one message: who said it, when, and whether asked, told or corrected."""
    message = history.messages[place]
    recipes = view.plan.recipes
    contradicts_plan = any(
        product in recipes and {product, *recipes[product]} != set(message.named) for product in history.given[place]
    )
    second = view.step(message.utterance.second)
    age = view.duration - 1 - second
    recency = [math.exp(-age / decay_seconds) for decay_seconds in (30, 90, 300)]
    return [
        *_in_speakers_columns(_roles(history, place, material), message.by_player),
        *_in_speakers_columns(recency, message.by_player),
        *(message.reply == name for name in _REPLIES),
        history.is_corrected(place),
        contradicts_plan,
        len(message.named) == 2,
        history.first_named[material] == place,
        history.last_named[material] == place,
        place == len(history.messages) - 1,
        math.exp(-second / 120),
        message.by_player,  # `is_own` relies on this being last.
    ]


@lru_cache(maxsize=8192)
def plan_features(plan: Plan) -> Array:
    """A row for each material: its place in the plan, and the plan's size. Counts are scaled to about 1."""

    @lru_cache
    def height(material: str) -> int:
        if material in plan.mined:
            return 0
        return 1 + max(map(height, plan.recipes.get(material, ())), default=0)

    rows = []
    for material in plan.materials:
        ingredients = plan.recipes.get(material, ())
        products = [product for product, recipe in plan.recipes.items() if material in recipe]
        rows.append(
            [
                material == plan.goal,
                material in plan.mined,
                material in plan.hidden,
                bool(ingredients),
                material in plan.unused,
                len(products) > 1,
                plan.goal in products,
                height(material) / 3,
                sum(ingredient in plan.hidden for ingredient in ingredients) / 2,
                sum(ingredient in plan.mined for ingredient in ingredients) / 2,
                len(plan.hidden) / 2,
                len(plan.recipes) / 4,
                len(plan.unused) / 3,
                len(plan.mined) / 4,
            ]
        )
    return np.array(rows, np.float32)


def relation_features(plan: Plan, ingredient: str, product: str) -> list[float]:
    """Where the ingredient's other uses lie, seen from the product."""
    users = {target for source, target in plan.edges if source == ingredient and target != product}
    parents = {target for source, target in plan.edges if source == product}
    ancestors = {other for other in plan.recipes if product in plan.contents[other]}
    return [
        bool(users & parents),
        bool(users & (ancestors - parents)),
        bool(users - ancestors),
        any(user not in plan.contents[plan.goal] for user in users),
        any(all(part in plan.mined for part in plan.recipes[user]) for user in users),
        plan.tools[ingredient] == plan.tools[product],
    ]


def asked_features(view: View, about_self: bool) -> Array:
    """The game's time, and the pop-ups so far. They are in the view, so labels add the answers and no more."""
    game_features = [
        math.log(view.duration) / 3 - 1.5,
        math.exp(-view.duration / 120),
        len(view.utterances) ** 0.5 / 5,
        about_self,
    ]
    rows = []
    for material in view.plan.materials:
        times_asked = [sum(question.subjects[slot] == material for question in view.questions) for slot in (0, 1)]
        rows.append([*map(math.log1p, times_asked), *game_features])
    return np.array(rows, np.float32)


def label_features(view: View, task: Task, answers: Sequence[str]) -> Array:
    """The partner's answers about each material, by form: how often, and the first."""
    rows = np.zeros((len(view.plan.nodes), 2, 2, len(YES_NO)), np.float32)  # material, form, count or first, answer
    for question, answer in zip(view.questions, answers, strict=False):
        material = question.subject(task) or answer
        if material in view.plan.materials:
            form = int(question.form(task) == "self")
            counts, first_answer = rows[view.plan.materials.index(material), form]
            column = YES_NO.index(answer) if answer in YES_NO else 0  # Intention is answered with a material.
            if not counts.any():
                first_answer[column] += 1
            counts[column] += 1
    return np.log1p(rows.reshape(-1, LABEL_WIDTH))


@lru_cache(maxsize=64)
def _colour_shares(video: Video, materials: tuple[str, ...]) -> Array:
    """By second and material, the share of the frame that has the material's colour."""
    frames, shown = load_frames(video, _SIGHT_SIDE)
    shares = []
    for material in materials:
        distance = np.abs(frames.astype(np.int16) - colour_of(material)).max(-1)  # frame, row, column
        shares.append((distance <= _COLOUR_TOLERANCE).mean((1, 2)))
    return np.stack(shares, 1)[shown].astype(np.float32)


def sight_features(view: View) -> Array:
    """How much of each block's colour has been in sight: ever, far off, lately and now."""
    if view.video is None:
        return np.zeros((len(view.plan.nodes), SIGHT_WIDTH), np.float32)
    shares = _colour_shares(view.video, view.plan.materials)[: view.duration]
    near = shares > _NEAR_SHARE
    far = (shares > _FAR_SHARE) & (shares <= _NEAR_SHARE)
    return np.stack([near.any(0), far.any(0), near[-45:].mean(0), near[-10:].mean(0)], 1).astype(np.float32)


def is_own(mentions: Tensor) -> Tensor:
    """1 for the rows of `mention_features` that the player said, else 0."""
    return mentions[:, -1:]
