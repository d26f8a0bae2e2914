"""A first look at a game's recordings: how they were captured, and from what view."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from playprint.errors import collect_warnings, counted, warn
from playprint.judging.samples import evenly
from playprint.parallel import Workers
from playprint.video import first_person
from playprint.video.batch import each, readable
from playprint.video.captures import usual_capture
from playprint.video.first_person import FirstPersonFraming
from playprint.video.frames import DEFAULT_FPS, MAX_FPS, MIN_FPS
from playprint.video.perspective import FIRST_GUESS, CameraSurvey, field_of_view
from playprint.video.pictures import Capture
from playprint.video.prepare import Box, Footage, Preparation
from playprint.video.recordings import Recording
from playprint.video.steady import FlatFraming
from playprint.video.ticks import MOST_RATE, change, choose_rate

_OPENINGS, _OPENING_SECONDS = 5, 36  # that are searched for a game's own rate
_SURVEYS, _SURVEY_SECONDS = 6, 60  # that are searched for a camera that turns


def probe(
    recordings: Sequence[Recording], where: object, pool: Workers, threads: int
) -> tuple[dict[Recording, Footage], Capture]:
    """The recordings that open, and their usual capture, which has a frame rate."""

    def opened(recording: Recording) -> tuple[Recording, Footage]:
        return recording, Footage.open(recording, threads)

    found = dict(readable(each(pool, opened, recordings, "Opening recordings"), where))
    usual = usual_capture([footage.stated for footage in found.values()])
    rate = min(max(usual.fps or DEFAULT_FPS, MIN_FPS), MAX_FPS)
    if untimed := sum(footage.stated.fps is None for footage in found.values()):
        warn(
            f"No timestamps in {counted(untimed, 'recording')}: assuming {rate:.4g} "
            "frames a second. Pass --fps if that is wrong."
        )
    return found, replace(usual, fps=rate)


def find_framing(
    found: dict[Recording, Footage],
    usual: Capture,
    boxes: tuple[Box | None, tuple[Box, ...]],
    preset: str | None,
    pool: Workers,
) -> tuple[FlatFraming | FirstPersonFraming, NDArray[np.float64]]:
    """Decide whether the game is flat or is seen in first person, and so how to look at it.

    `boxes` are the crop and the masks, and `preset` is the networks', if there are to be any.
    With the framing comes a sample of a first-person view's turning speeds, in degrees a second.
    """
    fps = usual.fps or DEFAULT_FPS
    rate = min(fps, first_person.MOST_RATE)
    preparation = Preparation(rate, usual.width, usual.height, *boxes)
    guess = FirstPersonFraming(preparation, fps, FIRST_GUESS, preset is not None)

    def survey(recording: Recording) -> CameraSurvey:
        with collect_warnings(silent=True):  # reading it whole will give them
            frames = islice(guess.frames(found[recording]), round(_SURVEY_SECONDS * rate))
            return CameraSurvey.of(guess.tracker(), (frame for frame, _ in frames))

    some = [list(found)[index] for index in evenly(len(found), _SURVEYS)]
    surveys = [
        s for s in each(pool, survey, some, "Finding the view") if isinstance(s, CameraSurvey)
    ]
    if (fov := field_of_view(surveys, guess.size)) is None:
        flat = replace(preparation, rate=fps, sharp=preset != "paper")
        return _flat_framing(found, flat, preset == "paper", pool), np.empty(0)
    yaws = np.concatenate([each.yaws for each in surveys])
    wider = math.tan(math.radians(fov) / 2) / math.tan(math.radians(FIRST_GUESS) / 2)
    return replace(guess, fov=fov), abs(np.degrees(yaws)) * wider * rate


def _flat_framing(
    found: dict[Recording, Footage], preparation: Preparation, paper: bool, pool: Workers
) -> FlatFraming:
    fps = preparation.rate
    every_frame, most = FlatFraming(preparation, fps, stepped=False), round(_OPENING_SECONDS * fps)
    if fps <= MOST_RATE or paper:  # the paper's network sees every frame
        return replace(every_frame, stepped=fps <= MOST_RATE)

    def opening(recording: Recording) -> list[float]:
        with collect_warnings(silent=True):  # reading it whole will give them
            frames = (frame for frame, _ in islice(every_frame.frames(found[recording]), most))
            return [change(*pair) for pair in pairwise(frames)]

    some = [list(found)[index] for index in evenly(len(found), _OPENINGS)]
    openings = [o for o in each(pool, opening, some, "Timing the game") if isinstance(o, list)]
    rate, stepped = choose_rate(fps, openings, most)
    return FlatFraming(replace(preparation, rate=rate), fps, stepped)
