"""What training learns about the humans, and its form in a model file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from playprint.errors import check_choice, check_whole
from playprint.jobs.likeness.color_motion import ColorMotion
from playprint.jobs.likeness.extractor import Measurement, RecordingMeter
from playprint.jobs.likeness.feature_set import MAX_BEAT, WINDOW_BEATS, FeatureSet, Timing
from playprint.jobs.likeness.first_person.camera_features import CameraFeatures
from playprint.jobs.likeness.settings import (
    MAX_COORDINATE,
    check_box,
    check_fps,
    check_masks,
    check_number,
)
from playprint.jobs.likeness.tracking.track_features import TrackFeatures
from playprint.jobs.likeness.windows import Windows
from playprint.network.options import Architecture, check_architecture, has_torch
from playprint.store.file import StoredModel, Tensors
from playprint.video.pictures import Capture
from playprint.video.prepare import SIDE, Preparation

FEATURE_SETS: dict[str, type[FeatureSet]] = {
    ColorMotion.name: ColorMotion,
    TrackFeatures.name: TrackFeatures,
    CameraFeatures.name: CameraFeatures,
}
MAX_REFERENCES = 400  # human recordings kept to compare with
MAX_REFERENCE_WINDOWS = 2400

_UNKNOWN = -1  # stands for NaN in a file, as no feature of motion is negative


@dataclass(frozen=True)
class Reference:
    """All that scoring needs. The human recordings themselves are not among it."""

    extractor: RecordingMeter
    codec: str
    humans: tuple[Windows, ...]  # in format 1, as seen by the network that never saw its player
    fingerprints: tuple[bytes, ...]  # of every training recording
    baseline_regularity: float | None  # None without networks
    usual_error: float | None
    usual_seconds: float  # the median length of a recording
    control_auroc: float | None  # None with too few players for a judge
    steps: tuple[int, ...]  # that each network took
    capture_auroc: float | None = None  # of the negative control, which format 1 lacks
    stated_fps: float | None = None  # replaced the humans' timestamps
    cut_seconds: float = 0.0  # of the humans' recordings, as not play
    masked_share: float = 0.0  # of their picture, as overlays

    @property
    def n_players(self) -> int:
        """How many players the held-out recordings are of."""
        return len({human.player for human in self.humans})

    @property
    def capture(self) -> Capture:
        """How most of the humans were captured."""
        preparation, features = self.extractor.preparation, self.extractor.features
        steadied = features if isinstance(features, TrackFeatures | CameraFeatures) else None
        fps = steadied.steadying.fps if steadied else preparation.rate
        return Capture(fps, preparation.width, preparation.height, self.codec)

    def suited_to(self, measurements: Iterable[Measurement]) -> Reference:
        """The same humans, with features that ignore these recordings' captures too."""
        features = self.extractor.features.suited_to([(m.capture, m.quality) for m in measurements])
        return replace(self, extractor=replace(self.extractor, features=features))


def to_file(reference: Reference) -> tuple[dict[str, Any], Tensors]:
    """A model file's header and tensors."""
    extractor, humans = reference.extractor, reference.humans
    own_header, own_tensors = extractor.features.to_file()
    header = {
        **own_header,
        "features": extractor.features.name,
        "architecture": asdict(extractor.architecture) if extractor.architecture else None,
        "preprocessing": {**asdict(extractor.preparation), "side": SIDE},
        "timing": asdict(extractor.timing),
        "codec": reference.codec,
        "baseline_regularity": reference.baseline_regularity,
        "usual_error": reference.usual_error,
        "usual_seconds": reference.usual_seconds,
        "control_auroc": reference.control_auroc,
        "capture_auroc": reference.capture_auroc,
        "steps": reference.steps,
        "cut_seconds": reference.cut_seconds,
        "masked_share": reference.masked_share,
    }
    tensors: Tensors = {
        **own_tensors,
        "fingerprints": np.frombuffer(b"".join(reference.fingerprints), np.uint8).reshape(-1, 16),
        "humans.offsets": np.cumsum([0, *map(len, humans)], dtype=np.int64),
        "humans.player": np.array([human.player for human in humans], np.int64),
        "humans.network": np.array([human.network for human in humans], np.int64),
    }
    for name, shape in _shapes(extractor).items():
        parts = [np.empty((0, *shape), np.float16), *(getattr(human, name) for human in humans)]
        tensors[f"humans.{name}"] = np.nan_to_num(np.concatenate(parts), nan=_UNKNOWN)
    for number, weights in enumerate(extractor.weights):
        tensors.update({f"network{number}.{name}": array for name, array in weights.items()})
    return header, tensors


