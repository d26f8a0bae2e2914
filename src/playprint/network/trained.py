"""What trained networks make of a recording: errors, the paper's regularity, and replays."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from playprint.network.clips import CLIP
from playprint.network.devices import choose_device, on_device
from playprint.network.options import N_FEATURES, Architecture
from playprint.network.predictor import PredictedFrames, predict, with_weights
from playprint.store.file import Tensors
from playprint.video.frame_cache import CachedFrames
from playprint.video.pictures import Pixels
from playprint.video.prepare import SIDE

Floats = NDArray[np.float32]


class Networks:
    """A model's networks, by number, on this machine's device."""

    def __init__(self, architecture: Architecture, weights: Sequence[Tensors], device: str) -> None:
        self.device, self._architecture = choose_device(device), architecture
        self._each = on_device(
            self.device, lambda: [with_weights(architecture, own, self.device) for own in weights]
        )

    def errors(self, number: int, cached: CachedFrames) -> Floats:
        """Each frame's error: equation 3 of the paper."""

        def work() -> Floats:
            parts = predict(self._each[number], self._architecture, cached)
            errors = [(part.predicted - part.actual).flatten(1).norm(dim=1) for part in parts]
            return np.asarray(torch.cat(errors).nan_to_num(0, 0).cpu(), np.float32)

        return on_device(self.device, work)

    def features(
        self, number: int, cached: CachedFrames, beat: int, span: int
    ) -> tuple[Floats, Floats]:
        """Each frame's error, and format 1's (beats, N_FEATURES), in windows of `span` frames."""

        def work() -> tuple[Floats, Floats]:
            errors, beats = [], []
            for start in range(0, cached.count, span):
                frames = range(start, min(start + span, cached.count))
                parts = predict(self._each[number], self._architecture, cached, frames)
                rows = np.nan_to_num(np.vstack(list(map(_describe, parts))), posinf=0, neginf=0)
                errors.append(rows[:, 0].copy())
                rows[: self._architecture.horizon + 1] = 0  # predicted from before the window
                whole = rows[: len(rows) - len(rows) % beat].clip(-1e4, 1e4)
                beats.append(whole.reshape(-1, beat, N_FEATURES).mean(1))
            return np.concatenate(errors), np.vstack(beats)

        return on_device(self.device, work)

    def regularity(self, errors: Sequence[Floats]) -> float:
        """A recording's regularity, from each network's errors."""
        return float(np.mean([regularity(own[self._architecture.horizon :]) for own in errors]))

    def replay(self, cached: CachedFrames, frames: range, span: int) -> tuple[Pixels, Pixels]:
        """The images that the first network had to predict in `frames`, and its predictions.

        In scoring, `span` frames were predicted in a row.
        """
        lead = frames.start % span % CLIP  # the first clip starts where it did in scoring

        def work() -> tuple[Pixels, Pixels]:
            wider = range(frames.start - lead, frames.stop)
            parts = list(predict(self._each[0], self._architecture, cached, wider))
            actual, predicted = (
                (torch.cat(images).clamp(0, 1) * 255).round().byte().cpu().numpy()[lead:]
                for images in ([part.actual for part in parts], [part.predicted for part in parts])
            )
            return actual, predicted

        return on_device(self.device, work)


def regularity(errors: Floats) -> float:
    """Equations 4 and 5 of the paper, averaged over one recording's frames."""
    worst = float(errors.max())
    return 1.0 if worst == 0 else 1 - float((errors - errors.min()).mean()) / worst


def _describe(prediction: PredictedFrames) -> Floats:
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
