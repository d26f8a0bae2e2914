"""What networks make of a stored recording: predictions, errors and the paper's regularity."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from playprint.arrays import Pixels, Singles
from playprint.network import build_network
from playprint.network.clips import CLIP
from playprint.network.devices import choose_device, on_device
from playprint.network.layers import Network
from playprint.network.options import Architecture, Weights
from playprint.parallel import stop_point
from playprint.store.schema import expect
from playprint.video.frame_cache import CachedFrames
from playprint.video.prepare import SIDE, network_images

_CLIPS_AT_ONCE = {"fast": 10, "paper": 2}
_seeding = threading.Lock()  # layers draw their first weights from torch's one global generator


def seeded(architecture: Architecture, seed: int = 0) -> Network:
    """A fresh network. The caller's own random stream is left where it was."""
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return build_network(architecture.preset, architecture.horizon)


def with_weights(architecture: Architecture, weights: Weights, device: str) -> Network:
    """A network that holds a copy of `weights`."""
    network = seeded(architecture)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.to(device)


def check_weights(architecture: Architecture, *stored: Weights) -> None:
    """Refuse a file unless each set has an array of the right shape for every parameter."""
    shapes = {name: tuple(each.shape) for name, each in seeded(architecture).state_dict().items()}
    for weights in stored:
        fit = {name: array.shape for name, array in weights.items()} == shapes
        expect(fit, "its weights do not fit its network")


@dataclass(frozen=True)
class PredictedFrames:
    """Consecutive frames as a network predicted them. Images are (frames, SIDE, SIDE) in 0..1."""

    actual: Tensor
    previous: Tensor
    predicted: Tensor
    state: Tensor  # (frames, 8, 8, channels)


def weights_of(network: Network) -> Weights:
    """A copy of a network's weights, on the CPU."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def as_tensor(images: Pixels, network: Network) -> Tensor:
    """Images in 0..1, on the network's device."""
    return torch.from_numpy(images).to(next(network.parameters()).device).float().div_(255)


def predict(
    network: Network, architecture: Architecture, cached: CachedFrames, frames: range | None = None
) -> Iterator[PredictedFrames]:
    """Predict every frame, or each of `frames`, once, in clips that lie end to end at stride 1.

    The first `horizon` frames have no past; the first frame stands in for it.
    """
    horizon, step = architecture.horizon, CLIP * _CLIPS_AT_ONCE[architecture.preset]
    frames = frames or range(cached.count)
    for start in frames[::step]:
        stop_point()
        count = min(step, frames.stop - start)
        padded = count + -count % CLIP
        rgb = cached.read(start - horizon - 1, start + padded)
        images = as_tensor(network_images(rgb, architecture.images), network)
        with torch.no_grad():
            predicted, state = network.run(
                images[1 : 1 + padded].view(-1, CLIP, 1, SIDE, SIDE),
                images[:padded:CLIP, None, None],
            )
        yield PredictedFrames(
            images[1 + horizon :][:count],
            images[horizon:][:count],
            predicted.reshape(padded, SIDE, SIDE)[:count],
            state.flatten(0, 1)[:count],
        )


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
