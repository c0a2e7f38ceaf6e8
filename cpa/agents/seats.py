"""Seats agents at a game, and lets them take their turns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

from cpa.agents import registry
from cpa.agents.interface import Agent
from cpa.agents.reference import AgentRef
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.game import Game
from cpa.core.play import Play
from cpa.core.splits import TRAINING
from cpa.core.stopping import check_stop
from cpa.core.tasks import Edge
from cpa.core.turns import Observation, Turn
from cpa.plugins.blame import blaming
from cpa.predictors.seeding import seed_everything


class Decision(NamedTuple):
    """An agent's turn, with what it thought."""

    turn: Turn
    reason: str
    belief: Mapping[Edge, float] | None
    understood: bool


def _is_sound(belief: object, play: Play) -> bool:
    if not isinstance(belief, Mapping):
        return False
    are_chances = all(isinstance(chance, Real) and 0 <= float(chance) <= 1 for chance in belief.values())
    return are_chances and belief.keys() <= set(play.observe().view.plan.edges)


@dataclass(frozen=True)
class Seat:
    """One agent, for any number of games of one corpus."""

    agent: AgentRef
    maker: registry.Maker
    corpus: Corpus
    device: str

    def _blaming(self) -> AbstractContextManager[None]:
        """A fault in a shipped agent is our bug, and keeps its traceback."""
        return nullcontext() if self.agent.is_shipped else blaming(self.agent.name, "agent")

    def new_agent(self, game: Game) -> Agent:
        with self.maker.surroundings(), self._blaming():
            agent = self.maker.make()
            agent.device = self.device
            if type(agent).learn is not Agent.learn:
                agent.learn([other for other in self.corpus.part(TRAINING) if other.id != game.id])
        return agent

    def action(self, agent: Agent, observation: Observation) -> object:
        with self.maker.surroundings(), self._blaming():
            agent.reason, agent.understood = "", True
            return agent.act(observation)

    def take_turn(self, agent: Agent, play: Play) -> Decision:
        action = self.action(agent, play.observe(as_oracle=self.agent.is_oracle))
        if agent.belief is not None and not self.agent.is_shipped and not _is_sound(agent.belief, play):
            raise CpaError(
                f"{self.agent.name} set its belief to {agent.belief!r:.80}. It must give chances from 0 to 1 for "
                "edges of `observation.view.plan.edges`, or be None."
            )
        turn = play.step(action)
        return Decision(turn, str(agent.reason), agent.belief, bool(agent.understood))


def device_for(
    agents: Sequence[AgentRef], asked: str = "auto", slot: int = 0, tell: Callable[[str], None] = print
) -> str:
    """Torch is loaded only if one of them runs a model here."""
    if not any(agent.on_device and not agent.options.get("endpoint") for agent in agents):
        return "cpu"
    from cpa.devices.cards import choose_device

    return str(choose_device(asked, slot, tell))


@contextmanager
def seated(agents: Sequence[AgentRef], corpus: Corpus, device: str = "cpu") -> Iterator[list[Seat]]:
    makers = [registry.maker_of(agent, corpus.environment.name) for agent in agents]
    with ExitStack() as stack:
        # Two files may each have a helper of one name, so they take turns to be importable. That is slow.
        if len({agent.source for agent in agents} - {""}) == 1:
            for maker in makers:
                stack.enter_context(maker.surroundings())
        yield [Seat(agent, maker, corpus, device) for agent, maker in zip(agents, makers, strict=True)]


def seed_globals(seats: Sequence[Seat], play: Play) -> None:
    """For a user's agent, which may draw from Python, NumPy or torch. Ours use the observation's seed."""
    if not all(seat.agent.is_shipped for seat in seats):
        seed_everything(play.seed_for("globals"))


def play_out(play: Play, seats: Sequence[Seat]) -> list[Decision]:
    """The first seat is player 1's."""
    check_stop()
    seed_globals(seats, play)
    agents = [seat.new_agent(play.game) for seat in seats]
    decisions = []
    while not play.is_over:
        place = play.player - 1
        decisions.append(seats[place].take_turn(agents[place], play))
    return decisions
