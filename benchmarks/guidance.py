"""Tells, distance, the gate and the running score on recorded play.

    python benchmarks/guidance.py FOLDER [--people FOLDER] [--model FILE]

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
from playprint.jobs.likeness.score import measure_all
from playprint.jobs.likeness.verdicts import judged
from playprint.jobs.likeness.watch import Watcher
from playprint.judging.distance import HumanSpread, change
from playprint.parallel import workers
from playprint.video.recordings import find_recordings

CONTROL = "other-humans"


def players(recordings):
    return sorted({each.recording.player for each in recordings})


def of(recordings, chosen):
    return [each for each in recordings if each.recording.player in chosen]


def measurer(reference):
    """A function from recordings to their distance."""
    spread = HumanSpread.of(reference.scaled(reference.humans))
    return lambda recordings: spread.distance(reference.scaled([r.windows for r in recordings]))


def ranking(reference, sets):
    found = {name: judged(reference, name, own, 0, 0)[0] for name, own in sets.items()}
    distance = measurer(reference)
    header("Candidate", "Distance (95% interval)", "Of 2 players", "Of 1 recording each", "Tells")
    rng = np.random.default_rng(0)
    for name in sorted(sets, key=lambda name: found[name].distance):
        own, each = sets[name], found[name]
        pairs = [of(own, pair) for pair in combinations(players(own), 2)]
        singles = [[rng.choice(of(own, [p])) for p in players(own)] for _ in range(20)]
        means = (f"{np.mean([distance(r).value for r in part]):.2f}" for part in (pairs, singles))
        low, high = each.distance_interval
        row(f"`{name}`", f"{each.distance:.2f} ({low:.2f} to {high:.2f})", *means, len(each.tells))
    for name, each in found.items():
        print(f"\n{name}:", *(tell.text for tell in each.tells), sep="\n  ")


def builds(reference, sets):
    header("Baseline", *(f"`{name}`" for name in sets), "Its own halves: `further`")
    distance = measurer(reference)
    for baseline, own in sets.items():
        others = (
            None if each is own else change(distance(own), distance(each)) for each in sets.values()
        )
        changes, everyone, verdicts = (
            [c.verdict if c else "" for c in others],
            players(own),
            Counter(),
        )
        for half in combinations(everyone, len(everyone) // 2):
            old, new = of(own, half), of(own, set(everyone) - set(half))
            verdicts[change(distance(old), distance(new)).verdict] += 1
        row(f"`{baseline}`", *changes, f"{verdicts['further']} of {verdicts.total()}")


def running(watcher, recordings):
    """The score of every window, without decoding the recordings again to push their frames."""
    return [watcher._scorer(r.windows.take([n])) for r in recordings for n in range(len(r.windows))]


def watching(reference, sets):
    people, fps = sets[CONTROL], sets[CONTROL][0].capture.fps
    header(f"`watch` against `{CONTROL}`", "AUROC of a window: typicality", "Trained judge")
    plain = Watcher(reference, fps)
    usual = running(plain, people)
    for name in sorted(set(sets) - {CONTROL}):
        everyone = players(sets[name])
        examples, new = (of(sets[name], everyone[start::2]) for start in (0, 1))
        trained = Watcher(reference, fps, [each.windows for each in examples])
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
    parser.add_argument("--people", type=Path, help=f"other people, if not FOLDER/{CONTROL}")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    humans = options.folder / "humans"
    model = (
        playprint.load(options.model) if options.model else playprint.HumanLikeness().fit(humans)
    )
    sources = {p.name: p for p in sorted(options.folder.iterdir()) if p.is_dir() and p != humans}
    if options.people:
        sources[CONTROL] = options.people
    found = {name: find_recordings(path) for name, path in sources.items()}
    reference = model._fitted()
    with workers() as pool, reference.meter.threads_each(1, 1):
        sets = measure_all(reference, sources, found, 1, pool)
        ranking(reference, sets)
        builds(reference, sets)
        if CONTROL in sets:
            watching(reference, sets)


if __name__ == "__main__":
    main()
