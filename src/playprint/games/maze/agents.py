"""Scripted players of the maze. Each reads the game's state and returns an action."""

from __future__ import annotations

import random
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from playprint.games.maze import neat_agent
from playprint.games.maze.layout import EXITS, NOOP, OPPOSITE, POWER_PELLETS, distances_from
from playprint.games.maze.rules import GHOST_STRIDE, Game

Agent = Callable[[Game], int]

GHOST_SPEED = 1 - 1 / GHOST_STRIDE
ALARM = 4  # a ghost this near is fled from


def safe_cells(
    start: int, threats: list[int], ways: list[int], margin: int = 1
) -> Iterator[tuple[int, int, int]]:
    """The cells reached ahead of every threat, nearest first: (cell, first move, steps).

    `ways` are the open directions from `start`; the earlier wins a tie.
    """
    tables = [distances_from(threat) for threat in threats]
    queue = [(EXITS[start][way], way, 1) for way in ways]
    seen = {start, *EXITS[start].values()}
    for cell, way, steps in queue:
        danger = steps * GHOST_SPEED + margin
        if any(table[cell] <= danger for table in tables):
            continue
        yield cell, way, steps
        for beside in EXITS[cell].values():
            if beside not in seen:
                seen.add(beside)
                queue.append((beside, way, steps + 1))


def approach(
    start: int, goals: Collection[int], threats: list[int], ways: list[int], margin: int = 1
) -> int:
    """The first move towards the nearest goal that is safe to reach; NOOP if none is."""
    if not goals:
        return NOOP
    found = (way for cell, way, _ in safe_cells(start, threats, ways, margin) if cell in goals)
    return next(found, NOOP)


def flee(start: int, threats: list[int], ways: list[int]) -> int:
    """The move that leaves the most room, or failing that the widest gap to a threat."""
    room = Counter(way for _, way, _ in safe_cells(start, threats, ways))
    return max(ways, key=lambda way: (room[way], nearest(EXITS[start][way], threats)))


def nearest(cell: int, ghosts: list[int]) -> float:
    """The steps from the nearest of `ghosts` to a cell."""
    return min((distances_from(ghost)[cell] for ghost in ghosts), default=float("inf"))


def open_ways(game: Game, rng: random.Random) -> list[int]:
    """The player's open directions in random order, with turning back last."""
    ways = list(EXITS[game.player])
    rng.shuffle(ways)
    return sorted(ways, key=lambda way: way == OPPOSITE[game.heading])


def plan(game: Game, threats: list[int], ways: list[int], margin: int = 1) -> int:
    """One decision of the state machine, whose states are hunting, escaping and eating."""
    here, prey = game.player, game.roaming(frightened=True)
    if game.fright <= ALARM:
        threats = threats + prey
    # A frightened ghost runs at half speed, so catching it takes twice its distance.
    catchable = [cell for cell in prey if 2 * distances_from(cell)[here] < game.fright - ALARM]
    if way := approach(here, catchable, threats, ways, margin):
        return way
    if nearest(here, threats) <= ALARM:
        power = game.pellets.intersection(POWER_PELLETS)
        return approach(here, power, threats, ways, margin) or flee(here, threats, ways)
    return approach(here, game.pellets, threats, ways, margin) or flee(here, threats, ways)


def state_machine(rng: random.Random) -> Agent:
    """An agent that plays to clear the level."""
    return lambda game: plan(game, game.roaming(frightened=False), open_ways(game, rng))


def basic(rng: random.Random) -> Agent:
    """An agent that only stays alive: it runs from ghosts, and otherwise paces to and fro."""

    def act(game: Game) -> int:
        threats = game.roaming(frightened=False) + game.roaming(frightened=True)
        ways = open_ways(game, rng)
        if nearest(game.player, threats) <= 2 * ALARM:
            return flee(game.player, threats, ways)
        cleared = [way for way in ways if EXITS[game.player][way] not in game.pellets]
        return rng.choice(cleared or ways)

    return act


@dataclass(frozen=True)
class Traits:
    """What sets one simulated player apart. The ranges are invented, not measured on people."""

    delay: int
    """Steps to notice where a ghost has moved, and the longest wait before turning back."""
    slips: float
    """The chance of missing a turn."""
    pauses: float
    """The chance of stalling at a wall."""
    caution: int
    """Cells kept between itself and a ghost."""

    @classmethod
    def draw(cls, rng: random.Random) -> Traits:
        return cls(
            delay=rng.randint(1, 3),
            slips=rng.uniform(0.03, 0.2),
            pauses=rng.uniform(0.15, 0.6),
            caution=rng.randint(2, 4),
        )


class SimulatedPlayer:
    """A stand-in for a person: the state machine's plan, carried out late and with slips."""

    def __init__(self, traits: Traits, rng: random.Random) -> None:
        self._traits, self._rng = traits, rng
        self._sightings: deque[list[int]] = deque(maxlen=traits.delay + 1)
        self._late: int | None = None  # steps until the turn in mind is made

    def __call__(self, game: Game) -> int:
        self._sightings.append(game.roaming(frightened=False))
        way = plan(game, self._sightings[0], open_ways(game, self._rng), self._traits.caution)
        if self._late is None:
            self._late = self._lateness(game, way)
        if self._late:
            self._late -= 1
            return NOOP
        self._late = None
        return NOOP if way == game.asked else way

    def _lateness(self, game: Game, way: int) -> int:
        traits, rng = self._traits, self._rng
        if way == game.heading:
            return 0
        if game.heading not in EXITS[game.player]:
            return rng.randint(1, traits.delay + 1) if rng.random() < traits.pauses else 0
        if way == OPPOSITE[game.heading]:
            return rng.randint(0, traits.delay)
        return int(rng.random() < traits.slips)


AGENTS: dict[str, Callable[[random.Random, random.Random], Agent]] = {
    "state-machine": lambda player, episode: state_machine(episode),
    "basic": lambda player, episode: basic(episode),
    "neat": lambda player, episode: neat_agent.agent(neat_agent.shipped_network(), episode),
    "simulated": lambda player, episode: SimulatedPlayer(Traits.draw(player), episode),
}
"""Each builds one episode's agent from the player's random source and the episode's."""
