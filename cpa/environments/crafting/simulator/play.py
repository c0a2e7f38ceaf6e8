"""One simulated game, second by second. Its rates are calibrated to people's, as docs/data.md says."""

from random import Random

from cpa.core.events import Form
from cpa.core.players import PLAYERS
from cpa.core.tasks import MINDCRAFT_TOM_TASKS
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.questions import ROUND_SECONDS, QuestionPair, Record, slot
from cpa.environments.crafting.simulator.agent import Agent
from cpa.environments.crafting.simulator.camera import SimulatedVideo
from cpa.environments.crafting.simulator.plans import draw_hidden, draw_plan
from cpa.environments.crafting.simulator.scene import Scene
from cpa.environments.crafting.simulator.talk import Talk

_SHORTEST, _LONGEST = 82, 1646
_ANSWER_SECONDS = 9
_STEP_SECONDS = 55  # The median time to mine or craft a block.
_FORGET = 0.003  # A second's chance of forgetting a recipe that was only heard.


class Match:
    def __init__(self, rng: Random, reveal: float) -> None:
        self.rng, self.reveal = rng, reveal
        self.plan = draw_plan(rng)
        self.hidden = draw_hidden(rng, self.plan)
        tools = sorted({tool for tool in self.plan.tools.values() if tool})
        rng.shuffle(tools)
        # Each player has a tool of their own, and they share any third.
        kits = [tools[:1] + tools[2:], tools[1:] or tools]
        self.agents = [Agent(p, self.plan.hiding(self.hidden[p - 1]), kits[p - 1]) for p in PLAYERS]
        self.hideable = [product for product in self.plan.recipes if product != self.plan.goal]
        self.pace = rng.lognormvariate(0, 0.5)
        self.talk = Talk(rng, self.plan, self.agents, {p for p in self.hideable if rng.random() < reveal})
        self.built: list[str] = []
        self.pairs: list[QuestionPair] = []

    def play(self, name: str, start: int) -> CraftingGame:
        self._greet()
        now, end, turns = 0, _LONGEST, (self.agents, self.agents[::-1])
        while now < end:
            for agent, partner in turns:
                if now >= agent.busy_until and self.plan.goal not in self.built:
                    self._finish(now, agent, partner)
                    self._begin(now, agent, partner)
                    if self.plan.goal in self.built:
                        self.talk.maybe(0.1, now, agent, "CLOSING")
                        end = min(max(now + self.rng.randint(5, 15), _SHORTEST), _LONGEST)
                self._drift(now, agent, partner)
            self.talk.tick(now)
            # A log starts 75 s before its first record at the earliest, so the first pop-up comes just before.
            if (now + _ANSWER_SECONDS) % ROUND_SECONDS == 0 and now + _ANSWER_SECONDS < end:
                self._pop_up(now)
            now += 1
        duration = max([end, *(pair.second + 1 for pair in self.pairs)])
        videos = {f"player{agent.number}": SimulatedVideo(duration, tuple(agent.cuts)) for agent in self.agents}
        said, swapped = tuple(self.talk.said), self.rng.random() < 0.2
        return CraftingGame(name, start, duration, self.plan, self.hidden, said, tuple(self.pairs), swapped, (), videos)

    def _greet(self) -> None:
        for agent in self.agents:
            agent.cuts.append((0, Scene()))
            agent.busy_until = self.rng.randint(5, 25)
            self.talk.maybe(0.1, 0, agent, "OPENING")
            self.talk.maybe(0.12, 5, agent, "Statement-Possession", *agent.tools[:2])
            self.talk.maybe(0.02, 10, agent, "Statement-Goal", self.plan.goal)

    def _ready(self, agent: Agent, material: str) -> bool:
        if material in self.plan.mined:
            return agent.can_handle(material)
        recipe = agent.recipe(material)
        return recipe is not None and all(part in self.built for part in recipe)

    def _begin(self, now: int, agent: Agent, partner: Agent) -> None:
        rng, talk = self.rng, self.talk
        if self.plan.goal in self.built:
            return
        to_do = [material for material in self.plan.materials if material not in self.built]
        ready = [material for material in to_do if self._ready(agent, material)]
        if lacking := [m for m in to_do if m in agent.plan.hidden and m not in agent.told]:
            if rng.random() < 0.13 * talk.chattiness:
                talk.ask(now, agent, rng.choice(lacking))
        elif rng.random() < 0.015:  # Now and then people ask about a block that they could look up.
            talk.ask(now, agent, rng.choice(to_do))
        known = [material for material in to_do if agent.recipe(material)]
        if known and rng.random() < 0.14 * talk.chattiness:
            news = [product for product in known if not agent.partner_knows.get(product)]
            talk.tell(now, agent, rng.choice(news or known))
        if not ready:
            wanted = rng.choice(to_do)
            talk.maybe(0.2, now, agent, "Directive-Make", wanted)
            if wanted in self.plan.mined:
                talk.maybe(0.15, now, agent, "Statement-Inability", wanted)
            agent.busy_until = now + 1 + int(rng.uniform(0.3, 1) * _STEP_SECONDS * self.pace)
            return
        agent.doing = agent.asked_to_make if agent.asked_to_make in ready else rng.choice(ready)
        agent.busy_until = now + 5 + int(rng.lognormvariate(0, 0.5) * _STEP_SECONDS * self.pace)
        talk.maybe(0.04, now, agent, rng.choice(("Statement-OwnAct", "Statement-NextStep")), agent.doing)
        if recipe := agent.recipe(agent.doing):
            self._ask_for_a_hand(now, agent, agent.doing, recipe)
        elif others := [material for material in to_do if material != agent.doing]:
            talk.maybe(0.1, now, agent, "Directive-Make", rng.choice(others))
        self._look(now, agent, partner)

    def _ask_for_a_hand(self, now: int, agent: Agent, product: str, recipe: tuple[str, ...]) -> None:
        bottom, top = recipe
        if self.rng.random() < 0.1 * self.talk.chattiness:
            self.talk.tell(now, agent, product)
        if not agent.can_handle(top):
            self.talk.maybe(0.3, now + 5, agent, "Directive-PutOn", top, self.rng.choice((bottom, None, None)))
        if not agent.can_handle(bottom):
            self.talk.maybe(0.2, now, agent, self.rng.choice(["Directive-PickUp"] * 6 + ["Directive-PutDown"]), bottom)

    def _finish(self, now: int, agent: Agent, partner: Agent) -> None:
        material, agent.doing = agent.doing, None
        if material is None:
            return
        if material in self.plan.recipes and set(agent.recipe(material) or ()) != set(self.plan.recipes[material]):
            # The recipe was misspoken, or forgotten on the way.
            agent.told.pop(material, None)
            self.talk.ask(now, agent, material)
            return
        if material not in self.built:
            self.built.append(material)
        agent.made.add(material)
        agent.seen.add(material)
        agent.cuts.append((now, Scene((material,))))
        self.talk.maybe(0.045, now, agent, "Statement-StepDone", material)
        if material in self.talk.unspoken or self.rng.random() < 0.55:
            partner.partner_made.add(material)
            partner.seen.add(material)
            partner.watched.add(material)
            partner.cuts.append((now, Scene(self.plan.recipes.get(material, ()), (material,), partner=True)))

    def _drift(self, now: int, agent: Agent, partner: Agent) -> None:
        """What may happen in any second: a glance around, a remark, a lapse of memory."""
        if self.rng.random() < 0.04:
            self._look(now, agent, partner)
        if self.rng.random() < 0.0054 * self.talk.chattiness:
            self.talk.small_talk(now, agent)
        if agent.told and self.rng.random() < _FORGET:
            del agent.told[self.rng.choice(list(agent.told))]

    def _look(self, now: int, agent: Agent, partner: Agent) -> None:
        far = tuple(self.built[-2:])
        agent.seen.update(far)
        sees_partner = self.rng.random() < 0.45
        if sees_partner and partner.doing:
            agent.partner_doing = (partner.doing, now)
        worker = partner if sees_partner else agent
        near = (worker.recipe(worker.doing) or (worker.doing,)) if worker.doing else ()
        agent.cuts.append((now, Scene(near, far, sees_partner)))

    def _pop_up(self, now: int) -> None:
        rng = self.rng
        # The dial turns questions to all recipes that could be hidden, so a subject alone gives nothing away.
        first, second = (
            rng.choice(self.hideable if rng.random() < self.reveal else self.plan.materials) for _ in range(2)
        )
        first_player_about_self = [rng.random() < 0.5 for _ in MINDCRAFT_TOM_TASKS]

        def record(agent: Agent) -> Record:
            is_first = agent.number == 1  # The second player gets the opposite forms.
            forms: list[Form] = [
                "self" if about_self == is_first else "partner" for about_self in first_player_about_self
            ]
            answers = [agent.answer(rng, task, forms[slot(task)], (first, second), now) for task in MINDCRAFT_TOM_TASKS]
            return Record(now + rng.randint(2, _ANSWER_SECONDS), tuple(forms), tuple(answers))

        self.pairs.append(QuestionPair((first, second), (record(self.agents[0]), record(self.agents[1]))))
