"""Training a model's networks, each on its own recordings, from a checkpoint if there is one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from playprint.network.checkpoints import Checkpoint
from playprint.network.clips import Clips, Split
from playprint.network.devices import choose_device, on_device
from playprint.network.options import Architecture
from playprint.network.trainer import Trainer, train
from playprint.parallel import Workers
from playprint.store.file import Tensors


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
) -> tuple[tuple[Tensors, ...], tuple[int, ...]]:
    """Each network's best weights, and its steps. A checkpoint must share the digest `job`."""
    device = choose_device(device)

    def trainer(split: Split) -> Trainer:
        learned, held_out = (
            Clips(part, architecture.images, architecture.horizon)
            for part in (split.learned, split.held_out)
        )
        return Trainer(architecture, learned, held_out, split.seed, device)

    trainers = [on_device(device, partial(trainer, split)) for split in splits]
    kept = None if checkpoint is None else Checkpoint(checkpoint, job, trainers)
    spent = on_device(device, kept.restore) if kept and resume else 0.0
    train(
        trainers, pool, max_steps, max_seconds, spent, kept.save if kept else lambda _: None, device
    )
    return tuple(each.final for each in trainers), tuple(each.standing.steps for each in trainers)
