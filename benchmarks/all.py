"""Run every benchmark in turn. Exits 1 if any misses a floor or fails.

Usage: python benchmarks/all.py [DATA]

DATA holds `actions/`, a folder of logs; `video/overcooked/` and `video/overcooked-clones/`, folders
of sets of recordings; and, if you have them, the `trials/` of population.py, screening.py and
hunting.py. Without it, only the benchmarks that make their own data run. Copies of videos and long
training are kept in `build/`.
"""

import shlex
import subprocess
import sys
from pathlib import Path

KEPT = Path(__file__).parents[1] / "build"
PARTS = ("actions", "video/overcooked", "video/overcooked-clones")


def commands(data):
    logs = [data / "actions"] if data else []
    yield "dtw_speed.py", *(path for folder in logs for path in folder.glob("*-long.*"))
    for script in ("network", "loading", "scale", "population_scale", "watch", "few_players"):
        yield (f"{script}.py",)
    yield "population_scale.py", "million"
    for script in ("accuracy", "paper", "neighbors", "clusters"):
        yield f"{script}.py", *logs
    yield from [("video_scale.py",), ("video_scale.py", "small")]
    yield from [("maze.py", part) for part in ("agents", "likeness", "captures")]
    if data:
        video, overcooked, clones = (data / part for part in ("video", *PARTS[1:]))
        yield "bots.py", *logs
        if (data / "trials").is_dir():
            for script in ("population", "screening", "hunting"):
                yield f"{script}.py", data / "trials"
        yield "capture.py", video, KEPT / "copies"
        if (video / "freedoom").is_dir():
            yield "first_person.py", video / "freedoom", "--keep", KEPT / "first-person"
        yield "ablation.py", video
        yield "guidance.py", overcooked
        yield "guidance.py", clones, "--people", overcooked / "other-humans"
        yield "paper_images.py", overcooked, KEPT / "paper-images.pt"
        for job in ("train", "score"):
            yield "video_scale.py", job, overcooked / "humans"


def main(data=None):
    if data and not all(Path(data, part).is_dir() for part in PARTS):
        sys.exit(__doc__)
    KEPT.mkdir(exist_ok=True)
    failed = []
    for script, *arguments in commands(data and Path(data)):
        line = shlex.join([f"benchmarks/{script}", *map(str, arguments)])
        print(f"\n# python {line}", flush=True)
        path = Path(__file__).with_name(script)
        if subprocess.run([sys.executable, path, *arguments], check=False).returncode:
            failed.append(line)
    if failed:
        sys.exit("Missed a floor or failed: " + "; ".join(failed))


if __name__ == "__main__":
    main(*sys.argv[1:])
