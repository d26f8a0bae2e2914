"""What the network adds to the tracks, untrained and trained, on the hardest sets.

    python benchmarks/ablation.py VIDEO [--steps 200]

VIDEO holds `overcooked` and `overcooked-clones`. The network's features are those that format 1
judged by: its errors and its state. Each human is seen by the network that did not train on them.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from unittest import mock

from common import header, row

from playprint import HumanLikeness
from playprint.features.footage.feature_set import root_mean
from playprint.features.footage.windows import Windows
from playprint.jobs.likeness import train
from playprint.judging.samples import Sample
from playprint.network.predictor import seeded, weights_of
from playprint.store.earlier.video.latent import latent
from playprint.store.earlier.video.two_networks import TwoNetworks, joined
from playprint.video.frame_cache import frame_cache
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


def measured(reference, folder, views_of):
    """For each recording: its player, its tracks' rows, and two networks' rows in each view."""
    features, trained, found = reference.features, reference.networks, []
    untrained = replace(trained, weights=[weights_of(seeded(trained.architecture))] * 2)
    recordings = find_recordings(folder)
    players = sorted({recording.player for recording in recordings})

    def cut(beats):
        return Windows.of(beats, features.timing.window).motion

    for recording in recordings:
        with frame_cache() as cache:
            reading = features.read(Footage.open(recording), cache)
            latents = [
                {
                    view: root_mean(cut(latent(networks, view, reading.cached, features.timing)[1]))
                    for view in views_of(recording)
                }
                for networks in (untrained, trained)
            ]
        found.append((players.index(recording.player), features.pool(cut(reading.motion)), latents))
    return found


def samples(found, with_tracks, network):
    for player, tracks, latents in found:
        own = dict.fromkeys(latents[0]) if network is None else latents[network]
        yield Sample(player, joined(tracks[:, : None if with_tracks else 0], own))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("video", type=Path)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--jobs", type=int)
    asked = parser.parse_args()
    humans = asked.video / "overcooked-clones" / "humans"
    with mock.patch.object(train, "_network_split", wraps=train._network_split) as split:
        reference = HumanLikeness(max_steps=asked.steps, n_jobs=asked.jobs).fit(humans)._fitted()
    first = {human.recording.player for human in split.call_args_list[0].args[0]}
    with reference.meter.threads_each(1, 1):
        people = measured(reference, humans, lambda r: [int(r.player in first)])
        others = {name: measured(reference, asked.video / name, lambda r: [0, 1]) for name in SETS}
        print(f"The networks took {reference.networks.steps} steps.")
        header("Features", *(f"`{Path(name).name}`: likeness, recording AUROC, p" for name in SETS))
        for words, choice in CHOICES.items():
            verdicts = [
                TwoNetworks.judge(*(list(samples(s, *choice)) for s in (people, found))).verdict(0)
                for found in others.values()
            ]
            row(
                words,
                *(f"{v.likeness:.2f}, {v.sample_auroc:.3f}, {v.p_value:.3f}" for v in verdicts),
            )


if __name__ == "__main__":
    main()
