"""Two players make the goal at one bench. Each product is dealt to one of them."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any, cast

from cpa.core.drawing import Box, LayeredGraph
from cpa.core.encoding import Encoding
from cpa.core.events import Move, Utterance
from cpa.core.play import ACTIONS, MESSAGES, Outcome, Play
from cpa.core.players import PLAYERS
from cpa.core.tasks import Edge
from cpa.core.turns import Act, ActionForm, Asking, Minutes, Turn, Unreadable
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import MOST_INGREDIENTS, Plan
from cpa.environments.crafting.play import pop_ups
from cpa.environments.crafting.play.observation import CraftingObservation, most_names
from cpa.environments.crafting.play.wording import making
from cpa.environments.crafting.vocabulary import colour_of, spoken

TURNS_A_PRODUCT = 20  # The limit of a game.
_MOST_PIECES = 30  # Between the plus signs of an action.
_AFTER_THE_PRODUCT = re.compile(r"\s*(?:[=:]|(?:from|with|using|out of)\b)", re.IGNORECASE)


def _dealt(plan: Plan, seed: int) -> dict[str, int]:
    """Each product's maker. It does not depend on who lacks what, so it gives nothing away."""
    draw = random.Random(seed)
    products = draw.sample(sorted(plan.recipes), len(plan.recipes))
    makers = draw.sample(PLAYERS, len(PLAYERS))
    return {product: makers[place % len(makers)] for place, product in enumerate(products)}


def _events(turns: Sequence[Turn], seconds: Sequence[int]) -> Iterator[Utterance]:
    """The messages, and the acts as moves. What was made is given without its recipe, which would be the answer."""
    for turn, second in zip(turns, seconds, strict=True):
        if turn.act is Act.SAY:
            yield Utterance(second, turn.player, turn.text)
        elif turn.act is Act.MAKE:
            yield Utterance(second, turn.player, "", Move("Statement-StepDone", (turn.result,)))
        elif turn.act is Act.MISTAKE:
            yield Utterance(second, turn.player, "", Move("Statement-OwnAct"))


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

    def _mixes(self, pieces: Sequence[str]) -> set[frozenset[str]]:
        """Each way to read the pieces as materials. There are several only if a name holds " + "."""
        before: list[set[frozenset[str]]] = [{frozenset()}]  # By the number of pieces that they cover.
        for end in range(1, len(pieces) + 1):
            names = {start: self._by_spelling.get(" + ".join(pieces[start:end])) for start in range(end)}
            grown = (mix | {name} for start, name in names.items() if name for mix in before[start])
            before.append({mix for mix in grown if len(mix) <= MOST_INGREDIENTS})
        return before[-1]

    def _product_of(self, parts: Set[str]) -> str | None:
        """Among those that the player is to make."""
        return next((name for name in self._to_make(self.player) if set(self._plan.recipes[name]) == parts), None)

    def _ingredients(self, text: str) -> Set[str]:
        """Also of "make gold from lime and iron", and of "make gold" where its recipe is shown."""
        pieces = text.split(" + ")
        if 1 < len(pieces) <= _MOST_PIECES and (mixes := self._mixes(pieces)):
            return min(mixes, key=lambda mix: (not mix <= self._made, not self._product_of(mix), len(mix), sorted(mix)))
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
        if product := self._product_of(parts):
            return Turn(self.player, Act.MAKE, names=names, result=product)
        return Turn(self.player, Act.MISTAKE, names=names)

    def _apply(self, turn: Turn) -> None:
        if turn.act is Act.MAKE:
            self._made |= {turn.result}
            self.is_finished = turn.result == self._plan.goal

    def as_game(self, name: str) -> CraftingGame:
        chat = self.utterances
        unasked = replace(self.game, pairs=(), unpaired=(), videos={}, agent=None)
        return replace(unasked, id=name, duration=len(chat) + 1, utterances=chat)

    def _round(self, turns: int) -> pop_ups.Round:
        return pop_ups.Round.drawn(self._plan, self.seed_for(f"questions/{turns}"))

    def questions(self, player: int) -> Sequence[Asking]:
        is_due = pop_ups.is_due(len(self.turns)) and not self.is_over
        return self._round(len(self.turns)).questions(player, self._plan) if is_due else ()

    def agents_answers(self, player: int, partner_lacks: Mapping[Edge, float] | None) -> tuple[str, ...]:
        return self._round(len(self.turns)).agents_answers(
            cast(CraftingObservation, self.observe(player)), partner_lacks
        )

    def as_studied(self, name: str, minutes: Minutes) -> CraftingGame:
        rounds = {given.turns: self._round(given.turns) for given in minutes.answered}
        pairs = tuple(filter(None, (asked.pair(turns, minutes.answered) for turns, asked in rounds.items())))
        chat = tuple(_events(self.turns, minutes.seconds))
        duration = max([0, *minutes.seconds, *(pair.second for pair in pairs)]) + 1
        return replace(self.as_game(name), duration=duration, utterances=chat, pairs=pairs, agent=minutes.agent)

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

    @staticmethod
    def encoding(games: Sequence[CraftingGame]) -> Encoding:
        from cpa.environments.crafting.play.encoding import CraftingEncoding  # It loads NumPy.

        return CraftingEncoding(max(len(game.plan.nodes) for game in games))
