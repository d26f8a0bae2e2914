"""Scripted cooks. Each is a function from a kitchen and its own number in it to an action."""

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator

from kitchen import rules
from kitchen.rules import FULL, INTERACT, STAY, WAYS, Action, Cook, Kitchen, Place, beside

Script = Callable[[Kitchen, int], Action]

_SUPPLIES = {"onion": rules.ONIONS, "dish": rules.DISHES}


def aimless(rng: random.Random) -> Script:
    """Picks any action."""
    return lambda kitchen, number: rng.choice([*WAYS, STAY, INTERACT])


def greedy(rng: random.Random) -> Script:
    """Takes the shortest way to the next useful thing, and steps aside at random when blocked."""
    lately: deque[object] = deque(maxlen=2)  # what it tried, from where and with what

    def act(kitchen: Kitchen, number: int) -> Action:
        cook, partner = kitchen.cooks[number], kitchen.cooks[1 - number]
        goals = _goals(kitchen, cook, partner)
        ways = rng.sample(WAYS, len(WAYS))
        routes = (_routes(kitchen, cook, ways, avoid) for avoid in ([partner.place], []))
        action = next((first for r in routes for faced, first in r if faced in goals), STAY)
        walks = action in WAYS and kitchen.tiles[beside(cook.place, action)] == rules.FLOOR
        attempt = (cook.place, cook.holds, action)
        blocked = walks and attempt in lately  # or dodging to and fro in step with the partner
        in_the_way = action == STAY and math.dist(cook.place, partner.place) == 1
        lately.append(attempt)
        return rng.choice([*WAYS, STAY]) if blocked or in_the_way else action

    return act


def paced(rng: random.Random, pausing: dict[bool, float]) -> Script:
    """`greedy`, idling with the chance that `pausing` gives for having idled a step before."""
    work, idled = greedy(rng), False

    def act(kitchen: Kitchen, number: int) -> Action:
        nonlocal idled
        idled = rng.random() < pausing[idled]
        return STAY if idled else work(kitchen, number)

    return act


def _routes(
    kitchen: Kitchen, cook: Cook, ways: Collection[Place], avoid: list[Place]
) -> Iterator[tuple[Place, Action]]:
    """Each tile that the cook can come to face, nearest first, with the first action to take."""
    queue, seen = [(cook.place, cook.facing, INTERACT)], {(cook.place, cook.facing)}
    for place, facing, first in queue:
        yield beside(place, facing), first
        for way in ways:
            ahead = beside(place, way)
            pose = (ahead if kitchen.tiles[ahead] == rules.FLOOR else place, way)
            if pose not in seen and ahead not in avoid:
                seen.add(pose)
                queue.append((*pose, way if first == INTERACT else first))


def _goals(kitchen: Kitchen, cook: Cook, partner: Cook) -> set[Place]:
    """The tiles that are worth using now. A cook who is walled off from the pots passes things."""
    mine, theirs = ({tile for tile, _ in _routes(kitchen, c, WAYS, [])} for c in (cook, partner))

    def tiles(kind: str) -> set[Place]:
        return {place for place in mine if kitchen.tiles[place] == kind}

    pots = {place: pot for place, pot in kitchen.pots.items() if place in mine}
    full = {place for place, pot in kitchen.pots.items() if pot.onions == FULL}
    room = sum(FULL - pot.onions for pot in kitchen.pots.values())
    free = tiles(rules.COUNTER) - kitchen.items.keys()
    if cook.holds == "soup":
        return tiles(rules.HATCH)
    if cook.holds and not pots:
        return free & theirs
    if cook.holds == "dish":
        longest = max((pots[place].cooked for place in full), default=0)
        return {place for place in full if pots[place].cooked == longest} or free
    if cook.holds == "onion":
        most = max((pot.onions for pot in pots.values() if pot.onions < FULL), default=None)
        return {place for place, pot in pots.items() if pot.onions == most} or free
    # What is already on its way to a pot.
    coming = Counter([partner.holds] if kitchen.pots.keys() & theirs else [])
    if not pots:
        coming.update(kitchen.items.values())
    wanted = ["dish"] * (len(full) > coming["dish"]) + ["onion"] * (room > coming["onion"])
    for item in wanted:
        lying = {place for place, found in kitchen.items.items() if found == item and pots}
        if sources := tiles(_SUPPLIES[item]) | (lying & mine):
            return sources
    return set()
