"""The compiled step that follows each figure from one frame to the next.

A figure is a patch of its colour. It is looked for where it was, and if it has left, where its
colour has just appeared. Scenery of the same colour never appears, so it draws no track to it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from playprint.jit import kernel

# A figure's row of `states`. Its place is on the screen, and its step is against the scenery.
X, Y, STEP_X, STEP_Y, WEIGHT, JUMPED, IDLE, ITEMS = range(8)

CHANGED = 40  # of 255, in any channel: above the noise of a lossy codec
_PATIENCE = 16  # frames for which a figure may idle before a moving look-alike is followed
_FAINT = 0.15  # of a figure's usual weight: less is not the figure


@kernel
def follow(
    frame: Any,
    before: Any,
    levels: Any,
    shift: complex,
    figures: Any,
    members: Any,
    items: Any,
    states: Any,
) -> int:
    """Update `states` in place, and return how many pixels changed.

    `figures` has rows of radius, weight and longest step. `members` and `items` are tables of
    `colors.memberships`.
    """
    changes = _changes(frame, before, levels, round(shift.real), round(shift.imag))
    for k in range(len(figures)):
        radius, usual, longest = figures[k, 0], figures[k, 1], figures[k, 2]
        member, state = members[k], states[k]
        window, known = 1.3 * radius + 1, state[WEIGHT] > 0
        was = complex(state[X], state[Y]) - shift
        place, weight = _settle(frame, levels, member, was, window) if known else (was, 0.0)
        origin, jumped = was, False
        if weight < 0.7 * state[WEIGHT] or not known or state[IDLE] >= _PATIENCE:
            idle = known and weight >= 0.7 * state[WEIGHT]
            seed, gain = _most_change(changes, member, 1.0, window, was, longest if known else 1e9)
            if gain > 0.05 * usual:
                found, strength = _settle(frame, levels, member, seed, window)
                seed, loss = _most_change(changes, member, -1.0, window, found, longest)
                left = _settle(before, levels, member, seed + shift, window)[0] - shift
                travelled = loss > 0.4 * gain and abs(found - left) <= longest
                if idle:
                    if travelled and strength > 0.7 * usual and abs(found - place) > 2 * window:
                        place, weight, origin = found, strength, left
                elif strength > weight:
                    place, weight = found, strength
                    if not known or abs(found - was) > longest:
                        origin, jumped = left if travelled else found, known or not travelled
        if weight < _FAINT * usual:
            place, origin, weight = was, was, 0.0
        else:
            _carried(frame, levels, items, place, 1.2 * radius, weight, state[ITEMS:])
        step = place - origin
        state[X], state[Y], state[STEP_X], state[STEP_Y] = (
            place.real,
            place.imag,
            step.real,
            step.imag,
        )
        state[WEIGHT], state[JUMPED] = weight, jumped
        state[IDLE] = 0 if abs(step) > 0.05 * longest else state[IDLE] + 1
    return len(changes)


@kernel
def _code(frame: Any, levels: Any, y: int, x: int) -> int:
    red, green, blue = levels[frame[y, x, 0]], levels[frame[y, x, 1]], levels[frame[y, x, 2]]
    return int(red >> 3) << 10 | int(green >> 3) << 5 | int(blue >> 3)


@kernel
def _changes(frame: Any, before: Any, levels: Any, across: int, down: int) -> Any:
    """A row for each pixel of scenery that changed: x, y, and its old and new colour codes."""
    height, width, _ = frame.shape
    found, count = np.empty((height * width, 4), np.int32), 0
    left, right = max(0, -across), min(width, width - across)
    harmless, gaps = _harmless_gap(levels), np.empty(3 * (right - left), np.uint8)
    for y in range(max(0, -down), min(height, height - down)):
        news, olds = frame[y, left:right].ravel(), before[y + down, left + across :].ravel()
        for i in range(len(gaps)):  # apart, so that it is vectorised
            gaps[i] = max(news[i], olds[i]) - min(news[i], olds[i])
        for i in range(right - left):
            if gaps[3 * i] | gaps[3 * i + 1] | gaps[3 * i + 2] <= harmless:
                continue
            x, differs = left + i, False
            for channel in range(3):
                new, old = frame[y, x, channel], before[y + down, x + across, channel]
                differs |= abs(float(levels[new]) - float(levels[old])) > CHANGED
            if differs:
                found[count, 0], found[count, 1] = x, y
                found[count, 2] = _code(before, levels, y + down, x + across)
                found[count, 3] = _code(frame, levels, y, x)
                count += 1
    return found[:count]


@kernel
def _harmless_gap(levels: Any) -> int:
    """The widest gap between two values that the rising table `levels` never makes a change."""
    gap = 255
    for low in range(255):
        while levels[min(low + gap, 255)] - levels[low] > CHANGED:
            gap -= 1
    return gap


@kernel
def _settle(
    frame: Any, levels: Any, member: Any, place: complex, window: float
) -> tuple[complex, float]:
    """Mean shift: the centre of the colour near `place`, and how many pixels' worth there is."""
    height, width, _ = frame.shape
    weight = 0.0
    for _ in range(8):
        moment, total, weight = 0j, 0.0, 0.0
        for y in range(
            max(0, math.ceil(place.imag - window)), min(height, int(place.imag + window) + 1)
        ):
            half = math.sqrt(max(0.0, window * window - (y - place.imag) * (y - place.imag)))
            for x in range(
                max(0, math.ceil(place.real - half)), min(width, int(place.real + half) + 1)
            ):
                held = member[_code(frame, levels, y, x)]
                moment += held * held * complex(x, y)  # squared, so that a smear pulls little
                total += held * held
                weight += held * (held > 0.1)
        if total < 1e-3:
            return place, 0.0
        place, last = moment / total, place
        if abs(place - last) < 0.05:
            break
    return place, weight


