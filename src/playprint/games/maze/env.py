"""The maze as a Gymnasium environment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from playprint.arrays import Pixels
from playprint.errors import InputError, check_choice, check_whole, quoted
from playprint.games.maze import layout
from playprint.games.maze.rules import Game

if TYPE_CHECKING:
    from playprint.games.display import Window


VIEW = 17  # cells across the scrolling camera's square, with the player in the middle
FADING_STEPS = 12  # frightened ghosts blink for this long before they recover

# Walls, pellets, ghosts and the player differ in brightness, so grey frames keep them apart.
COLOURS = {
    "wall": (24, 52, 64),
    "door": (60, 70, 90),
    "pellet": (96, 88, 72),
    "power": (250, 225, 90),
    "player": (255, 255, 255),
    "hunter": (255, 70, 70),
    "ambusher": (225, 110, 255),
    "guard": (70, 235, 120),
    "drifter": (255, 140, 20),
    "frightened": (60, 105, 255),
    "fading": (190, 205, 255),
}


class Maze(gymnasium.Env[Pixels, Any]):
    """Eat every pellet before four ghosts take three lives.

    The observation is the whole maze, one pixel a cell. `camera` ("fixed" or "scrolling") and
    `scale` (pixels a cell) change only what `render` draws.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self, *, render_mode: str | None = None, camera: str = "fixed", scale: int = 1
    ) -> None:
        if render_mode is not None:
            check_choice("render_mode", render_mode, self.metadata["render_modes"])
        check_choice("camera", camera, ("fixed", "scrolling"))
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(len(layout.ACTION_NAMES))
        self.observation_space = gymnasium.spaces.Box(
            0, 255, (layout.HEIGHT, layout.WIDTH, 3), np.uint8
        )
        self._camera = camera
        self._scale = check_whole("scale", scale, 1, 64)
        self._window: Window | None = None
        self._game = Game(0)
        self._empty = np.zeros((layout.HEIGHT * layout.WIDTH, 3), np.uint8)
        self._empty[list(layout.WALLS)] = COLOURS["wall"]
        self._empty[layout.DOOR] = COLOURS["door"]
        self._picture = self._draw()

    def get_action_meanings(self) -> list[str]:
        """The actions' names, in order."""
        return list(layout.ACTION_NAMES)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Pixels, dict[str, Any]]:
        super().reset(seed=seed)
        self._game = Game(int(self.np_random.integers(2**63)))
        return self._observe()

    def step(self, action: Any) -> tuple[Pixels, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise InputError(
                f"The maze's actions are the whole numbers 0 to 4; got {quoted(action)}."
            )
        points = self._game.step(int(action))
        picture, info = self._observe()
        return picture, float(points), self._game.over, False, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        picture = self._follow() if self._camera == "scrolling" else self._picture
        if self.render_mode == "rgb_array":
            return picture.repeat(self._scale, axis=0).repeat(self._scale, axis=1)
        if self._window is None:
            from playprint.games.display import Window

            self._window = Window("playprint maze")
        self._window.show(picture, f"Lives: {self._game.lives}")
        self._window.wait(self.metadata["render_fps"])
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def _observe(self) -> tuple[Pixels, dict[str, Any]]:
        self._picture = self._draw()
        if self.render_mode == "human":
            self.render()
        return self._picture.copy(), {"lives": self._game.lives, "pellets": len(self._game.pellets)}

    def _draw(self) -> Pixels:
        game, cells = self._game, self._empty.copy()
        cells[np.fromiter(game.pellets, np.intp)] = COLOURS["pellet"]
        for cell in game.pellets.intersection(layout.POWER_PELLETS):
            cells[cell] = COLOURS["power"]
        cells[game.player] = COLOURS["player"]
        fright = "fading" if game.fright <= FADING_STEPS and game.fright % 4 < 2 else "frightened"
        for ghost in game.ghosts:
            cells[ghost.cell] = COLOURS[fright if ghost.frightened else ghost.kind]
        return cells.reshape(layout.HEIGHT, layout.WIDTH, 3)

    def _follow(self) -> Pixels:
        row, column = divmod(self._game.player, layout.WIDTH)
        # Beyond the edge the outer wall goes on.
        rows = np.clip(np.arange(VIEW) + row - VIEW // 2, 0, layout.HEIGHT - 1)
        columns = np.clip(np.arange(VIEW) + column - VIEW // 2, 0, layout.WIDTH - 1)
        return self._picture[rows][:, columns]
