"""Finding a game, or a user's agent, by name."""

from __future__ import annotations

import importlib
import importlib.util
import pkgutil
import re
import reprlib
import textwrap
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from playprint.errors import InputError, quoted, warn
from playprint.games import maze, retro
from playprint.games.controls import Env


def make_game(env_id: str) -> Env:
    """Make a Gymnasium, Atari or stable-retro game that draws into arrays."""
    if env_id not in gymnasium.registry and ":" not in env_id:
        if retro.knows(env_id):
            return retro.make(env_id)
        if importlib.util.find_spec("ale_py"):
            ale = importlib.import_module("ale_py")  # registers the Atari games
            ale.ALEInterface.setLoggerMode(ale.LoggerMode.Error)
        elif env_id.startswith("ALE/"):
            raise InputError(f"{env_id} is an Atari game, which needs: pip install ale-py")
    try:
        with warnings.catch_warnings(record=True) as notes:
            env = gymnasium.make(env_id, render_mode="rgb_array")
    except gymnasium.error.UnregisteredEnv as error:
        raise InputError(
            f"There is no game {quoted(env_id)}. {error} Give a Gymnasium id such as CartPole-v1 "
            f"or {maze.FIXED}, or MODULE:ID if importing a module registers it."
        ) from error
    except Exception as error:  # the game's own code runs here
        raise InputError(f"The game {quoted(env_id)} could not start: {describe(error)}") from error
    if "rgb_array" not in env.metadata.get("render_modes", ()):
        env.close()
        raise InputError(
            f"The game {quoted(env_id)} draws no frames to record. It needs the render mode "
            '"rgb_array".'
        )
    for note in notes:
        warn(re.sub(r"\x1b\[\d+m(WARN: )?", "", str(note.message)))  # Gymnasium colours its text
    return env


def load_policy(name: str, space: spaces.Space[Any]) -> Callable[[Any], Any]:
    """Import `package.module:callable`, wrapped so that its faults name their place."""
    try:
        policy = pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(
            f"The agent {quoted(name)} could not be imported: {describe(error)}. Give "
            "package.module:callable, installed or in the current folder."
        ) from error
    if not callable(policy):
        raise InputError(
            f"The agent {quoted(name)} is not callable. Name a function from an observation to "
            "an action."
        )

    def act(observation: Any) -> Any:
        try:
            action = policy(observation)
        except Exception as error:
            raise InputError(f"The agent {quoted(name)} failed: {describe(error)}") from error
        try:
            return _fit(action, space)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(
                f"The agent {quoted(name)} returned {reprlib.repr(action)}, which is not one of "
                f"this game's actions. Return a member of {space}."
            ) from error

    return act


def _fit(action: Any, space: spaces.Space[Any]) -> Any:
    """An action in the type that the space uses. Raises ValueError if it does not belong."""
    if isinstance(space, spaces.Box):  # games clip what lies outside their bounds
        values = np.asarray(action, space.dtype).reshape(space.shape)
        if np.isfinite(values).all():
            return values
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        given = np.asarray(action, float).reshape(space.shape or ())
        if np.isfinite(given).all():
            values = given.astype(space.dtype)
            if (values == given).all() and space.contains(values):
                return values if values.ndim else int(values)
    elif space.contains(action):
        return action
    raise ValueError(action)


def describe(error: BaseException) -> str:
    """An exception in one line, with the place where it arose in someone else's code."""
    text = f"{type(error).__name__}: {textwrap.shorten(str(error), 400).rstrip('.')}"
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    if package in ("playprint", "gymnasium", "importlib", "pkgutil"):
        return text
    return f"{text} ({frame.f_code.co_filename}, line {line})"
