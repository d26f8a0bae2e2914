"""A fitted classifier as a model file, and back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from playprint.files import PathLike
from playprint.jobs.classify.inference import Trained
from playprint.jobs.classify.methods import Settings
from playprint.jobs.classify.track_record import TrackRecord
from playprint.jobs.result import plain
from playprint.logs.reading import check_reading
from playprint.play.labelled import LabelledPlay
from playprint.play.log import Sequences
from playprint.store.file import StoredModel, text_tensors, write_model


@dataclass(eq=False)
class Contents:
    """All that a fitted classifier knows."""

    model: Trained
    ignored: tuple[str, ...]
    reading: Mapping[str, Any]
    """How the training log was read."""
    novelty_limit: float | None = None
    record: TrackRecord | None = None
    """This and the limit are measured on first use. Format 1 has only the limit."""


def save(path: PathLike, contents: Contents) -> None:
    model = contents.model
    play = model.training
    header = {
        "settings": plain(asdict(model.settings)),
        "alphabet": play.sequences.alphabet,
        "classes": play.classes,
        "ignore": list(contents.ignored),
        "reading": dict(contents.reading),
        "named": play.named,
    }
    tensors = {
        **text_tensors("players", play.players),
        "labels": play.labels,
        "units": play.units,
        "sessions": play.first,
        "offsets": play.sequences.offsets,
        "codes": play.sequences.codes,
        "novelty_limit": np.array([contents.novelty_limit]),
        **model.method.tensors(),
        **(contents.record.tensors() if contents.record else {}),
    }
    write_model(path, "actions", header, tensors)


def restore(stored: StoredModel) -> Contents:
    """What `save` took. Kernels trust their indices, so every one is checked here."""
    header = stored.header
    settings = Settings(
        **{field.name: header["settings"][field.name] for field in fields(Settings)}
    )
    alphabet, ignored = _distinct(stored, "alphabet", str), _distinct(stored, "ignore", str)
    classes = _distinct(stored, "classes", str, int, float, bool)
    players = stored.texts("players")
    codes = stored.tensor("codes", np.int32, None)
    offsets = stored.offsets("offsets", len(codes), least=1)
    first = stored.offsets("sessions", len(offsets) - 1, least=1)
    labels, units = (stored.tensor(name, np.int64, len(players)) for name in ("labels", "units"))
    if len(first) != len(players) + 1 or len(set(players)) < len(players):
        raise ValueError("its players do not match its sessions")
    if len(classes) < 2 or not np.array_equal(np.unique(labels), np.arange(len(classes))):
        raise ValueError("its labels do not match its classes")
    if not 0 <= units.min() <= units.max() < len(players):
        raise ValueError("its units do not match its players")
    if codes.min() < 0 or codes.max() >= len(alphabet):
        raise ValueError("its events do not match its alphabet")
    settings.check_neighbors(len(players), "it")

    sequences = Sequences(tuple(alphabet), codes, offsets)
    play = LabelledPlay(players, sequences, first, labels, classes, units, bool(header["named"]))
    model = Trained(settings, play, settings.learner.restore(stored, play, settings))
    return Contents(
        model,
        tuple(ignored),
        check_reading(header.get("reading", {})),
        float(stored.tensor("novelty_limit", np.float64, 1)[0]),
        TrackRecord.restore(stored, play) if "record.chances" in stored.tensors else None,
    )


def _distinct(stored: StoredModel, key: str, *kinds: type) -> list[str]:
    values = stored.header[key]
    if type(values) is not list or not all(type(value) in kinds for value in values):
        raise ValueError(f"{key} is not a list of names")
    if len(set(values)) < len(values):
        raise ValueError(f"{key} repeats a name")
    for value in values:
        str(value).encode()  # JSON can spell half of a character, which nothing else can hold
    return values
