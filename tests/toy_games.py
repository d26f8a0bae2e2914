"""A tiny game whose frames can be predicted, and readers for what a Recorder writes."""

import csv

import av
import gymnasium
import numpy as np


def picture(step):
    return np.random.default_rng(step).integers(0, 256, (7, 9, 3), np.uint8)


class Toy(gymnasium.Env):
    """Shows `picture(step)`, and ends after `length` steps."""

    def __init__(self, space=None, *, length=3, fps=10, render_mode="rgb_array", **extras):
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": fps}
        self.action_space = gymnasium.spaces.Discrete(3) if space is None else space
        self.observation_space = gymnasium.spaces.Discrete(length + 2)
        self.render_mode, self.length = render_mode, length
        vars(self).update(extras)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return self.steps, 1.0, self.steps >= self.length, False, {}

    def render(self):
        return picture(self.steps)


def play(env, actions):
    env.reset()
    for action in actions:
        env.step(action)


def frames_of(path):
    with path.open("rb") as file, av.open(file) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def rate_of(path):
    with av.open(str(path)) as video:
        return float(video.streams.video[0].average_rate)


def times_of(path):
    with av.open(str(path)) as video:
        return [frame.time for frame in video.decode(video=0)]


def events_of(folder, column=None):
    with (folder / "events.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return rows if column is None else [row[column] for row in rows]


def files_of(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
