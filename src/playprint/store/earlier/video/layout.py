"""A video model of format 1 or 2, laid out as today's."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from playprint.store.earlier.checkpoint import under
from playprint.store.earlier.video.two_networks import joined
from playprint.store.file import StoredModel
from playprint.store.schema import expect
from playprint.video.prepare import SIDE

_KEPT = ("codec", "baseline_regularity", "usual_error", "usual_seconds", "control_auroc")


def tree(stored: StoredModel) -> dict[str, Any]:
    header = stored.header
    first = header.get("features", "color-motion") == "color-motion"  # perhaps saved again as 2
    preparation = dict(header["preprocessing"])
    expect(preparation.pop("side") == SIDE, "its preprocessing is unknown")
    framing = {"preparation": preparation, "fps": preparation["rate"] if first else header["fps"]}
    features: dict[str, Any] = {"framing": framing, "timing": header["timing"]}
    if first:
        features["palette"] = {**under(stored, "palette."), "by_shade": header["by_shade"]}
    else:
        framing["stepped"] = header["stepped"]
        features = {"TrackFeatures": features | _tracks(stored)}
    weights = [under(stored, f"network{number}.") for number, _ in enumerate(header["steps"])]
    reference = {
        "features": features,
        "networks": {"weights": weights, **{k: header[k] for k in ("architecture", "steps")}},
        "humans": _humans(stored, first),
        "fingerprints": [row.tobytes() for row in stored.tensors["fingerprints"]],
        "capture_auroc": header.get("capture_auroc"),
        "stated_fps": header["settings"].get("fps"),
        **{key: header[key] for key in _KEPT},
    }
    return {
        "reference": {"TwoNetworks" if first else "Reference": reference},
        "random_state": header["settings"]["random_state"],
    }


def _tracks(stored: StoredModel) -> dict[str, Any]:
    header = stored.header
    filters = (under(stored, f"projection{tier}.") for tier, _ in enumerate(header["clarities"]))
    return {
        "scene": under(stored, "scene.") | {k: header[k] for k in ("camera_step", "usual_change")},
        "band": stored.tensors["stills.band"],
        "filters": list(filters),
        "tier": header["grade"],
        "most_misfit": header["most_misfit"],
        "clarities": header["clarities"],
        "cutting": False,
    }


def _humans(stored: StoredModel, first: bool) -> list[dict[str, Any]]:
    header, arrays, humans = stored.header, under(stored, "humans."), []
    cuts = list(pairwise(arrays["offsets"].tolist()))
    # Lengths were not kept. Only the recordings with the most windows can have been thinned.
    most = max((stop - start for start, stop in cuts), default=0)
    span = header["timing"]["beat"] * header["timing"]["window"]
    usual = int(header["usual_seconds"] * header["preprocessing"]["rate"] / max(span, 1) + 1e-6)
    owners = arrays["player"].tolist(), arrays["network"].tolist()
    for (start, stop), player, view in zip(cuts, *owners, strict=True):
        motion, latent, stills = (arrays[k][start:stop] for k in ("motion", "latent", "stills"))
        if first:
            motion, stills = joined(motion, {view: latent}), joined(stills, {view: None})
        else:
            motion = np.where(motion < 0, np.float16("nan"), motion)  # -1 stood for it
        length = max(most, usual) if len(motion) == most else len(motion)
        humans.append({"player": player, "motion": motion, "stills": stills, "length": length})
    return humans
