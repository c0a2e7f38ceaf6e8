"""A small first-person picture of the blocks in a player's sight."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from cpa.environments.crafting.vocabulary import COLOURS
from cpa.files.pixels import resized

if TYPE_CHECKING:
    from cpa.core.events import Frames
    from cpa.environments.crafting.simulator.scene import Scene

SIDE = 48
_SKY, _GRASS, _SKIN, _SHIRT = (150, 190, 250), (130, 160, 100), (215, 160, 130), (235, 130, 170)


def _draw(scene: "Scene") -> Image.Image:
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


def draw_frames(cuts: "tuple[tuple[int, Scene], ...]", duration: int, side: int) -> "Frames":
    scenes: dict[Scene, int] = {}
    shown = np.zeros(duration, np.int64)
    for second, scene in cuts:
        shown[second:] = scenes.setdefault(scene, len(scenes))
    return np.stack([resized(_draw(scene), side) for scene in scenes]), shown
