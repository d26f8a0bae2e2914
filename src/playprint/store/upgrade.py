"""A model file of any format, as the tree that today's format would hold."""

from __future__ import annotations

from typing import Any

from playprint.store.codec import tree_of
from playprint.store.file import FORMAT_VERSION, StoredModel


def upgraded(stored: StoredModel) -> Any:
    """Nothing in the tree is trusted until `codec.build` has checked it."""
    if stored.kind == "actions":
        # Also for today's format, which names format 1's classes in a model that was saved again.
        from playprint.store.earlier import actions

        if stored.version < FORMAT_VERSION:
            return actions.tree(stored)
    if stored.kind == "video":
        from playprint.store.earlier.video import layout  # likewise

        if stored.version < FORMAT_VERSION:
            return layout.tree(stored)
    if stored.kind == "population" and stored.version == 2:
        from playprint.store.earlier import population

        return population.tree(stored)
    if stored.version == FORMAT_VERSION:
        return tree_of(stored)
    raise ValueError("its format has no such kind of model")
