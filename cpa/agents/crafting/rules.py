"""Agents that follow a short rule. They go by the names in a message, and share no reader with `belief`."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from cpa.agents.crafting.experiments import next_experiment
from cpa.agents.interface import Agent
from cpa.agents.templates import Template
from cpa.core.game import Game
from cpa.environments.crafting.game import CraftingGame, crafting_games
from cpa.environments.crafting.play import wording
from cpa.environments.crafting.play.observation import CraftingObservation, most_names
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, spoken
from cpa.predictors.interface import options
from cpa.predictors.interface.options import option

Step = Callable[[Any, CraftingObservation], str | None]


class RuleAgent(Agent):
    """Takes the first of its `steps` that gives an action."""

    environments = ("crafting",)
    steps: ClassVar[Sequence[Step]]

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self.heard = 0
        self.given: dict[str, frozenset[str]] = {}  # The recipes that the partner has told.
        self.wanted: list[str] = []  # What the partner has asked for, and is yet to be answered.
        self.asked: list[str] = []
        self.told: set[str] = set()

    def act(self, observation: CraftingObservation) -> str:
        self._listen(observation)
        for step in self.steps:
            if action := step(self, observation):
                self.reason = step.__doc__ or ""
                return action
        self.reason = "It has nothing to do."
        return "pass"

    def _listen(self, observation: CraftingObservation) -> None:
        plan = observation.view.plan
        for said in observation.view.utterances[self.heard :]:
            if said.speaker == observation.view.player:
                continue
            names = set(said.names)
            is_known = any(names == {product, *parts} for product, parts in plan.recipes.items())
            if len(names) == 1 and said.names[0] in plan.recipes:
                self.wanted.append(said.names[0])
            elif len(names) > 1 and not is_known:
                # It is about the first lacked product that it names, or else it answers the last question.
                lacked = [name for name in said.names if name in plan.hidden and name not in observation.made]
                fitting = [name for name in (*lacked, *self.asked[-1:]) if len(names - {name}) in plan.recipe_sizes]
                self.given |= {product: frozenset(names - {product}) for product in fitting[:1]}
        self.heard = len(observation.view.utterances)

    def _untried_advice(self, observation: CraftingObservation) -> dict[str, frozenset[str]]:
        mistakes = observation.mistakes_of(observation.view.player)
        return {
            product: parts
            for product, parts in self.given.items()
            if product in observation.can_make and parts not in mistakes
        }

    def _lacked(self, observation: CraftingObservation) -> list[str]:
        advised = self._untried_advice(observation)
        return [product for product in observation.lacked if product not in advised]

    def question(self, observation: CraftingObservation, product: str) -> str:
        return wording.question(product)

    def statement(self, observation: CraftingObservation, product: str) -> str:
        return wording.statement(product, observation.view.plan.recipes[product])

    def _telling(self, observation: CraftingObservation, products: Sequence[str]) -> str | None:
        if not products:
            return None
        self.told.add(products[0])
        return f"say {self.statement(observation, products[0])}"

    def make(self, observation: CraftingObservation) -> str | None:
        """It knows the recipe, and has the ingredients."""
        recipes = observation.view.plan.recipes
        known = [recipes[product] for product in observation.ready]
        advised = self._untried_advice(observation).values()
        ready = next((parts for parts in (*known, *advised) if observation.made.issuperset(parts)), None)
        return wording.making(ready) if ready else None

    def experiment(self, observation: CraftingObservation) -> str | None:
        """It lacks a recipe, and tries a mix."""
        mix = next_experiment(observation) if self._lacked(observation) else None
        return wording.making(mix) if mix else None

    def doubt_advice(self, observation: CraftingObservation) -> str | None:
        """Both have passed, so what it was told cannot be right."""
        if len(observation.turns) < 2 or any(turn.text or turn.names for turn in observation.turns[-2:]):
            return None
        self.given.clear()
        return self.experiment(observation)

    def tell_everything(self, observation: CraftingObservation) -> str | None:
        """It tells every recipe that it knows."""
        return self._telling(observation, [name for name in observation.view.plan.recipes if name not in self.told])

    def answer(self, observation: CraftingObservation) -> str | None:
        """It was asked."""
        self.wanted = [product for product in self.wanted if product not in observation.made]
        return self._telling(observation, [self.wanted.pop(0)] if self.wanted else [])

    def ask(self, observation: CraftingObservation) -> str | None:
        """It lacks a recipe that it must make."""
        product = next((name for name in self._lacked(observation) if name not in self.asked), None)
        if product is None:
            return None
        self.asked.append(product)
        return f"say {self.question(observation, product)}"

    def volunteer(self, observation: CraftingObservation) -> str | None:
        """It has a free turn, and the partner must make this."""
        plan = observation.view.plan
        untold = [name for name in observation.partners_products if name in plan.recipes and name not in self.told]
        return self._telling(observation, sorted(untold, key=lambda product: len(plan.contents[product])))


class Silent(RuleAgent):
    steps = (RuleAgent.make, RuleAgent.experiment, RuleAgent.doubt_advice)


class TellAll(RuleAgent):
    steps = (RuleAgent.tell_everything, *Silent.steps)


class NeverAsks(RuleAgent):
    steps = (RuleAgent.make, RuleAgent.answer, RuleAgent.experiment, RuleAgent.volunteer, RuleAgent.doubt_advice)


class Helpful(RuleAgent):
    steps = (*NeverAsks.steps[:2], RuleAgent.ask, *NeverAsks.steps[2:])


class Misspeaks(Helpful):
    class Options(options.Options):
        rate: float = option(0.3, "The share of its statements that are wrong.", ge=0, le=1)

    def statement(self, observation: CraftingObservation, product: str) -> str:
        plan = observation.view.plan
        draw = random.Random(observation.seed + len(observation.turns))
        parts = list(plan.recipes[product])
        others = [material for material in plan.materials[1:] if material not in (product, *parts)]
        if others and draw.random() < self.options.rate:
            parts[draw.randrange(len(parts))] = draw.choice(others)
        return wording.statement(product, parts)


@lru_cache(maxsize=4096)
def _templates(game: CraftingGame) -> list[tuple[int, Template]]:
    """Each with its recipe's size, or 0 for a question. They are picked by the true plan, and by no reader."""
    found = []
    for said in game.messages:
        names = set(said.names)
        for product, parts in game.plan.recipes.items():
            role_of = {name: role for role, name in enumerate((product, *parts))}
            is_lacked = product in game.hidden[said.speaker - 1]
            asks = said.move.name in LACKS_RECIPE if said.move else "?" in said.text
            if is_lacked and asks and names == {product}:
                found.append((0, Template.of(said.text, said.mentions, role_of)))
            elif not is_lacked and len(role_of) > 2 and names | {product} == role_of.keys():
                found.append((len(parts), Template.of(said.text, said.mentions, role_of)))
    return found


class Mimic(Helpful):
    """Words its claims as the corpus's players did in other games."""

    templates: Sequence[tuple[int, Template]] = ()

    def learn(self, games: Sequence[Game]) -> None:
        self.templates = [template for game in crafting_games(games) for template in _templates(game)]

    def _borrowed(self, observation: CraftingObservation, product: str, parts: Sequence[str]) -> str | None:
        most = most_names(observation.view.plan)
        fitting = [template for size, template in self.templates if size == len(parts) and len(template.roles) <= most]
        draw = random.Random(observation.seed + len(observation.turns))
        return draw.choice(fitting).filled([product, *parts], spoken) if fitting else None

    def question(self, observation: CraftingObservation, product: str) -> str:
        return self._borrowed(observation, product, ()) or super().question(observation, product)

    def statement(self, observation: CraftingObservation, product: str) -> str:
        parts = observation.view.plan.recipes[product]
        return self._borrowed(observation, product, parts) or super().statement(observation, product)
