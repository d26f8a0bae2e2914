"""The moving pictures of a comparison's page."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from playprint.jobs.likeness.result import Comparison, Moment, Replay
from playprint.video.excerpts import Excerpt, filmed

_HEAT = np.array([(0, 0, 0), (190, 40, 30), (255, 150, 0), (255, 255, 190)])


@dataclass(frozen=True)
class InlineClip:
    """An excerpt as an image's source."""

    excerpt: Excerpt
    source: str


@dataclass(frozen=True)
class CandidateClips:
    """One candidate's clips. None stands for one whose file is not at hand."""

    tells: list[InlineClip | None]
    people: list[InlineClip | None]  # beside each of `tells`
    moments: list[InlineClip | None]


def footage(result: Comparison) -> dict[str, CandidateClips]:
    """Each candidate's clips, cut from the recordings."""
    excerpts = [
        excerpt
        for each in result.candidates
        for excerpt in (*each.tell_clips, *each.people_clips, *each.moment_clips)
        if excerpt
    ]
    clips = {
        before: InlineClip(after, _source("webp", after.loop))
        for before, after in zip(excerpts, filmed(excerpts, result.rate), strict=True)
        if after.loop
    }
    return {
        each.name: CandidateClips(
            [clips.get(excerpt) for excerpt in each.tell_clips],
            [clips.get(e) if e else None for e in each.people_clips] or [None] * len(each.tells),
            [clips.get(excerpt) for excerpt in each.moment_clips],
        )
        for each in result.candidates
    }


def network_panels(moment: Moment, replay: Replay) -> str:
    """A looping image of four panels: input, the network's view, prediction and heat map."""
    miss = np.abs(replay.actual.astype(int) - replay.predicted) / 255
    stops = np.linspace(0, 1, len(_HEAT))
    heat = np.stack([np.interp(miss, stops, channel) for channel in _HEAT.T], -1)
    dimmed = 0.35 * replay.frames.mean(-1, keepdims=True)
    panels = [replay.frames, replay.actual[..., None], replay.predicted[..., None]]
    framed = [
        np.pad(
            np.broadcast_to(panel, replay.frames.shape),
            ((0, 0), (0, 0), (1, 1), (0, 0)),
            constant_values=255,
        )
        for panel in (*panels, np.maximum(heat, dimmed))
    ]
    first, *rest = map(Image.fromarray, np.concatenate(framed, 2).astype(np.uint8))
    duration = min(max(round(1000 * (moment.end - moment.start) / len(replay.frames)), 50), 2000)
    data = io.BytesIO()
    first.save(data, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
    return _source("gif", data.getvalue())


def still(rgb: NDArray[np.uint8]) -> str:
    """One frame as an image's source."""
    data = io.BytesIO()
    Image.fromarray(rgb).save(data, "PNG")
    return _source("png", data.getvalue())


def _source(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
