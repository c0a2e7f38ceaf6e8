"""The tables and their columns."""

from typing import NamedTuple

from cpa.environments.crafting.plan import MOST_INGREDIENTS


class Columns(NamedTuple):
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()

    @property
    def all(self) -> tuple[str, ...]:
        return self.required + self.optional


PLANS, CHAT, NAMES, GAMES, MATERIALS, QUESTIONS = "plans", "chat", "names", "games", "materials", "questions"
ARGUMENTS = tuple(f"argument_{number}" for number in range(1, MOST_INGREDIENTS + 2))

TABLES = {
    PLANS: Columns(("game", "product", "ingredient", "hidden_from"), ("tool",)),
    CHAT: Columns(("game", "speaker", "text"), ("second", "move", *ARGUMENTS)),
    NAMES: Columns(("material", "alias")),
    GAMES: Columns(("game",), ("split", "duration", "rules", "goal", "simulated", "agent")),
    MATERIALS: Columns(("game", "material"), ("tool", "mine")),
    QUESTIONS: Columns(
        ("game", "speaker", "second", "status_material", "status", "knowledge_material", "knowledge", "intention"),
        ("status_about", "knowledge_about", "intention_about", "pop_up"),
    ),
}
REQUIRED_TABLES = (PLANS, CHAT)

BOTH = "both"  # In `hidden_from`.
MINDCRAFT_RULES = "mindcraft"  # In `rules`.
YES = "yes"  # In `simulated`.