def from_file(stored: StoredModel) -> Reference:
    """A reference, with every setting checked before anything is built from it."""
    header = stored.header
    described = header["architecture"]
    architecture = None if described is None else check_architecture(**described)
    preparation = _preparation(**header["preprocessing"])
    timing = Timing(
        check_whole("beat", header["timing"]["beat"], 1, MAX_BEAT),
        check_whole("window", header["timing"]["window"], 1, WINDOW_BEATS),
    )
    bounds = (1, 2) if architecture else (0, 0)
    n_networks = check_whole("the number of networks", len(header["steps"]), *bounds)
    if not isinstance(header["codec"], str):
        raise TypeError("its codec is not text")
    stated_fps = header["settings"].get("fps")
    control, negative = header["control_auroc"], header.get("capture_auroc")
    weights = tuple(_weights(stored, architecture, n) for n in range(n_networks) if architecture)
    name = header.get("features", ColorMotion.name)  # format 1 had no other
    check_choice("its feature set", name, FEATURE_SETS)
    features = FEATURE_SETS[name].from_file(stored, preparation)
    if features.widths[1] and not weights:
        raise ValueError("its features need a network")
    extractor = RecordingMeter(architecture, preparation, timing, features, weights)
    return Reference(
        extractor,
        header["codec"],
        _humans(stored, extractor),
        tuple(row.tobytes() for row in stored.tensor("fingerprints", np.uint8, None, 16)),
        check_number("baseline_regularity", header["baseline_regularity"], 0, 1)
        if weights
        else None,
        check_number("usual_error", header["usual_error"], 0, 1e4) if weights else None,
        check_number("usual_seconds", header["usual_seconds"], 1e-3, 1e9),
        None if control is None else check_number("control_auroc", control, 0, 1),
        tuple(check_whole("steps", steps, 0) for steps in header["steps"]),
        None if negative is None else check_number("capture_auroc", negative, 0, 1),
        None if stated_fps is None else check_fps(stated_fps),
        check_number("cut_seconds", header.get("cut_seconds", 0), 0, 1e12),
        check_number("masked_share", header.get("masked_share", 0), 0, 1),
    )


def _weights(stored: StoredModel, architecture: Architecture, number: int) -> Tensors:
    """A network's weights. Without torch they are only kept, so their shapes go unchecked."""
    prefix = f"network{number}."
    if has_torch():
        from playprint.network.predictor import read_weights

        return read_weights(architecture, stored, prefix)
    names = [name for name in stored.tensors if name.startswith(prefix)]
    return {name.removeprefix(prefix): stored.tensors[name] for name in names}


def _preparation(
    rate: Any, width: Any, height: Any, crop: Any, masks: Any, sharp: Any, side: Any
) -> Preparation:
    if side != SIDE or not isinstance(sharp, bool):
        raise ValueError("its preprocessing is unknown")
    return Preparation(
        check_fps(rate),
        check_whole("width", width, 1, MAX_COORDINATE),
        check_whole("height", height, 1, MAX_COORDINATE),
        None if crop is None else check_box("crop", crop),
        check_masks(masks),
        sharp,
    )


def _shapes(extractor: RecordingMeter) -> dict[str, tuple[int, ...]]:
    window, (motion, latent, stills) = extractor.timing.window, extractor.features.widths
    return {"motion": (window, motion), "latent": (window, latent), "stills": (stills,)}


def _humans(stored: StoredModel, extractor: RecordingMeter) -> tuple[Windows, ...]:
    total = check_whole("windows", len(stored.tensors["humans.stills"]), 0, MAX_REFERENCE_WINDOWS)
    arrays = [
        stored.tensor(f"humans.{name}", np.float16, total, *shape)
        for name, shape in _shapes(extractor).items()
    ]
    if isinstance(extractor.features, TrackFeatures):
        arrays[0] = np.where(arrays[0] < 0, np.float16("nan"), arrays[0])
    cuts = stored.offsets("humans.offsets", total, least=1).tolist()
    count = check_whole("recordings", len(cuts) - 1, 0, MAX_REFERENCES)
    players, networks = (
        stored.tensor(f"humans.{name}", np.int64, count).tolist() for name in ("player", "network")
    )
    if not set(networks) <= set(range(extractor.n_views)):
        raise ValueError("a human belongs to a network that is not there")
    if 1 < len(set(players)) < len(set(zip(players, networks, strict=True))):
        raise ValueError("a human belongs to both networks")
    return tuple(
        Windows(player, network, *(array[start:stop] for array in arrays))
        for player, network, (start, stop) in zip(players, networks, pairwise(cuts), strict=True)
    )
