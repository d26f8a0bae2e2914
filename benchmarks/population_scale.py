"""Time and peak memory of `learn` and `screen` on large simulated logs. Exits 1 beyond a limit.

Usage: python benchmarks/population_scale.py [all]

With `all`, the other three commands run too.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import command, header, row

EVENTS, N_ACTIONS, STYLES = 100, 30, 5
SECONDS, GIGABYTES = 120, 2


def write_log(path, n_players, seed):
    """Simulated players of five styles, with two sessions each, a position and a price."""
    mixes = np.random.default_rng(0).dirichlet(np.full(N_ACTIONS, 2), STYLES).cumsum(1)
    rng, size = np.random.default_rng(seed), n_players * EVENTS
    owners, draws = np.repeat(np.arange(n_players), EVENTS), rng.random(size)
    tempos, strides = rng.lognormal(0, 0.3, (2, n_players))[:, owners]
    walks = (strides * rng.normal(size=(2, size))).reshape(2, -1, EVENTS).cumsum(2).reshape(2, -1)
    pl.DataFrame(
        {
            "player": owners + seed * n_players,
            "session": np.arange(size) % EVENTS // (EVENTS // 2),
            "time": (tempos * rng.exponential(size=size)).cumsum().round(3),
            "action": sum(draws > mixes[owners % STYLES, a] for a in range(N_ACTIONS - 1)),
            "x": walks[0].round(2),
            "y": walks[1].round(2),
            "price": rng.integers(100, size=size),
        }
    ).write_csv(path)


def generated(path, *arguments):
    """Write in another process, since a child's peak memory starts from its parent's."""
    child = multiprocessing.get_context("spawn").Process(target=write_log, args=(path, *arguments))
    child.start()
    child.join()
    return path


def main(everything):
    header("Command", "Players", "Events", "Time", "CPU time", "Peak memory")
    beyond = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, table = folder / "model", ("-o", folder / "table.parquet")
        options = "--session", "session", "--field", "x", "--field", "y", "--field", "price"
        for players in (25_000, 100_000):
            old, new = (generated(folder / f"{seed}.csv", players, seed) for seed in (1, 2))
            jobs = [("learn", old, *options, "-o", model), ("screen", model, new, *table)]
            if everything:
                jobs += [(job, model, new, *table) for job in ("segment", "score", "identify")]
            for job in jobs:
                before = sum(os.times()[2:4])
                seconds, peak = command("actions", *job)
                times = f"{seconds:.0f} s", f"{sum(os.times()[2:4]) - before:.0f} s"
                sizes = f"{players:,}", f"{players * EVENTS:,}"
                row(f"`{job[0]}`", *sizes, *times, f"{peak / 1e9:.2f} GB")
                beyond |= job in jobs[:2] and (seconds > SECONDS or peak > GIGABYTES * 1e9)
    sys.exit(beyond)


if __name__ == "__main__":
    main(sys.argv[1:] == ["all"]) if sys.argv[1:] in ([], ["all"]) else sys.exit(__doc__)
