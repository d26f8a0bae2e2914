"""Checkpoints of formats 1 and 2. Training opens them itself, so this imports no job."""

from __future__ import annotations

from typing import Any

from playprint.store.codec import tree_of
from playprint.store.file import FORMAT_VERSION, StoredModel, Tensors


def upgraded_checkpoint(stored: StoredModel) -> Any:
    """A checkpoint of any format, as the tree that today's would hold."""
    if stored.version == FORMAT_VERSION:
        return tree_of(stored)
    state, trainers = stored.header["checkpoint"], []
    for number, standing in enumerate(state["standings"]):
        now, best, *moments = (
            under(stored, f"network{number}.{part}.") for part in ("now", "best", "mean", "square")
        )
        trainers.append({"standing": standing, "now": now, "best": best, "moments": moments})
    # Format 1's digest is of frames that may have been prepared otherwise.
    job = None if stored.version == 1 else state["job"]
    return {"job": job, "seconds": state["seconds"], "trainers": trainers}


def under(stored: StoredModel, prefix: str) -> Tensors:
    """The tensors whose names begin with a prefix, without it."""
    names = [name for name in stored.tensors if name.startswith(prefix)]
    return {name.removeprefix(prefix): stored.tensors[name] for name in names}
