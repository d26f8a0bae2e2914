"""Groups of players who play alike: k-means on a classical MDS of their distances."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

from playprint.distances.measure import Measure
from playprint.distances.tiles import Block
from playprint.errors import InputError, check_whole, collect_warnings, counted, warn
from playprint.logs.log import ActionLog
from playprint.parallel import Workers, workers
from playprint.players.cohort import Cohort, Indices, gather, source_name, source_warnings
from playprint.players.embedding import Embedding, mean_distances
from playprint.players.methods import checked_seed
from playprint.players.portrait import PortraitSource
from playprint.players.traits import Shares
from playprint.progress import Progress
from playprint.results.clusters import Cluster, Clusters

SAMPLE_SESSIONS = 2000
_LANDMARKS = 300
_AXES = 24
_MOST_TRIED = 20
_MOST_CLUSTERS = 500
_BATCH_PLAYERS = 20_000
_WEAK_SILHOUETTE = 0.15


def cluster(
    log: ActionLog,
    *,
    n_clusters: int | None = None,
    method: str = "haar-dtw",
    mode: str = "rows",
    window: float | None = None,
    coefficients: int | None = None,
    padding: str = "stretch",
    merge: bool = False,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = None,
) -> Clusters:
    """Group the players without labels. The best silhouette picks `n_clusters` unless given."""
    measure = Measure(method, mode, window, coefficients, padding, merge)
    seed, source = checked_seed(random_state), source_name(log)
    cohort = gather(log).shuffled(seed)
    if n_clusters is not None:
        check_whole("n_clusters (--clusters)", n_clusters, 1, min(len(cohort), _MOST_CLUSTERS))
    elif len(cohort) < 3:
        raise InputError(
            f"There are only {counted(len(cohort), 'player')} in {source}, and choosing clusters "
            "takes three. Check --player."
        )

    with collect_warnings() as notes, workers(n_jobs, scheduler, progress) as pool:
        sample = cohort.head(SAMPLE_SESSIONS, least=max(100, 2 * (n_clusters or 0)))
        distances = mean_distances(measure, sample, None, pool)
        landmarks = sample.head(_LANDMARKS, least=50)
        embedding = Embedding.fit(distances[: len(landmarks), : len(landmarks)], _AXES)
        points = embedding.place(distances[:, : len(landmarks)])
        chosen, tried = _choose(points, distances, n_clusters, seed, pool)
        members = [chosen.labels_]
        for start in range(len(sample), len(cohort), _BATCH_PLAYERS):
            batch = cohort.take(np.arange(start, min(start + _BATCH_PLAYERS, len(cohort))))
            members.append(
                chosen.predict(embedding.place(mean_distances(measure, batch, landmarks, pool)))
            )
        assigned = np.concatenate(members)
        silhouette = tried.get(chosen.n_clusters)
        _mention(silhouette, len(sample), len(cohort))

    clusters = _describe(cohort, sample, assigned, distances)
    name_of = {player: each.name for each in clusters for player in each.players}
    kinds = [name_of[player] for player in cohort.players]
    return Clusters(
        silhouette=silhouette,
        clusters=clusters,
        warnings=(*source_warnings(log), *notes),
        _source=source,
        _method=method,
        _tried=tried,
        _portrait=PortraitSource(
            cohort, kinds, measure, {each.representative for each in clusters}
        ),
    )


def _choose(
    points: NDArray[Any], distances: Block, wanted: int | None, seed: int, pool: Workers
) -> tuple[Any, dict[int, float]]:
    """The best k-means fit, and the silhouette of each number of clusters that has one."""
    distinct = len(np.unique(points.round(6), axis=0))
    if wanted is not None and wanted > distinct:
        raise InputError(
            f"The players show only {counted(distinct, 'distinct way')} of playing, too few for "
            f"{wanted} clusters. Lower --clusters."
        )
    most = min(_MOST_TRIED, distinct, max(2, len(points) // 2))
    counts = [wanted] if wanted is not None else list(range(2, most + 1)) or [1]
    fits, tried = {}, {}
    with threadpool_limits(1):  # OpenMP threads would hang a forked child, and reorder sums
        for done, count in enumerate(counts):
            pool.report("Clustering", done, len(counts))
            fits[count] = KMeans(count, n_init=10, random_state=seed).fit(points)
            if 1 < count < len(points):
                tried[count] = float(
                    silhouette_score(distances, fits[count].labels_, metric="precomputed")
                )
    return fits[max(tried, key=tried.__getitem__, default=counts[0])], tried


def _mention(silhouette: float | None, n_sampled: int, n_players: int) -> None:
    if silhouette is None:
        warn("The silhouette is null: it needs two clusters, one of them with several players.")
    elif silhouette < _WEAK_SILHOUETTE:
        warn(
            f"The silhouette is only {silhouette:.2f}, so these clusters overlap a great deal. "
            "Treat them as slices of one population, not as separate kinds of player."
        )
    if n_sampled < n_players:
        warn(
            f"The clusters, their traits and the silhouette come from a sample of {n_sampled:,} "
            f"players. The other {n_players - n_sampled:,} each joined the nearest cluster."
        )


def _describe(
    cohort: Cohort, sample: Cohort, assigned: Indices, distances: Block
) -> tuple[Cluster, ...]:
    shares, sizes = Shares(sample), np.bincount(assigned)
    clusters = []
    for rank, number in enumerate(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)], 1):
        inside = assigned[: len(sample)] == number
        central = np.flatnonzero(inside)[distances[np.ix_(inside, inside)].sum(axis=1).argmin()]
        traits = shares.traits(inside)
        players = sorted(cohort.players[p] for p in np.flatnonzero(assigned == number))
        clusters.append(
            Cluster(
                f"Cluster {rank}",
                len(players),
                cohort.players[central],
                tuple(traits),
                tuple(traits.values()),
                tuple(players),
            )
        )
    return tuple(clusters)
