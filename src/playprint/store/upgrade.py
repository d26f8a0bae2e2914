"""A model file of any format, as the tree that today's format would hold."""

from __future__ import annotations

from typing import Any

from playprint.store.codec import tree_of
from playprint.store.file import FORMAT_VERSION, StoredModel


def upgraded(stored: StoredModel) -> Any:
    """Nothing in the tree is trusted until `codec.build` has checked it."""
    if stored.version == FORMAT_VERSION:
        return tree_of(stored)
    raise ValueError("its format has no such kind of model")
