"""What a view says about each material. No feature depends on which material that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from cpa.core.events import Utterance, Video
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.plan import Plan, made_from
from cpa.environments.crafting.vocabulary import COLOURS, LACKS_RECIPE, STATES_RECIPE, YES_NO
from cpa.files.frame_cache import load_frames
from cpa.predictors.grounded import word_list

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
_ROLES = 2 * (_OTHER_KIND + 1) + 8  # By the move, then by the text.
MENTION_WIDTH = 2 * _ROLES + 17
PLAN_WIDTH, ASKED_WIDTH, SIGHT_WIDTH, LABEL_WIDTH = 14, 6, 4, 12
_SIGHT_SIDE, _COLOUR_TOLERANCE = 32, 12


@dataclass(frozen=True)
class Reference:
    """A message that names materials of the plan."""

    said: Utterance
    own: bool
    by_move: tuple[str | None, ...]  # The move's arguments, None where not in the plan.
    by_text: tuple[str, ...]
    reply: str | None  # The next move in the chat, if it answers or takes back.
    mentions: Sequence[tuple[str, int, int]]

    def masked(self, focus: str) -> str:
        """The text with `focus` as "this" and other materials as "something", so only its role is left."""
        text = self.said.text
        for material, start, end in reversed(self.mentions):
            text = text[:start] + ("this" if material == focus else "something") + text[end:]
        return text

    @cached_property
    def named(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name in (*self.by_move, *self.by_text) if name))

    @property
    def kind(self) -> int:
        return _KINDS.get(self.said.move.name, _OTHER_KIND) if self.by_move and self.said.move else _OTHER_KIND

    def may_give(self, product: str, plan: Plan) -> bool:
        """Whether this could be the recipe of `product`: by its move, or else by what the player knows."""
        if len(self.named) != 3 or product not in self.named:
            return False
        if self.by_move:
            return self.by_move[0] == product
        known = [name for name in self.named if {name, *plan.recipes.get(name, ())} == set(self.named)]
        return product in (known or plan.hidden)


@lru_cache(maxsize=1)  # A view's tables and its possible answers are made one after the other.
def read_messages(view: View, modalities: str, leaked_args: bool, version: int | str) -> list[Reference]:
    chat, messages = view.utterances, []
    for place, said in enumerate(chat):
        by_move: tuple[str | None, ...] = ()
        reply = None
        if "M" in modalities and said.move:
            args = said.move.args[:1] if said.move.name in LACKS_RECIPE and not leaked_args else said.move.args
            by_move = tuple(arg if arg in view.plan.materials else None for arg in args)
            after = [other.move.name for other in chat[place + 1 : place + 2] if other.move]
            reply = next((name for name in after if name in _REPLIES), None)
        written = word_list.mentions(said.text) if version == 1 else said.mentions
        by_text = tuple(dict.fromkeys(name for name, _, _ in written if name in view.plan.materials))
        message = Reference(said, said.speaker == view.player, by_move, by_text, reply, written)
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
        named = frozenset(self.messages[place].named)
        return any(
            last > place and other != named
            for name in self.given[place]
            for other, last in self.last_given[name].items()
        )


def mention_features(view: View, history: History, place: int, material: str) -> list[float]:
    """The part that `material` plays in one message: who said it, when, and whether asked, told or corrected."""
    message, plan, products = history.messages[place], view.plan, history.given[place]
    told, told_before = material in products, history.first_given.get(material, place) < place
    roles = [0.0] * (_ROLES - 8)
    if material in message.by_move:
        roles[2 * message.kind + (message.by_move[0] != material)] = 1.0
    alone = message.by_text == (material,)
    roles += [
        told,
        told and not told_before,
        not told and len(message.named) == 3,
        not told_before and len(message.named) == 1,
        alone and "?" in message.said.text,
        alone and "?" not in message.said.text,
        message.by_text[:1] == (material,) and not alone,
        message.by_text[-1:] == (material,) and not alone,
    ]
    wrong = any(name in plan.recipes and {name, *plan.recipes[name]} != set(message.named) for name in products)
    age = view.duration - 1 - view.step(message.said.second)
    recency = [math.exp(-age / seconds) for seconds in (30, 90, 300)]
    silent = [0.0] * _ROLES
    return [
        *(roles + silent if message.own else silent + roles),
        *(recency + [0.0] * 3 if message.own else [0.0] * 3 + recency),
        *(message.reply == name for name in _REPLIES),
        history.is_corrected(place),
        wrong,
        len(message.named) == 2,
        history.first_named[material] == place,
        history.last_named[material] == place,
        place == len(history.messages) - 1,
        math.exp(-view.step(message.said.second) / 120),
        message.own,
    ]


@lru_cache(maxsize=8192)
def plan_features(plan: Plan) -> Array:
    def height(material: str) -> int:
        return 0 if material in plan.mined else 1 + max(map(heights, plan.recipes.get(material, ())), default=0)

    heights = lru_cache(height)
    rows = []
    for material in plan.materials:
        parts = plan.recipes.get(material, ())
        products = [product for product, recipe in plan.recipes.items() if material in recipe]
        rows.append(
            [
                *(material == plan.goal, material in plan.mined, material in plan.hidden, bool(parts)),
                *(material in plan.unused, len(products) > 1, plan.goal in products, heights(material) / 3),
                sum(part in plan.hidden for part in parts) / 2,
                sum(part in plan.mined for part in parts) / 2,
                *(len(plan.hidden) / 2, len(plan.recipes) / 4, len(plan.unused) / 3, len(plan.mined) / 4),
            ]
        )
    return np.array(rows, np.float32)


def relation_features(plan: Plan, ingredient: str, product: str) -> list[float]:
    """Where the ingredient's other uses lie, seen from the product."""
    users = {made for part, made in plan.edges if part == ingredient and made != product}
    parents = {made for part, made in plan.edges if part == product}
    above = {made for made in plan.recipes if product in made_from(plan.recipes, made)}
    return [
        bool(users & parents),
        bool(users & (above - parents)),
        bool(users - above),
        any(user not in made_from(plan.recipes, plan.goal) for user in users),
        any(all(part in plan.mined for part in plan.recipes[user]) for user in users),
        plan.tools[ingredient] == plan.tools[product],
    ]


