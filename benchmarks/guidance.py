"""Tells, distance, the gate and the running score on recorded play.

    python benchmarks/guidance.py FOLDER [--model FILE]

Trains on FOLDER/humans, unless given that model, and scores every other sub-folder of FOLDER.
"""

import argparse
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
from common import header, row
from sklearn.metrics import roc_auc_score

import playprint
from playprint.likeness.compare import measure_all
from playprint.likeness.devices import threads_each
from playprint.likeness.verdicts import guidance
from playprint.likeness.watcher import Watcher
from playprint.parallel import workers
from playprint.video.recordings import find_recordings

CONTROL = "other-humans"


def players(recordings):
    return sorted({each.recording.player for each in recordings})


def of(recordings, chosen):
    return [each for each in recordings if each.recording.player in chosen]


def ranking(reference, sets):
    found = guidance(reference, sets, None, 0)
    header("Candidate", "Distance (95% interval)", "Of 2 players", "Of 1 recording each", "Tells")
    rng = np.random.default_rng(0)
    for name in sorted(sets, key=lambda name: found[name].distance):
        own, each = sets[name], found[name]
        pairs = [of(own, pair) for pair in combinations(players(own), 2)]
        singles = [[rng.choice(of(own, [p])) for p in players(own)] for _ in range(20)]
        fewer = (guidance(reference, dict(enumerate(part)), None, 0) for part in (pairs, singles))
        means = (f"{np.mean([g.distance for g in part.values()]):.2f}" for part in fewer)
        low, high = each.distance_interval
        row(f"`{name}`", f"{each.distance:.2f} ({low:.2f} to {high:.2f})", *means, len(each.tells))
    for name, each in found.items():
        print(f"\n{name}:", *(tell.text for tell in each.tells), sep="\n  ")


def builds(reference, sets):
    header("Baseline", *(f"`{name}`" for name in sets), "Its own halves: `further`")
    for baseline, own in sets.items():
        changes = (each.change or "" for each in guidance(reference, sets, baseline, 0).values())
        everyone, verdicts = players(own), Counter()
        for half in combinations(everyone, len(everyone) // 2):
            halves = {"old": of(own, half), "new": of(own, set(everyone) - set(half))}
            verdicts[guidance(reference, halves, "old", 0)["new"].change] += 1
        row(f"`{baseline}`", *changes, f"{verdicts['further']} of {verdicts.total()}")


def running(watcher, recordings):
    """Each recording's score at the end of every window."""
    scores = []
    for each in recordings:
        watcher.reset()
        found = [watcher.push(frame) for frame in playprint.read_frames(each.recording.location)]
        span = round(watcher.window_seconds * each.capture.fps)
        scores += [score for score in found[span::span] if score is not None]
    return scores


def watching(reference, sets):
    people, fps = sets[CONTROL], sets[CONTROL][0].capture.fps
    header(f"`watch` against `{CONTROL}`", "AUROC of a window: typicality", "Trained judge")
    plain = Watcher(reference, fps)
    usual = running(plain, people)
    for name in sorted(set(sets) - {CONTROL}):
        everyone = players(sets[name])
        examples, new = (of(sets[name], everyone[start::2]) for start in (0, 1))
        trained = Watcher(reference, fps, [view for each in examples for view in each.views])
        areas = []
        for watcher, humans in ((plain, usual), (trained, running(trained, people))):
            agent = running(watcher, new)
            areas.append(roc_auc_score([1] * len(humans) + [0] * len(agent), humans + agent))
        row(f"`{name}`", *(f"{area:.2f}" for area in areas))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    humans = options.folder / "humans"
    model = (
        playprint.load(options.model) if options.model else playprint.HumanLikeness().fit(humans)
    )
    sources = {p.name: p for p in sorted(options.folder.iterdir()) if p.is_dir() and p != humans}
    found = {name: find_recordings(path) for name, path in sources.items()}
    with workers() as pool, threads_each(1, 1):
        reference = model._fitted()
        sets = measure_all(reference, sources, found, 1, pool)
        ranking(reference, sets)
        builds(reference, sets)
        if CONTROL in sets:
            watching(reference, sets)


if __name__ == "__main__":
    main()
