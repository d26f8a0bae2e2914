"""Time and peak memory of whole commands on large generated logs. Exits 1 beyond a limit.

Usage: python benchmarks/scale.py [predict] [train] [others]
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import command, header, row

N_ACTIONS = 12
HERE = Path(__file__).resolve().parent


def write_log(path, n_players, n_events, seed, n_classes):
    """Simulated players, each class with its own mix of actions in each quarter."""
    mixes = np.random.default_rng(0).dirichlet(np.full(N_ACTIONS, 8), (n_classes, 4)).cumsum(axis=2)
    rng = np.random.default_rng(seed)
    lengths = rng.integers(n_events // 2, 3 * n_events // 2 + 1, n_players)
    lengths = np.diff(
        np.round(np.cumsum([0, *lengths]) * (n_players * n_events / lengths.sum()))
    ).astype(int)
    owners = np.repeat(np.arange(n_players), lengths)
    places = np.arange(len(owners)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    labels, quarters, draws = (
        owners % n_classes,
        4 * places // lengths[owners],
        rng.random(len(owners)),
    )
    actions = sum(draws > mixes[labels, quarters, action] for action in range(N_ACTIONS - 1))
    times = 1000 * places + rng.integers(1000, size=len(owners))
    frame = pl.DataFrame({"player": owners, "time": times, "action": actions, "label": labels})
    names = {"player": f"simulated-{seed}-", "action": "action", "label": "class"}
    frame.with_columns(
        (prefix + pl.col(c).cast(pl.String)).alias(c) for c, prefix in names.items()
    ).write_csv(path)


def generated(n_players, n_events, seed, n_classes=10):
    """Write in another process, since a child's peak memory starts from its parent's."""
    path = f"{n_players}x{n_events}-{seed}.csv"
    code = f"import scale; scale.write_log({path!r}, {n_players}, {n_events}, {seed}, {n_classes})"
    here = {"PYTHONPATH": os.pathsep.join([str(HERE), *sys.path])}
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | here)
    return path


def run(name, *arguments):
    """Run a command, print its row if it has a name, and return its seconds, CPU and peak GB."""
    before = sum(os.times()[2:4])
    seconds, peak = command("actions", *arguments)
    cpu, peak = sum(os.times()[2:4]) - before, peak / 1e9
    if name:
        show(name, seconds, cpu, peak)
    return seconds, cpu, peak


def show(name, seconds, cpu, peak):
    row(name, f"{seconds:.1f} s", f"{cpu:.1f} s", f"{peak:.2f} GB")


def five_thousand():
    """Predict 5,000 players by a model of 5,000: the median of five runs."""
    tiny, known, new = generated(300, 100, 8), generated(5000, 100, 6), generated(5000, 100, 7)
    run("`train`, 5,000 players", "train", known, "-o", "five")
    run(None, "predict", "five", tiny)  # compile
    seconds, cpu, peak = np.median([run(None, "predict", "five", new) for _ in range(5)], 0)
    show("`predict`, 5,000 players by that model", seconds, cpu, peak)


def predict():
    few, *_ = run(
        "`predict --json`, 10,000 players", "predict", "model", generated(10_000, 100, 3), "--json"
    )
    large = generated(100_000, 100, 2)
    many, _, peak = run("`predict --json`, 100,000 players", "predict", "model", large, "--json")
    long = generated(1, 1_000_000, 4)
    run("`predict`, one player with a million events", "predict", "model", long)
    five_thousand()
    return peak < 1.5 and many <= 11 * few


def train():
    large = generated(100_000, 100, 2)
    seconds, _, peak = run("`train`, 100,000 labelled players", "train", large, "-o", "big")
    classes = generated(1500, 100, 9, 500)
    waited, *_ = run("`evaluate`, 1,500 players in 500 classes", "evaluate", classes)
    return seconds < 300 and peak < 3 and waited < 120


def others():
    large, medium = generated(100_000, 100, 2), generated(10_000, 100, 3)
    run("`cluster --report`, 100,000 players", "cluster", large, "--report", "clusters.html")
    run("`similar --to`, 100,000 players", "similar", large, "--to", "simulated-2-7")
    run("`similar`, all pairs of 10,000 players", "similar", medium)
    run("`distances`, 10,000 players (0.8 GB on disk)", "distances", medium, "-o", "all.npy")
    return True


def main():
    parts = {part.__name__: part for part in (predict, train, others)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", type=parts.__getitem__, default=parts.values())
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        header("Command", "Time", "CPU", "Peak memory")
        small = generated(1000, 100, 1)
        run(None, "train", small, "-o", "model")
        run(None, "predict", "model", small)  # compile
        held = [part() for part in asked.parts]
    sys.exit(0 if all(held) else "A limit was exceeded.")


if __name__ == "__main__":
    main()
