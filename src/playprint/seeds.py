"""The `random_state=` option of library calls."""

from __future__ import annotations

import numpy as np

from playprint.errors import check_whole

RandomState = int | np.random.Generator | np.random.RandomState | None


def seed_of(random_state: RandomState) -> int:
    """A seed: the number itself, a draw from a NumPy generator, or a fresh one for None."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return check_whole("random_state (--seed)", random_state, 0, 2**32 - 1)
