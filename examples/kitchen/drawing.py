"""A kitchen as a picture. People and scripts are drawn alike, so only their play can differ."""

import numpy as np
from PIL import Image, ImageDraw

from kitchen import rules

TILE = 16  # pixels
SIZE = (9 * TILE, 5 * TILE)  # the widest kitchen; smaller ones are centred

TILES = {
    rules.FLOOR: (30, 30, 36),
    rules.COUNTER: (120, 100, 80),
    rules.POT: (70, 70, 75),
    rules.ONIONS: (170, 140, 40),
    rules.DISHES: (150, 160, 170),
    rules.HATCH: (130, 70, 140),
}
COOKS = ((70, 130, 255), (50, 200, 130))
ITEMS = {"onion": (250, 215, 60), "dish": (240, 240, 240), "soup": (255, 120, 20), None: (0, 0, 0)}
TIMER = (90, 230, 90)


def draw(kitchen: rules.Kitchen) -> np.ndarray:
    """(80, 144, 3) RGB."""
    image = Image.new("RGB", SIZE)
    pen = ImageDraw.Draw(image)
    columns, rows = (last + 1 for last in max(kitchen.tiles))
    left, top = (SIZE[0] - columns * TILE) // 2, (SIZE[1] - rows * TILE) // 2

    def box(place: rules.Place, x: int, y: int, width: int, height: int) -> tuple[int, ...]:
        x, y = left + place[0] * TILE + x, top + place[1] * TILE + y
        return x, y, x + width - 1, y + height - 1

    for place, tile in kitchen.tiles.items():
        pen.rectangle(box(place, 0, 0, TILE, TILE), TILES[tile])
    for place, item in kitchen.items.items():
        pen.ellipse(box(place, 4, 4, 9, 9), ITEMS[item])
    for place, pot in kitchen.pots.items():
        colour = ITEMS["soup" if pot.cooked == rules.COOKING_STEPS else "onion"]
        for onion in range(pot.onions):
            pen.rectangle(box(place, 1 + 5 * onion, 3, 4, 6), colour)
        if length := 14 * pot.cooked // rules.COOKING_STEPS:
            pen.rectangle(box(place, 1, 11, length, 3), TIMER)
    for cook, colour in zip(kitchen.cooks, COOKS, strict=True):
        pen.ellipse(box(cook.place, 2, 2, 13, 13), colour)
        across, down = cook.facing
        pen.ellipse(box(cook.place, 5 + 4 * across, 5 + 4 * down, 7, 7), ITEMS[cook.holds])
    return np.asarray(image)
