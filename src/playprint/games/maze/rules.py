"""The rules of the maze, one step at a time."""

from __future__ import annotations

import random
from dataclasses import dataclass

from playprint.games.maze import layout
from playprint.games.maze.layout import EXITS, NOOP, OPPOSITE, distances_from

LIVES = 3
PELLET_POINTS, POWER_POINTS, GHOST_POINTS = 10, 50, 200
SCATTER_STEPS, CHASE_STEPS, FRIGHT_STEPS = 50, 150, 50
GHOST_STRIDE = 4  # a ghost rests one step in this many; a frightened one rests every other
RELEASE_STEPS = 20  # between ghosts leaving the den
AMBUSH_LEAD = 6  # cells ahead of the player
GUARD_RANGE = 7  # how near the player may come before the guard attacks
KINDS = ("hunter", "ambusher", "guard", "drifter")


@dataclass
class Ghost:
    kind: str
    corner: int
    """Where it heads while the ghosts scatter."""
    bed: int
    """Its cell in the den."""
    cell: int
    wait: int
    """Steps left in the den."""
    heading: int = NOOP
    frightened: bool = False


class Game:
    """One level. The player keeps moving, and takes the turn last asked for once it opens."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.pellets = set(layout.PELLETS)
        self.lives = LIVES
        self._line_up()

    def _line_up(self) -> None:
        self.player = layout.START
        self.heading = self.asked = NOOP
        self.clock = self.fright = 0
        places = self.rng.sample(range(len(KINDS)), len(KINDS))
        self.ghosts = [
            Ghost(kind, corner, bed, cell=bed, wait=1 + place * RELEASE_STEPS)
            for kind, corner, bed, place in zip(
                KINDS, layout.CORNERS, layout.DEN, places, strict=True
            )
        ]

    @property
    def over(self) -> bool:
        return not self.pellets or not self.lives

    @property
    def scattering(self) -> bool:
        return self.clock % (SCATTER_STEPS + CHASE_STEPS) < SCATTER_STEPS

    def roaming(self, *, frightened: bool) -> list[int]:
        """The cells of the ghosts outside the den that are, or are not, frightened."""
        return [g.cell for g in self.ghosts if not g.wait and g.frightened == frightened]

    def step(self, action: int) -> int:
        """Move the player and then the ghosts. Returns the points won."""
        if self.over:
            return 0
        lives = self.lives
        self._move_player(action)
        # Meeting after each side's move keeps the player and a ghost from swapping cells.
        points = self._eat()
        if self.pellets:
            points += self._meet()
        if self.pellets and self.lives == lives:
            self._move_ghosts()
            points += self._meet()
        if 0 < self.lives < lives:
            self._line_up()
        return points

    def _move_player(self, action: int) -> None:
        exits = EXITS[self.player]
        self.asked = action or self.asked
        if self.asked in exits:
            self.heading = self.asked
        self.player = exits.get(self.heading, self.player)

    def _eat(self) -> int:
        if self.player not in self.pellets:
            return 0
        self.pellets.remove(self.player)
        if self.player not in layout.POWER_PELLETS:
            return PELLET_POINTS
        self.fright = FRIGHT_STEPS
        for ghost in self.ghosts:
            ghost.frightened, ghost.heading = not ghost.wait, NOOP
        return POWER_POINTS

    def _meet(self) -> int:
        met = [ghost for ghost in self.ghosts if ghost.cell == self.player]
        if not all(ghost.frightened for ghost in met):
            self.lives -= 1
            return 0
        for ghost in met:
            ghost.cell, ghost.wait, ghost.frightened = ghost.bed, 2 * RELEASE_STEPS, False
        return GHOST_POINTS * len(met)

    def _move_ghosts(self) -> None:
        self.clock += 1
        self.fright = max(0, self.fright - 1)
        for number, ghost in enumerate(self.ghosts):
            ghost.frightened = ghost.frightened and self.fright > 0
            if ghost.wait:
                ghost.wait -= 1
                if not ghost.wait:
                    ghost.cell, ghost.heading = layout.DOOR, NOOP
            elif (self.clock + number) % (2 if ghost.frightened else GHOST_STRIDE):
                ghost.heading = self._steer(ghost)
                ghost.cell = EXITS[ghost.cell][ghost.heading]

    def _steer(self, ghost: Ghost) -> int:
        exits = EXITS[ghost.cell]
        ways = [way for way in exits if way != OPPOSITE[ghost.heading]]
        if len(ways) == 1:
            return ways[0]
        self.rng.shuffle(ways)  # settles ties
        if ghost.frightened:
            return max(ways, key=lambda way: distances_from(self.player)[exits[way]])
        target = self.target(ghost)
        if target is None:
            return ways[0]
        return min(ways, key=lambda way: distances_from(target)[exits[way]])

    def target(self, ghost: Ghost) -> int | None:
        """The cell that a ghost makes for when it is not frightened; None to turn at random."""
        if self.scattering:
            return ghost.corner
        if ghost.kind == "hunter":
            return self.player
        if ghost.kind == "ambusher":
            return self._ahead()
        if ghost.kind == "guard":
            if distances_from(ghost.cell)[self.player] <= GUARD_RANGE:
                return self.player
            left = (cell for cell in layout.POWER_PELLETS if cell in self.pellets)
            return min(left, key=distances_from(self.player).__getitem__, default=layout.START)
        return None

    def _ahead(self) -> int:
        """Where the player will be if it keeps straight on where it can."""
        cell, way = self.player, self.heading
        for _ in range(AMBUSH_LEAD):
            if way not in EXITS[cell]:
                way = next(turn for turn in EXITS[cell] if turn != OPPOSITE[way])
            cell = EXITS[cell][way]
        return cell
