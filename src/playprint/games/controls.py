"""What a game says of itself: the names of its actions, and its frame rate."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

Env = gymnasium.Env[Any, Any]

ATARI_FPS = 60


def frame_rate(env: Env) -> float | None:
    """The game's steps a second, if it says."""
    game, rate = env.unwrapped, _stated_rate(env)
    if hasattr(game, "ale") and hasattr(game, "_frameskip") and rate == _stated_rate(game):
        # ale-py declares 30 whatever the number of console frames in a step.
        skip = game._frameskip
        return ATARI_FPS / float(skip if isinstance(skip, int) else np.mean(range(*skip)))
    return rate


def _stated_rate(env: Env) -> float | None:
    rate: float | None = env.metadata.get("render_fps")
    return rate or env.metadata.get("video.frames_per_second")


def offered(env: Env, name: str) -> Any:
    """An attribute that describes the actions, unless a wrapper on the way has changed them."""
    while not hasattr(env, name):
        if not isinstance(env, gymnasium.Wrapper) or _remaps(env):
            return None
        env = env.env
    return getattr(env, name)


def _remaps(wrapper: gymnasium.Wrapper[Any, Any, Any, Any]) -> bool:
    if isinstance(wrapper, gymnasium.wrappers.StickyAction):
        return False
    changed = wrapper.action_space != wrapper.env.action_space
    return changed or isinstance(wrapper, gymnasium.ActionWrapper)


def discrete_names(env: Env) -> dict[int, str]:
    """The game's own name for each action of a Discrete space; empty if it has none."""
    space = env.action_space
    if not isinstance(space, spaces.Discrete):
        return {}
    actions = range(int(space.start), int(space.start + space.n))
    if meanings := offered(env, "get_action_meanings"):
        names = [str(name).strip() for name in meanings()]
    elif (meaning := offered(env, "get_action_meaning")) and offered(env, "players") == 1:
        # stable-retro, where several actions can press the same buttons.
        return {action: "+".join(filter(None, meaning(action))) or "NOOP" for action in actions}
    else:
        return {}
    usable = len(names) == len(set(names)) == len(actions) and all(names)
    return dict(zip(actions, names, strict=True)) if usable else {}


def button_names(env: Env) -> list[str]:
    """A name for each button of a MultiBinary space: the game's own, or button0, button1..."""
    count = int(np.prod(env.action_space.shape or ()))
    own = list(offered(env, "buttons") or [])
    if own and count > len(own) and count % len(own) == 0:  # a set for each controller
        own = [name and f"P{pad + 1}_{name}" for pad in range(count // len(own)) for name in own]
    if len(own) != count:
        own = [None] * count
    return [str(name or f"button{number}") for number, name in enumerate(own)]


def action_namer(env: Env) -> Callable[[Any], str] | None:
    """A function from an action to its text in the log; None if actions are continuous."""
    space = env.action_space
    if names := discrete_names(env):
        return lambda action: _cell(names.get(_whole(action)) or str(_whole(action)))
    if isinstance(space, spaces.MultiBinary):
        buttons = button_names(env)
        return lambda action: _cell("+".join(buttons[n] for n in np.flatnonzero(action)) or "NOOP")
    if _countable(space):
        return lambda action: _cell("_".join(map(str, _numbers(space, action))))
    return None


def _whole(action: Any) -> int:
    return int(np.asarray(action).item())


def _parts(space: spaces.Space[Any]) -> dict[Any, spaces.Space[Any]]:
    if isinstance(space, spaces.Dict):
        return dict(space.spaces)
    return dict(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else {}


def _countable(space: spaces.Space[Any]) -> bool:
    if parts := _parts(space):
        return all(map(_countable, parts.values()))
    return isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)


def _numbers(space: spaces.Space[Any], action: Any) -> list[int]:
    if parts := _parts(space):
        return [number for key, part in parts.items() for number in _numbers(part, action[key])]
    return [int(number) for number in np.ravel(action)]


def _cell(name: str) -> str:
    """A name on one line, with an apostrophe if a spreadsheet would run it as a formula."""
    if not name.isprintable():
        name = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
    formula = re.match(r"\s*[=+@-]", name) and not re.fullmatch(r"-\d+", name)
    return f"'{name}" if formula else name
