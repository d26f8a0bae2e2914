"""Learning from clips of human play which colours are figures, and which are things they carry."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import cv2
import numpy as np

from playprint.arrays import Pixels, Singles
from playprint.parallel import stop_point
from playprint.video.camera import Camera, overlap, scenery_moved
from playprint.video.frame_cache import CachedFrames
from playprint.video.levels import CELLS, color_codes
from playprint.video.tracking.colors import find_colors, memberships
from playprint.video.tracking.mean_shift import CHANGED, ITEMS, JUMPED, STEP_X, STEP_Y, WEIGHT, X, Y
from playprint.video.tracking.movements import HOLDS, LEAST_MOVE, MOVE
from playprint.video.tracking.scene import MAX_FIGURES, MAX_ITEMS, Scene
from playprint.video.tracking.tracker import Tracker

_PAIRS, _PAIR_BYTES = 400, 40_000_000
_PIXELS = 1500  # of a frame, for its colours
_SCROLLING = 0.03  # the share of pairs of frames between which a moving camera moves, at least
_SCENERY = 0.08  # a colour that covers more of the picture is no figure's

_Pair = tuple[Pixels, Pixels]  # the same scenery in two frames


def learn_scene(clips: Sequence[CachedFrames], rng: np.random.Generator) -> Scene:
    """Find a game's colours, try each as a figure, and keep those that travel by themselves."""
    pairs, camera_step = _aligned_pairs(clips, rng)
    anywhere, changing, means, areas = _histograms(pairs)
    colors, shares = find_colors(anywhere, changing, means)
    members = memberships(colors, shares)
    sizes = _sizes(pairs, members, np.flatnonzero(shares < _SCENERY))
    tried = np.array(list(sizes), np.int64)
    radii, weights = np.array(list(sizes.values()), np.float32).reshape(-1, 2).T
    # Nothing is known yet of how far a figure steps.
    anyhow = np.full(len(tried), max(clips[0].shape[:2]) / 12, np.float32)
    trial = Scene(
        *(colors, shares, tried, radii, weights, anyhow, tried),
        *(np.zeros((len(tried),) * 2, np.float32), camera_step, _usual(areas)),
    )
    rows = np.array([row[1:] for clip in clips for row in _track(trial, clip)])
    own = members[tried] @ changing / np.maximum(members[tried] @ anywhere, 1e-9)
    return _with_roles(trial, rows, own)


def _track(scene: Scene, clip: CachedFrames) -> Iterator[Singles]:
    stop_point()
    return map(Tracker(scene).push, map(clip.frame, range(clip.count)))


