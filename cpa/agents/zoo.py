"""The game as a PettingZoo environment. docs/agents.md lists its arrays and choices."""

import random
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.players import PLAYERS

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv
except ImportError:
    raise CpaError('This needs PettingZoo. In the project\'s folder: pip install ".[pettingzoo]"') from None

_PLAYER_OF = {f"player_{player}": player for player in PLAYERS}
_AGENT_OF = {player: agent for agent, player in _PLAYER_OF.items()}


class PlanEnv(AECEnv):
    """Each episode is one game of the split, drawn at random. An agent keeps the turn until its action is whole."""

    metadata: ClassVar[dict[str, Any]] = {"name": "cpa_v0", "render_modes": ["ansi"], "is_parallelizable": False}
    render_mode = "ansi"

    def __init__(self, corpus: Corpus, split: str) -> None:
        super().__init__()
        self.corpus = corpus
        self.possible_agents = list(_PLAYER_OF)
        self._games = corpus.chosen_games(split=split)
        self._rules = corpus.environment.rules_of_play()
        self._encoding = self._rules.encoding(corpus.games)  # So that all splits have the same spaces.
        self._draw = random.Random()
        self.observation_spaces = {agent: self._observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(self._encoding.choices) for agent in self.possible_agents}

    def _observation_space(self) -> spaces.Dict:
        numbers = spaces.Box(0, 1, (self._encoding.features,), np.float32)
        return spaces.Dict(
            {"observation": numbers, "action_mask": spaces.Box(0, 1, (self._encoding.choices,), np.int8)}
        )

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """`options` may name the "game"."""
        if seed is not None:
            self._draw = random.Random(int(seed))
        named = (options or {}).get("game")
        game = self._draw.choice(self._games) if named is None else self.corpus.game(str(named))
        self._play = self._rules(game, self._draw.getrandbits(32))
        self._pending: list[int] = []
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._follow_the_game()

    def _follow_the_game(self) -> None:
        play = self._play
        self.agent_selection = _AGENT_OF[play.player]
        is_terminal = play.is_finished or (play.is_over and self._encoding.deadline_terminates)
        self.terminations = dict.fromkeys(self.agents, is_terminal)
        self.truncations = dict.fromkeys(self.agents, play.is_over and not is_terminal)
        self.infos = {agent: {"text": play.observe(_PLAYER_OF[agent]).text} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        observation = self._play.observe(_PLAYER_OF[agent])
        has_turn = _PLAYER_OF[agent] == self._play.player and not self._play.is_over
        pending = self._pending if has_turn else []
        return {
            "observation": self._encoding.array(observation, pending).astype(np.float32),
            "action_mask": (self._encoding.mask(observation, pending) & has_turn).astype(np.int8),
        }

    def step(self, action: int | None) -> None:
        """A choice that the mask forbids is an unreadable action, and costs the turn."""
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        observation = self._play.observe()
        text: str | None = ""
        if action in np.flatnonzero(self._encoding.mask(observation, self._pending)):
            self._pending.append(int(action or 0))
            text = self._encoding.action(observation, self._pending)
        if text is None:
            return
        self._pending = []
        self._play.step(text)
        self.rewards = dict.fromkeys(self.agents, self._encoding.reward(self._play))
        self._accumulate_rewards()
        self._follow_the_game()

    def render(self) -> str:
        """As the player whose turn it is has it."""
        return self._play.observe().text

    def close(self) -> None:
        """It holds nothing open."""
