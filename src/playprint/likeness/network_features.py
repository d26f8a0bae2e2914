"""What a network makes of a recording: its errors, its state, and the paper's regularity."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from playprint.likeness.feature_set import Floats, Timing, per_beat
from playprint.likeness.network import Network
from playprint.likeness.predictor import Architecture, Prediction, predict
from playprint.video.frame_cache import CachedFrames
from playprint.video.prepare import SIDE

N_NETWORK = 8 + 4 * Network.state_channels


def network_features(
    network: Network, architecture: Architecture, cached: CachedFrames, timing: Timing
) -> tuple[Floats, Floats]:
    """Each frame's error (equation 3 of the paper), and (beats, N_NETWORK) features."""
    errors = []

    def rows() -> Iterator[Floats]:
        for start in range(0, cached.count, timing.span):
            frames = range(start, min(start + timing.span, cached.count))
            parts = [_describe(part) for part in predict(network, architecture, cached, frames)]
            features = np.nan_to_num(np.vstack(parts), nan=0, posinf=0, neginf=0)
            errors.append(features[:, 0].copy())
            features[: architecture.horizon + 1] = 0  # predicted from before the window
            yield features.clip(-1e4, 1e4)

    beats = per_beat(rows(), timing.beat)
    return np.concatenate(errors), beats


def prediction_errors(network: Network, architecture: Architecture, cached: CachedFrames) -> Floats:
    """Each frame's error alone."""
    parts = predict(network, architecture, cached)
    errors = [(part.predicted - part.actual).flatten(1).norm(dim=1) for part in parts]
    return np.asarray(torch.cat(errors).nan_to_num(0, 0).cpu(), np.float32)


def regularity(errors: Floats) -> float:
    """Equations 4 and 5 of the paper, averaged over one recording's frames."""
    worst = float(errors.max())
    return 1.0 if worst == 0 else 1 - float((errors - errors.min()).mean()) / worst


def _describe(prediction: Prediction) -> Floats:
    """Errors, and the network's state where things move and where it was surprised."""
    actual, previous, predicted = prediction.actual, prediction.previous, prediction.predicted
    miss, change, expected = (
        functional.avg_pool2d((a - b).square_()[None], SIDE // 8, divisor_override=1)[0].flatten(1)
        for a, b in ((predicted, actual), (actual, previous), (predicted, previous))
    )  # each (frames, 64 cells)
    state = prediction.state.flatten(1, 2)  # (frames, 64 cells, channels)
    error, moved = miss.sum(1), change.sum(1)
    totals = [
        error.sqrt(),
        error / 10,
        miss.amax(1).sqrt(),
        moved.sqrt(),
        expected.sum(1).sqrt(),
        error / (error + moved + 0.1),
        (miss * (change < 0.05)).sum(1).sqrt(),  # it expected a move that did not come
        (miss * (expected < 0.05)).sum(1).sqrt(),  # a move came that it did not expect
    ]
    weights = torch.stack([change, miss, expected], 1)
    followed = (weights / (weights.sum(2, keepdim=True) + 0.5)) @ state
    features = [torch.stack(totals, 1), followed.flatten(1), state.abs().amax(1)]
    return torch.cat(features, 1).cpu().numpy()
