"""The paper's grey against gradient images, with its own network, trained for as long as you have.

    python benchmarks/paper_images.py FOLDER STATE --steps 1000

FOLDER holds `humans` and the candidates. Both networks are kept in the file STATE, so a later run
with more steps goes on from there. They learn from half of the human players, and the other half
gives the baseline. The recipe is the paper's but for its batch of 64, a step of which takes a CPU
twenty seconds.
"""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from common import header, row

from playprint import read_frames
from playprint.network import build_network
from playprint.store.earlier.video.frames import resize
from playprint.video.prepare import network_images
from playprint.video.recordings import find_recordings

KINDS = ("gray", "gradient")
CLIP = 10


def images(recordings, most=None):
    """For each kind of image, a (frames, 1, 64, 64) tensor of bytes for each recording."""
    small = [
        np.stack([resize(frame) for frame in islice(read_frames(recording.location), most)])
        for recording in recordings
    ]
    return {
        kind: [torch.from_numpy(network_images(frames, kind))[:, None] for frames in small]
        for kind in KINDS
    }


def train(networks, recordings, asked):
    optimisers = {k: torch.optim.Adam(n.parameters(), 1e-4, eps=1e-6) for k, n in networks.items()}
    done = 0
    if asked.state.exists():
        done, states = torch.load(asked.state)
        for kind, (weights, moments) in states.items():
            networks[kind].load_state_dict(weights)
            optimisers[kind].load_state_dict(moments)
    videos = images(recordings) if done < asked.steps else {}
    for step in range(done, asked.steps):
        for kind, network in networks.items():
            rng, clips = np.random.default_rng(step), []  # the same clips for both kinds
            for index in rng.integers(len(recordings), size=asked.batch):
                video, stride = videos[kind][index], rng.choice([1, 5], p=[5 / 6, 1 / 6])
                start = rng.integers(len(video) - stride * CLIP)
                clips.append(video[start::stride][: CLIP + 1] / 255)
            batch = torch.stack(clips)
            optimisers[kind].zero_grad()
            torch.nn.functional.mse_loss(network(batch[:, :-1]), batch[:, 1:]).backward()
            optimisers[kind].step()
        if (step + 1) % 10 == 0:
            states = {k: (n.state_dict(), optimisers[k].state_dict()) for k, n in networks.items()}
            torch.save((step + 1, states), asked.state.with_suffix(".part"))
            asked.state.with_suffix(".part").replace(asked.state)
    return max(done, asked.steps)


def errors(network, video):
    """Equation 3 of the paper, for each frame but the first."""
    count = (len(video) - 1) // CLIP * CLIP
    inputs, targets = (video[start : start + count] / 255 for start in (0, 1))
    with torch.no_grad():
        clips = inputs.view(-1, CLIP, *video.shape[1:]).split(2)
        predicted = torch.cat([network(part) for part in clips]).flatten(0, 1)
    return (predicted - targets).flatten(1).norm(dim=1).numpy()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("state", type=Path)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--most", type=int, default=10, help="recordings to score of each set")
    parser.add_argument("--frames", type=int, default=151, help="to score of each recording")
    asked = parser.parse_args()
    humans = find_recordings(asked.folder / "humans")
    teachers = sorted({recording.player for recording in humans})[::2]
    networks = {}
    for kind in KINDS:
        torch.manual_seed(0)
        networks[kind] = build_network("paper")
    steps = train(networks, [r for r in humans if r.player in teachers], asked)
    sets = {"humans": [r for r in humans if r.player not in teachers]}
    for folder in sorted(asked.folder.iterdir()):
        if folder.is_dir() and folder.name != "humans":
            sets[folder.name] = find_recordings(folder)
    header("Set", "Images", "Steps", "Mean error", "Regularity", "Its standard error", "Gap")
    baseline = {}
    for name, recordings in sets.items():
        # As many of each level, which recordings are named after.
        by_level = sorted(recordings, key=lambda recording: recording.location.name)
        picks = ((np.arange(asked.most) + 0.5) * len(by_level) / asked.most).astype(int)
        for kind, videos in images([by_level[i] for i in np.unique(picks)], asked.frames).items():
            series = [errors(networks[kind], video) for video in videos]
            scores = np.array([1 - (e - e.min()).mean() / e.max() for e in series])
            gap = abs(scores.mean() - baseline.setdefault(kind, scores.mean()))
            spread = scores.std(ddof=1) / np.sqrt(len(scores))
            figures = (np.concatenate(series).mean(), scores.mean(), spread, gap)
            row(f"`{name}`", kind, steps, *(f"{figure:.3f}" for figure in figures))


if __name__ == "__main__":
    main()
