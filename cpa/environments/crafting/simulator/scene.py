"""What a simulated player has in sight at one moment."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scene:
    near: tuple[str, ...] = ()  # The stack in front of the player, from the bottom.
    far: tuple[str, ...] = ()
    partner: bool = False
