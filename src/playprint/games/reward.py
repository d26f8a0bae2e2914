"""The Gymnasium wrapper that pays for playing as people do."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import iterate

import playprint
import playprint.games.maze  # registers the maze
from playprint.errors import InputError, listing, quoted, warn
from playprint.games.clock import DEFAULT_FPS, GameClock, StepResult
from playprint.games.controls import Env, action_namer
from playprint.games.members import autoreset_mode, each_member, member_info, with_term
from playprint.games.running_scores import EpisodeScore, EventScore, FrameScore
from playprint.play.text import caseless
from playprint.video.write import check_fps

KEY = "humanlike"


class HumanlikeReward(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Add to each step's reward `weight` times how human the latest few seconds of play look.

    That term lies from 0 to 1, and `info["humanlike"]` holds it. It is never negative, so ending
    an episode early gains nothing. It is 0 until a window of play has gone by, and while the
    agent stands still.

    Parameters
    ----------
    env
        A game, or a vector environment. For a video model, make it with `render_mode="rgb_array"`.
    model
        A fitted `HumanLikeness` or `Population`, or the path of one.
    weight
        What a step of wholly human play is worth, in the game's own reward.
    against
        Recordings or a log of the agent. The term then comes from a judge that is trained to tell
        them from the humans', which is sharper than typicality.
    fps
        Steps a second. By default, the game's own rate, less any frames that wrappers skip.
    """

    def __new__(cls, env: Any = None, *arguments: Any, **options: Any) -> Any:
        if isinstance(env, VectorEnv):
            return _VectorReward(env, *arguments, **options)
        return super().__new__(cls)

    def __init__(
        self,
        env: Env,
        model: Any,
        weight: float = 1.0,
        against: Any = None,
        *,
        fps: float | None = None,
    ) -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError(
                f"HumanlikeReward wraps a Gymnasium environment; got {type(env).__name__}. Use "
                "gymnasium.make(ID)."
            )
        RecordConstructorArgs.__init__(
            self, model=model, weight=weight, against=against, fps=fps, _disable_deepcopy=True
        )
        super().__init__(env)
        self.weight = _check_weight(weight)
        model = _check_model(model, env.render_mode)
        self._clock = GameClock(env, fps, draws=_watches(model))
        (self._score,) = _scores(model, against, self._clock.rate, env)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, with no memory of the last."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._score.start(self._clock.frame())
        return observation, info | {KEY: 0.0}

    def step(self, action: Any) -> StepResult:
        """Take a step, and add the term to its reward."""
        step = self._clock.step(action)
        observation, reward, ended, cut, info = step.result
        term = 0.0
        if step.ticks:
            term = self._score.advance(action, step.ticks, observation, info, step.frame)
        if step.restarted:
            self._score.start(self._clock.frame())
        return observation, float(reward) + self.weight * term, ended, cut, info | {KEY: term}


class _VectorReward(VectorWrapper):
    """`HumanlikeReward` around a whole vector environment, whose members share one judge."""

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        model: Any,
        weight: float = 1.0,
        against: Any = None,
        *,
        fps: float | None = None,
    ) -> None:
        super().__init__(env)
        self.weight = _check_weight(weight)
        model = _check_model(model, env.render_mode)
        self._draws = _watches(model)
        if fps is None:
            fps = env.metadata.get("render_fps") or DEFAULT_FPS
            warn(
                f"Frames that a vector environment's members skip cannot be counted, so {fps:g} "
                "steps a second are assumed. Pass fps, or wrap each member."
            )
        self._scores = _scores(model, against, check_fps(fps), env)
        self._mode = autoreset_mode(env)
        self._over = np.zeros(env.num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        chosen = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        observations, infos = self.env.reset(seed=seed, options=options)
        frames = self._frames()
        for member in np.flatnonzero(chosen):
            self._scores[member].start(frames[member])
        self._over &= ~chosen
        return observations, with_term(infos, KEY, np.zeros(self.num_envs), chosen)

    def step(self, actions: Any) -> Any:
        observations, rewards, ended, cut, infos = self.env.step(actions)
        over, terms = np.logical_or(ended, cut), np.zeros(self.num_envs)
        # A member that resets within its last step never shows that step's frame.
        restarted = over if self._mode == AutoresetMode.SAME_STEP else self._over
        taken, seen = (
            iterate(self.action_space, actions),
            iterate(self.observation_space, observations),
        )
        for member, (score, action, observation, frame) in enumerate(
            zip(self._scores, taken, seen, self._frames(), strict=True)
        ):
            if restarted[member]:
                score.start(frame)
            else:
                info = member_info(infos, member)
                terms[member] = score.advance(action, 1, observation, info, frame)
        self._over = over
        infos = with_term(infos, KEY, terms, np.ones(self.num_envs, bool))
        return observations, rewards + self.weight * terms, ended, cut, infos

    def _frames(self) -> Any:
        return self.env.render() if self._draws else [None] * self.num_envs


def _check_weight(weight: object) -> float:
    if isinstance(weight, numbers.Real) and 0 <= float(weight) < math.inf:
        return float(weight)
    raise InputError(
        f"weight must be a number of 0 or more; got {quoted(weight)}. A negative one would pay "
        "for ending the episode early."
    )


def _watches(model: Any) -> bool:
    return hasattr(model, "watch")


def _check_model(model: Any, render_mode: str | None) -> Any:
    if isinstance(model, str | os.PathLike):
        model = playprint.load(model)
    if not _watches(model) and not hasattr(model, "_window_scorer"):
        raise InputError(
            f"model must be a HumanLikeness or a Population; got {type(model).__name__}. Make one "
            "with `playprint video train` or `playprint actions learn`."
        )
    if _watches(model) and render_mode != "rgb_array":
        raise InputError(
            f"A video model needs the game's frames, but its render_mode is {render_mode!r}. "
            'Make the game with render_mode="rgb_array".'
        )
    return model


def _scores(model: Any, against: Any, rate: float, env: Any) -> list[EpisodeScore]:
    """A running score for a game, or for each of a vector's. The judge is trained once."""
    vector = isinstance(env, VectorEnv)
    if _watches(model):
        watcher = model.watch(fps=rate, against=against)
        return [FrameScore(watcher, rate) for _ in range(env.num_envs if vector else 1)]
    controls = each_member(env, _controls) if vector else [_controls(env)]
    if not hasattr(model, "reading_"):
        raise InputError("This Population has learned nothing yet. Call fit(log) first.")
    scorer, ignored = model._window_scorer(against), model.reading_.get("ignore", ())
    for space, name in controls:
        _check_names(space, name, scorer.alphabet)
    return [EventScore(scorer, rate, name, model.fields_, ignored) for _, name in controls]


def _controls(game: Env) -> tuple[Any, Callable[[Any], str]]:
    name = action_namer(game)
    if name is None:
        raise InputError(
            f"This game's actions are continuous ({game.action_space}), and a population model "
            "knows only named ones. Use a video model."
        )
    return game.action_space, name


def _check_names(space: Any, name: Callable[[Any], str], known: Sequence[str]) -> None:
    """Refuse a population whose log calls the actions something else than `Recorder` would."""
    if not isinstance(space, gymnasium.spaces.Discrete):
        return
    names = [name(space.start + number) for number in range(space.n)]
    if not set(map(caseless, names)) & set(map(caseless, known)):
        raise InputError(
            f"The population knows none of this game's actions ({listing(names)}); its own are "
            f"{listing(known)}. Give the game a get_action_meanings() that returns the log's "
            "names. If a wrapper changes the actions, give it one, or put this one inside it."
        )
