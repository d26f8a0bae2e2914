"""Habits of play, frame by frame. Each counts events or time, so its mean has a real unit."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from playprint.video.tracking.lookback import LONG, NEVER, SHORT, ago, earlier, recent, since
from playprint.video.tracking.movements import Movements

TIMES, TIME, STEPS = "times a second", "of the time", "usual steps a second"

_IDLE = 5  # frames, after which a figure stands about


class Habit(NamedTuple):
    """What a figure does, in words that follow its name, and its value in each frame."""

    words: str
    unit: str
    memory: int  # frames that must have gone by before it is known
    values: Any  # (frames, tracks)


class Durations:
    """Numbers of frames, in words."""

    def __init__(self, rate: float) -> None:
        self._rate = rate

    def __call__(self, frames: int) -> str:
        return f"{self._number(frames)} s"

    def bins(self, frames: Any, *edges: int) -> Iterator[tuple[str, int, Any]]:
        """For each range of durations: its words, the past that it needs, and where it holds."""
        for low, high in pairwise(edges):
            words = self(low) if high == low + 1 else f"{self._number(low)} to {self(high - 1)}"
            yield words, high + 1, (frames >= low) & (frames < high)
        yield f"{self(edges[-1])} or more", edges[-1] + 1, frames >= edges[-1]

    def _number(self, frames: int) -> str:
        return f"{float(f'{frames / self._rate:.2g}'):g}"


def picture(p: Movements, lasting: Durations) -> Iterator[Habit]:
    """How much changes anywhere. This serves even where no figure can be followed."""
    still = (p.changed < 0.1) & ~p.moved.any(1, keepdims=True)
    yield Habit("is paused", TIME, 1, still)
    yield Habit("pauses", TIMES, 2, still & ~earlier(still))
    for frames in (4, SHORT, LONG // 2):
        paused = recent(still, frames) == frames
        yield Habit(f"has been paused for {lasting(frames)}", TIME, frames + 1, paused)
    changed = np.where(p.scrolled, 1, p.changed)
    yield Habit("changes only a little", TIME, 1, ~still & (changed < 0.6))
    yield Habit("changes a lot", TIME, 1, changed > 1.6)
    yield Habit("changes all over", TIMES, 1, changed > 6)


def pauses(p: Movements, lasting: Durations) -> Iterator[Habit]:
    """When it moves, and for how long it does not."""
    yield Habit("is paused", TIME, 1, ~p.moved)
    yield Habit("pauses", TIMES, 2, p.stopped)
    for words, memory, lasted in lasting.bins(p.waited, 1, 2, 3, 5, 9, SHORT):
        yield Habit(f"pauses for {words}", TIMES, memory, p.moved & lasted)
    for words, memory, lasted in lasting.bins(p.ran, 1, 2, 3, 5, 9):
        yield Habit(f"pauses after moving for {words}", TIMES, memory, p.stopped & lasted)
    for frames in (_IDLE, SHORT):
        idle = ~p.moved & (p.waited >= frames - 1)
        yield Habit(f"has been paused for {lasting(frames)} or more", TIME, frames + 1, idle)
    stutters = p.stopped & (p.ran == 1) & earlier((p.waited > 0) & (p.waited < 3))
    yield Habit("takes a single step between two pauses", TIMES, 5, stutters)
    stuck = recent(p.moved, LONG // 2) < 2
    yield Habit(f"has hardly moved for {lasting(LONG // 2)}", TIME, LONG // 2, stuck)


def steering(p: Movements, lasting: Durations) -> Iterator[Habit]:
    """How fast and which way it goes, and how it turns."""
    yield Habit("covers", STEPS, 1, np.minimum(p.pace, 3))
    yield Habit("moves slowly", TIME, 1, p.moved & (p.pace < 0.7))
    yield Habit("moves fast", TIME, 1, p.pace > 1.5)
    for way, heading in {"right": 1, "down": 1j, "left": -1, "up": -1j}.items():
        yield Habit(f"goes {way}", TIME, 1, (p.heading / heading).real > 0.7)
    for way, went in {"goes on": p.ahead, "turns a corner": p.corner, "turns back": p.back}.items():
        yield Habit(f"{way} without a pause", TIMES, 2, went & (p.waited == 0))
        yield Habit(f"{way} after a short pause", TIMES, 4, went & (p.waited > 0) & (p.waited < 3))
        yield Habit(f"{way} after a longer pause", TIMES, SHORT, went & (p.waited >= 3))
    yield Habit("turns back twice running", TIMES, SHORT, p.back & ago(p.back, p.waited + 1))
    yield Habit("turns two corners running", TIMES, SHORT, p.corner & ago(p.corner, p.waited + 1))


def routes(p: Movements, lasting: Durations) -> Iterator[Habit]:
    """Whether it gets anywhere, and how soon it comes back."""
    for frames in (4, SHORT, LONG // 2):
        way, net = (recent(p.pace, frames), abs(p.place - earlier(p.place, frames)) / p.steps)
        circled, direct = ((way > 1.7) & (net < 0.3 * way), (way > 1.7) & (net > 0.66 * way))
        yield Habit(f"has gone in a circle for {lasting(frames)}", TIME, frames + 1, circled)
        yield Habit(f"has kept to a direct route for {lasting(frames)}", TIME, frames + 1, direct)
    times, tracks = np.nonzero(p.moved)
    past = np.maximum(times[:, None] - np.arange(2, LONG), 0), tracks[:, None]
    gaps = abs(p.place[past] - p.place[times, tracks, None]) / p.steps[tracks, None]
    here, gone = p.moved[past] & (gaps < 0.45), np.zeros(p.moved.shape, int)
    gone[times, tracks] = np.where(here.any(1), here.argmax(1) + 2, NEVER)
    for words, memory, lasted in lasting.bins(gone, 2, 6, SHORT, LONG // 2, LONG):
        yield Habit(f"comes to a place that it has not seen for {words}", TIMES, memory, lasted)


def turning(p: Movements, lasting: Durations) -> Iterator[Habit]:
    """What it does without leaving its place."""
    turned, lasted = p.nudged, since(p.nudged)
    yield Habit("turns on the spot", TIMES, 1, turned)
    for words, memory, after in lasting.bins(p.waited + 1, 1, 2, 3, 5):
        yield Habit(f"turns on the spot {words} after a move", TIMES, memory, turned & after)
    this_pause = lasted <= np.minimum(p.waited, SHORT)
    yield Habit("turns on the spot twice in one pause", TIMES, SHORT, turned & this_pause)
    for words, memory, after in list(lasting.bins(lasted, 1, 2, 4, 9))[:-1]:
        leaves = p.moved & after & this_pause
        yield Habit(f"sets off {words} after turning on the spot", TIMES, memory, leaves)


def meetings(p: Movements, lasting: Durations) -> Iterator[Habit]:
    """What it does close to another figure."""
    both = p.seen[:, None, :] & p.seen[:, :, None] & ~np.eye(len(p.steps), dtype=bool)
    gaps = np.where(both, abs(p.place[:, None, :] - p.place[:, :, None]), np.inf).min(2)
    gap = gaps / np.maximum(p.steps, p.widths)
    beside, others = gap < 1.25, p.moved[:, 1:].sum(1, keepdims=True) - p.moved > 0
    yield Habit("stands beside another figure", TIME, SHORT, beside & ~p.moved)
    yield Habit("turns back near another figure", TIMES, SHORT, earlier(gap < 3.3) & p.back)
    yield Habit("moves off from beside another figure", TIMES, SHORT, earlier(beside) & p.moved)
    yield Habit("turns on the spot beside another figure", TIMES, SHORT, beside & p.nudged)
    yield Habit("moves while another figure does", TIME, 1, p.moved & others)


def carrying(p: Movements, lasting: Durations, items: list[str]) -> Iterator[Habit]:
    """What it carries, and how promptly it takes and leaves things."""
    lasted, idle, laden = since(p.handled), p.waited > _IDLE, p.holds > 0
    for number, color in enumerate(items, 1):
        holds, thing = p.holds == number, f"something {color}"
        yield Habit(f"carries {thing}", TIME, SHORT, holds)
        yield Habit(f"takes {thing}", TIMES, SHORT, holds & p.handled)
        yield Habit(f"pauses long with {thing}", TIME, SHORT, holds & idle)
        yield Habit(f"turns back with {thing}", TIMES, SHORT, holds & p.back & (lasted > p.waited))
        stuck = holds & (lasted > LONG // 2)
        yield Habit(f"has had {thing} for {lasting(LONG // 2)} or more", TIME, LONG // 2, stuck)
    yield Habit("takes or leaves something", TIMES, SHORT, p.handled)
    yield Habit("moves while carrying", TIME, 1, laden & p.moved)
    yield Habit("pauses long while carrying", TIME, SHORT, laden & ~p.moved & idle)
    acts = np.array([since(p.moved), since(p.nudged), lasted])
    for number, act in enumerate(("a move", "turning on the spot", "taking or leaving something")):
        waits = (acts.argmin(0) == number) & (acts.min(0) > _IDLE)
        yield Habit(f"pauses long after {act}", TIME, SHORT, waits)
    arrived = acts[:2].min(0)
    for words, memory, after in lasting.bins(arrived, 1, 2, 3, 5, 9):
        words = f"pauses for {words} before taking or leaving something"
        yield Habit(words, TIMES, memory, p.handled & after)
    leaves = (p.moved | p.nudged) & (lasted < np.minimum(arrived, SHORT))
    for words, _, after in lasting.bins(lasted, 1, 2, 3, 5, 9):
        yield Habit(
            f"pauses for {words} after taking or leaving something", TIMES, SHORT, leaves & after
        )


def errands(p: Movements, lasting: Durations) -> Iterator[Habit]:
    """From one taking or leaving to the next: how long that lasts, and whether it is finished."""
    lasted, laden = since(p.handled), p.holds > 0
    took, left = p.handled & laden, p.handled & ~laden
    for words, memory, span in lasting.bins(lasted, 1, 4, 9, SHORT, LONG // 2, LONG):
        yield Habit(f"takes something after an errand of {words}", TIMES, memory, took & span)
        yield Habit(f"delivers something after an errand of {words}", TIMES, memory, left & span)
    for frames in (LONG // 4, LONG // 2, LONG):
        for state, flags in {"laden": laden, "empty-handed": ~laden}.items():
            stuck, words = flags & (lasted > frames), f"with nothing done for {lasting(frames)}"
            yield Habit(f"is {state} {words}", TIME, frames, stuck)
            yield Habit(f"wanders {state} {words}", TIME, frames, stuck & p.moved)
    span, travelled = np.minimum(lasted, LONG), np.cumsum(p.pace, 0)
    way, net = (travelled - ago(travelled, span), abs(p.place - ago(p.place, span)) / p.steps)
    direct, roundabout = (way > 0.5) & (way < 1.6 * net), way > 2 * net + 1.5
    yield Habit("finishes an errand by a direct route", TIMES, LONG // 2, p.handled & direct)
    yield Habit(
        "finishes an errand by a roundabout route", TIMES, LONG // 2, p.handled & roundabout
    )
    undone = left & (net < 0.5) & (lasted < LONG)
    yield Habit("leaves something where it took it", TIMES, LONG // 2, undone)
    vain = p.resumed & (lasted > p.waited)
    yield Habit("abandons an errand and turns back", TIMES, SHORT, vain & p.back)
    faced = since(p.nudged) <= p.waited
    yield Habit("turns to something and leaves it alone", TIMES, SHORT, vain & faced)
    yield Habit("pauses on its way and does nothing", TIMES, SHORT, vain & (p.waited > 0))
