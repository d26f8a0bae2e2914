"""What format 1 takes from a network: its errors, and its state where the picture changed."""

from __future__ import annotations

import numpy as np

from playprint.arrays import Singles
from playprint.features.footage.windows import Timing
from playprint.network.devices import on_device
from playprint.network.options import TrainedNetworks
from playprint.network.predictor import PredictedFrames
from playprint.store.earlier.video.color_motion import per_beat
from playprint.video.frame_cache import CachedFrames
from playprint.video.prepare import SIDE


def latent(
    networks: TrainedNetworks, number: int, cached: CachedFrames, timing: Timing
) -> tuple[Singles, Singles]:
    """Each frame's error, and (beats, N_LATENT). Each window is predicted by itself."""
    built = networks.built

    def work() -> tuple[Singles, Singles]:
        errors, beats = [], []
        for start in range(0, cached.count, timing.span):
            frames = range(start, min(start + timing.span, cached.count))
            parts = map(_describe, built.predict(number, cached, frames))
            with np.errstate(all="ignore"):  # a network that diverged
                rows = np.nan_to_num(np.vstack(list(parts)), posinf=0, neginf=0)
            errors.append(rows[:, 0].copy())
            rows[: networks.architecture.horizon + 1] = 0  # predicted from before the window
            beats.append(per_beat(rows.clip(-1e4, 1e4), timing.beat))
        return np.concatenate(errors), np.vstack(beats)

    return on_device(built.device, work)


def _describe(prediction: PredictedFrames) -> Singles:
    """Errors, and the network's state where things move and where it was surprised."""
    images = prediction.actual, prediction.previous, prediction.predicted, prediction.state
    actual, previous, predicted, state = (each.numpy(force=True) for each in images)
    miss, change, expected = (
        np.square(a - b).reshape(-1, 8, SIDE // 8, 8, SIDE // 8).sum((2, 4)).reshape(-1, 64)
        for a, b in ((predicted, actual), (actual, previous), (predicted, previous))
    )  # each (frames, 64 cells)
    state = state.reshape(len(state), 64, -1)
    error, moved = miss.sum(1), change.sum(1)
    totals = [
        np.sqrt(error),
        error / 10,
        np.sqrt(miss.max(1)),
        np.sqrt(moved),
        np.sqrt(expected.sum(1)),
        error / (error + moved + 0.1),
        np.sqrt((miss * (change < 0.05)).sum(1)),  # it expected a move that did not come
        np.sqrt((miss * (expected < 0.05)).sum(1)),  # a move came that it did not expect
    ]
    weights = np.stack([change, miss, expected], 1)
    followed = (weights / (weights.sum(2, keepdims=True) + 0.5)) @ state
    return np.column_stack([*totals, followed.reshape(len(state), -1), abs(state).max(1)])
