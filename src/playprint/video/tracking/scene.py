"""What a model has learned of a game's looks: its colours, its figures and its camera."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval, MaxLen
from numpy.typing import NDArray

from playprint.arrays import Singles
from playprint.store.schema import Array
from playprint.video.tracking.colors import MAX_COLORS, memberships

MAX_FIGURES = 6
MAX_ITEMS = 4

_MOST = 1e6  # far beyond any real length or weight, and far short of an overflow

Sizes = Annotated[Singles, Array("figures", low=1 / _MOST, high=_MOST)]
Colors = Annotated[NDArray[np.int64], Array(None, into="colors")]


@dataclass(frozen=True, eq=False)
class Scene:
    """Lengths are in pixels of the tracked frames."""

    colors: Annotated[Singles, Array(None, 3, low=0, high=256, empty=False), MaxLen(MAX_COLORS)]
    shares: Annotated[Singles, Array("colors", low=0, high=2)]  # of the picture
    figures: Annotated[Colors, MaxLen(MAX_FIGURES)]  # the colours that travel
    radii: Sizes
    weights: Sizes  # pixels' worth of its colour
    steps: Sizes  # how far it usually goes in a frame in which it moves
    items: Annotated[Colors, MaxLen(MAX_ITEMS)]  # the colours that come and go on figures
    loads: Annotated[Singles, Array("figures", "items", low=0, high=_MOST)]
    """An item's weight against its figure's; 0 if it is never carried."""
    camera_step: Annotated[float, Interval(ge=0, le=_MOST)]  # 0 if the camera is fixed
    usual_change: Annotated[float, Interval(ge=0, le=_MOST)]
    """Pixels that change in a frame in which any do."""

    @property
    def view(self) -> str:
        """The kind of game."""
        return "scrolling" if self.camera_step else "fixed"

    @cached_property
    def members(self) -> Singles:
        """How much of each colour each cell of the colour cube holds."""
        return _members(self.colors.tobytes(), self.shares.tobytes())

    @cached_property
    def tables(self) -> tuple[Singles, Singles]:
        """The figures' rows of `members`, and the items'."""
        return self.members[self.figures], self.members[self.items]

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes


@lru_cache(maxsize=2)
def _members(colors: bytes, shares: bytes) -> Singles:
    return memberships(np.frombuffer(colors, "f").reshape(-1, 3), np.frombuffer(shares, "f"))
