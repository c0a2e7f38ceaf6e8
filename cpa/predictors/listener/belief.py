"""The belief over worlds. Given the chat its two halves are independent, so a world's probability is their product."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cpa.core.tasks import Task
from cpa.environments.crafting.completions import best_expected_f1
from cpa.environments.crafting.plan import Edge, Plan
from cpa.predictors.listener.logit import Logit
from cpa.predictors.listener.own_plan import Completions
from cpa.predictors.listener.partner import Lacks

_WORLDS_SHOWN = 5
_LEAST_EFFECT = 0.05  # In log odds.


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

    def explanation(self, task: Task) -> dict[str, Any]:
        own, theirs = (
            np.argsort(-chances, kind="stable")[:_WORLDS_SHOWN] for chances in (self.of_completions, self.of_lacks)
        )
        worlds = [
            {
                "probability": float(self.of_completions[a] * self.of_lacks[b]),
                "recipes": self.completions.recipes(self.plan, a),
                "partner_lacks": [
                    made for made, lacked in zip(self.plan.recipes, self.lacks.members[b], strict=True) if lacked
                ],
            }
            for a in own
            for b in theirs
        ]
        return {
            "worlds": sorted(worlds, key=lambda world: -world["probability"])[:_WORLDS_SHOWN],  # type: ignore[operator]
            "count": len(self.of_completions) * len(self.of_lacks),
            "exact": self.completions.exact and self.lacks.exact,
            "evidence": self._evidence(task),
        }

    def _evidence(self, task: Task) -> dict[Edge, list[tuple[str, float]]]:
        """For each edge: what each feature adds to the score of the worlds with it, over those without."""
        model, half = (self.partner_model, self.lacks) if task is Task.PMK else (self.own_model, self.completions)
        (edges, members, chances), found = self.alternatives(task), {}
        for edge, has in zip(edges, members.T, strict=True):
            if has.any() and not has.all():
                present, absent = (np.average(half.features, 0, (chances + 1e-300) * side) for side in (has, 1 - has))
                effects = zip(model.names, (model.weights * (present - absent)).tolist(), strict=True)
                found[edge] = sorted(
                    (own for own in effects if abs(own[1]) >= _LEAST_EFFECT), key=lambda own: -abs(own[1])
                )
        return found
