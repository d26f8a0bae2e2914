"""How well `cluster`, with its defaults, finds the labels that it never sees.

Usage: python benchmarks/clusters.py [DATA/actions]
"""

import sys

import numpy as np
from common import header, logs, row
from sklearn.metrics import adjusted_rand_score

import playprint


def clustered(log):
    """The result, and its adjusted Rand index with the labels."""
    result = playprint.cluster(log)
    found = {member.player: member.cluster for member in result.players}
    return result, adjusted_rand_score(log.labels, [found[player] for player in log.players])


if __name__ == "__main__":
    header("Log", "Classes", "Clusters", "Silhouette", "Stability", "Index", "In two random halves")
    for name, log in logs(sys.argv[1] if sys.argv[1:] else None):
        result, index = clustered(log)
        chosen = next(each for each in result.counts if each.n_clusters == len(result.clusters))
        players = np.random.default_rng(0).permutation(sorted(set(log.players))).tolist()
        halves = (clustered(log.select(players[start::2])) for start in (0, 1))
        row(
            name,
            len(set(log.labels)),
            chosen.n_clusters,
            *(f"{value:.2f}" for value in (chosen.silhouette, chosen.stability, index)),
            ", ".join(f"{len(half.clusters)} ({value:.2f})" for half, value in halves),
        )
