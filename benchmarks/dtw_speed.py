"""DTW beside aeon, dtaidistance and tsdistances, on two threads each. Exits 1 below a floor.

Usage: python benchmarks/dtw_speed.py [LONG_LOG]
"""

import os

THREADS = 2
for variable in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = str(THREADS)

import sys  # noqa: E402

import numpy as np  # noqa: E402
import polars as pl  # noqa: E402
import pywt  # noqa: E402
from aeon.distances import dtw_pairwise_distance  # noqa: E402
from common import header, row, timed  # noqa: E402
from dtaidistance import dtw, dtw_ndim  # noqa: E402
from tsdistances import tsdistances  # noqa: E402

import playprint  # noqa: E402
from playprint.distances.measure import Measure  # noqa: E402
from playprint.distances.series import one_hot  # noqa: E402
from playprint.distances.tiles import Grid  # noqa: E402
from playprint.parallel import Workers  # noqa: E402

ROUNDS = 3
FLOORS = {"rows": 45, "joint": 15}


def by_rows(pairwise):
    def summed(series):
        return sum(np.asarray(pairwise([s[r] for s in series])) for r in range(len(series[0])))

    return summed


# aeon and tsdistances square the cost, so they fill the same tables with other numbers.
# tsdistances has no joint mode, and only its compiled module takes unequal lengths.
PEERS = {
    "rows": {
        "aeon": by_rows(
            lambda rows: dtw_pairwise_distance([r[None] for r in rows], n_jobs=THREADS)
        ),
        "dtaidistance": by_rows(
            lambda rows: dtw.distance_matrix_fast(rows, inner_dist="euclidean")
        ),
        "tsdistances": by_rows(lambda rows: tsdistances.dtw(rows, None, 1.0, True, "cpu")),
    },
    "joint": {
        "aeon": lambda series: dtw_pairwise_distance(series, n_jobs=THREADS),
        "dtaidistance": lambda series: dtw_ndim.distance_matrix_fast(
            [s.T.copy() for s in series], inner_dist="euclidean"
        ),
    },
}


def kernels():
    rng = np.random.default_rng(0)
    series = [rng.random((12, length)) for length in rng.integers(24, 38, 600)]
    lengths = np.array([s.shape[1] for s in series])
    cells = (lengths.sum() ** 2 - (lengths**2).sum()) / 2
    header("Mode", "playprint", "Cells a second a core", *PEERS["rows"], "Against the fastest")
    ratios = {}
    for mode, peers in PEERS.items():
        ours, theirs = np.inf, dict.fromkeys(peers, np.inf)
        for name in [*peers] * ROUNDS:  # in turns, so that a busy spell of the machine falls on all
            seconds, matrix = timed(
                lambda m=mode: playprint.dtw_distances(series, mode=m, n_jobs=THREADS), 3
            )
            ours = min(ours, seconds)
            peers[name](series[:8])  # compile
            seconds, other = timed(lambda peer=peers[name]: peer(series))
            theirs[name] = min(theirs[name], seconds)
            if name == "dtaidistance":
                np.testing.assert_allclose(matrix, other, rtol=1e-4)
        ratios[mode] = min(theirs.values()) / ours
        rate = cells * (12 if mode == "rows" else 1) / ours / THREADS
        times = (f"{theirs[name]:.2f} s" if name in theirs else "n/a" for name in PEERS["rows"])
        row(
            f"`{mode}`",
            f"{ours:.3f} s",
            f"{rate / 1e9:.2f} billion",
            *times,
            f"{ratios[mode]:.0f}x",
        )
    return all(ratios[mode] >= floor for mode, floor in FLOORS.items())


def peer_pipeline(path, pairwise):
    """Polars, PyWavelets to 32 columns, a peer's DTW on each row, and the nearest neighbour."""
    frame = pl.read_csv(path).sort("time", maintain_order=True)
    frame = frame.with_columns(code=pl.col("action").rank("dense") - 1)
    players = frame.group_by("player").agg("code", pl.first("label"))
    identity, series = np.eye(frame["code"].max() + 1), []
    for codes in players["code"]:
        size = max(32, 1 << (len(codes) - 1).bit_length())
        matrix = identity[:, codes.to_numpy()[np.arange(size) * len(codes) // size]]
        series.append(
            pywt.wavedec(matrix, "haar", level=size.bit_length() - 6)[0] / (size / 32) ** 0.5
        )
    distances = pairwise([np.ascontiguousarray(s) for s in series])
    np.fill_diagonal(distances, np.inf)
    labels = players["label"].to_numpy()
    return (labels[distances.argmin(axis=1)] == labels).mean()


def whole_job(path):
    def ours():
        log = playprint.read_log(path)
        result = playprint.evaluate(log, method="haar-dtw", cv="loo", n_jobs=THREADS)
        return result.methods["haar-dtw"].accuracy

    header("File to leave-one-out accuracy", "Time", "Accuracy", "Against playprint")
    base, accuracy = timed(ours, 3)
    row("playprint", f"{base:.2f} s", f"{accuracy:.3f}", "")
    for name, peer in PEERS["rows"].items():
        seconds, accuracy = timed(lambda p=peer: peer_pipeline(path, p))
        row(
            f"Polars, PyWavelets, {name}",
            f"{seconds:.1f} s",
            f"{accuracy:.3f}",
            f"{seconds / base:.0f}x",
        )


def reduction(path):
    sequences = playprint.read_log(path).sequences[:128]

    def distances(method, mode):
        return lambda: playprint.player_distances(
            sequences, method=method, mode=mode, n_jobs=THREADS
        )

    def tables():
        return Grid(Measure("dtw"), one_hot(sequences)).matrix(Workers(THREADS))

    header(f"All pairs of {len(sequences)} players", "`haar-dtw`", "Unreduced", "Saving")
    for name, mode, unreduced, repeats in (
        ("`rows`, by tables", "rows", tables, 1),
        ("`rows`, by runs, as `dtw` does", "rows", distances("dtw", "rows"), 3),
        ("`joint`", "joint", distances("dtw", "joint"), 2),
    ):
        reduced, full = timed(distances("haar-dtw", mode), 5)[0], timed(unreduced, repeats)[0]
        row(name, f"{reduced:.3f} s", f"{full:.3f} s", f"{full / reduced:.1f}x")


if __name__ == "__main__":
    held = kernels()
    for log_path in sys.argv[1:]:
        whole_job(log_path)
        reduction(log_path)
    sys.exit(0 if held else "A floor was missed.")
