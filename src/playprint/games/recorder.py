"""The Gymnasium wrapper that records play."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium

import playprint.games.maze  # noqa: F401  (registers the maze)
from playprint.errors import InputError, quoted, warn
from playprint.files import PathLike, expanded
from playprint.games.clock import GameClock, StepResult
from playprint.games.controls import Env, action_namer
from playprint.games.episodes import RecordingFolder, check_player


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
        Steps a second. By default, the game's own rate, less any frames that wrappers skip.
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
            raise InputError(f"folder must be a path; got {quoted(folder)}.")
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, folder=os.fspath(folder), player=player, fps=fps
        )
        super().__init__(env)
        self._clock = GameClock(env, fps)
        self._name = action_namer(env)
        if self._name is None:
            warn(
                f"This game's actions are continuous ({env.action_space}), and events.csv holds "
                "only discrete ones. The video is recorded, but the actions are not logged."
            )
        name = None if player is None else check_player(player)
        self._folder = RecordingFolder(expanded(folder), name, self._clock.rate)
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
        self._begin()
        return result

    def step(self, action: Any) -> StepResult:
        """Take a step, and record the action with the frame that follows it."""
        step = self._clock.step(action)
        if self._playing and step.ticks:
            self._frame = step.frame
            name = self._name(action) if self._name else None
            with self._dropping_on_error():
                self._folder.claim().add(name, step.frame, step.ticks)
        elif not step.restarted:
            warn("Steps after the end of an episode are not recorded. Call reset() first.")
        if step.result[2] or step.result[3] or step.restarted:
            self._finish()
        if step.restarted:
            self._begin()
        return step.result

    def close(self) -> None:
        """Save any episode under way, and close the game."""
        try:
            self._finish()
        finally:
            super().close()

    def _begin(self) -> None:
        self._frame = self._clock.frame()
        with self._dropping_on_error():
            self._folder.claim().start(self._frame)
        self._playing = True

    @contextmanager
    def _dropping_on_error(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            self._playing = False
            self._folder.discard()
            raise

    def _finish(self) -> None:
        self._playing = False
        self._folder.finish()
