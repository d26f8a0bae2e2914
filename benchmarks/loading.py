"""Time `read_log` on clean CSV and nested JSON Lines files, beside a bare Polars read and sort.

Exits 1 if any file takes more than twice as long as Polars does.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import header, row

from playprint import read_log

MOST_RATIO = 2.0
CSV_FILES = {
    "in time order, Unix milliseconds": ("time", "milliseconds"),
    "by player, ISO dates": ("player", "iso"),
    "by player, decimal seconds": ("player", "decimal"),
    "shuffled, decimal seconds": ("shuffled", "decimal"),
}
JSON_FILES = {
    "JSON Lines, nested": "nested",
    "JSON Lines, Mixpanel's shape": "mixpanel",
    "JSON Lines, Firebase's shape": "firebase",
}
KEYS = {
    "csv": ("player", "time"),
    "nested": (pl.col("user").struct["id"], "timestamp"),
    "mixpanel": (pl.col("properties").struct["distinct_id"], pl.col("properties").struct["time"]),
    "firebase": ("user_pseudo_id", "event_timestamp"),
}


def simulate(order, n_events):
    """Simulated events: a hundred a player on average, 30 actions and 3 labels."""
    random = np.random.default_rng(0)
    players = random.integers(0, max(n_events // 100, 1), n_events)
    events = pl.DataFrame(
        {
            "player": players,
            "time": random.integers(0, 10**9, n_events),
            "action": random.integers(0, 30, n_events),
            "label": players % 3,
        }
    )
    if order == "shuffled":
        return events
    return events.sort("time" if order == "time" else ["player", "time"])


def write_csv(path, order, spelling, n_events):
    unix = pl.col("time") + 1_772_352_000_000
    times = {
        "milliseconds": unix,
        "iso": unix.cast(pl.Datetime("ms")),
        "decimal": pl.col("time") / 1000,
    }
    simulate(order, n_events).lazy().select(
        player=pl.format("player{}", "player"),
        time=times[spelling],
        action=pl.format("action{}", "action"),
        label=pl.format("type{}", "label"),
    ).sink_csv(path, datetime_format="%Y-%m-%dT%H:%M:%S%.3fZ")


def write_json(path, shape, n_events):
    player, action = pl.format("player{}", "player"), pl.format("action{}", "action")
    unix, level = pl.col("time") + 1_772_352_000_000, pl.col("time") % 40
    x, y = pl.col("time") % 9973 / 7, pl.col("time") % 8191 / 8
    device = pl.struct(os=pl.lit("Android"), model=pl.format("model{}", pl.col("player") % 50))

    def pair(key, text=None, whole=None):
        text, whole = pl.lit(text, pl.String), pl.lit(None, pl.Int64) if whole is None else whole
        return pl.struct(key=pl.lit(key), value=pl.struct(string_value=text, int_value=whole))

    shapes = {
        "nested": {
            "timestamp": unix.cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
            "user": pl.struct(id=player, device=device),
            "event": pl.struct(name=action, level=level, position=pl.struct(x=x, y=y)),
        },
        "mixpanel": {
            "event": action,
            "properties": pl.struct(
                pl.int_range(pl.len()).hash().cast(pl.String).alias("$insert_id"),
                time=unix / 1000,
                distinct_id=player,
                level=level,
                x=x,
                y=y,
                device=device,
            ),
        },
        "firebase": {
            "event_timestamp": (unix * 1000).cast(pl.String),
            "event_name": action,
            "event_params": pl.concat_list(pair("level", whole=level), pair("mode", "ranked")),
            "user_pseudo_id": player,
            "device": device,
        },
    }
    simulate("time", n_events).lazy().select(**shapes[shape]).sink_ndjson(path)


def peak_gigabytes():
    """This process's peak resident memory, where Linux reports it."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((int(line.split()[1]) * 1024e-9 for line in lines if "VmHWM" in line), float("nan"))


def measure(reader, path, shape):
    start, start_cpu = time.perf_counter(), time.process_time()
    if reader == "polars":
        read = pl.read_csv if shape == "csv" else pl.read_ndjson
        n_events = read(path).sort(*KEYS[shape]).height
    else:
        n_events = len(read_log(path).sequences.codes)
    return time.perf_counter() - start, peak_gigabytes(), n_events, time.process_time() - start_cpu


def measure_afresh(reader, path, shape):
    """Measure in a new process, so that the peak memory is this read's alone."""
    command = [sys.executable, __file__, "--measure", reader, str(path), shape]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def files(path, options):
    """Write each file in turn, and describe it."""
    for title, (order, spelling) in CSV_FILES.items() if options.events else ():
        write_csv(path, order, spelling, options.events)
        yield f"CSV, {title}", "csv", options.events
    for title, shape in JSON_FILES.items() if options.json_events else ():
        write_json(path, shape, options.json_events)
        yield title, shape, options.json_events


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="in CSV; 0 skips it")
    parser.add_argument("--json-events", type=int, default=1_000_000, help="0 skips JSON")
    parser.add_argument("--repeats", type=int, default=2, help="the fastest run counts")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(*options.measure)))
        return 0
    header("File", "`read_log`", "Polars", "Ratio", "In CPU seconds", "Peak memory", "Polars' peak")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "events"
        for title, shape, n_events in files(path, options):
            runs = [
                [measure_afresh(reader, path, shape) for reader in ("playprint", "polars")]
                for _ in range(options.repeats)
            ]
            ours, bare = map(min, zip(*runs, strict=True))
            met &= ours[0] <= MOST_RATIO * bare[0] and ours[2] == n_events
            times = (f"{ours[0]:.1f} s", f"{bare[0]:.1f} s", f"{ours[0] / bare[0]:.2f}")
            cpu = f"{ours[3]:.1f} / {bare[3]:.1f} = {ours[3] / bare[3]:.2f}"
            row(title, *times, cpu, f"{ours[1]:.2f} GB", f"{bare[1]:.2f} GB")
    if not met:
        print(f"Missed: every event is to be read, within {MOST_RATIO:g} times Polars' time.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
