"""A fitted classifier as a model file, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, fields

import numpy as np

from playprint.files import PathLike
from playprint.logs.log import Sequences
from playprint.modelfile import StoredModel, text_tensors, write_model
from playprint.players.cohort import Cohort
from playprint.players.inference import Trained
from playprint.players.methods import Settings
from playprint.results.base import plain


def save(path: PathLike, model: Trained, ignored: Sequence[str], novelty_limit: float) -> None:
    cohort = model.cohort
    header = {
        "settings": plain(asdict(model.settings)),
        "alphabet": cohort.sequences.alphabet,
        "classes": cohort.classes,
        "ignore": list(ignored),
        "named": cohort.named,
    }
    tensors = {
        **text_tensors("players", cohort.players),
        "labels": cohort.labels,
        "units": cohort.units,
        "sessions": cohort.first,
        "offsets": cohort.sequences.offsets,
        "codes": cohort.sequences.codes,
        "novelty_limit": np.array([novelty_limit]),
        **model.method.tensors(),
    }
    write_model(path, "actions", header, tensors)


def restore(stored: StoredModel) -> tuple[Trained, tuple[str, ...], float]:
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
    if codes.min() < 0 or codes.max() >= len(alphabet):
        raise ValueError("its events do not match its alphabet")
    settings.check_neighbors(len(players), "it")

    sequences = Sequences(tuple(alphabet), codes, offsets)
    origins, named = np.arange(len(sequences)), bool(header["named"])
    cohort = Cohort(players, sequences, first, labels, classes, units, origins, named)
    model = Trained(settings, cohort, settings.learner.restore(stored, cohort, settings))
    return model, tuple(ignored), float(stored.tensor("novelty_limit", np.float64, 1)[0])


def _distinct(stored: StoredModel, key: str, *kinds: type) -> list[str]:
    values = stored.header[key]
    if type(values) is not list or not all(type(value) in kinds for value in values):
        raise ValueError(f"{key} is not a list of names")
    if len(set(values)) < len(values):
        raise ValueError(f"{key} repeats a name")
    for value in values:
        str(value).encode()  # JSON can spell half of a character, which nothing else can hold
    return values
