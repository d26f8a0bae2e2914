"""Whether recordings were captured alike, since a judge would learn the difference."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from playprint.video.pictures import Capture
from playprint.video.prepare import Preparation

_SAME_RATE, _SAME_SHAPE = 0.02, 0.05
_SLOWER = 0.97  # times a model's rate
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


def shortfalls(capture: Capture, preparation: Preparation) -> list[str]:
    """What no resampling makes up for."""
    shape = capture.width / capture.height * preparation.height / preparation.width
    checks = {
        f"a frame rate below the model's {preparation.rate:.4g} a second": (
            (capture.fps or math.inf) < _SLOWER * preparation.rate
        ),
        # Codecs round sides to even numbers.
        f"another shape than the humans' {preparation.width}x{preparation.height}": (
            abs(math.log(shape)) > _SAME_SHAPE + 2 / min(capture.width, capture.height)
        ),
    }
    return [words for words, fails in checks.items() if fails]


def may_show(capture: Capture, usual: Capture) -> bool:
    """Whether resampling can leave a trace of how a capture differs from the usual one."""
    slower = (capture.fps or math.inf) < _SLOWER * (usual.fps or 0)
    scaled = (capture.width, capture.height) != (usual.width, usual.height)
    return slower or scaled or is_lossy(capture) or is_lossy(usual)


def differences(capture: Capture, usual: Capture) -> str:
    """How a capture differs from the usual one, in words; empty if it does not."""
    rate, own = usual.fps or math.nan, capture.fps or usual.fps or math.nan
    sizes = [f"{each.width}x{each.height}" for each in (capture, usual)]
    found = {
        f"frame rate {own:.4g} against {rate:.4g}": not math.isclose(own, rate, rel_tol=_SAME_RATE),
        " against ".join(sizes): sizes[0] != sizes[1],
        f'codec "{capture.codec}" against "{usual.codec}"': capture.codec != usual.codec,
    }
    return "; ".join(words for words, differs in found.items() if differs)
