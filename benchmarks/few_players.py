"""False alarms and power with eight games a side, on the maze, with simulated players.

python benchmarks/few_players.py

Each trial draws eight of the simulated players that a model was fitted on, and eight of a
candidate's. The games are of uneven length, and the avatar is one pixel among four ghosts.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import header, row

from playprint import HumanLikeness
from playprint.games.maze import FIXED
from playprint.games.play import record
from playprint.jobs.likeness.measure import PlayerRecording, measure
from playprint.judging.judge import Judge
from playprint.judging.typicality import Typicality
from playprint.parallel import workers
from playprint.video.batch import threads_each
from playprint.video.recordings import find_recordings

POOL = 40
SIDE = 8
CANDIDATES = {"simulated": (POOL, 200), "state-machine": (16, 20), "neat": (16, 20)}


def trial(sides, seed):
    rng = np.random.default_rng(seed)
    drawn, candidate = ([side[i] for i in rng.permutation(len(side))[:SIDE]] for side in sides)
    verdict, ranks = Judge(drawn, candidate).verdict(seed), Typicality(drawn).rank(candidate)[0]
    lowest = (ranks <= 1.5 / (SIDE + 1)).mean()
    return verdict.p_value <= 0.05, verdict.sample_auroc, verdict.likeness, ranks.mean(), lowest


def main(scratch):
    record(FIXED, scratch / "humans", agent="simulated", episodes=POOL, random_state=0)
    reference = HumanLikeness().fit(scratch / "humans")._fitted()
    features = reference.features
    humans = [features.sample(human) for human in reference.humans]
    header(
        *("Candidate", "Trials", "p <= 0.05", "Mean recording AUROC", "Mean likeness"),
        *("Mean typicality", "Unusual"),
    )
    with workers() as pool, threads_each(1, 1):
        for name, (games, trials) in CANDIDATES.items():
            record(FIXED, scratch / name, agent=name, episodes=games, random_state=1)
            jobs = [PlayerRecording(r, n) for n, r in enumerate(find_recordings(scratch / name))]
            measured = pool.map(measure, reference.meter, jobs)
            others = [features.sample(each.windows) for each in measured]
            means = np.mean(list(pool.map(trial, (humans, others), range(trials))), 0)
            figures = (f"{mean:.2f}" for mean in means[1:4])
            row(name, trials, f"{means[0]:.1%}", *figures, f"{means[4]:.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
