"""Groups of players who play alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from playprint.errors import counted
from playprint.results.actions import ActionResult


@dataclass(frozen=True, slots=True)
class Cluster:
    name: str
    size: int
    representative: str
    distinctive_actions: tuple[str, ...]
    traits: tuple[str, ...]
    """For each distinctive action, how this cluster differs from the other players."""
    players: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Clusters(ActionResult):
    """Groups of players who play alike, largest first."""

    silhouette: float | None
    clusters: tuple[Cluster, ...]
    _method: str = "haar-dtw"
    _tried: Mapping[int, float] = field(default_factory=dict)
    """The silhouette of each number of clusters that was tried."""

    def to_frame(self) -> pl.DataFrame:
        """One row a player, with its cluster's name, representative and distinctive actions."""
        return pl.concat(
            pl.DataFrame({"player": cluster.players}).with_columns(
                cluster=pl.lit(cluster.name),
                representative=pl.lit(cluster.representative),
                distinctive_actions=pl.lit(list(cluster.distinctive_actions), pl.List(pl.String)),
            )
            for cluster in self.clusters
        )

    @property
    def _finding(self) -> str:
        sizes = [f"{each.size:,}" for each in self.clusters]
        total = counted(sum(each.size for each in self.clusters), "player")
        if len(sizes) == 1:
            return f"One cluster holds all {total}."
        listed = (
            f"{', '.join(sizes[:-1])} and {sizes[-1]}"
            if len(sizes) <= 6
            else f"{sizes[-1]} to {sizes[0]}"
        )
        quality = "" if self.silhouette is None else f", with a silhouette of {self.silhouette:.2f}"
        return f"The {total} fall into {len(sizes)} clusters of {listed}{quality}."
