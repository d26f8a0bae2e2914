"""What is known of a network without torch: which one it is, and whether it can run."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from annotated_types import Len
from numpy.typing import NDArray

from playprint.errors import InputError, check_choice, check_whole
from playprint.store.schema import Natural, Unstored, expect
from playprint.video.prepare import IMAGES

if TYPE_CHECKING:
    from playprint.network.predictor import Networks

PRESETS = ("fast", "paper")
MAX_HORIZON = 10
EXTRA = 'the network extra (torch is missing): pip install "playprint[network]"'

Weights = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Architecture:
    """Which network, on which images, predicting how many frames ahead."""

    preset: str = "fast"
    images: str = "gradient"
    horizon: int = 1

    def validate(self) -> None:
        check_architecture(**vars(self))


def check_architecture(**options: Any) -> Architecture:
    """The three options that decide what a network is. One that is left out has its default."""
    asked = Architecture(**options)
    check_choice("preset", asked.preset, PRESETS)
    check_choice("images", asked.images, IMAGES)
    horizon = check_whole("horizon", asked.horizon, 0, MAX_HORIZON)
    return Architecture(asked.preset, asked.images, horizon)


@dataclass(frozen=True, eq=False)
class TrainedNetworks:
    """A model's networks. Without torch they are only kept."""

    architecture: Architecture
    weights: Annotated[tuple[Weights, ...], Len(1, 2)]
    steps: tuple[Natural, ...]  # that each took
    device: Annotated[str, Unstored] = "cpu"  # as the user named it

    @property
    def numbers(self) -> tuple[int, ...]:
        """Those that can run here: all, or none."""
        return tuple(range(len(self.weights))) if has_torch() else ()

    @cached_property
    def built(self) -> Networks:
        """The networks, on the machine that first uses them."""
        require_torch("Running this model's networks")
        from playprint.network.predictor import Networks

        return Networks(self.architecture, self.weights, self.device)

    def validate(self) -> None:
        expect(len(self.steps) == len(self.weights), "its steps do not match its networks")
        if has_torch():
            from playprint.network.predictor import check_weights

            check_weights(self.architecture, *self.weights)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "built"}


def check_device(name: object) -> str:
    """The `device` option, which only the machine that does the work can resolve."""
    if not isinstance(name, str) or not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,3})?", name):
        raise InputError(f"device must be auto, cpu, cuda, cuda:N or mps; got {name!r}.")
    return name


def has_torch() -> bool:
    """Whether torch can be imported, which it then is."""
    try:
        import_module("torch")
    except ImportError:
        return False
    return True


def require_torch(what: str) -> None:
    """Stop with the install command unless torch can be imported."""
    if not has_torch():
        raise InputError(f"{what} needs {EXTRA}")
