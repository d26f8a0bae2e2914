"""A model file of any format, as the tree that today's format would hold."""

from __future__ import annotations

from typing import Any

from playprint.store.codec import tree_of
from playprint.store.file import FORMAT_VERSION, StoredModel


def upgraded(stored: StoredModel) -> Any:
    """Nothing in the tree is trusted until `codec.build` has checked it."""
    # The imports also serve today's format, which names format 1's classes in a model saved again.
    if stored.kind == "actions":
        from playprint.store.earlier.actions import tree
    elif stored.kind == "population":
        from playprint.store.earlier.population import tree
    else:
        from playprint.store.earlier.video.layout import tree
    return tree(stored) if stored.version < FORMAT_VERSION else tree_of(stored)


def stored_reading(stored: StoredModel) -> Any:
    """How a model's log was read, unchecked. Unlike the whole tree, it needs no job imported."""
    return (stored.header if stored.version < FORMAT_VERSION else tree_of(stored))["reading"]
