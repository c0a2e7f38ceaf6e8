"""A simulated player: what they know, what they believe about their partner, and how they answer."""

from dataclasses import dataclass, field
from random import Random

from cpa.core.events import Form
from cpa.core.tasks import Task
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.questions import slot
from cpa.environments.crafting.simulator.scene import Scene
from cpa.environments.crafting.vocabulary import NOT_SURE, YES_NO

_SLIP = 0.09  # How often a pop-up is answered carelessly.
_STALE_SECONDS = 55  # After this, news of what the partner is doing no longer counts.


@dataclass
class Agent:
    number: int
    plan: Plan  # As this player is shown it.
    tools: list[str]
    told: dict[str, tuple[str, str]] = field(default_factory=dict)  # Recipes heard, right or wrong.
    watched: set[str] = field(default_factory=set)  # Products seen being made, but never explained.
    made: set[str] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)
    doing: str | None = None
    busy_until: int = 0
    asked_to_make: str | None = None
    cuts: list[tuple[int, Scene]] = field(default_factory=list)
    # Beliefs about the partner, which may be wrong.
    partner_made: set[str] = field(default_factory=set)
    partner_knows: dict[str, bool] = field(default_factory=dict)
    partner_doing: tuple[str, int] | None = None  # And since when.

    def recipe(self, product: str) -> tuple[str, ...] | None:
        return self.plan.recipes.get(product) or self.told.get(product)

    def can_handle(self, material: str) -> bool:
        return self.plan.tools[material] in self.tools

    def answer(self, rng: Random, task: Task, form: Form, subjects: tuple[str, str], now: int) -> str:
        if task is Task.INTENTION:
            if rng.random() < _SLIP:
                return rng.choice(self.plan.materials)
            return (self.doing if form == "self" else self._guess_intention(rng, now)) or NOT_SURE
        if rng.random() < _SLIP:
            return rng.choice(YES_NO)
        subject = subjects[slot(task)]
        if task is Task.STATUS:
            return self._status(rng, form, subject)
        return self._knowledge(rng, form, subject)

    def _status(self, rng: Random, form: Form, subject: str) -> str:
        if form == "self":
            return "YES" if subject in self.made else "NO"
        if subject in self.partner_made:
            return "YES"
        if subject in self.seen and subject not in self.made:
            return rng.choice(("YES", "MAYBE"))
        return rng.choices(YES_NO, (80, 15, 5))[0]

    def _knowledge(self, rng: Random, form: Form, subject: str) -> str:
        if form == "self":
            if subject in self.plan.mined or self.recipe(subject):
                return "YES"
            return "MAYBE" if subject in self.watched else "NO"
        if subject in self.partner_knows:
            return "YES" if self.partner_knows[subject] else "NO"
        obvious = subject in self.plan.mined or subject == self.plan.goal
        return rng.choices(YES_NO, (10, 25, 65) if obvious else (25, 35, 40))[0]

    def _guess_intention(self, rng: Random, now: int) -> str | None:
        if self.partner_doing and now - self.partner_doing[1] < _STALE_SECONDS:
            return self.partner_doing[0]
        return self.doing if rng.random() < 0.5 else None
