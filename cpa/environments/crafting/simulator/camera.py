"""What a simulated player has in sight, and when."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from cpa.core.hashing import digest
from cpa.environments.crafting.simulator.scene import Scene

if TYPE_CHECKING:
    from cpa.core.events import Frames


@dataclass(frozen=True)
class SimulatedVideo:
    """The frames are drawn on demand, and NumPy and Pillow loaded only then."""

    duration: int
    cuts: tuple[tuple[int, Scene], ...]  # The second at which each scene begins.

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.duration, [[second, s.near, s.far, s.partner] for second, s in self.cuts]])

    def frames(self, side: int) -> "Frames":
        from cpa.environments.crafting.simulator.drawing import draw_frames

        return draw_frames(self.cuts, self.duration, side)
