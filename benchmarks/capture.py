"""Whether the verdict follows the play and not the capture, on Overcooked.

    python benchmarks/capture.py VIDEO COPIES [--only NAME ...]

VIDEO holds `overcooked` and `overcooked-clones`. Copies under other captures, and with a scrolling
camera, are written to COPIES as they are needed, and are kept for the next run.
"""

import argparse
import time
from pathlib import Path

from common import header, row
from copies import copy_folder

from playprint import HumanLikeness
from playprint.errors import figure

FOUR = ("wrapper", "desktop", "stream", "washed")
OTHERS = ("mjpeg", "mpeg4", "vp9", "gamma", "25fps")
PEOPLE = "other-humans"

# A trial's training set and candidates. Each is a set's name, after the copies to make of it.
TRIALS = {
    "plain": ("humans", [PEOPLE, "paced", "greedy", "random"]),
    "four": ("humans", [f"{capture}/{name}" for name in (PEOPLE, "paced") for capture in FOUR]),
    "others": ("humans", [f"{capture}/{PEOPLE}" for capture in OTHERS]),
    "stream": ("stream/humans", [PEOPLE, "paced"]),
    "camera": ("follow-desktop/humans", [f"follow-wrapper/{PEOPLE}", "follow-wrapper/paced"]),
    "clones": ("clones:humans", ["clones:clone", "clones:clone-memory", PEOPLE]),
}


def folder(name, asked):
    """A set's folder, such as that of `follow-wrapper/paced`: followed, and then re-captured."""
    if name.startswith("clones:"):
        return asked.video / "overcooked-clones" / name.removeprefix("clones:")
    if "/" not in name:
        return asked.video / "overcooked" / name
    steps, base = name.split("/")
    if not (asked.copies / name).exists():
        before, _, last = steps.rpartition("-")
        copy_folder(
            folder(f"{before}/{base}" if before else base, asked), asked.copies / name, last
        )
    return asked.copies / name


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("video", type=Path)
    parser.add_argument("copies", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(TRIALS), default=list(TRIALS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    asked = parser.parse_args()
    header(
        *("Trained on", "Scored", "Likeness", "Recording AUROC", "p", "Unusual", "Distance"),
        *("Tells", "AUROC, 1 frame", "Warnings"),
    )
    models, notes = {}, []
    for humans, candidates in (TRIALS[name] for name in asked.only):
        if humans not in models:
            source, began = folder(humans, asked), time.process_time()
            models[humans] = HumanLikeness(random_state=asked.seed, n_jobs=asked.jobs).fit(source)
            controls = models[humans].summary_["controls"]
            notes.append(f"{humans}: {time.process_time() - began:.0f} CPU seconds, {controls}")
        for name in candidates:
            result = models[humans].compare(folder(name, asked))
            (c,) = result.candidates
            unusual = sum(recording.typicality <= 0.1 for recording in c.recordings)
            row(
                *(f"`{humans}`", f"`{name}`", figure(c.human_likeness)),
                *(figure(c.recording_auroc, 3), figure(c.p_value, 4)),
                *(f"{unusual} of {len(c.recordings)}", figure(c.distance), len(c.tells)),
                *(figure(c.single_frame_auroc), len(result.warnings)),
            )
            notes += [*result.warnings, *(f"{name}: {tell.text}" for tell in c.tells[:3])]
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
