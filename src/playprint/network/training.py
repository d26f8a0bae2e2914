"""Training a model's networks, each on its own recordings, from a checkpoint if there is one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from annotated_types import Interval

from playprint.errors import InputError, warn
from playprint.network.clips import Clips, Split
from playprint.network.devices import choose_device, on_device
from playprint.network.options import Architecture, TrainedNetworks
from playprint.network.trainer import Snapshot, Trainer, train
from playprint.parallel import Workers
from playprint.store import codec
from playprint.store.earlier.checkpoint import upgraded_checkpoint
from playprint.store.file import read_model


@dataclass(frozen=True)
class Checkpoint:
    """What interrupted training goes on from."""

    job: str | None  # a digest of the recordings and options; None if they cannot be checked
    seconds: Annotated[float, Interval(ge=0, le=1e12)]
    trainers: tuple[Snapshot, ...]


def train_networks(
    architecture: Architecture,
    splits: Sequence[Split],
    pool: Workers,
    *,
    max_steps: int | None,
    max_seconds: float,
    device: str,
    checkpoint: Path | None,
    job: str,
    resume: bool,
) -> TrainedNetworks:
    """The networks, each with its best weights. A checkpoint must share the digest `job`."""
    option, device = device, choose_device(device)

    def trainer(split: Split) -> Trainer:
        learned, held_out = (
            Clips(part, architecture.images, architecture.horizon)
            for part in (split.learned, split.held_out)
        )
        return Trainer(architecture, learned, held_out, split.seed, device)

    def save(seconds: float) -> None:
        if checkpoint:
            snapshots = tuple(each.snapshot() for each in trainers)
            codec.save(checkpoint, "checkpoint", Checkpoint(job, seconds, snapshots))

    trainers, spent = [on_device(device, partial(trainer, split)) for split in splits], 0.0
    if checkpoint and resume:
        spent = on_device(device, partial(_resume, trainers, checkpoint, job))
    train(trainers, pool, max_steps, max_seconds, spent, save, device)
    weights, steps = zip(*((each.final, each.standing.steps) for each in trainers), strict=True)
    return TrainedNetworks(architecture, weights, steps, option)


def _resume(trainers: Sequence[Trainer], path: Path, job: str) -> float:
    """Put the trainers back as they stood, and return the seconds that they had trained."""
    if not path.exists():
        warn(f"There is no checkpoint at {path}, so training starts from the beginning.")
        return 0.0
    stored = read_model(path, ["checkpoint"])
    with stored.checked():
        saved = codec.build(Checkpoint, upgraded_checkpoint(stored))
    if saved.job is None:
        warn(
            f"{path} was written by an earlier playprint, so only its networks' shapes "
            "can be checked. If the recordings or options have changed, delete it."
        )
    elif saved.job != job:
        raise InputError(
            f"{path} is the checkpoint of other recordings or other options. Repeat the "
            "command that wrote it, or delete it to start again."
        )
    with stored.checked():
        for trainer, snapshot in zip(trainers, saved.trainers, strict=True):
            trainer.resume(snapshot)
    steps = " and ".join(f"{trainer.standing.steps:,}" for trainer in trainers)
    warn(f"Resuming from the checkpoint {path}, at step {steps}, after {saved.seconds:,.0f} s.")
    return saved.seconds
