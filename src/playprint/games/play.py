"""Playing a game into a Recorder: by an agent, by a person, or from a movie."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium

from playprint.errors import InputError, check_whole, quoted
from playprint.files import PathLike, expanded
from playprint.games import maze, retro
from playprint.games.controls import Env
from playprint.games.lookup import load_policy, make_game
from playprint.games.maze.agents import AGENTS as MAZE_AGENTS
from playprint.games.maze.env import Maze
from playprint.games.recorder import Recorder
from playprint.progress import Progress, reporting

Policy = Callable[[Any], Any]
"""From an observation to an action, or to None to stop recording."""


@dataclass(frozen=True)
class SavedEpisode:
    path: Path
    player: str
    steps: int
    reward: float


def record(
    env_id: str,
    folder: PathLike,
    *,
    agent: str,
    episodes: int = 1,
    player: str | None = None,
    fps: float | None = None,
    random_state: int = 0,
    max_steps: int | None = None,
    progress: Progress = None,
) -> list[SavedEpisode]:
    """Record episodes of a game, each cut short at `max_steps` if that is given.

    `agent` is "keyboard", "random", "package.module:callable" or one of the maze's agents. An
    episode's seed comes from `random_state`, its player and its number, so a second run into
    one folder adds new play, not copies.
    """
    check_whole("episodes", episodes, 1)
    check_whole("random_state", random_state, 0)
    if max_steps is not None:
        check_whole("max_steps", max_steps, 1)
    with closing(make_game(env_id)) as game, reporting(progress) as report:
        env = game if max_steps is None else gymnasium.wrappers.TimeLimit(game, max_steps)
        recording = partial(Recorder, folder=folder, player=player, fps=fps)
        if agent == "keyboard":
            title = f"playprint: {player} plays {env_id}"
            return _record_person(env, recording, title, episodes, random_state)
        new_policy, recorder = _policies(env, agent), recording(env)
        recorder._folder.prefix = re.sub(r"[^\w-]", "", re.split("[:.]", agent)[-1])[:40] or "agent"
        return _play(
            recorder, new_policy, episodes, random_state, lambda n: report("Recording", n, episodes)
        )


def replay(
    game: str,
    folder: PathLike,
    movie: PathLike,
    *,
    player: str | None = None,
    fps: float | None = None,
) -> list[SavedEpisode]:
    """Turn a stable-retro .bk2 movie into one recording."""
    env, presses = retro.open_movie(expanded(movie), game)
    with closing(env):
        recorder = Recorder(_Endless(env), folder, player=player, fps=fps)
        recorder._folder.prefix = "replay"
        return _play(recorder, lambda *seeds: lambda observation: next(presses, None), 1, 0)


class _Endless(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A movie may go on past the point where the game's scenario calls the episode over."""

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, _, _, info = self.env.step(action)
        return observation, reward, False, False, info


def _policies(env: Env, agent: str) -> Callable[[random.Random, random.Random], Policy]:
    """A function that builds one episode's policy from its player's and its own random source."""
    game = env.unwrapped
    if agent == "random":
        return lambda *sources: lambda observation: env.action_space.sample()
    if ":" in agent:
        policy = load_policy(agent, env.action_space)
        return lambda *sources: policy
    if agent not in MAZE_AGENTS:
        raise InputError(
            f"There is no agent {quoted(agent)}. Use keyboard, random, package.module:callable "
            f"or, in the maze, {', '.join(MAZE_AGENTS)}."
        )
    if not isinstance(game, Maze):
        raise InputError(
            f"The agent {quoted(agent)} plays only {maze.FIXED} and {maze.SCROLLING}. "
            "Use keyboard, random or package.module:callable."
        )

    def maze_policy(of_player: random.Random, of_episode: random.Random) -> Policy:
        act = MAZE_AGENTS[agent](of_player, of_episode)
        return lambda observation: act(game._game)

    return maze_policy


def _record_person(
    env: Env, recording: Callable[[Env], Recorder], title: str, episodes: int, seed: int
) -> list[SavedEpisode]:
    from playprint.games.keyboard import Keyboard, Scoreboard

    with closing(Keyboard(env, title)) as keyboard:
        board = Scoreboard(env)
        recorder = recording(board)

        def ask(observation: Any) -> Any:
            episode = recorder._folder.claim()
            status = f"Episode {int(episode.session)}    {board.text}"
            return keyboard.act(recorder._frame, episode.pace, status, first=not episode.steps)

        return _play(recorder, lambda *sources: ask, episodes, seed)


def _play(
    recorder: Recorder,
    new_policy: Callable[[random.Random, random.Random], Policy],
    episodes: int,
    seed: int,
    report: Callable[[int], None] = lambda done: None,
) -> list[SavedEpisode]:
    saved: list[SavedEpisode] = []
    try:
        for _ in range(episodes):
            episode = recorder._folder.claim()
            of_player = random.Random(f"{seed}/{episode.player}")
            of_episode = random.Random(f"{seed}/{episode.player}/{episode.session}")
            recorder.action_space.seed(of_episode.getrandbits(31))
            observation, _ = recorder.reset(seed=of_episode.getrandbits(31))
            policy = new_policy(of_player, of_episode)
            total, over = 0.0, False
            while not over and (action := policy(observation)) is not None:
                observation, reward, ended, cut, _ = recorder.step(action)
                total, over = total + float(reward), ended or cut
                report(len(saved) + over)
            if episode.steps:
                saved.append(SavedEpisode(episode.path, episode.player, episode.steps, total))
            if not over:
                break
    except gymnasium.error.DependencyNotInstalled as error:
        raise InputError(f"The game needs another package: {error}") from error
    finally:
        recorder._finish()
    return saved
