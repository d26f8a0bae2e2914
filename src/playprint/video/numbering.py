"""Which files of a folder are frames, and in what order."""

from __future__ import annotations

import re
from collections import Counter
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from natsort import natsorted

from playprint.errors import InputError, counted, listing, warn

IMAGE_ENDINGS = frozenset(
    {".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tga", ".tif", ".tiff", ".webp"}
)

_DIGITS = re.compile(r"\d+")
_DECIMALS = re.compile(r"\d+(?:\.\d+)?")
_PADDED_FRACTION = re.compile(r"\.\d+0(?!\d)")

Numbers = tuple[Decimal, ...]


def numbered_images(folder: Path) -> list[Path]:
    """A folder's frames in numeric order: its largest family of names that differ in digits."""
    images, strays = families(entries(folder))
    if strays:
        warn(
            f"{folder}: left out {counted(len(strays), 'numbered image')} named unlike "
            f"{images[0].name}: {listing([stray.name for stray in strays], 3)}."
        )
    endings = Counter(image.suffix for image in images)
    numbered = sorted(
        zip(_numbers(images), images, strict=True),
        key=lambda pair: (pair[0], -endings[pair[1].suffix]),
    )
    frames: dict[Numbers, Path] = {}
    repeats = [image.name for key, image in numbered if frames.setdefault(key, image) != image]
    if repeats:
        warn(
            f"{folder}: left out {counted(len(repeats), 'image')} with the same number as "
            f"another: {listing(repeats, 3)}."
        )
    _check_run(folder, frames)
    return list(frames.values())


def families(files: list[Path]) -> tuple[list[Path], list[Path]]:
    """The numbered images of the largest family, and the other numbered images."""
    images = [
        file
        for file in files
        if file.suffix.lower() in IMAGE_ENDINGS and _DIGITS.search(file.stem) and file.is_file()
    ]
    names = [_DECIMALS.sub("#", image.stem).lower() for image in images]
    usual = max(Counter(names).items(), key=lambda item: item[1], default=("", 0))[0]
    pairs = list(zip(images, names, strict=True))
    return [i for i, name in pairs if name == usual], [i for i, name in pairs if name != usual]


def entries(folder: Path) -> list[Path]:
    """What a folder holds, but for hidden files, with `2` before `10`."""
    try:
        visible = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MAC"))]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Make the folder readable.") from error
    return natsorted(sorted(visible), key=lambda entry: entry.stem.lower())


def _numbers(images: list[Path]) -> list[Numbers]:
    """The numbers in each name. A point is decimal unless names run like 1.9, 1.10."""
    stems = [image.stem for image in images]
    widths = {tuple(map(len, re.findall(r"\.(\d+)", stem))) for stem in stems}
    counters = len(widths) > 1 and any(map(_PADDED_FRACTION.search, stems))
    pattern = _DIGITS if counters else _DECIMALS
    return [tuple(map(Decimal, pattern.findall(stem))) for stem in stems]


def _check_run(folder: Path, frames: dict[Numbers, Path]) -> None:
    """Warn unless the numbers look like one unbroken run of frames."""
    names = [image.name for image in frames.values()]
    varying = (column for column in zip(*frames, strict=False) if len(set(column)) > 1)
    steps = [after - before for before, after in pairwise(next(varying, ()))]
    if not steps:
        return
    if min(steps) == 0:
        warn(
            f"{folder}: more than one number varies in the names, and all are read as one "
            f"recording: {listing(names, 3)}. If it holds several cameras or episodes, give each "
            "a folder."
        )
    elif 2 * max(steps) > 3 * median_low(steps):
        place = steps.index(max(steps))
        warn(
            f"{folder}: the numbers jump from {names[place]} to {names[place + 1]}. The frames "
            "are read as evenly spaced, so restore any that are missing."
        )
