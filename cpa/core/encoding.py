"""A game as arrays and numbered choices, for reinforcement learning."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np


class Encoding(ABC):
    """An action that has too many forms to number is put together from several choices, the `pending` ones."""

    choices: int
    features: int
    deadline_terminates = False  # The last turn then ends the task itself, and the array has the turns left.

    @abstractmethod
    def array(self, observation: Any, pending: Sequence[int]) -> "np.ndarray":
        """`features` numbers from 0 to 1."""

    @abstractmethod
    def mask(self, observation: Any, pending: Sequence[int]) -> "np.ndarray":
        """Whether each choice is allowed."""

    @abstractmethod
    def action(self, observation: Any, chosen: Sequence[int]) -> str | None:
        """The text of these choices. None while more must follow."""

    @abstractmethod
    def reward(self, play: Any) -> float:
        """For both players, after a turn."""
