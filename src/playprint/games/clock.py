"""Game time, as seen through wrappers that skip frames or reset the game by themselves."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, SupportsFloat

from playprint.errors import warn
from playprint.games.controls import Env, frame_rate
from playprint.video.write import check_fps

DEFAULT_FPS = 30

StepResult = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]


@dataclass(frozen=True)
class Stepped:
    """What happened in the game during one step of its wrappers."""

    result: StepResult
    ticks: int
    """The clock's ticks that the action lasted. 0 if the step only reset the game."""
    frame: Any
    """What the action led to, if frames are drawn."""
    restarted: bool
    """Whether the game was reset, and now shows the start of another episode."""


class GameClock:
    """Steps an environment, and counts the steps of the game inside it.

    It ticks `rate` times a second: once for each of the game's own steps or, if `fps` is given
    or a wrapper states its own rate, once for each step of the environment.
    """

    def __init__(self, env: Env, fps: float | None, *, draws: bool = True) -> None:
        self._env, self._draws = env, draws
        own = frame_rate(env)
        self._counts = fps is None and own is not None and own == frame_rate(env.unwrapped)
        if fps is None and (fps := own) is None:
            fps = DEFAULT_FPS
            warn(f"The game gives no frame rate, so {fps} a second is assumed. Set it with --fps.")
        self.rate = check_fps(fps)

    def frame(self) -> Any:
        """What the game shows now, if frames are drawn."""
        return self._env.render() if self._draws else None

    def step(self, action: Any) -> Stepped:
        """Take one step of the environment."""
        ticks, frame, restarted = 0, None, False

        def notice(method: str) -> None:
            nonlocal ticks, frame, restarted
            if method == "step":
                ticks += not restarted
            elif not restarted:
                frame, restarted = copy.copy(self.frame()) if ticks else None, True

        with _noticing(self._env.unwrapped, notice):
            result = self._env.step(action)
        if not restarted:
            ticks, frame = max(ticks, 1), self.frame()
        return Stepped(result, ticks if self._counts else min(ticks, 1), frame, restarted)


@contextmanager
def _noticing(game: Env, notice: Callable[[str], None]) -> Iterator[None]:
    """Call `notice` with "step" or "reset" before each such call from outside the game.

    Wrappers share no way of saying that they skip or reset, so only the game can tell.
    """
    depth = 0

    def noticed(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            nonlocal depth
            if not depth:
                notice(name)
            depth += 1
            try:
                return method(*arguments, **options)
            finally:
                depth -= 1

        return call

    names, attributes = ("step", "reset"), vars(game)
    earlier = {name: attributes[name] for name in names if name in attributes}
    attributes |= {name: noticed(name, getattr(game, name)) for name in names}
    try:
        yield
    finally:
        for name in names:
            del attributes[name]
        attributes |= earlier