def _aligned_pairs(
    clips: Sequence[CachedFrames], rng: np.random.Generator
) -> tuple[list[_Pair], float]:
    """Pairs of consecutive frames, and the camera's usual step between them."""
    pairs, shifts, count = [], [], min(_PAIRS, _PAIR_BYTES // math.prod(clips[0].shape))
    for number in range(count):
        stop_point()
        clip, camera = clips[number % len(clips)], Camera()
        last = int(rng.integers(1, clip.count))
        before, after = clip.frame(last - 1), clip.frame(last)
        camera.push(before)
        shift = camera.push(after)
        pairs.append((before, after))
        shifts.append((shift, scenery_moved(before, after, shift)))
    sure = np.array([abs(shift) for shift, moved in shifts if moved])
    if len(sure) < _SCROLLING * count:
        return pairs, 0.0
    aligned = [_aligned(*pair, shift) for pair, (shift, _) in zip(pairs, shifts, strict=True)]
    return aligned, _usual(sure)


def _aligned(before: Pixels, after: Pixels, shift: complex) -> _Pair:
    rest = shift - complex(round(shift.real), round(shift.imag))
    matrix = np.array([[1, 0, -rest.real], [0, 1, -rest.imag]])
    nudged = cv2.warpAffine(before, matrix, before.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return overlap(nudged, after, shift)


def _changed(before: Pixels, after: Pixels) -> Any:
    far = cv2.absdiff(before, after) > CHANGED
    return far[..., 0] | far[..., 1] | far[..., 2]


def _histograms(pairs: list[_Pair]) -> tuple[Singles, Singles, Singles, Any]:
    """For each cell of the colour cube, its share of all pixels and of changing ones, and its mean
    colour; and how many pixels change in each pair.
    """
    every, moving = list[Pixels](), list[Pixels]()
    for before, after in pairs:
        changed = _changed(before, after)
        for found, pixels in (
            (every, after),
            (moving, np.vstack([before[changed], after[changed]])),
        ):
            flat = pixels.reshape(-1, 3)
            found.append(flat[:: 1 + len(flat) // _PIXELS])
    areas = np.array([_changed(*pair).sum() for pair in pairs])
    rgb = np.vstack([*every, *moving])
    codes, sizes = color_codes(rgb), np.array([len(pixels) for pixels in (*every, *moving)])
    weights = np.repeat(1 / np.maximum(sizes, 1), sizes)  # a cut is just one more frame
    anywhere, changing = (
        np.bincount(codes[part], weights[part], CELLS**3) / max(weights[part].sum(), 1e-9)
        for part in np.split(np.arange(len(rgb)), [sizes[: len(pairs)].sum()])
    )
    sums = np.stack([np.bincount(codes, channel, CELLS**3) for channel in rgb.T], 1)
    means = sums / np.maximum(np.bincount(codes, minlength=CELLS**3), 1)[:, None]
    return anywhere.astype("f"), changing.astype("f"), means.astype("f"), areas


def _sizes(pairs: list[_Pair], members: Singles, colors: Any) -> dict[int, tuple[float, float]]:
    """The radius and weight of the patches in which each colour appears, if it often does."""
    found: dict[int, list[tuple[float, float]]] = {int(color): [] for color in colors}
    for before, after in pairs:
        changed, codes = _changed(before, after), color_codes(after)
        old, new = color_codes(before[changed]), codes[changed]
        for color, patches in found.items():
            gains = members[color, new] - members[color, old]
            if gains.max(initial=0) > 0.3:
                held = members[color].take(codes)
                solid = held > 0.4 * members[color, new].max()
                _, labels, boxes, _ = cv2.connectedComponentsWithStats(solid.view(np.uint8))
                totals = np.bincount(labels[changed], gains.clip(0))
                totals[0] = 0
                label = totals.argmax()
                _, _, width, height, _ = boxes[label]
                patches.append((max(width, height) / 2, held[labels == label].sum()))
    often = {color: patches for color, patches in found.items() if len(patches) > len(pairs) / 100}
    return {color: tuple(np.median(patches, 0)) for color, patches in often.items()}


def _usual(values: Any) -> float:
    """A median in which each value weighs as its root does, so that noise around 0 has no say."""
    if not values.any():
        return 0.0
    return float(np.quantile(values, 0.5, weights=np.sqrt(values), method="inverted_cdf"))


def _with_roles(trial: Scene, rows: Singles, own: Singles) -> Scene:
    """Give the tried colours their roles. `own` is how much of each changes, against its amount."""
    places, present = rows[..., X] + 1j * rows[..., Y], rows[..., WEIGHT] > 0
    lengths = np.hypot(rows[..., STEP_X], rows[..., STEP_Y]) * (rows[..., JUMPED] == 0)
    steps = np.array([_step(column) for column in lengths.T], np.float32)
    moved = lengths > np.maximum(MOVE * steps, LEAST_MOVE)
    solid = trial.weights > 0.16 * (2 * trial.radii) ** 2  # and not the fringe of something else
    merit = present.mean(0) * np.sqrt(own * moved.mean(0)) * trial.weights**0.25
    figures, carried = list[int](), list[int]()
    for k in (int(k) for k in np.argsort(-merit, kind="stable") if solid[k]):
        touching = abs(places[:, figures] - places[:, [k]]) <= trial.radii[figures] + trial.radii[k]
        touching = (touching & present[:, figures]).any(1)
        broken = (rows[:, k, JUMPED] > 0) | (lengths[:, k] > max(4 * steps[k], 2 * trial.radii[k]))
        if (touching | np.roll(touching, 1))[moved[:, k]].sum() > 0.6 * moved[:, k].sum():
            carried.append(k)
        elif figures and _is_fringe(k, figures[0], own, trial.weights):
            continue
        elif _travels(places[:, k], present[:, k], moved[:, k], broken, trial.radii[k]):
            figures.append(k)
    figures = figures[:MAX_FIGURES]
    loads = np.zeros((len(figures), len(carried)), np.float32)
    for (row, k), (column, item) in product(enumerate(figures), enumerate(carried)):
        if 0.08 < trial.weights[item] / trial.weights[k] < 2:
            loads[row, column] = _load(rows[present[:, k], k, ITEMS + item])
    items = np.flatnonzero(loads.any(0))[:MAX_ITEMS]
    return replace(
        trial,
        figures=trial.figures[figures],
        radii=trial.radii[figures],
        weights=trial.weights[figures],
        steps=steps[figures],
        items=trial.figures[carried][items],
        loads=loads[:, items],
    )


def _is_fringe(k: int, best: int, own: Singles, weights: Singles) -> bool:
    """Whether a colour is the scenery's, and moves only as specks where a figure is blurred."""
    return bool(own[k] < 0.15 * own[best] and weights[k] < 0.05 * weights[best])


def _travels(places: Any, present: Any, moved: Any, broken: Any, radius: float) -> bool:
    """Whether a patch gets further than its own width without a break, unlike a bar that fills."""
    if moved.mean() < 0.01 or broken.sum() > 0.4 * moved.sum():
        return False
    starts = np.flatnonzero(
        present & (broken | ~np.roll(present, 1)) | (np.arange(len(places)) == 0)
    )
    origins = places[starts[np.searchsorted(starts, np.arange(len(places)), "right") - 1]]
    return bool(np.quantile(abs(places - origins)[present], 0.9) > 2.5 * radius)


def _step(lengths: Singles) -> float:
    """The length of step in which half of all the way is gone."""
    if not lengths.any():
        return 1.0
    return float(np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf"))


def _load(amounts: Singles) -> float:
    """How much of an item a figure has on it when it has any; 0 unless that is clear-cut."""
    if (amounts > 0.06).mean() < 0.02:
        return 0.0
    load = float(np.median(amounts[amounts > 0.06]))
    has, lacks = (amounts > 1.6 * HOLDS * load).sum(), (amounts < 0.6 * HOLDS * load).sum()
    unclear = len(amounts) - has - lacks
    return load if unclear < 0.25 * min(has, lacks) else 0.0
