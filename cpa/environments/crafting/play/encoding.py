"""Crafting as arrays and numbered choices. A material goes by its place in the plan: the goal, then by name."""

from collections.abc import Container, Sequence

import numpy as np

from cpa.core.encoding import Encoding
from cpa.core.play import Play
from cpa.core.turns import Act
from cpa.environments.crafting.play import wording
from cpa.environments.crafting.play.observation import CraftingObservation

PASS, MAKE = 0, 1
_PLAIN_CHOICES = 2  # Then come three blocks, each with a choice for every material.
ASK, TELL, PICK = range(3)
_FLAGS, _GRIDS = 8, 3


class CraftingEncoding(Encoding):
    def __init__(self, most_materials: int) -> None:
        self.size = most_materials
        self.choices = _PLAIN_CHOICES + 3 * self.size
        self.features = _FLAGS * self.size + _GRIDS * self.size**2

    def _flags(self, observation: CraftingObservation, names: Container[str | None]) -> list[bool]:
        materials = observation.view.plan.materials
        return [name in names for name in materials] + [False] * (self.size - len(materials))

    def _picked(self, observation: CraftingObservation, pending: Sequence[int]) -> list[str]:
        return [observation.view.plan.materials[(choice - _PLAIN_CHOICES) % self.size] for choice in pending]

    def _grid(self, observation: CraftingObservation, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        place_of = observation.view.plan.materials.index
        grid = np.zeros((self.size, self.size))
        for row, column in pairs:
            grid[place_of(row), place_of(column)] = 1
        return grid

    def array(self, observation: CraftingObservation, pending: Sequence[int]) -> np.ndarray:
        view, plan = observation.view, observation.known_plan
        # In the fixed words, a question names its product alone, and a statement its product first.
        own = [said.names for said in view.utterances if said.speaker == view.player]
        heard = [said.names for said in view.utterances if said.speaker != view.player]
        flagged = (
            plan.materials,
            observation.made,
            observation.can_make,
            plan.hidden,
            self._picked(observation, pending),
            [product for product, *parts in heard if not parts],
            [product for product, *parts in own if not parts],
            [product for product, *parts in own if parts],
        )
        told = [(part, product) for product, *parts in heard for part in parts]
        tried = [(one, other) for parts in observation.mistakes_of(view.player) for one in parts for other in parts]
        flags = [self._flags(observation, names) for names in flagged]
        grids = [self._grid(observation, pairs) for pairs in (list(plan.edges), told, tried)]
        return np.concatenate([np.ravel(flags), np.ravel(grids)])

    def mask(self, observation: CraftingObservation, pending: Sequence[int]) -> np.ndarray:
        plan = observation.known_plan
        has_room = observation.can_make and len(pending) < plan.recipe_sizes[-1]
        blocks = (
            () if pending else plan.hidden,
            () if pending else plan.recipes,
            observation.made - set(self._picked(observation, pending)) if has_room else (),
        )
        flags = [flag for names in blocks for flag in self._flags(observation, names)]
        return np.array([not pending, len(pending) in plan.recipe_sizes, *flags])

    def action(self, observation: CraftingObservation, chosen: Sequence[int]) -> str | None:
        *pending, last = chosen
        if last == PASS:
            return Act.PASS
        if last == MAKE:
            return wording.making(self._picked(observation, pending))
        block, place = divmod(last - _PLAIN_CHOICES, self.size)
        product = observation.view.plan.materials[place]
        if block == ASK:
            return f"say {wording.question(product)}"
        if block == TELL:
            return f"say {wording.statement(product, observation.known_plan.recipes[product])}"
        return None

    def reward(self, play: Play) -> float:
        return -1.0
