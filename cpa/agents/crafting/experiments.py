"""What to try when a recipe is not known."""

from collections.abc import Iterator
from itertools import combinations

from cpa.environments.crafting.play.observation import CraftingObservation


def _mixes(unused: list[str], used: list[str], sizes: range) -> Iterator[tuple[str, ...]]:
    by_likelihood = sorted(sizes, key=lambda size: size == 1)  # A single ingredient is rare.
    for reused in range(sizes[-1] + 1):
        for size in (size for size in by_likelihood if size >= reused):
            for fresh in combinations(unused, size - reused):
                yield from (fresh + others for others in combinations(used, reused))


def next_experiment(observation: CraftingObservation) -> tuple[str, ...] | None:
    """The untried mix with the fewest ingredients that a known recipe takes, since every material goes somewhere."""
    if not observation.lacked:
        return None
    plan = observation.known_plan
    unused = [material for material in observation.at_hand if not plan.uses[material]]
    used = [material for material in observation.at_hand if plan.uses[material]]
    tried = observation.mistakes_of(observation.view.player)
    return next((mix for mix in _mixes(unused, used, plan.recipe_sizes) if frozenset(mix) not in tried), None)
