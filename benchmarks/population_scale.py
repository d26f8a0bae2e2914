"""`learn`, `screen` and `segment` on large simulated logs. Exits 1 beyond a limit.

Usage: python benchmarks/population_scale.py [all]
       python benchmarks/population_scale.py million [FOLDER]

The first sets `learn` and `screen` of 100,000 players beside plain_screen.py; with `all`, three
more commands run too. The second screens and segments 250,000 players and a million, from Parquet
parts. It needs 12 GB of disk, and keeps the parts for the next run if given a folder.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from common import header, row

EVENTS, N_ACTIONS, STYLES = 100, 30, 5
FIELDS = "x", "y", "price"
OPTIONS = "--session", "session", *(word for field in FIELDS for word in ("--field", field))
COHORT, PARTS = 50_000, 5  # players who are made at once, and the parts that they share
MOST_RATIO = 1.5  # to the plain script's time
MOST_BYTES = 4e9
MOST_GROWTH = 1.15  # in the time for each event, from a quarter of the log to all of it


def simulated(n_players, seed):
    """Players of five styles, with two sessions each, a position and a price."""
    mixes = np.random.default_rng(0).dirichlet(np.full(N_ACTIONS, 2), STYLES).cumsum(1)
    rng, size = np.random.default_rng(seed), n_players * EVENTS
    owners, draws = np.repeat(np.arange(n_players), EVENTS), rng.random(size)
    tempos, strides = rng.lognormal(0, 0.3, (2, n_players))[:, owners]
    walks = (strides * rng.normal(size=(2, size))).reshape(2, -1, EVENTS).cumsum(2).reshape(2, -1)
    return pl.DataFrame(
        {
            "player": owners + seed * n_players,
            "session": np.arange(size) % EVENTS // (EVENTS // 2),
            "time": (tempos * rng.exponential(size=size)).cumsum().round(3),
            "action": sum(draws > mixes[owners % STYLES, a] for a in range(N_ACTIONS - 1)),
            "x": walks[0].round(2),
            "y": walks[1].round(2),
            "price": rng.integers(100, size=size),
        }
    )


def write_log(path, n_players, seed):
    simulated(n_players, seed).write_csv(path)


def write_parts(folder, n_players, seed):
    """Parts of a million rows in which players take turns, so that each spans several."""
    folder.mkdir()
    turns = np.arange(COHORT * EVENTS).reshape(COHORT, EVENTS).T.reshape(PARTS, -1)
    for cohort in range(n_players // COHORT):
        events = simulated(COHORT, seed + cohort)
        for number, rows in enumerate(turns, cohort * PARTS):
            events[rows].write_parquet(folder / f"part-{number:03}.parquet")


def generated(write, path, *arguments):
    """Write in another process, which gives its memory back."""
    if not path.exists():
        child = multiprocessing.get_context("spawn").Process(target=write, args=(path, *arguments))
        child.start()
        child.join()
    return path


def measured(name, n_players, *arguments):
    """Run Python, print a row, and return the seconds and the peak bytes of its process tree."""
    start, before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with tempfile.TemporaryFile() as errors:
        line = [sys.executable, *map(str, arguments)]
        child = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=errors)
        while child.poll() is None:
            with suppress(psutil.Error):
                tree = [child, *child.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            time.sleep(0.1)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"Failed: {' '.join(line)}\n{errors.read().decode()}")
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
    sizes = f"{n_players:,}", f"{n_players * EVENTS:,}"
    row(name, *sizes, f"{seconds:.1f} s", f"{cpu:.1f} s", f"{peak / 1e9:.2f} GB")
    return seconds, peak


def command(job, n_players, *arguments):
    return measured(f"`{job}`", n_players, "-m", "playprint", "actions", job, *arguments)


def small_model(folder):
    """A model of 5,000 players. Using it once compiles the kernels, which no row should time."""
    log, model = generated(write_log, folder / "small.csv", 5000, 1), folder / "small.model"
    for job in ("learn", log, *OPTIONS, "-o", model), ("screen", model, log):
        line = [sys.executable, "-m", "playprint", "actions", *map(str, job)]
        subprocess.run(line, capture_output=True, check=True)
    header("Command", "Players", "Events", "Time", "CPU time", "Peak memory")
    return model


def beside_the_plain_script(folder, more):
    size, model, table = 100_000, small_model(folder), ("-o", folder / "table.parquet")
    old, new = (generated(write_log, folder / f"{seed}.csv", size, seed) for seed in (1, 2))
    script = Path(__file__).with_name("plain_screen.py")
    plain = measured("The plain script", size, script, old, new, *FIELDS)[0]
    own = command("learn", size, old, *OPTIONS, "-o", model)[0]
    own += command("screen", size, model, new, *table)[0]
    for job in more:
        command(job, size, model, new, *table)
    print(f"\n`learn` and `screen` take {own / plain:.2f} times as long as the plain script.")
    return own / plain <= MOST_RATIO


def a_million(folder, kept):
    model, sizes, growths, peak = small_model(folder), (250_000, 1_000_000), {}, 0
    kept.mkdir(parents=True, exist_ok=True)
    logs = {size: generated(write_parts, kept / str(size), size, 2) for size in sizes}
    for job in "screen", "segment":
        runs = [command(job, n, model, logs[n], "-o", folder / "table.parquet") for n in sizes]
        (quarter, whole), peaks = zip(*runs, strict=True)
        growths[job], peak = whole / quarter, max(peak, *peaks)
    for job, growth in growths.items():
        print(f"\nFour times the events take `{job}` {growth:.1f} times as long.")
    return peak < MOST_BYTES and max(growths.values()) <= 4 * MOST_GROWTH


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        match arguments:
            case [] | ["all"]:
                more = ("segment", "score", "identify") if arguments else ()
                sys.exit(not beside_the_plain_script(Path(name), more))
            case ["million"] | ["million", _]:
                sys.exit(not a_million(Path(name), Path([*arguments, name][1])))
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
