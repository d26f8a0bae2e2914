"""The parts that classifiers and populations of formats 1 and 2 laid out alike."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from playprint.store.file import StoredModel
from playprint.store.schema import expect

Tree = dict[str, Any]


def named(stored: StoredModel, prefix: str, *names: str) -> Tree:
    """The tensors whose names, after a prefix, are those of today's fields."""
    return {name: stored.tensors[f"{prefix}.{name}"] for name in names}


def texts(stored: StoredModel, name: str) -> list[str]:
    """Strings that were stored end to end."""
    data, cuts = (stored.tensors[f"{name}.{part}"] for part in ("utf8", "offsets"))
    whole = cuts[0] == 0 and cuts[-1] == data.nbytes and (cuts[1:] >= cuts[:-1]).all()
    expect(whole and data.dtype == np.uint8, f"{name} is out of range")
    return [data[a:b].tobytes().decode(errors="surrogatepass") for a, b in pairwise(cuts.tolist())]


def play(stored: StoredModel, alphabet: Any, **columns: Any) -> Tree:
    """A `Play`, whose sequences have any further `columns`."""
    codes, offsets, first = (stored.tensors[name] for name in ("codes", "offsets", "sessions"))
    sequences = {"alphabet": alphabet, "codes": codes, "offsets": offsets, **columns}
    return {"players": texts(stored, "players"), "sequences": sequences, "first": first}


def signals(stored: StoredModel, prefix: str) -> Tree:
    """`Signals`, which had no favourite values."""
    timed, in_seconds = stored.tensors[f"{prefix}.timed"].tolist()
    fields = texts(stored, f"{prefix}.fields")
    return {
        "fields": fields,
        "timed": timed,
        "in_seconds": in_seconds,
        "actions": texts(stored, f"{prefix}.actions"),
        "knots": stored.tensors[f"{prefix}.knots"],
        "favourites": {"values": {field: np.empty(0) for field in fields}},
    }