def asked_features(view: View, about_self: bool) -> Array:
    """The game's time, and the pop-ups so far. They are in the view, so labels add the answers and no more."""
    rows = [
        [
            *(math.log1p(sum(q.subjects[slot] == material for q in view.questions)) for slot in (0, 1)),
            *(math.log(view.duration) / 3 - 1.5, math.exp(-view.duration / 120), len(view.utterances) ** 0.5 / 5),
            about_self,
        ]
        for material in view.plan.materials
    ]
    return np.array(rows, np.float32)


def label_features(view: View, task: Task, answers: Sequence[str]) -> Array:
    """The partner's answers about each material, by form: how often, and the first."""
    rows = np.zeros((len(view.plan.nodes), 2, 2, len(YES_NO)), np.float32)
    for question, answer in zip(view.questions, answers, strict=False):
        material = question.subject(task) or answer
        if material in view.plan.materials:
            counts, first = rows[view.plan.materials.index(material), int(question.form(task) == "self")]
            column = YES_NO.index(answer) if answer in YES_NO else 0
            first[column] += not counts.any()
            counts[column] += 1
    return np.log1p(rows.reshape(-1, LABEL_WIDTH))


@lru_cache(maxsize=64)
def _colour_shares(video: Video, materials: tuple[str, ...]) -> Array:
    frames, shown = load_frames(video, _SIGHT_SIDE)
    near = [(np.abs(frames.astype(np.int16) - COLOURS[m]).max(-1) <= _COLOUR_TOLERANCE) for m in materials]
    return np.stack([mask.mean((1, 2)) for mask in near], 1)[shown].astype(np.float32)


def sight_features(view: View) -> Array:
    """How much of each block's colour has been in sight: ever, far off, lately and now."""
    if view.video is None:
        return np.zeros((len(view.plan.nodes), SIGHT_WIDTH), np.float32)
    shares = _colour_shares(view.video, view.plan.materials)[: view.duration]
    near, far = shares > 0.03, (shares > 0.002) & (shares <= 0.03)
    return np.stack([near.any(0), far.any(0), near[-45:].mean(0), near[-10:].mean(0)], 1).astype(np.float32)


def is_own(mentions: Tensor) -> Tensor:
    """1 for the rows of `mention_features` that the player said, else 0."""
    return mentions[:, -1:]