@kernel
def _most_change(
    changes: Any, member: Any, sign: float, window: float, near: complex, longest: float
) -> tuple[complex, float]:
    """Where, and by how much, a colour was most gained (sign 1) or lost (-1), favouring `near`."""
    columns = rows = 2
    for i in range(len(changes)):
        columns = max(columns, int(changes[i, 0] / window) + 2)
        rows = max(rows, int(changes[i, 1] / window) + 2)
    amounts = np.zeros((rows, columns))  # over squares of two cells by two
    seed, gain, best = near, 0.0, 0.0
    for summed in (False, True):
        for i in range(len(changes)):
            own = sign * (member[changes[i, 3]] - member[changes[i, 2]])
            if own <= 0.1:
                continue
            place, amount = complex(changes[i, 0], changes[i, 1]), 0.0
            top, left = int(place.imag / window), int(place.real / window)
            for row in range(top, top + 2):
                for column in range(left, left + 2):
                    amounts[row, column] += 0.0 if summed else own
                    amount = max(amount, amounts[row, column])
            far = abs(place - near) / longest
            score = own * amount / (1 + far * far)
            if summed and score > best:
                seed, gain, best = place, amount, score
    return seed, gain


@kernel
def _carried(
    frame: Any, levels: Any, items: Any, place: complex, radius: float, weight: float, out: Any
) -> None:
    """How much of each item's colour lies on a figure, as a share of the figure's own."""
    height, width, _ = frame.shape
    for item in range(len(items)):
        out[item] = 0
    for y in range(max(0, int(place.imag - radius)), min(height, int(place.imag + radius) + 2)):
        for x in range(max(0, int(place.real - radius)), min(width, int(place.real + radius) + 2)):
            if abs(complex(x, y) - place) <= radius:
                code = _code(frame, levels, y, x)
                for item in range(len(items)):
                    out[item] += items[item, code] / weight
