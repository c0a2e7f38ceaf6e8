"""What one player has of a crafting game in progress."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from cpa.core.tasks import Edge
from cpa.core.turns import Act, Observation, Turn
from cpa.environments.crafting.plan import Plan, recipe_text
from cpa.environments.crafting.play.wording import joined
from cpa.environments.crafting.vocabulary import spoken


def most_names(plan: Plan) -> int:
    """In one message: the largest recipe with its product, and one more for a question."""
    return plan.recipe_sizes[-1] + 2


@lru_cache(maxsize=1024)
def _with_recipes(plan: Plan, recipes: tuple[tuple[str, tuple[str, ...]], ...]) -> Plan:
    shown = dict(recipes)
    nodes = (replace(node, recipe=shown[node.material]) if node.material in shown else node for node in plan.nodes)
    return replace(plan, nodes=tuple(nodes))


def _names(materials: Iterable[str]) -> str:
    return ", ".join(map(spoken, materials)) or "nothing"


@dataclass(frozen=True)
class CraftingObservation(Observation[Plan]):
    @property
    def known_plan(self) -> Plan:
        """The player's part, with the hidden recipes that were made before their eyes."""
        plan = self.view.plan
        seen = tuple(
            (turn.result, turn.names) for turn in self.turns if turn.act is Act.MAKE and turn.result in plan.hidden
        )
        return _with_recipes(plan, seen) if seen else plan

    @property
    def known_edges(self) -> frozenset[Edge]:
        return self.known_plan.edges

    @property
    def partners_products(self) -> list[str]:
        """What the partner has still to make."""
        return [name for name in self.view.plan.materials if name not in self.made and name not in self.can_make]

    @property
    def at_hand(self) -> list[str]:
        return [name for name in self.view.plan.materials if name in self.made]

    @property
    def ready(self) -> list[str]:
        """The player's products whose recipe is shown, and has all its ingredients at hand."""
        recipes = self.view.plan.recipes
        return [product for product in self.can_make if product in recipes and self.made.issuperset(recipes[product])]

    @property
    def lacked(self) -> list[str]:
        """The player's products whose recipe is not shown."""
        return [product for product in self.can_make if product in self.view.plan.hidden]

    def mistakes_of(self, player: int) -> set[frozenset[str]]:
        """None of these makes a product of that player's."""
        return {frozenset(turn.names) for turn in self.turns if turn.act is Act.MISTAKE and turn.player == player}

    @property
    def rules(self) -> str:
        plan = self.view.plan
        size = "two ingredients" if plan.has_mindcraft_rules else f"1 to {plan.recipe_sizes[-1]} ingredients"
        return (
            f"You and a partner take turns, to make {spoken(plan.goal)} in as few turns as you can. "
            "Only one of you can make each product, and each of you was shown the plan with some recipes left out. "
            f"A recipe has {size}. What is made is at hand for both, and nothing is used up. The actions are:\n"
            f"say MESSAGE: it may name at most {most_names(plan)} materials.\n"
            "make INGREDIENT + INGREDIENT: it makes your product with that recipe. A wrong recipe costs the turn.\n"
            "pass"
        )

    @property
    def instructions(self) -> str:
        return (
            "You and a partner make the item at the top of your plan, in as few turns as you can. An arrow runs from "
            "an ingredient to its product. Each product can be made by only one of you, and each of you lacks some "
            "recipes, so ask and tell each other.\n\n"
            "You take turns. In a turn, send a message, make something from ingredients that are at hand, or pass. "
            f"A wrong mix costs the turn. A message may name materials at most {most_names(self.view.plan)} times."
        )

    @property
    def task(self) -> str:
        goal = (
            f"Together, make {spoken(self.view.plan.goal)} in few turns. What has a ✓ is at hand. "
            f"Yours to make: {_names(self.can_make)}."
        )
        lacked = self.lacked
        return f"{goal} You lack the recipe of {_names(lacked)}: ask, or try a mix." if lacked else goal

    @property
    def situation(self) -> str:
        plan = self.known_plan
        lines = ["Your plan:", *(recipe_text(product, parts) for product, parts in plan.recipes.items())]
        lines += [f"{spoken(product)} = ?" for product in plan.hidden]
        lines.append(f"At hand: {_names(self.at_hand)}.")
        lines.append(f"Yours to make: {_names(self.can_make)}.")
        lines.append(f"Your partner's to make: {_names(self.partners_products)}.")
        return "\n".join(lines)

    def described(self, turn: Turn) -> str:
        if turn.act is Act.MAKE:
            return f"made {spoken(turn.result)} from {joined(turn.names)}"
        if turn.act is Act.MISTAKE:
            return f"tried {joined(turn.names)}, which made nothing"
        return super().described(turn)
