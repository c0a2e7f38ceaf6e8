"""The belief over worlds. Given the chat its two halves are independent, so a world's probability is their product."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpa.core.decoding import best_expected_f1
from cpa.core.players import partner_of
from cpa.core.tasks import Edge, Task
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.vocabulary import spoken
from cpa.predictors.interface.explanation import BeliefRow, Evidence, Explanation, strongest
from cpa.predictors.listener.crafting.own_plan import Completions
from cpa.predictors.listener.crafting.partner import Lacks
from cpa.predictors.listener.logit import Logit

_WORLDS_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Belief:
    plan: Plan
    completions: Completions
    lacks: Lacks
    own_model: Logit
    partner_model: Logit

    @cached_property
    def of_completions(self) -> np.ndarray:
        return self.own_model.probabilities(self.completions.features)

    @cached_property
    def of_lacks(self) -> np.ndarray:
        return self.partner_model.probabilities(self.lacks.features)

    @property
    def partner_lacks(self) -> dict[str, float]:
        return dict(zip(self.plan.recipes, (self.of_lacks @ self.lacks.members).tolist(), strict=True))

    @property
    def likeliest_recipes(self) -> dict[str, tuple[str, str]]:
        return self.plan.recipes | self.completions.recipes(self.plan, int(self.of_completions.argmax()))

    def alternatives(self, task: Task) -> tuple[list[Edge], np.ndarray, np.ndarray]:
        """The task's edges, which of them each alternative has, and the alternatives' probabilities."""
        plan, parts = self.plan, self.completions.parts
        if task is Task.PMK:
            edges = [(part, made) for made, own in plan.recipes.items() for part in own]
            return edges, self.lacks.members.repeat(2, 1), self.of_lacks
        edges = [(part, made) for made in plan.hidden[: parts.shape[1]] for part in plan.materials]
        members = (parts[..., None] == np.arange(len(plan.nodes))).any(2).reshape(len(parts), len(edges))
        return edges, members.astype(float), self.of_completions

    def edges(self, task: Task) -> dict[Edge, tuple[float, bool]]:
        """Each edge's marginal, and whether it is in the alternative with the best expected F1."""
        edges, members, chances = self.alternatives(task)
        best, marginals = members[best_expected_f1(members, chances)], (chances @ members).clip(0, 1)
        return {edge: (p, bool(kept)) for edge, p, kept in zip(edges, marginals.tolist(), best, strict=True) if p > 0}

    def _world(self, completion: int, lacked_set: int, player: int) -> BeliefRow:
        recipes = self.completions.recipes(self.plan, completion)
        is_lacked = self.lacks.members[lacked_set]
        lacked = [product for product, member in zip(self.plan.recipes, is_lacked, strict=True) if member]

        def is_true(game: CraftingGame) -> bool:
            has_recipes = all(set(parts) == set(game.plan.recipes[product]) for product, parts in recipes.items())
            return has_recipes and set(lacked) == game.hidden[partner_of(player) - 1]

        lines = [f"{spoken(product)} = {spoken(a)} + {spoken(b)}" for product, (a, b) in recipes.items()]
        cells = {
            "probability": f"{self.of_completions[completion] * self.of_lacks[lacked_set]:.2f}",
            "my hidden recipes": "; ".join(lines) or "none",
            "my partner lacks": ", ".join(map(spoken, lacked)) or "nothing",
        }
        return BeliefRow(cells, is_true)

    def explanation(self, task: Task, player: int) -> Explanation:
        completions, lacked_sets = (
            np.argsort(-chances, kind="stable")[:_WORLDS_SHOWN] for chances in (self.of_completions, self.of_lacks)
        )
        worlds = [(completion, lacked_set) for completion in completions for lacked_set in lacked_sets]
        worlds.sort(key=lambda world: -self.of_completions[world[0]] * self.of_lacks[world[1]])
        title = f"The likeliest of {len(self.of_completions) * len(self.of_lacks):,} worlds"
        if not (self.completions.exact and self.lacks.exact):
            title += " (approximate: the plan has more)"
        return Explanation(
            title,
            [self._world(completion, lacked_set, player) for completion, lacked_set in worlds[:_WORLDS_SHOWN]],
            self._evidence(task),
            "What each adds to the worlds with this edge, over those without it. Some count through its rivals.",
        )

    def _evidence(self, task: Task) -> dict[Edge, list[Evidence]]:
        """For each edge: what each feature adds to the score of the worlds with it, over those without."""
        model, half = (self.partner_model, self.lacks) if task is Task.PMK else (self.own_model, self.completions)
        (edges, members, chances), found = self.alternatives(task), {}
        for edge, has in zip(edges, members.T, strict=True):
            if has.any() and not has.all():
                present, absent = (np.average(half.features, 0, (chances + 1e-300) * side) for side in (has, 1 - has))
                found[edge] = strongest(model.names, model.weights * (present - absent))
        return found
