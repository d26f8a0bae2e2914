"""The file from which interrupted training goes on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from playprint.errors import InputError, warn
from playprint.network.trainer import Trainer
from playprint.store.file import read_model, write_model


@dataclass(frozen=True)
class Checkpoint:
    """Where some trainers' state is kept. `job` is a digest of their recordings and options."""

    path: Path
    job: str
    trainers: Sequence[Trainer]

    def save(self, seconds: float) -> None:
        """Write the trainers as they stand, after so many seconds of training."""
        standings, tensors = [], {}
        for number, trainer in enumerate(self.trainers):
            standing, arrays = trainer.snapshot(f"network{number}.")
            standings.append(standing)
            tensors.update(arrays)
        state = {"job": self.job, "seconds": seconds, "standings": standings}
        write_model(self.path, "checkpoint", {"checkpoint": state}, tensors)

    def restore(self) -> float:
        """Put the trainers back as they stood, and return the seconds that they had trained."""
        if not self.path.exists():
            warn(f"There is no checkpoint at {self.path}, so training starts from the beginning.")
            return 0.0
        stored = read_model(self.path, ["checkpoint"])
        with stored.checked():
            state = stored.header["checkpoint"]
            same = state["job"] == self.job
        # Format 1's digest is of frames that may have been prepared otherwise.
        if not same and stored.version == 1:
            warn(
                f"{self.path} was written by an earlier playprint, so only its networks' shapes "
                "can be checked. If the recordings or options have changed, delete it."
            )
        elif not same:
            raise InputError(
                f"{self.path} is the checkpoint of other recordings or other options. Repeat the "
                "command that wrote it, or delete it to start again."
            )
        with stored.checked():
            pairs = zip(self.trainers, state["standings"], strict=True)
            for number, (trainer, standing) in enumerate(pairs):
                trainer.resume(standing, stored, f"network{number}.")
            seconds = float(state["seconds"])
            if not 0 <= seconds <= 1e12:
                raise ValueError("its seconds are out of range")
        steps = " and ".join(f"{trainer.standing.steps:,}" for trainer in self.trainers)
        warn(f"Resuming from the checkpoint {self.path}, at step {steps}, after {seconds:,.0f} s.")
        return seconds
