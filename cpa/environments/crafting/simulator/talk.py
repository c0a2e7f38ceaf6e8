"""The chat of a simulated game: who says what, who replies, and what the listener takes from it."""

import heapq
from collections.abc import Collection
from itertools import count
from random import Random

from cpa.core.events import Move, Utterance
from cpa.core.players import partner_of
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.simulator.agent import Agent
from cpa.environments.crafting.simulator.phrases import phrase
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, STATES_RECIPE

_MISSPEAK = 0.012
_OVERLOOK = 0.1  # How often a message goes unread.
_LEAK = 0.3  # How often a label of "I lack it" carries the true recipe, as the published labels do.
_SMALL_TALK = {"BACKCHANNEL": 70, "GameSpec": 9, "OPINION": 4, "APOLOGY": 5, "Inquiry-Act": 4}
_SMALL_TALK |= {"Inquiry-NextStep": 1, "Inquiry-Possession": 2, "OrClause": 1, "ACKNOWLEDGEMENT": 4}


class Talk:
    def __init__(self, rng: Random, plan: Plan, agents: Collection[Agent], unspoken: Collection[str]) -> None:
        self.rng, self.plan = rng, plan
        self.agents = {agent.number: agent for agent in agents}
        self.unspoken = unspoken  # Recipes that these players show each other but never discuss.
        self.chattiness = min(rng.lognormvariate(0, 0.5), 2.5)
        self.said: list[Utterance] = []
        self._typing: list[tuple[int, int, int, Move]] = []
        self._order = count()

    def maybe(self, chance: float, now: int, speaker: Agent, name: str, *args: str | None) -> None:
        """A remark that chatty players make more often."""
        if self.rng.random() < chance * self.chattiness:
            self.say(now, speaker, name, *args)

    def say(self, now: int, speaker: Agent, name: str, *args: str | None) -> None:
        if name in (STATES_RECIPE, *LACKS_RECIPE) and args[0] in self.unspoken:
            return
        delay = 1 + int(self.rng.lognormvariate(2.7, 0.65))
        heapq.heappush(self._typing, (now + delay, next(self._order), speaker.number, Move(name, args)))

    def tell(self, now: int, speaker: Agent, product: str) -> None:
        recipe = speaker.recipe(product)
        if not recipe:
            return
        bottom, top = recipe
        if self.rng.random() < _MISSPEAK:
            top = self.rng.choice([m for m in self.plan.materials if m not in (product, *recipe)])
        self.say(now, speaker, STATES_RECIPE, product, bottom, top)

    def ask(self, now: int, speaker: Agent, product: str) -> None:
        self.say(now, speaker, self.rng.choices(LACKS_RECIPE, (3, 1))[0], product)

    def small_talk(self, now: int, speaker: Agent) -> None:
        self.say(now, speaker, self.rng.choices(list(_SMALL_TALK), list(_SMALL_TALK.values()))[0])

    def tick(self, now: int) -> None:
        """Sends what is due, one message a player at the most."""
        spoke = set()
        while self._typing and self._typing[0][0] <= now:
            _, order, number, move = heapq.heappop(self._typing)
            if number in spoke:
                heapq.heappush(self._typing, (now + 1, order, number, move))
                continue
            spoke.add(number)
            self.said.append(Utterance(now, number, phrase(self.rng, move), self._label(move)))
            if self.rng.random() > _OVERLOOK:
                self._hear(now, self.agents[number], self.agents[partner_of(number)], move)

    def _label(self, move: Move) -> Move:
        product = move.args[0]
        if move.name in LACKS_RECIPE and product in self.plan.recipes and self.rng.random() < _LEAK:
            return Move(move.name, (product, *self.plan.recipes[product]))
        return move

    def _reply(self, now: int, listener: Agent, **chances: float) -> None:
        name = self.rng.choices([*chances, ""], [*chances.values(), 1 - sum(chances.values())])[0]
        if name:
            self.say(now, listener, name)

    def _hear(self, now: int, speaker: Agent, listener: Agent, move: Move) -> None:
        first, bottom, top = move.args
        if move.name == STATES_RECIPE and first and bottom and top:
            self._hear_recipe(now, speaker, listener, first, (bottom, top))
        elif move.name in LACKS_RECIPE and first:
            listener.partner_knows[first] = False
            if not listener.recipe(first):
                self._reply(now, listener, AnsNeg=0.7, AnsOth=0.2)
            elif self.rng.random() < 0.9:
                self._reply(now, listener, AnsAff=0.4)
                self.tell(now, listener, first)
        elif move.name == "Directive-Make" and first:
            listener.asked_to_make, speaker.partner_doing = first, (first, now)
            self._reply(now, listener, ACKNOWLEDGEMENT=0.35, AGREEMENT=0.25, AnsAff=0.1)
        elif move.name == "Inquiry-Act" and listener.doing:
            self.say(now, listener, "Statement-OwnAct", listener.doing)
        elif move.name == "Inquiry-Possession":
            self.say(now, listener, "Statement-Possession", *listener.tools[:2])
        elif move.name == "Statement-Inability" and first:
            self.maybe(0.6, now, listener, "Statement-Requirement", self.plan.tools[first])
        else:
            if move.name == "Statement-StepDone" and first:
                listener.partner_made.add(first)
                listener.seen.add(first)
            elif move.name in ("Statement-OwnAct", "Statement-NextStep") and first:
                listener.partner_doing = (first, now)
            self._reply(now, listener, ACKNOWLEDGEMENT=0.25 if first else 0.03, BACKCHANNEL=0.17)

    def _hear_recipe(self, now: int, speaker: Agent, listener: Agent, product: str, parts: tuple[str, str]) -> None:
        listener.partner_knows[product] = speaker.partner_knows[product] = True
        if product not in listener.plan.recipes:
            listener.told[product] = parts
        elif set(listener.plan.recipes[product]) != set(parts):
            self.tell(now, listener, product)  # A correction.
        self._reply(now, listener, ACKNOWLEDGEMENT=0.33, BACKCHANNEL=0.15)
