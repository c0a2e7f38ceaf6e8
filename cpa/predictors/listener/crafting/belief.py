"""The belief over worlds. Given the chat its two halves are independent, so a world's probability is their product."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpa.core.decoding import best_expected_f1
from cpa.core.players import partner_of
from cpa.core.tasks import Edge, Task
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Plan, recipe_text
from cpa.environments.crafting.vocabulary import spoken
from cpa.predictors.interface.explanation import BeliefRow, Evidence, Explanation, strongest
from cpa.predictors.listener.crafting.own_plan import OwnPlans
from cpa.predictors.listener.crafting.partner import Lacks
from cpa.predictors.listener.logit import Logit

_WORLDS_SHOWN = 5
_TINY = 1e-300  # Added to probabilities that serve as weights, so that these never sum to zero.


def _likeliest(chances: np.ndarray) -> np.ndarray:
    return np.argsort(-chances, kind="stable")[:_WORLDS_SHOWN]


@dataclass(frozen=True, eq=False)
class Belief:
    plan: Plan
    own: OwnPlans
    lacks: Lacks
    own_model: Logit
    partner_model: Logit

    @cached_property
    def of_completions(self) -> np.ndarray:
        return self.own_model.probabilities(self.own.features)

    @cached_property
    def of_lacks(self) -> np.ndarray:
        return self.partner_model.probabilities(self.lacks.features)

    @property
    def is_exact(self) -> bool:
        return self.own.completions.exact and self.lacks.exact

    @property
    def partner_lacks(self) -> dict[str, float]:
        """For each recipe that the player knows, the probability that the partner lacks it."""
        marginals = self.of_lacks @ self.lacks.members
        return dict(zip(self.plan.recipes, marginals.tolist(), strict=True))

    @property
    def likeliest_recipes(self) -> dict[str, tuple[str, ...]]:
        return self.plan.recipes | self.own.completions.named(int(self.of_completions.argmax()))

    def alternatives(self, task: Task) -> tuple[list[Edge], np.ndarray, np.ndarray]:
        """The task's edges, which of them each alternative has, and the alternatives' probabilities."""
        plan = self.plan
        if task is Task.PMK:
            edges = [(ingredient, product) for product, recipe in plan.recipes.items() for ingredient in recipe]
            members = self.lacks.members.repeat(list(map(len, plan.recipes.values())), axis=1)
            return edges, members, self.of_lacks

        takes = self.own.completions.takes
        products, ingredients = np.nonzero(takes.any(0))
        edges = [(plan.materials[part], plan.hidden[made]) for made, part in zip(products, ingredients, strict=True)]
        members = takes[:, products, ingredients].astype(float)
        return edges, members, self.of_completions

    def edges(self, task: Task) -> dict[Edge, tuple[float, bool]]:
        """Each edge's marginal, and whether it is in the alternative with the best expected F1."""
        edges, members, chances = self.alternatives(task)
        in_best = members[best_expected_f1(members, chances)]
        marginals = (chances @ members).clip(0, 1).tolist()
        return {
            edge: (marginal, bool(is_predicted))
            for edge, marginal, is_predicted in zip(edges, marginals, in_best, strict=True)
            if marginal > 0
        }

    def _world(self, completion: int, lacked_set: int, player: int) -> BeliefRow:
        recipes = self.own.completions.named(completion)
        is_lacked = self.lacks.members[lacked_set]
        lacked = [product for product, member in zip(self.plan.recipes, is_lacked, strict=True) if member]

        def is_true(game: CraftingGame) -> bool:
            has_recipes = all(set(parts) == set(game.plan.recipes[product]) for product, parts in recipes.items())
            return has_recipes and set(lacked) == game.hidden[partner_of(player) - 1]

        lines = [recipe_text(product, parts) for product, parts in recipes.items()]
        cells = {
            "probability": f"{self.of_completions[completion] * self.of_lacks[lacked_set]:.2f}",
            "my hidden recipes": "; ".join(lines) or "none",
            "my partner lacks": ", ".join(map(spoken, lacked)) or "nothing",
        }
        return BeliefRow(cells, is_true)

    def explanation(self, task: Task, player: int) -> Explanation:
        completions = _likeliest(self.of_completions)
        lacked_sets = _likeliest(self.of_lacks)
        worlds = [(completion, lacked_set) for completion in completions for lacked_set in lacked_sets]
        worlds.sort(key=lambda world: -self.of_completions[world[0]] * self.of_lacks[world[1]])
        title = f"The likeliest of {len(self.of_completions) * len(self.of_lacks):,} ways that things could be"
        if not self.is_exact:
            title += " (approximate: the plan has more)"
        return Explanation(
            title,
            [self._world(completion, lacked_set, player) for completion, lacked_set in worlds[:_WORLDS_SHOWN]],
            self._evidence(task),
            "Some count because they speak against a rival recipe.",
        )

    def _evidence(self, task: Task) -> dict[Edge, list[Evidence]]:
        """For each edge: what each feature adds to the score of the worlds with it, over those without."""
        if task is Task.PMK:
            model = self.partner_model
            features = self.lacks.features
        else:
            model = self.own_model
            features = self.own.features
        edges, members, chances = self.alternatives(task)
        weights = chances + _TINY
        evidence = {}
        for edge, has_edge in zip(edges, members.T, strict=True):
            if has_edge.any() and not has_edge.all():
                mean_with = np.average(features, axis=0, weights=weights * has_edge)
                mean_without = np.average(features, axis=0, weights=weights * (1 - has_edge))
                evidence[edge] = strongest(model.names, model.weights * (mean_with - mean_without))
        return evidence
