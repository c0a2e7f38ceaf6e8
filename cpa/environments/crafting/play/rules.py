"""Two players make the goal at one bench. Each product is dealt to one of them."""

import random
import re
from dataclasses import replace
from typing import Any

from cpa.core.drawing import Box, LayeredGraph
from cpa.core.play import ACTIONS, MESSAGES, Outcome, Play
from cpa.core.players import PLAYERS
from cpa.core.turns import Act, ActionForm, Turn, Unreadable
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.play.observation import CraftingObservation, most_names
from cpa.environments.crafting.play.wording import making
from cpa.environments.crafting.vocabulary import colour_of, spoken

TURNS_A_PRODUCT = 20  # The limit of a game.
_AFTER_THE_PRODUCT = re.compile(r"\s*(?:[=:]|(?:from|with|using|out of)\b)", re.IGNORECASE)
_JOINING_WORDS = frozenset(("and", "n", "plus", "from", "with", "using", "out", "of", "on", "a", "the", "some", "now"))


def _dealt(plan: Plan, seed: int) -> dict[str, int]:
    """Each product's maker. It does not depend on who lacks what, so it gives nothing away."""
    draw = random.Random(seed)
    products = draw.sample(sorted(plan.recipes), len(plan.recipes))
    makers = draw.sample(PLAYERS, len(PLAYERS))
    return {product: makers[place % len(makers)] for place, product in enumerate(products)}


class CraftingPlay(Play[CraftingGame]):
    verbs = (Act.SAY, Act.MAKE, Act.PASS)
    outcomes = (ACTIONS, MESSAGES, Outcome("mistakes", "mistakes", "mistakes", margin=0.5))

    def __init__(self, game: CraftingGame, seed: int) -> None:
        super().__init__(game, seed)
        self._plan = game.plan
        self._makers = _dealt(game.plan, self.seed_for("deal"))
        self._by_spelling = {spoken(material): material for material in game.plan.materials}
        self._made = frozenset(game.plan.mined)
        self.limit = TURNS_A_PRODUCT * len(game.plan.recipes)
        self.is_finished = game.plan.goal in self._made

    def _to_make(self, player: int) -> tuple[str, ...]:
        unmade = (name for name in self._plan.materials if name not in self._made)
        return tuple(name for name in unmade if self._makers[name] == player)

    def _observation(self, **common: Any) -> CraftingObservation:
        return CraftingObservation(**common, made=self._made, can_make=self._to_make(common["view"].player))

    def _check_message(self, text: str) -> None:
        named = len(self._plan.lexicon.find(text, self._plan.materials))
        if named > most_names(self._plan):
            raise Unreadable(
                f"A message may name at most {most_names(self._plan)} materials, and this names {named}. "
                "Say one recipe at a time."
            )

    def _ingredients(self, text: str) -> set[str]:
        """Also of "make gold from lime and iron", and of "make gold" where its recipe is shown."""
        as_shown = text.split(" + ")
        if len(as_shown) > 1 and all(name in self._by_spelling for name in as_shown):
            return {self._by_spelling[name] for name in as_shown}
        mentions = self._plan.lexicon.find(text, self._plan.materials)
        if not mentions:
            raise Unreadable("That names no material of this plan. Name the ingredients, as in: make a + b.")
        first, *others = mentions
        if others:
            if not _AFTER_THE_PRODUCT.match(text, first.end) or first.name in self._made:
                return {mention.name for mention in mentions}
            self._check_product(first.name)
            return {mention.name for mention in others}
        if first.name in self._made and not self._plan.has_mindcraft_rules:
            return {first.name}
        self._check_product(first.name)
        if first.name in self.game.hidden[self.player - 1]:
            raise Unreadable(f"You were not shown the recipe of {spoken(first.name)}. Name the ingredients to try.")
        return set(self._plan.recipes[first.name])

    def _is_action(self, rest: str) -> bool:
        """Only names, and words that join them. To "make it with lime and iron" is advice."""
        mentions = self._plan.lexicon.find(rest, self._plan.materials)
        for mention in reversed(mentions):
            rest = f"{rest[: mention.start]} {rest[mention.end :]}"
        return bool(mentions) and _JOINING_WORDS.issuperset(re.findall(r"\w+", rest.lower()))

    def _check_product(self, product: str) -> None:
        if product in self._made:
            raise Unreadable(f"{spoken(product)} is at hand already. Name all the ingredients to combine.")
        if self._makers[product] != self.player:
            raise Unreadable(f"Only your partner can make {spoken(product)}.")

    def _read(self, verb: Act, rest: str) -> Turn:
        parts = self._ingredients(rest)
        if absent := parts - self._made:
            raise Unreadable(f"{spoken(min(absent))} is not at hand yet.")
        names = tuple(sorted(parts))
        for product in self._to_make(self.player):
            if set(self._plan.recipes[product]) == parts:
                return Turn(self.player, Act.MAKE, names=names, result=product)
        return Turn(self.player, Act.MISTAKE, names=names)

    def _apply(self, turn: Turn) -> None:
        if turn.act is Act.MAKE:
            self._made |= {turn.result}
            self.is_finished = turn.result == self._plan.goal

    def as_game(self, name: str) -> CraftingGame:
        chat = self.utterances
        return replace(self.game, id=name, duration=len(chat) + 1, utterances=chat, pairs=(), unpaired=(), videos={})

    @staticmethod
    def draw(observation: CraftingObservation) -> LayeredGraph:
        plan = observation.known_plan

        def box(material: str) -> Box:
            state = "yours" if material in observation.can_make else "partner's"
            if material in observation.made:
                state = "✓"
            label = f"{spoken(material)} = ?" if material in plan.hidden else spoken(material)
            return Box(material, label, colour_of(material), (spoken(material),), status=state)

        # The true layers would give the hidden recipes away, so what no known recipe takes lies just below the goal.
        layering = {(material, plan.goal) for material in plan.unused if plan.goal not in plan.contents[material]}
        return LayeredGraph(tuple(map(box, plan.materials)), plan.edges | layering)

    @staticmethod
    def form(observation: CraftingObservation) -> ActionForm:
        return ActionForm(Act.MAKE, {"Ingredients": list(map(spoken, observation.at_hand))}, joiner=" + ")

    @staticmethod
    def shortcuts(observation: CraftingObservation) -> list[str]:
        return [*(making(observation.view.plan.recipes[product]) for product in observation.ready), Act.PASS]
