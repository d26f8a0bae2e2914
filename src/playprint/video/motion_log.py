"""The play in recordings as a log, so that every job on logs works on footage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from playprint.errors import InputError, collect_warnings, warn
from playprint.files import is_path
from playprint.judging.samples import evenly
from playprint.logs.read import read_log
from playprint.parallel import Workers, workers
from playprint.play.log import ActionLog
from playprint.progress import Progress
from playprint.video.batch import each, readable, threads_each
from playprint.video.first_person import FirstPersonFraming
from playprint.video.frame_cache import CachedFrames, frame_cache
from playprint.video.frames import DEFAULT_FPS
from playprint.video.interludes import FlatPlay
from playprint.video.motion import WALK, Motion, Move
from playprint.video.prepare import Footage, check_boxes
from playprint.video.recordings import Recording, named
from playprint.video.spooling import Source, open_recordings, where
from playprint.video.steady import FlatFraming
from playprint.video.survey import find_framing, probe
from playprint.video.tracking.figure_search import learn_scene
from playprint.video.tracking.mean_shift import WEIGHT, X, Y
from playprint.video.tracking.movements import Movements
from playprint.video.tracking.scene import Scene
from playprint.video.tracking.tracker import Tracker
from playprint.video.write import check_fps

_TURN, _FLICK = 30.0, 300.0  # degrees a second, for the coarse words
_MOSTLY_LOST = 0.2
_CLIPS, _CLIP_FRAMES = 14, 240  # in which a flat game's figures are looked for


@dataclass(frozen=True)
class _Followed:
    recording: Recording
    columns: dict[str, Any]  # a value for each frame of play
    cut_seconds: float
    masked: float = 0.0
    lost: float = 0.0  # the share of frames in which the view could not be followed


def read_motion(
    recordings: Source,
    fps: float | None = None,
    crop: Sequence[int] | None = None,
    mask: Sequence[int] | Sequence[Sequence[int]] | None = None,
) -> ActionLog:
    """The play in recordings as a log, with an event for each frame, and menus left out.

    In first person, the fields `turn` and `pitch` are degrees a second, left and up positive, and
    `forward` is distances to what is in view, a second. In a flat game, the first two are the
    camera's scroll and `forward` is the main figure's speed, in pixels a second; `x` and `y` are
    that figure's place.

    Args:
        recordings: A recording, a folder with a sub-folder for each player, or frames in memory.
        fps: The frame rate, where timestamps are missing or wrong.
        crop, mask: The play area, and one or more overlays to hide, as (x, y, width, height).
    """
    with collect_warnings() as notes:
        table, _ = motion_table(recordings, fps, crop, mask)
        log = read_log(table, session="session", fields=table.columns[4:])
    sequences = replace(log.sequences, per_second=1.0)
    return replace(log, sequences=sequences, _name="the recordings", _warnings=tuple(notes))


def motion_table(
    source: Source,
    fps: Any,
    crop: Any,
    mask: Any,
    n_jobs: int | None = None,
    progress: Progress = None,
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The log's rows, and what `video motion --json` says of it."""
    fps = None if fps is None else check_fps(fps)
    boxes = check_boxes(crop, mask)
    with (
        collect_warnings(),
        workers(n_jobs, None, progress) as pool,
        open_recordings(source, fps, DEFAULT_FPS) as recordings,
        threads_each(pool.n_jobs, len(recordings)) as threads,
    ):
        found, usual = probe(recordings, where(source), pool, threads)
        framing, _ = find_framing(found, usual, boxes, None, pool)
        if isinstance(framing, FirstPersonFraming):
            view, fov, follow = "first person", framing.fov, partial(_first_person, framing, found)
        else:
            scene = _scene(framing, found, where(source), pool)
            view, fov, follow = scene.view, None, partial(_flat, framing, scene, found)
        plays = list(readable(each(pool, follow, list(found), "Following"), where(source)))
        if lost := [play.recording for play in plays if play.lost > _MOSTLY_LOST]:
            warn(
                f"The view was lost in over {_MOSTLY_LOST:.0%} of {named(lost)}, where its motion "
                "is interpolated. Check that it shows this game in first person."
            )
        table = _table(plays, from_files=is_path(source))
    summary = {
        "n_players": table["player"].n_unique(),
        "n_recordings": len(plays),
        "n_events": len(table),
        "view": view,
        "field_of_view": fov,
        "cut_seconds": round(sum(play.cut_seconds for play in plays), 3),
        "masked_share": round(float(np.mean([play.masked for play in plays])), 3),
    }
    return table, summary


