"""Reading the human recordings for training: how they were captured, their frames, and clips."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from playprint.errors import collect_warnings, counted, warn
from playprint.features.aiming import usual_speed
from playprint.jobs.likeness.extractor import check_length, each, readable
from playprint.jobs.likeness.feature_set import Timing
from playprint.jobs.likeness.first_person.camera_features import CameraFeatures
from playprint.jobs.likeness.settings import Plan
from playprint.jobs.likeness.windows import spread
from playprint.parallel import Workers
from playprint.video import glances
from playprint.video.captures import usual_capture
from playprint.video.frame_cache import CachedFrames, FrameCache
from playprint.video.frames import DEFAULT_FPS, MAX_FPS, MIN_FPS, read_capture
from playprint.video.glances import Glancing
from playprint.video.interludes import FlatPlay
from playprint.video.perspective import FIRST_GUESS, Survey, field_of_view
from playprint.video.pictures import Capture
from playprint.video.prepare import Footage, Preparation
from playprint.video.recordings import Recording, named
from playprint.video.steady import Steadying
from playprint.video.ticks import MOST_RATE, change, choose_rate

_OPENINGS, _OPENING_SECONDS = 5, 36  # that are searched for a game's own rate
_SURVEYS, _SURVEY_SECONDS = 6, 60  # that are searched for a camera that turns
# Degrees a second. Slower turns are partly noise: with them, a facecam cut the usual by a fifth.
_LEAST_SPEED = 30.0
_CLIPS, _CLIP_FRAMES = 14, 120
_LATEST_CLIP = 300  # seconds into a recording


@dataclass(frozen=True)
class Clip:
    """A stretch of one player's steadied frames."""

    player: str
    frames: CachedFrames


@dataclass(frozen=True)
class Human:
    """A training recording, with its frames as the networks see them."""

    recording: Recording
    footage: Footage
    cached: CachedFrames


def read_humans(
    recordings: Sequence[Recording],
    where: object,
    plan: Plan,
    pool: Workers,
    cache: FrameCache,
    threads: int,
) -> tuple[Steadying | CameraFeatures, str, list[Human]]:
    """How to look at these recordings, their usual codec, and the readable, distinct ones."""
    found, usual = probe(recordings, where, plan.fps, pool, threads)
    looking = view_of(found, usual, plan, pool)
    steadying = looking if isinstance(looking, Steadying) else looking.steadying

    def decode(recording: Recording) -> Human:
        frames = (steadying.square(frame) for frame, _ in steadying.frames(found[recording]))
        cached = cache.add(frames)
        check_length(recording, cached, plan.architecture)
        return Human(recording, found[recording], cached)

    distinct: dict[bytes, Human] = {}
    copies = []
    for human in readable(each(pool, decode, list(found), "Reading recordings"), where):
        if distinct.setdefault(human.cached.fingerprint, human) is not human:
            copies.append(human.recording)
    if copies:
        warn(f"Left out {counted(len(copies), 'duplicate recording')}: {named(copies)}.")
    return looking, usual.codec, list(distinct.values())


def probe(
    recordings: Sequence[Recording], where: object, fps: float | None, pool: Workers, threads: int
) -> tuple[dict[Recording, Footage], Capture]:
    """The recordings that open, and their usual capture, which has a frame rate."""

    def opened(recording: Recording) -> tuple[Recording, Footage]:
        return recording, Footage(
            recording.location, read_capture(recording.location), fps, threads
        )

    found = dict(readable(each(pool, opened, recordings, "Opening recordings"), where))
    usual = usual_capture([footage.stated for footage in found.values()])
    rate = min(max(usual.fps or DEFAULT_FPS, MIN_FPS), MAX_FPS)
    if untimed := sum(footage.stated.fps is None for footage in found.values()):
        warn(
            f"No timestamps in {counted(untimed, 'recording')}: assuming {rate:.4g} "
            "frames a second. Pass --fps if that is wrong."
        )
    return found, replace(usual, fps=rate)


