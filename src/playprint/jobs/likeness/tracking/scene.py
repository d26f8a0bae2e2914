"""What a model has learned of a game's looks: its colours, its figures and its camera."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from playprint.errors import check_whole
from playprint.jobs.likeness.feature_set import Floats
from playprint.jobs.likeness.settings import check_number
from playprint.jobs.likeness.tracking.colors import MAX_COLORS, memberships
from playprint.store.file import StoredModel, Tensors

MAX_FIGURES = 6
MAX_ITEMS = 4

_LONGEST = 1000.0  # pixels
_ARRAYS = ("colors", "shares", "figures", "radii", "weights", "steps", "items", "loads")


@dataclass(frozen=True, eq=False)
class Scene:
    """Lengths are in pixels of the tracked frames."""

    colors: Floats  # (colours, 3)
    shares: Floats  # of the picture, for each colour
    figures: NDArray[np.int64]  # the colours that travel
    radii: Floats
    weights: Floats  # pixels' worth of its colour
    steps: Floats  # how far it usually goes in a frame in which it moves
    items: NDArray[np.int64]  # the colours that come and go on figures
    loads: Floats  # (figures, items): an item's weight against its figure's; 0 if never carried
    camera_step: float  # 0 if the camera is fixed
    usual_change: float  # pixels that change in a frame in which any do

    @cached_property
    def members(self) -> Floats:
        """How much of each colour each cell of the colour cube holds."""
        return _members(self.colors.tobytes(), self.shares.tobytes())

    @cached_property
    def tables(self) -> tuple[Floats, Floats]:
        """The figures' rows of `members`, and the items'."""
        return self.members[self.figures], self.members[self.items]

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes

    def to_file(self) -> tuple[dict[str, Any], Tensors]:
        """Its part of a model file."""
        tensors = {f"scene.{name}": getattr(self, name) for name in _ARRAYS}
        return {"camera_step": self.camera_step, "usual_change": self.usual_change}, tensors

    @classmethod
    def from_file(cls, stored: StoredModel) -> Self:
        """The scene in a model file, with every index and size brought within bounds."""

        def floats(name: str, least: float, most: float, *shape: int | None) -> Floats:
            return stored.tensor(f"scene.{name}", np.float32, *shape).clip(least, most)

        def indices(name: str, most: int) -> NDArray[np.int64]:
            found = stored.tensor(f"scene.{name}", np.int64, None)
            if len(found) > most or ((found < 0) | (found >= len(colors))).any():
                raise ValueError(f"its {name} are out of range")
            return found

        colors = floats("colors", 0, 255, None, 3)
        check_whole("the number of colours", len(colors), 1, MAX_COLORS)
        figures, items = indices("figures", MAX_FIGURES), indices("items", MAX_ITEMS)
        return cls(
            colors,
            floats("shares", 0, 1, len(colors)),
            figures,
            floats("radii", 0.5, _LONGEST, len(figures)),
            floats("weights", 0.01, _LONGEST**2, len(figures)),
            floats("steps", 0.01, _LONGEST, len(figures)),
            items,
            floats("loads", 0, _LONGEST, len(figures), len(items)),
            check_number("camera_step", stored.header["camera_step"], 0, _LONGEST),
            check_number("usual_change", stored.header["usual_change"], 0, _LONGEST**2),
        )


@lru_cache(maxsize=2)
def _members(colors: bytes, shares: bytes) -> Floats:
    return memberships(np.frombuffer(colors, "f").reshape(-1, 3), np.frombuffer(shares, "f"))
