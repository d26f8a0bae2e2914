"""Populations of format 2."""

from __future__ import annotations

import numpy as np

from playprint.jobs.learn.reference_sample import Pseudonyms
from playprint.jobs.screen.model import Screen
from playprint.parallel import Workers
from playprint.play.table import Play
from playprint.store.codec import build
from playprint.store.earlier.parts import Tree, named, play, signals, texts
from playprint.store.file import StoredModel
from playprint.store.schema import expect


def tree(stored: StoredModel) -> Tree:
    """It held its players' ids, which are hidden here.

    Its screen would accuse people, so another is fitted to its sample.
    """
    header, tensors = stored.header, stored.tensors
    extractor = {"signals": signals(stored, "signals"), "habits": _habits(stored)}
    events = _sample(stored, extractor["signals"])
    pseudonyms, undecided = Pseudonyms.of(events), np.zeros(len(events), np.int64)
    (variance,) = tensors["segments.variance"].tolist()
    fitted = {
        "extractor": extractor,
        "pseudonyms": pseudonyms,
        "ordinary": tensors["ordinary"] > 0,
        "actions": named(stored, "actions", "users", "onsets", "means", "errors")
        | {name: tensors[f"actions.{name}"].tolist() for name in ("n_players", "n_events")},
        "fingerprinter": named(stored, "fingerprints", "axes", "stabilities")
        | {"scaling": named(stored, "fingerprints", "knots", "scores")},
        "calibration": named(stored, "calibration", "weights", "same", "different")
        | {"clues": _clues(stored), "alternates": None},
        "scaling": named(stored, "oddness", "knots", "scores"),
        "screen": Screen.of(pseudonyms.hide(events), len(events), undecided, None, Workers()),
        "segmenter": {"centres": tensors["segments.centres"], "variance": variance},
        **{key: header[key] for key in ("segments", "counts", "silhouette", "n_set_aside", "seed")},
        "n_players": len(tensors["screen.usual"]),
        "n_segmented": len(tensors["screen.usual"]),
        "n_studied": len(tensors["screen.seen"]),
        "n_banned": 0,
        "n_cleared": 0,
    }
    n_segments = header["settings"]["n_segments"]
    return {"fitted": fitted, "n_segments": n_segments, "reading": header["reading"]}


def _sample(stored: StoredModel, signals: Tree) -> Play:
    """Checked already, since kernels run on it. Its times and fields were rows of one table."""
    values, blank = stored.tensors["values"], stored.tensors["blank"]
    expect(values.shape == blank.shape, "its blanks do not match its values")
    rows = list(np.where(blank > 0, np.nan, values))
    columns = {
        "times": rows.pop(0) if signals["timed"] else None,
        "fields": dict(zip(sorted(signals["fields"]), rows, strict=True)),
        "per_second": 1.0 if signals["in_seconds"] else None,
    }
    return build(Play, play(stored, texts(stored, "alphabet"), **columns))


def _habits(stored: StoredModel) -> Tree:
    place = texts(stored, "habits.place")
    families = ["pairs", "triples", "early", "opening", *["places", "early places"] * bool(place)]
    return {
        "actions": texts(stored, "habits.actions"),
        "place": place,
        "grid": stored.tensors["habits.grid"],
        "keys": named(stored, "habits", *families),
    }


def _clues(stored: StoredModel) -> Tree:
    return named(stored, "calibration", "bystanders", "limits") | {
        "plda": named(stored, "calibration", "axes", "variances"),
        "noise": stored.tensors["calibration.noise"].tolist(),
    }
