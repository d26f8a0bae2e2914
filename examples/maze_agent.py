"""An agent for playprint's maze, with the knobs that a game's bots commonly have.

It sees only the observation, and presses a key only to change direction.
"""

from collections import deque
from dataclasses import astuple, dataclass, field, fields
from functools import cache
from typing import Self

import numpy as np
from scipy.sparse.csgraph import shortest_path

WALLS, FOOD = [0x183440, 0x3C465A], [0x605848, 0xFAE15A]  # colours, as 0xRRGGBB
GHOSTS = [0xFF4646, 0xE16EFF, 0x46EB78, 0xFF8C14, 0xBECDFF]
PREY, PLAYER = [0x3C69FF], [0xFFFFFF]
NOOP = 0
MOVES = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}  # action: rows down, columns right


def knob(start: float, low: float, high: float) -> float:
    return field(default=start, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Knobs:
    """The defaults play to win, with perfect reflexes."""

    fear: float = knob(12, 2, 30)
    """How much a ghost repels, against one step nearer to food."""
    sight: float = knob(3, 1, 8)
    """The steps over which that fades."""
    hunger: float = knob(1, 0, 4)
    """How much a frightened ghost attracts."""
    momentum: float = knob(0.5, 0, 3)
    """The cost of turning back."""
    noise: float = knob(0.05, 0, 1)
    """Randomness in the choice of direction."""
    lag: float = knob(0, 0, 4)
    """How many steps old its view of the ghosts is."""
    hesitation: float = knob(0, 0, 0.8)
    """The chance, at each step, of putting off a turn."""
    doubt: float = knob(0, 0, 0.8)
    """The same for turning back."""
    dawdling: float = knob(0, 0, 0.8)
    """The same for setting off, once it has stopped."""

    @classmethod
    def from_unit(cls, shares: np.ndarray) -> Self:
        """Knobs from numbers between 0 and 1, each across its knob's range."""
        low, high = cls._ranges()
        return cls(*(low + shares * (high - low)).tolist())

    def to_unit(self) -> np.ndarray:
        low, high = self._ranges()
        return (astuple(self) - low) / (high - low)

    @classmethod
    def _ranges(cls) -> np.ndarray:
        return np.transpose([each.metadata["range"] for each in fields(cls)])


class Agent:
    """Plays one episode: call it with each observation, for an action."""

    def __init__(self, knobs: Knobs, rng: np.random.Generator, first: np.ndarray) -> None:
        self._knobs, self._rng = knobs, rng
        self._cells = np.argwhere(~_shows(_colours(first), WALLS))
        self._steps, self._exits = _paths(tuple(map(tuple, self._cells.tolist())))
        self._ghosts = deque(maxlen=round(knobs.lag) + 1)
        self._key, self._before = NOOP, None

    def __call__(self, observation: np.ndarray) -> int:
        knobs, colours = self._knobs, _colours(observation[tuple(self._cells.T)])
        self._ghosts.append(_shows(colours, GHOSTS))
        here = int(_shows(colours, PLAYER).argmax())
        before, self._before = self._before, here
        keys, cells = self._exits[here]

        steps, food = self._steps[cells], _shows(colours, FOOD)
        value = -steps[:, food].min(axis=1) if food.any() else np.zeros(len(keys))
        value -= knobs.fear * np.exp(-steps[:, self._ghosts[0]] / knobs.sight).sum(axis=1)
        value += knobs.hunger * np.maximum(12 - steps[:, _shows(colours, PREY)], 0).sum(axis=1)
        value -= knobs.momentum * (cells == before)
        best = int(np.argmax(value + knobs.noise * self._rng.gumbel(size=len(keys))))

        if here == before or self._key not in keys:
            waiting = knobs.dawdling
        else:
            waiting = knobs.doubt if cells[best] == before else knobs.hesitation
        if (keys[best] == self._key and here != before) or self._rng.random() < waiting:
            return NOOP
        self._key = keys[best]
        return self._key


def _colours(pixels: np.ndarray) -> np.ndarray:
    return pixels @ np.array([0x10000, 0x100, 1])


def _shows(colours: np.ndarray, wanted: list[int]) -> np.ndarray:
    return np.equal.outer(wanted, colours).any(axis=0)


@cache
def _paths(cells: tuple[tuple[int, int], ...]) -> tuple[np.ndarray, list]:
    """The steps between every two open cells, and each one's keys with the cells they lead to."""
    numbers = {cell: number for number, cell in enumerate(cells)}
    linked, exits = np.zeros((len(cells), len(cells))), []
    for (row, column), number in numbers.items():
        beside = {key: (row + down, column + right) for key, (down, right) in MOVES.items()}
        open_ways = {key: numbers[cell] for key, cell in beside.items() if cell in numbers}
        exits.append((list(open_ways), np.array(list(open_ways.values()))))
        linked[number, exits[-1][1]] = 1
    return shortest_path(linked, unweighted=True), exits
