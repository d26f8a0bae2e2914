"""What the network adds to the tracks, untrained and trained, on the hardest sets.

    python benchmarks/ablation.py VIDEO [--steps 200]

VIDEO holds `overcooked` and `overcooked-clones`. The network's features are those that format 1
judged by: its errors and its state. Each human is seen by the network that did not train on them.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np
from common import header, row

from playprint import HumanLikeness
from playprint.jobs.likeness import cross_fit
from playprint.jobs.likeness.feature_set import root_mean
from playprint.jobs.likeness.windows import cut
from playprint.judging.judge import judge
from playprint.judging.samples import Sample
from playprint.network.predictor import seeded, weights_of
from playprint.network.trained import Networks
from playprint.video.frame_cache import frame_cache
from playprint.video.frames import read_capture
from playprint.video.prepare import Footage
from playprint.video.recordings import find_recordings

SETS = ("overcooked-clones/clone-memory", "overcooked/other-humans")
CHOICES = {
    "Tracks alone (the product)": (True, None),
    "Untrained network alone": (False, 0),
    "Trained network alone": (False, 1),
    "Tracks and untrained network": (True, 0),
    "Tracks and trained network": (True, 1),
}


def measured(extractor, folder, views_of):
    """For each view of each recording: its player, the view, and its three kinds of rows."""
    timing, architecture, found = extractor.timing, extractor.architecture, []
    untrained = Networks(architecture, [weights_of(seeded(architecture))], "cpu")
    recordings = find_recordings(folder)
    players = sorted({recording.player for recording in recordings})
    for recording in recordings:
        footage = Footage(recording.location, read_capture(recording.location))
        with frame_cache() as cache:
            reading = extractor.features.read(extractor.preparation, timing, footage, cache)

            def latent(networks, number, cached=reading.cached):
                beats = networks.features(number, cached, timing.beat, timing.span)[1]
                return root_mean(cut(beats, timing.window))

            tracks, naive = (
                extractor.features.pool(cut(reading.motion, timing.window)),
                latent(untrained, 0),
            )
            for view in views_of(recording):
                latents = naive, latent(extractor.networks, view)
                found.append((players.index(recording.player), view, tracks, latents))
    return found


def samples(found, with_tracks, network):
    for player, view, tracks, latents in found:
        own = tracks[:, :0] if network is None else latents[network]
        yield Sample(
            player, np.hstack([tracks[:, : None if with_tracks else 0], own]), view, own.shape[1]
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("video", type=Path)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--jobs", type=int)
    asked = parser.parse_args()
    humans = asked.video / "overcooked-clones" / "humans"
    with mock.patch.object(cross_fit, "_network_split", wraps=cross_fit._network_split) as split:
        reference = HumanLikeness(max_steps=asked.steps, n_jobs=asked.jobs).fit(humans)._fitted()
    first = {human.recording.player for human in split.call_args_list[0].args[0]}
    with reference.extractor.threads_each(1, 1):
        people = measured(reference.extractor, humans, lambda r: [int(r.player in first)])
        others = {
            name: measured(reference.extractor, asked.video / name, lambda r: [0, 1])
            for name in SETS
        }
        print(f"The networks took {reference.steps} steps.")
        header("Features", *(f"`{Path(name).name}`: likeness, recording AUROC, p" for name in SETS))
        for words, choice in CHOICES.items():
            verdicts = [
                judge(list(samples(people, *choice)), list(samples(found, *choice)), 0)
                for found in others.values()
            ]
            row(
                words,
                *(f"{v.likeness:.2f}, {v.sample_auroc:.3f}, {v.p_value:.3f}" for v in verdicts),
            )


if __name__ == "__main__":
    main()
