"""Whether recordings were captured alike, since a judge would learn the difference."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from playprint.errors import counted, listing
from playprint.video.pictures import Capture

_SAME_RATE = 0.02
_LOSSY = ("yuv", "nv1", "nv2", "jpeg", "jpg")  # in a codec's or a pixel format's name


def usual_capture(captures: Sequence[Capture]) -> Capture:
    """The median frame rate, and the commonest size and codec."""
    rates = [capture.fps for capture in captures if capture.fps]
    size = Counter((capture.width, capture.height) for capture in captures).most_common(1)[0][0]
    codec = Counter(capture.codec for capture in captures).most_common(1)[0][0]
    return Capture(median_low(rates) if rates else None, *size, codec)


def is_lossy(capture: Capture) -> bool:
    """Whether its codec or its colour format loses detail."""
    return any(part in capture.codec.lower() for part in _LOSSY)


def differences(captures: Sequence[Capture], usual: Capture) -> str:
    """How some captures differ from the usual one, in words; empty if they do not."""
    rate, size = usual.fps or math.nan, f"{usual.width}x{usual.height}"
    rates = [c.fps for c in captures if c.fps and not math.isclose(c.fps, rate, rel_tol=_SAME_RATE)]
    sizes = [f"{c.width}x{c.height}" for c in captures]
    found = [
        ("frame rate", [f"{value:.4g} fps" for value in rates], f"{rate:.4g} fps"),
        ("size", [value for value in sizes if value != size], size),
        ("codec", [c.codec for c in captures if c.codec != usual.codec], usual.codec),
    ]
    return "; ".join(
        f'{what} {listing(sorted(set(odd)), 3)} against "{wanted}" in '
        f"{counted(len(odd), 'recording')}"
        for what, odd, wanted in found
        if odd
    )
