"""The Gymnasium wrapper that records play."""

from __future__ import annotations

import os
import weakref
from typing import Any, SupportsFloat

import gymnasium

import playprint.games.maze  # noqa: F401  (registers the maze)
from playprint.errors import InputError, warn
from playprint.files import PathLike, expanded
from playprint.games.controls import Env, action_namer, frame_rate
from playprint.games.episodes import RecordingFolder, check_player
from playprint.video.write import check_fps

DEFAULT_FPS = 30


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Record each episode to `folder/PLAYER/NNN.mkv`, and its actions to `folder/events.csv`.

    An episode is saved when it ends, or at the next `reset` or `close`. Earlier recordings are
    never overwritten, and memory does not grow with an episode's length.

    Parameters
    ----------
    env
        A game made with `render_mode="rgb_array"`.
    folder
        Created if it is missing.
    player
        Who plays. Without it, each episode is a new player: `player-001`, `player-002`...
    fps
        Steps a second. By default, the game's own rate.
    """

    def __init__(
        self, env: Env, folder: PathLike, *, player: str | None = None, fps: float | None = None
    ) -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError(
                f"Recorder wraps one Gymnasium environment; got {type(env).__name__}. Use "
                "gymnasium.make(ID), and in a vector environment wrap each member."
            )
        if env.render_mode != "rgb_array":
            raise InputError(
                f"Recorder needs the game's frames, but its render_mode is {env.render_mode!r}. "
                'Make the game with render_mode="rgb_array".'
            )
        if not isinstance(folder, str | os.PathLike):
            raise InputError(f"folder must be a path; got {folder!r}.")
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, folder=os.fspath(folder), player=player, fps=fps
        )
        super().__init__(env)
        if fps is None and (fps := frame_rate(env)) is None:
            fps = DEFAULT_FPS
            warn(f"The game gives no frame rate, so {fps} a second is assumed. Set it with --fps.")
        self._fps = check_fps(fps)
        self._name = action_namer(env)
        if self._name is None:
            warn(
                f"This game's actions are continuous ({env.action_space}), and events.csv holds "
                "only discrete ones. The video is recorded, but the actions are not logged."
            )
        name = None if player is None else check_player(player)
        self._folder = RecordingFolder(expanded(folder), name, self._fps)
        self._playing = False
        self._frame: Any = None
        weakref.finalize(self, self._folder.finish)  # for a script that ends without close()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Save any episode under way, and begin the next."""
        if self._playing:
            self._finish()
        result = self.env.reset(seed=seed, options=options)
        self._frame = self.env.render()
        try:
            self._folder.claim().start(self._frame)
        except InputError:
            self._folder.discard()
            raise
        self._playing = True
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Take a step, and record the action with the frame that follows it."""
        result = self.env.step(action)
        if not self._playing:
            warn("Steps after the end of an episode are not recorded. Call reset() first.")
            return result
        self._frame = self.env.render()
        try:
            self._folder.claim().add(self._name(action) if self._name else None, self._frame)
        except InputError:
            self._playing = False
            self._folder.discard()
            raise
        if result[2] or result[3]:
            self._finish()
        return result

    def close(self) -> None:
        """Save any episode under way, and close the game."""
        try:
            self._finish()
        finally:
            super().close()

    def _finish(self) -> None:
        self._playing = False
        self._folder.finish()