def _first_person(
    framing: FirstPersonFraming, found: dict[Recording, Footage], recording: Recording
) -> _Followed:
    footage = found[recording]
    rate = footage.rate(framing.fps)
    motion, masked = Motion(framing.tracker(), rate), 0.0

    def moves() -> Any:
        nonlocal masked
        for gray, _ in framing.frames(footage, rate):
            yield from motion.push(gray)
            masked = max(masked, float(motion.tracker.overlays.cells.mean()))
        yield from motion.finish()

    frames, *rates = np.fromiter(moves(), (float, len(Move._fields))).T[:5]
    if not (seen := ~np.isnan(rates[0])).any():
        raise InputError(f"{recording.path} shows no play. Check the capture, --crop and --mask.")
    turn, pitch, forward, right = (np.interp(frames, frames[seen], each[seen]) for each in rates)
    words = {
        "flick left": turn > _FLICK,
        "flick right": turn < -_FLICK,
        "turn left": turn > np.maximum(_TURN, abs(pitch)),
        "turn right": turn < -np.maximum(_TURN, abs(pitch)),
        "look up": pitch > _TURN,
        "look down": pitch < -_TURN,
        "forward": forward > np.maximum(WALK, abs(right)),
        "back": forward < -np.maximum(WALK, abs(right)),
        "step left": right < -WALK,
        "step right": right > WALK,
    }
    columns = {
        "time": frames / rate,
        "action": np.select(list(words.values()), list(words), "still"),
        "turn": turn.round(1),
        "pitch": pitch.round(1),
        "forward": forward.round(3),
    }
    return _Followed(
        recording, columns, (motion.count - len(frames)) / rate, masked, 1 - seen.mean()
    )


def _scene(
    framing: FlatFraming, found: dict[Recording, Footage], place: object, pool: Workers
) -> Scene:
    with frame_cache() as cache:

        def clip(recording: Recording) -> CachedFrames:
            play = FlatPlay(framing.preparation.rate).of(framing.frames(found[recording]))
            cached = cache.add(frame for _, frame, _ in islice(play, _CLIP_FRAMES))
            if cached.count < 2:
                raise InputError(f"{recording.path} is too short to show any motion.")
            return cached

        some = [list(found)[index] for index in evenly(len(found), _CLIPS)]
        with collect_warnings(silent=True):  # reading them whole will give them
            clips = list(readable(each(pool, clip, some, "Finding the figures"), place))
        scene = learn_scene(clips, np.random.default_rng(0))
    if not len(scene.figures) and not scene.camera_step:
        raise InputError(
            f"{place}: neither a camera nor a figure could be followed, so there is no motion to "
            "write. Use --crop to close in on the play."
        )
    return scene


def _flat(
    framing: FlatFraming, scene: Scene, found: dict[Recording, Footage], recording: Recording
) -> _Followed:
    rate, tracker = framing.preparation.rate, Tracker(scene)
    play, main = FlatPlay(rate), min(len(scene.figures), 1)  # track 0 is the camera's
    frames = play.of(framing.frames(found[recording]))
    tracked = [(number, tracker.push(frame, ticks)) for number, frame, ticks in frames]
    if not tracked:
        raise InputError(f"{recording.path} shows no play. Check the capture, --crop and --mask.")
    rows = np.array([row for _, row in tracked])
    moves, pixels = Movements(rows, scene), framing.shrink
    speeds = moves.heading * moves.pace * moves.steps * pixels * rate
    step = speeds[:, main]
    ways = np.array(["move right", "move down", "move left", "move up"])
    way = ways[np.round(np.angle(step) / (np.pi / 2)).astype(int) % 4]
    columns = {
        "time": np.array([number for number, _ in tracked]) / rate,
        "action": np.select([step != 0, moves.handled[:, main]], [way, "use"], "still"),
        "turn": 0.0 - speeds[:, 0].real.round(1),
        "pitch": 0.0 - speeds[:, 0].imag.round(1),
        "forward": abs(step).round(1),
    }
    if main:
        seen = np.where(rows[:, main, WEIGHT] > 0, float(pixels), np.nan)
        columns |= {
            "x": (seen * rows[:, main, X]).round(1),
            "y": (seen * rows[:, main, Y]).round(1),
        }
    return _Followed(recording, columns, (play.count - len(rows)) / rate)


def _table(plays: Sequence[_Followed], *, from_files: bool) -> pl.DataFrame:
    """A session is named after its file, or by its whole path if its player has two of a name."""
    owners = [play.recording for play in plays]
    names = [each.location.name if from_files else each.name or each.path for each in owners]
    taken = Counter(zip((each.player for each in owners), names, strict=True))

    def text(value: str) -> pl.Expr:  # Arrow holds only valid Unicode, which a file's name need not
        return pl.lit(value.encode(errors="backslashreplace").decode())

    return pl.concat(
        pl.DataFrame(play.columns, nan_to_null=True).select(
            text(own.player).alias("player"),
            text(name if taken[own.player, name] == 1 else own.path).alias("session"),
            pl.col("time").round(4),
            pl.exclude("time"),
        )
        for play, own, name in zip(plays, owners, names, strict=True)
    )
