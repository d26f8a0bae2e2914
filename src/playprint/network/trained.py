"""What trained networks make of a recording: errors, the paper's regularity, and replays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from playprint.arrays import Pixels, Singles
from playprint.network.clips import CLIP
from playprint.network.devices import choose_device, on_device
from playprint.network.options import Architecture, Weights
from playprint.network.predictor import PredictedFrames, predict, with_weights
from playprint.video.frame_cache import CachedFrames


class Networks:
    """A model's networks, by number, on this machine's device."""

    def __init__(self, architecture: Architecture, weights: Sequence[Weights], device: str) -> None:
        self.device, self._architecture = choose_device(device), architecture
        self._each = on_device(
            self.device, lambda: [with_weights(architecture, own, self.device) for own in weights]
        )

    def predict(
        self, number: int, cached: CachedFrames, frames: range | None = None
    ) -> Iterator[PredictedFrames]:
        """One network's predictions, which must be read `on_device`."""
        return predict(self._each[number], self._architecture, cached, frames)

    def errors(self, number: int, cached: CachedFrames) -> Singles:
        """Each frame's error: equation 3 of the paper."""

        def work() -> Singles:
            parts = self.predict(number, cached)
            errors = [(part.predicted - part.actual).flatten(1).norm(dim=1) for part in parts]
            return np.asarray(torch.cat(errors).nan_to_num(0, 0).cpu(), np.float32)

        return on_device(self.device, work)

    def regularity(self, errors: Sequence[Singles]) -> float:
        """A recording's regularity, from each network's errors."""
        return float(np.mean([regularity(own[self._architecture.horizon :]) for own in errors]))

    def replay(self, cached: CachedFrames, frames: range) -> tuple[Pixels, Pixels]:
        """The images that the first network had to predict in `frames`, and its predictions."""
        lead = frames.start % CLIP  # the first clip starts where it did in scoring

        def work() -> tuple[Pixels, Pixels]:
            wider = range(frames.start - lead, frames.stop)
            parts = list(self.predict(0, cached, wider))
            actual, predicted = (
                (torch.cat(images).clamp(0, 1) * 255).round().byte().cpu().numpy()[lead:]
                for images in ([part.actual for part in parts], [part.predicted for part in parts])
            )
            return actual, predicted

        return on_device(self.device, work)


def regularity(errors: Singles) -> float:
    """Equations 4 and 5 of the paper, averaged over one recording's frames."""
    worst = float(errors.max())
    return 1.0 if worst == 0 else 1 - float((errors - errors.min()).mean()) / worst
