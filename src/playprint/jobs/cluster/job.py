"""Groups of players who play alike: k-means on a classical MDS of their distances."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

import numpy as np

from playprint.arrays import Matrix
from playprint.distances.embedding import Embedding, mean_distances
from playprint.distances.measure import Measure
from playprint.errors import InputError, check_whole, collect_warnings, counted, warn
from playprint.jobs.cluster.result import Cluster, ClusterMember, Clusters
from playprint.jobs.cluster.traits import ActionProfile
from playprint.jobs.portrait import PortraitSource
from playprint.judging.clustering import Clustering, Membership, assign, distinct, find_clusters
from playprint.parallel import workers
from playprint.play.inputs import provenance, source_name
from playprint.play.labelled import LabelledPlay, gather
from playprint.play.log import ActionLog
from playprint.play.table import Chunks
from playprint.progress import Progress
from playprint.seeds import RandomState, seed_of

SAMPLE_SESSIONS = 2000
_LANDMARKS = 300
_AXES = 24
_MOST_TRIED = 60
_MOST_CLUSTERS = 500
_BATCH_EVENTS = 10_000_000  # large, since each batch prepares the landmarks again
_MIXED_ACTIONS = 24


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
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = None,
) -> Clusters:
    """Group the players without labels. Silhouette and stability pick a missing `n_clusters`."""
    measure = Measure(method, mode, window, coefficients, padding, merge)
    seed, source = seed_of(random_state), source_name(log)
    play = gather(log).shuffled(seed)
    if n_clusters is not None:
        check_whole("n_clusters (--clusters)", n_clusters, 1, min(len(play), _MOST_CLUSTERS))
    elif len(play) < 3:
        raise InputError(
            f"Choosing clusters takes three players, and {source} has {len(play)}. Check --player."
        )

    with collect_warnings() as notes, workers(n_jobs, scheduler, progress) as pool:
        sample = play.head(SAMPLE_SESSIONS, least=max(100, 2 * (n_clusters or 0)))
        distances = mean_distances(measure, sample, None, pool)
        landmarks = sample.head(_LANDMARKS, least=50)
        embedding = Embedding.fit(distances[: len(landmarks), : len(landmarks)], _AXES)
        points = embedding.place(distances[:, : len(landmarks)])
        if (n_clusters or 0) > distinct(points):
            raise InputError(
                f"The players show only {counted(distinct(points), 'distinct way')} of playing, "
                f"too few for {n_clusters} clusters. Lower --clusters."
            )
        found = find_clusters(
            points, n_clusters, seed, most=_MOST_TRIED, distances=distances, report=pool.report
        )
        parts = [assign(points, found.centres)]
        for batch in Chunks(play, np.arange(len(sample), len(play)), most_events=_BATCH_EVENTS):
            placed = embedding.place(mean_distances(measure, batch, landmarks, pool))
            parts.append(assign(placed, found.centres))
        for doubt in found.doubts("cluster", "--clusters"):
            warn(doubt)
        if rest := len(play) - len(sample):
            warn(
                f"The clusters, their traits and scores come from a sample of {len(sample):,} "
                f"players. The other {rest:,} joined the nearest cluster."
            )

    membership = Membership(*map(np.concatenate, zip(*parts, strict=True)))
    clusters, actions = _describe(play, sample, membership, found, distances)
    members = _members(play, membership)
    representatives = {each.representative for each in clusters}
    name_of = {member.player: member.cluster for member in members}
    kinds = [name_of[player] for player in play.players]
    return Clusters(
        silhouette=found.silhouette,
        clusters=clusters,
        counts=found.counts,
        players=members,
        **provenance(notes, log),
        method=method,
        actions=actions,
        portrait=PortraitSource(play, kinds, measure, representatives, actions),
    )


def _names(membership: Membership) -> dict[int, str]:
    """Each cluster's name, largest first."""
    sizes = np.bincount(membership.cluster)
    ranked = np.argsort(-sizes, kind="stable").tolist()
    return {number: f"Cluster {rank}" for rank, number in enumerate(ranked, 1) if sizes[number]}


def _members(play: LabelledPlay, membership: Membership) -> tuple[ClusterMember, ...]:
    names = _names(membership)
    groups: dict[int, list[ClusterMember]] = {number: [] for number in names}
    rows = zip(play.players, *(part.tolist() for part in membership), strict=True)
    for player, own, fit, other in sorted(rows):
        groups[own].append(
            ClusterMember(player, names[own], None if other < 0 else fit, names.get(other))
        )
    return tuple(member for group in groups.values() for member in group)


def _describe(
    play: LabelledPlay,
    sample: LabelledPlay,
    membership: Membership,
    found: Clustering,
    distances: Matrix,
) -> tuple[tuple[Cluster, ...], tuple[str, ...]]:
    """The clusters, and the actions that tell most of them apart followed by the commonest."""
    habits, names = ActionProfile(sample), _names(membership)
    insides = {number: membership.cluster[: len(sample)] == number for number in names}
    curves = {number: habits.actions(inside) for number, inside in insides.items()}
    defining = [each.action for turn in zip_longest(*curves.values()) for each in turn if each]
    actions = list(dict.fromkeys(defining + habits.commonest(_MIXED_ACTIONS)))[:_MIXED_ACTIONS]
    clusters = []
    for number, inside in insides.items():
        central = np.flatnonzero(inside)[distances[np.ix_(inside, inside)].sum(axis=1).argmin()]
        players = sorted(play.players[p] for p in np.flatnonzero(membership.cluster == number))
        clusters.append(
            Cluster(
                name=names[number],
                size=len(players),
                stability=float(found.stabilities[number]),
                representative=play.players[central],
                distinctive_actions=tuple(each.action for each in curves[number]),
                traits=(*(each.trait for each in curves[number]), *habits.timing(inside)),
                players=tuple(players),
                curves=curves[number],
                mix=habits.mix(inside, actions),
            )
        )
    return tuple(clusters), tuple(actions)
