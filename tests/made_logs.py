"""Small simulated logs whose classes differ in a known way."""

import numpy as np
import polars as pl

from playprint import read_log

ACTIONS = np.array(["walk", "attack", "talk", "trade"])


def events(n_players=30, *, differ="mix", n_classes=3, length=40, seed=0, prefix="p"):
    """A frame of events. Classes differ in `mix` of actions, `timing`, `length` or `nothing`."""
    rng, parts = np.random.default_rng(seed), []
    for number in range(n_players):
        label = number % n_classes
        size = int(rng.integers(length, 5 * length // 4)) * (1 + label if differ == "length" else 1)
        weights = np.ones(4) + (3 * np.eye(4)[label % 4] if differ == "mix" else 0)
        pace = 2.0**label if differ == "timing" else 1
        parts.append(
            pl.DataFrame(
                {
                    "player": f"{prefix}{number:03}",
                    "time": np.cumsum(np.ceil(1000 * pace * rng.lognormal(0, 0.4, size))),
                    "action": rng.choice(ACTIONS, size, p=weights / weights.sum()),
                    "label": f"class{label}",
                }
            )
        )
    return pl.concat(parts)


def made_log(*arguments, **options):
    return read_log(events(*arguments, **options))


def players_shuffled(frame, seed=0):
    parts = frame.partition_by("player")
    return pl.concat(parts[place] for place in np.random.default_rng(seed).permutation(len(parts)))


def in_sessions(frame, sessions=2):
    """Add a `visit` column that cuts each player's events into equal runs."""
    return frame.with_columns(visit=(pl.int_range(pl.len()) * sessions // pl.len()).over("player"))


def with_field(frame, seed=0):
    """Add an `aim` column, which hardly varies for `class0` and is noisy for other classes."""
    noise = pl.Series(np.random.default_rng(seed).normal(size=len(frame)))
    return frame.with_columns(aim=50 + noise * pl.when(label="class0").then(1).otherwise(5))
