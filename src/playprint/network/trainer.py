"""Training the networks side by side, within a budget, with checkpoints."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from playprint.arrays import Pixels
from playprint.network.clips import CLIP, Clips
from playprint.network.devices import on_device, torch_threads
from playprint.network.options import Architecture, Weights
from playprint.network.predictor import as_tensor, check_weights, seeded, weights_of
from playprint.parallel import Workers
from playprint.store.schema import Natural

MAX_EPOCHS = 50
PATIENCE = 3  # epochs without progress, as in the paper
CHECKPOINT_SECONDS = 10

_LEAST_EPOCH_CLIPS = 640  # so that three epochs of a few short recordings are a fair trial
_MOMENTS = ("exp_avg", "exp_avg_sq")  # in Adam's state


@dataclass(frozen=True)
class _Recipe:
    rate: float
    decay: float  # the rate at a step is rate / (1 + decay * step)
    epsilon: float
    batch: int
    clips_at_once: int  # on a CPU; gradients add up to the batch
    validation_clips: int


_RECIPES = {
    "fast": _Recipe(3e-3, 2e-3, 1e-8, 16, 8, 96),
    "paper": _Recipe(1e-4, 1e-5, 1e-6, 64, 2, 32),
}


@dataclass
class _Standing:
    steps: Natural = 0
    stale_epochs: Natural = 0
    best_loss: float | None = None


@dataclass(frozen=True)
class Snapshot:
    """All that a trainer needs to go on."""

    standing: _Standing
    now: Weights
    best: Weights
    moments: tuple[Weights, Weights]


class Trainer:
    """One network, its optimiser, and the best weights that it has had."""

    def __init__(
        self, architecture: Architecture, clips: Clips, held_out: Clips, seed: int, device: str
    ) -> None:
        self.standing = _Standing()
        self._architecture, self._clips, self._seed = architecture, clips, seed
        self._recipe = recipe = _RECIPES[architecture.preset]
        self._at_once = recipe.clips_at_once if device == "cpu" else 16
        self._network = seeded(architecture, seed).to(device)
        self._best = self.final = weights_of(self._network)
        self._adam = torch.optim.Adam(self._network.parameters(), recipe.rate, eps=recipe.epsilon)
        count = min(recipe.validation_clips, 2 * len(held_out))
        self._held_out = held_out.draw(count, np.random.default_rng(seed))
        self._epoch = math.ceil(max(len(clips), _LEAST_EPOCH_CLIPS) / recipe.batch)
        self._lock = threading.Lock()  # a checkpoint never sees half of a step

    def done(self, max_steps: int | None) -> float:
        """The share of its steps taken: 1 once it has stopped improving."""
        if self.standing.stale_epochs >= PATIENCE:
            return 1.0
        return self.standing.steps / min(max_steps or math.inf, MAX_EPOCHS * self._epoch)

    def step(self, stop: threading.Event, deadline: float) -> None:
        """Take one step. At the deadline its batch ends early; after `stop` it is dropped."""
        recipe, standing = self._recipe, self.standing
        # Each batch has its own seed, so a resumed run draws what an unbroken one would.
        batch = self._clips.draw(recipe.batch, np.random.default_rng([self._seed, standing.steps]))
        self._network.zero_grad()
        for start in range(0, len(batch), self._at_once):
            (self._squared_error(batch[start : start + self._at_once]) / len(batch)).backward()
            if stop.is_set():
                return
            if time.monotonic() > deadline:
                break
        with self._lock:
            self._adam.param_groups[0]["lr"] = recipe.rate / (1 + recipe.decay * standing.steps)
            self._adam.step()
            standing.steps += 1
        if standing.steps % self._epoch or math.isnan(loss := self._loss(stop)):
            return
        with self._lock:
            standing.stale_epochs += 1
            if standing.best_loss is None or loss < standing.best_loss:
                standing.best_loss, standing.stale_epochs = loss, 0
                self._best = weights_of(self._network)

    def finish(self, stop: threading.Event) -> None:
        """Let the weights of an unfinished epoch compete too. A checkpoint is left as it was."""
        self.final = self._best
        best = self.standing.best_loss
        if best is None or (self.standing.steps % self._epoch and self._loss(stop) < best):
            self.final = weights_of(self._network)

    def snapshot(self) -> Snapshot:
        """The trainer as it stands."""
        with self._lock:
            mean, square = (
                {
                    name: self._adam.state[p].get(key, 0 * p).numpy(force=True).copy()
                    for name, p in self._network.named_parameters()
                }
                for key in _MOMENTS
            )
            now = weights_of(self._network)
            return Snapshot(replace(self.standing), now, self._best, (mean, square))

    def resume(self, saved: Snapshot) -> None:
        """Take up a snapshot."""
        check_weights(self._architecture, saved.now, saved.best, *saved.moments)
        self.standing, self._best = saved.standing, saved.best
        self._network.load_state_dict({name: torch.tensor(now) for name, now in saved.now.items()})
        for key, arrays in zip(_MOMENTS, saved.moments, strict=True):
            for name, parameter in self._network.named_parameters():
                self._adam.state[parameter][key] = parameter.new_tensor(arrays[name])
                self._adam.state[parameter]["step"] = torch.tensor(float(self.standing.steps))

    def _loss(self, stop: threading.Event) -> float:
        """The mean squared error on the held-out clips; NaN if stopped."""
        loss = 0.0
        for start in range(0, len(self._held_out), self._at_once):
            if stop.is_set():
                return math.nan
            with torch.no_grad():
                loss += self._squared_error(self._held_out[start : start + self._at_once]).item()
        return loss / len(self._held_out)

    def _squared_error(self, clips: Pixels) -> Tensor:
        """Each clip's mean squared error, summed."""
        images = as_tensor(clips, self._network)[:, :, None]
        predicted, _ = self._network.run(images[:, 1 : 1 + CLIP], images[:, :1])
        return torch.nn.functional.mse_loss(predicted, images[:, -CLIP:]) * len(clips)


