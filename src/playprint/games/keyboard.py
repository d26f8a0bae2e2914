"""A person at the keyboard: which keys do what, and the window that they play in."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from playprint.errors import InputError
from playprint.games.controls import Env, button_names, discrete_names, offered
from playprint.games.display import NO_SCREEN, Window, key_name
from playprint.video.write import as_rgb

ARROWS = {"UP": "up", "DOWN": "down", "LEFT": "left", "RIGHT": "right"}
WASD = {"w": "up", "s": "down", "a": "left", "d": "right"}
BUTTON_KEYS = "zxcvbnmasdfghjklqwertyuiop"
BREATHER = 0.5  # seconds in which a key meant for the last episode cannot start the next
_WORD = "UP|DOWN|LEFT|RIGHT|FIRE"


@dataclass(frozen=True)
class Keymap:
    action: Callable[[list[str]], Any]
    """From the keys that are down, the latest last, to an action."""
    hint: str


def keymap(env: Env) -> Keymap:
    """Keys for a game: from its actions' names, else its own key table, else the digits."""
    space, names = env.action_space, discrete_names(env)
    if isinstance(space, spaces.MultiBinary):
        return _buttons(space, button_names(env))
    if names and all(re.fullmatch(f"NOOP|({_WORD})+", name) for name in names.values()):
        return _directions(names)
    if table := offered(env, "get_keys_to_action"):
        chords = {
            frozenset(map(key_name, keys if isinstance(keys, tuple) else [keys])): action
            for keys, action in table().items()
        }
        hint = "Keys: " + " ".join(sorted(frozenset[str]().union(*chords)))
        if frozenset() in chords or isinstance(space, spaces.Discrete):
            chords.setdefault(frozenset(), int(getattr(space, "start", 0)))
            return Keymap(lambda keys: _match(chords, keys), hint)
    if isinstance(space, spaces.Discrete) and space.n <= 10:
        return _digits(range(int(space.start), int(space.start + space.n)))
    raise InputError(
        f"No keys are known for this game's actions ({space}). Give the game a "
        "get_keys_to_action() method, or use another --agent."
    )


def _match(chords: dict[frozenset[str], Any], keys: list[str]) -> Any:
    """The action of the largest chord that is down; among equals, of the latest key."""
    when = {key: order for order, key in enumerate(keys)}
    down = (chord for chord in chords if chord <= when.keys())
    return chords[max(down, key=lambda chord: (len(chord), sum(when[key] for key in chord)))]


def _directions(names: dict[int, str]) -> Keymap:
    chords = {frozenset[str](): min(names)}
    for action, name in names.items():
        chords[frozenset(ARROWS.get(word, "space") for word in re.findall(_WORD, name))] = action
    fires = any("space" in chord for chord in chords)
    hint = "Arrows or WASD move" + (", space fires" if fires else "")
    return Keymap(lambda keys: _match(chords, [WASD.get(key, key) for key in keys]), hint)


def _digits(actions: range) -> Keymap:
    chords = {frozenset([str(digit)]): action for digit, action in enumerate(actions)}
    chords |= {frozenset(["left"]): actions[0], frozenset(["right"]): actions[-1]}
    chords[frozenset()] = actions[0]
    last = len(actions) - 1
    hint = f"Keys 0 to {last} pick the action. Left or no key is 0, right is {last}"
    return Keymap(lambda keys: _match(chords, keys), hint)


def _buttons(space: spaces.MultiBinary, buttons: list[str]) -> Keymap:
    spare, fixed = iter(BUTTON_KEYS), ARROWS | {"START": "return"}
    bound = [fixed.get(button) or next(spare, None) for button in buttons]
    pairs = [f"{k}={b}" for k, b in zip(bound, buttons, strict=True) if k and b not in ARROWS]
    hint = ", ".join(["Arrows"] * any(button in ARROWS for button in buttons) + pairs)
    return Keymap(
        lambda keys: np.array([key in keys for key in bound], space.dtype).reshape(space.shape),
        hint,
    )


class Scoreboard(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Keeps a line of text with the episode's score, and the lives left where a game says."""

    text = ""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        self._update(0.0, result[1])
        return result

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        self._update(self._score + float(result[1]), result[4])
        return result

    def _update(self, score: float, info: dict[str, Any]) -> None:
        self._score = score
        self.text = f"Score {score:,g}" + (f"    Lives {info['lives']}" if "lives" in info else "")


class Keyboard:
    """Shows a game at its own pace, and turns keys into actions."""

    def __init__(self, env: Env, title: str) -> None:
        self._window = Window(title)
        self._ready_at = 0.0
        try:
            if not self._window.visible:
                raise InputError(NO_SCREEN.format(""))
            self._keymap = keymap(env)
        except InputError:
            self.close()
            raise

    def act(self, frame: object, fps: float, status: str, *, first: bool) -> Any:
        """The action for a frame, or None if the person has quit. A `first` frame awaits a key."""
        window = self._window
        status += "    Press a key to start, Esc to stop" if first else "    Esc stops"
        while True:
            window.show(as_rgb(frame), status, self._keymap.hint)
            window.wait(fps)
            if window.dismissed:
                return None
            if not first or (window.struck and time.monotonic() >= self._ready_at):
                self._ready_at = time.monotonic() + BREATHER
                return self._keymap.action(window.keys)

    def close(self) -> None:
        self._window.close()
