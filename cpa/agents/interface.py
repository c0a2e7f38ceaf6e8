"""The one interface of agents, ours and users' alike."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from cpa.core.game import Game
from cpa.core.tasks import Edge
from cpa.plugins.source import is_packaged, source_of
from cpa.predictors.interface import options as declared_options
from cpa.predictors.interface.predictor import validated_options


class Agent:
    """Plays one side of one game, so each game gets a new one. Only `act` is required."""

    Options: ClassVar[type[declared_options.Options]] = declared_options.Options
    environments: ClassVar[Sequence[str]] = ()  # The names of those that it plays. Empty for any.
    is_oracle: ClassVar[bool] = False  # Whether it is given `observation.partner_lacks`. Tables then say so.
    on_device: ClassVar[bool] = False  # Whether it needs `device`.
    keeps_state: ClassVar[bool] = True  # With a person, it is then taken through its earlier turns again.
    version: ClassVar[int] = 1  # Raise it to set its matches apart from those before a change in its data.

    device = "cpu"
    # `act` may set these, for the replay.
    reason = ""
    understood = True  # The partner's last message.
    belief: Mapping[Edge, float] | None = None  # The chance that each of its edges is one that the partner lacks.

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not is_packaged(cls):
            source_of(cls)

    def __init__(self, **options: Any) -> None:
        self.options = validated_options(self.Options, type(self).__name__, options)

    def learn(self, games: Sequence[Game]) -> None:
        """Called first, with the corpus's training games but for the one that is about to be played."""

    def act(self, observation: Any) -> str:
        """From an `Observation` to an action, such as "pass"."""
        raise NotImplementedError(f"{type(self).__name__} needs a method act(self, observation).")
