"""A small first-person picture of the blocks in a player's sight."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from cpa.corpus.video import resized
from cpa.game.events import Pixels
from cpa.game.vocabulary import COLOURS
from cpa.workspace import digest

SIDE = 48
_SKY, _GRASS, _SKIN, _SHIRT = (150, 190, 250), (130, 160, 100), (215, 160, 130), (235, 130, 170)


@dataclass(frozen=True)
class Scene:
    near: tuple[str, ...] = ()  # The stack in front of the player, from the bottom.
    far: tuple[str, ...] = ()
    partner: bool = False


def _draw(scene: Scene) -> Image.Image:
    image = Image.new("RGB", (SIDE, SIDE), _SKY)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 20, SIDE, SIDE), _GRASS)

    def block(material: str, left: int, bottom: int, side: int) -> None:
        red, green, blue = COLOURS[material]
        shade = (red * 3 // 4, green * 3 // 4, blue * 3 // 4)
        pen.rectangle((left, bottom - side, left + side, bottom), (red, green, blue), shade)

    for place, material in enumerate(scene.far):
        block(material, 1 + 9 * place, 26, 7)
    if scene.partner:
        pen.rectangle((39, 12, 43, 16), _SKIN)
        pen.rectangle((38, 17, 44, 30), _SHIRT)
    for level, material in enumerate(scene.near):
        block(material, 19, 45 - 15 * level, 15)
    return image


@dataclass(frozen=True)
class SimulatedVideo:
    """Keeps only what was in sight and when; the frames are drawn on demand."""

    duration: int
    cuts: tuple[tuple[int, Scene], ...]  # The second at which each scene begins.

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.duration, [[second, s.near, s.far, s.partner] for second, s in self.cuts]])

    def frames(self, side: int) -> tuple[Pixels, NDArray[np.int64]]:
        scenes: dict[Scene, int] = {}
        shown = np.zeros(self.duration, np.int64)
        for second, scene in self.cuts:
            shown[second:] = scenes.setdefault(scene, len(scenes))
        return np.stack([resized(_draw(scene), side) for scene in scenes]), shown
