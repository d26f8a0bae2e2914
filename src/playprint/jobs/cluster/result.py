"""Groups of players who play alike."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

from playprint.errors import counted
from playprint.jobs.portrait import ActionResult
from playprint.jobs.result import frame_of

if TYPE_CHECKING:
    from playprint.judging.clustering import Count


@dataclass(frozen=True, slots=True)
class Curve:
    """A distinctive action, with its share through a session inside the cluster and outside."""

    action: str
    trait: str
    own: tuple[float, ...]
    others: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Mix:
    """A cluster's share of some actions, and how many deviations each is above other players'."""

    shares: tuple[float, ...]
    effects: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Cluster:
    name: str
    size: int
    stability: float
    """How much of the cluster is found again in a resample of the players, from 0 to 1."""
    representative: str
    distinctive_actions: tuple[str, ...]
    traits: tuple[str, ...]
    """How it differs from the other players: in each distinctive action, then pace and length."""
    players: tuple[str, ...] = field(repr=False)
    curves: tuple[Curve, ...] = field(repr=False, compare=False)
    mix: Mix = field(repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class ClusterMember:
    player: str
    cluster: str
    fit: float | None
    """1 at the cluster's centre, and 0 where the runner-up is as near."""
    runner_up: str | None


@dataclass(frozen=True, kw_only=True)
class Clusters(ActionResult):
    """Groups of players who play alike, largest first."""

    silhouette: float | None
    clusters: tuple[Cluster, ...]
    counts: tuple[Count, ...] = field(repr=False)
    """Each number of clusters that was tried."""
    players: tuple[ClusterMember, ...] = field(repr=False)
    """Cluster by cluster, in order of id."""
    method: str = field(default="haar-dtw", compare=False)
    actions: tuple[str, ...] = field(default=(), compare=False)
    """Those of each cluster's `mix`."""

    def to_frame(self) -> pl.DataFrame:
        """One row a player, with its fit and runner-up, and what its cluster is like."""
        shared = "name", "representative", "distinctive_actions", "traits", "stability"
        members = frame_of(ClusterMember, self.players)
        clusters = frame_of(Cluster, self.clusters, *shared)
        table = members.join(clusters, left_on="cluster", right_on="name", maintain_order="left")
        first = "player", "cluster", "representative", "distinctive_actions"
        return table.select(*first, pl.exclude(first))

    @property
    def finding(self) -> str:
        sizes = [f"{each.size:,}" for each in self.clusters]
        total = counted(sum(each.size for each in self.clusters), "player")
        if len(sizes) == 1:
            return f"One cluster holds the whole log: {total}."
        listed = (
            f"{', '.join(sizes[:-1])} and {sizes[-1]}"
            if len(sizes) <= 6
            else f"{sizes[-1]} to {sizes[0]}"
        )
        quality = "".join(
            f", with a silhouette of {each.silhouette:.2f} and a stability of {each.stability:.2f}"
            for each in self.counts
            if each.n_clusters == len(sizes)
        )
        if len(set(sizes)) == 1:
            listed = f"{sizes[0]} each"
        return f"The {total} fall into {len(sizes)} clusters of {listed}{quality}."
