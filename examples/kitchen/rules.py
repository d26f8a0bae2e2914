"""The rules under which the people played: three onions make a soup, which is served on a dish."""

from dataclasses import dataclass, field
from typing import Any, Self

Place = tuple[int, int]  # x, y
Action = Place | str

WAYS = ((0, -1), (0, 1), (1, 0), (-1, 0))
STAY, INTERACT = (0, 0), "INTERACT"
FLOOR, COUNTER, POT, ONIONS, DISHES, HATCH = " XPODS"
FULL, COOKING_STEPS = 3, 20


def beside(place: Place, way: Place) -> Place:
    return place[0] + way[0], place[1] + way[1]


@dataclass
class Cook:
    place: Place
    facing: Place
    holds: str | None


@dataclass
class Pot:
    onions: int = 0
    cooked: int = 0  # steps


@dataclass
class Kitchen:
    tiles: dict[Place, str]
    cooks: list[Cook]
    pots: dict[Place, Pot]
    items: dict[Place, str]  # on counters
    served: int = field(default=0, compare=False)

    @classmethod
    def from_record(cls, rows: list[str], state: dict[str, Any]) -> Self:
        """A kitchen from a layout and a state as the recorded trials hold them."""
        tiles = {
            (x, y): FLOOR if mark.isdigit() else mark
            for y, row in enumerate(rows)
            for x, mark in enumerate(row)
        }
        cooks = [
            Cook(
                tuple(c["position"]), tuple(c["orientation"]), c.get("held_object", {}).get("name")
            )
            for c in state["players"]
        ]
        pots, items = {place: Pot() for place, tile in tiles.items() if tile == POT}, {}
        for item in state["objects"].values():
            if (place := tuple(item["position"])) in pots:
                pots[place] = Pot(item["state"][1], min(item["state"][2], COOKING_STEPS))
            else:
                items[place] = item["name"]
        return cls(tiles, cooks, pots, items)

    def step(self, actions: list[Action]) -> None:
        """Both cooks act. If they would collide or swap places, they only turn."""
        before = [cook.place for cook in self.cooks]
        after = list(before)
        for number, (cook, action) in enumerate(zip(self.cooks, actions, strict=True)):
            if action == INTERACT:
                self._interact(cook, beside(cook.place, cook.facing))
            elif action != STAY:
                cook.facing = action
                if self.tiles[beside(cook.place, action)] == FLOOR:
                    after[number] = beside(cook.place, action)
        if after[0] != after[1] and after != before[::-1]:
            self.cooks[0].place, self.cooks[1].place = after
        for pot in self.pots.values():
            pot.cooked += pot.onions == FULL and pot.cooked < COOKING_STEPS

    def _interact(self, cook: Cook, place: Place) -> None:
        tile, pot = self.tiles[place], self.pots.get(place)
        if tile == COUNTER and cook.holds and place not in self.items:
            self.items[place], cook.holds = cook.holds, None
        elif not cook.holds:
            cook.holds = {ONIONS: "onion", DISHES: "dish"}.get(tile) or self.items.pop(place, None)
        elif pot and cook.holds == "onion" and pot.onions < FULL:
            pot.onions, cook.holds = pot.onions + 1, None
        elif pot and cook.holds == "dish" and pot.cooked == COOKING_STEPS:
            self.pots[place], cook.holds = Pot(), "soup"
        elif tile == HATCH and cook.holds == "soup":
            self.served, cook.holds = self.served + 1, None