def train(
    trainers: Sequence[Trainer],
    pool: Workers,
    max_steps: int | None,
    max_seconds: float,
    spent: float,
    save: Callable[[float], None],
    device: str,
) -> None:
    """Train until each network is done or time is up, of which `spent` seconds are gone.

    `save` is called with the seconds so far: now and then, and however training ends.
    """
    began, stop = time.monotonic() - spent, threading.Event()
    deadline = began + max_seconds

    def work(lane: Sequence[Trainer]) -> None:
        while not stop.is_set():
            late = time.monotonic() > deadline
            due = [t for t in lane if t.done(max_steps) < 1 and not (late and t.standing.steps)]
            if not due:
                break
            behind = min(due, key=lambda trainer: trainer.standing.steps)
            on_device(device, partial(behind.step, stop, deadline))
        for trainer in lane:
            on_device(device, partial(trainer.finish, stop))

    lanes = [[trainer] for trainer in trainers] if pool.n_jobs > 1 else [list(trainers)]
    saved = -math.inf
    try:
        # This thread only watches, so Ctrl-C never lands inside a step.
        with torch_threads(pool.n_jobs // len(lanes)), ThreadPoolExecutor(len(lanes)) as threads:
            try:
                running = {threads.submit(work, lane) for lane in lanes}
                while running:
                    now = time.monotonic()
                    if now - saved > CHECKPOINT_SECONDS:
                        on_device(device, partial(save, now - began))
                        saved = now
                    done = max(
                        (now - began) / max_seconds, min(t.done(max_steps) for t in trainers)
                    )
                    pool.report("Training", min(done, 1.0), 1.0)
                    ended, running = wait(running, 0.2, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
            finally:
                stop.set()
    finally:
        on_device(device, partial(save, time.monotonic() - began))