def cut_clips(
    humans: Sequence[Human],
    steadying: Steadying | Glancing,
    timing: Timing,
    cache: FrameCache,
    rng: np.random.Generator,
    pool: Workers,
) -> list[Clip]:
    """A few windows each of a few recordings, by as many players as there are."""
    shuffled = [humans[index] for index in rng.permutation(len(humans))]
    players = [human.recording.player for human in shuffled]
    ranks = [
        (human.cached.count < timing.span, players[:place].count(players[place]))
        for place, human in enumerate(shuffled)
    ]
    chosen = [shuffled[place] for place in sorted(range(len(ranks)), key=ranks.__getitem__)][
        :_CLIPS
    ]
    least = _CLIP_FRAMES if isinstance(steadying, Steadying) else 2 * timing.span
    length, latest = (
        -(-least // timing.span) * timing.span,
        int(_LATEST_CLIP * steadying.preparation.rate),
    )
    starts = [rng.integers(1 + min(latest, max(0, h.cached.count - length))) for h in chosen]

    def cut(_: None, task: tuple[Human, np.integer]) -> Clip:
        human, start = task[0], int(task[1])
        with collect_warnings(silent=True):  # reading it whole has given them
            frames = steadying.frames(human.footage)
            if isinstance(steadying, Steadying):  # a first-person clip is cut as it is followed
                frames = (each[1:] for each in FlatPlay(steadying.preparation.rate).of(frames))
            # The last frames up to there, as the play may end sooner than the recording.
            kept = deque((frame for frame, _ in islice(frames, start + length)), length)
            return Clip(human.recording.player, cache.add(kept))

    return list(
        pool.local().map(cut, None, list(zip(chosen, starts, strict=True)), "Cutting clips")
    )


def view_of(
    found: dict[Recording, Footage], usual: Capture, plan: Plan, pool: Workers
) -> Steadying | CameraFeatures:
    """Decide whether the game is flat, and so is steadied, or is seen in first person."""
    fps = usual.fps or DEFAULT_FPS
    rate = min(fps, glances.MOST_RATE)
    preparation = Preparation(rate, usual.width, usual.height, plan.crop, plan.masks)
    guess = Glancing(preparation, fps, FIRST_GUESS, plan.architecture is not None)

    def survey(recording: Recording) -> Survey:
        with collect_warnings(silent=True):  # reading it whole will give them
            frames = islice(guess.frames(found[recording]), round(_SURVEY_SECONDS * rate))
            return Survey.of(guess.head(), (frame for frame, _ in frames))

    some = [list(found)[index] for index in spread(len(found), _SURVEYS)]
    surveys = [s for s in each(pool, survey, some, "Finding the view") if isinstance(s, Survey)]
    if (fov := field_of_view(surveys, guess.size)) is None:
        return _steadying(found, usual, plan, pool)
    yaws = np.concatenate([each.yaws for each in surveys])
    wider = math.tan(math.radians(fov) / 2) / math.tan(math.radians(FIRST_GUESS) / 2)
    speeds = abs(np.degrees(yaws)) * wider * rate
    speed = usual_speed(speeds[speeds > _LEAST_SPEED]) or _LEAST_SPEED
    return CameraFeatures(replace(guess, fov=fov), speed)


def _steadying(
    found: dict[Recording, Footage], usual: Capture, plan: Plan, pool: Workers
) -> Steadying:
    fps = usual.fps or DEFAULT_FPS
    fast = plan.architecture is None or plan.architecture.preset == "fast"
    preparation = Preparation(fps, usual.width, usual.height, plan.crop, plan.masks, fast)
    every_frame, most = Steadying(preparation, fps, stepped=False), round(_OPENING_SECONDS * fps)
    if fps <= MOST_RATE or not fast:  # the paper's network sees every frame
        return replace(every_frame, stepped=fps <= MOST_RATE)

    def opening(recording: Recording) -> list[float]:
        with collect_warnings(silent=True):  # reading it whole will give them
            frames = (frame for frame, _ in islice(every_frame.frames(found[recording]), most))
            return [change(*pair) for pair in pairwise(frames)]

    some = [list(found)[index] for index in spread(len(found), _OPENINGS)]
    openings = [o for o in each(pool, opening, some, "Timing the game") if isinstance(o, list)]
    rate, stepped = choose_rate(fps, openings, most)
    return Steadying(replace(preparation, rate=rate), fps, stepped)
