"""Groups of accounts that act in step, or that run the same script."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from xml.etree import ElementTree

import polars as pl

from playprint.errors import counted
from playprint.jobs.result import Result

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_GRAPH_KEYS = {
    "node": {"label": "string", "ring": "string"},
    "edge": {"kind": "string", "n_events": "int", "expected": "double", "p_value": "double"},
}


@dataclass(frozen=True, slots=True)
class TiedPair:
    player: str
    other: str
    kind: str
    n_events: int
    """Those of their closest stretch that have a counterpart."""
    expected: float
    """How many chance would give."""
    p_value: float


@dataclass(frozen=True)
class Ring:
    name: str
    kind: str
    players: tuple[str, ...]
    p_value: float
    """The chance that an honest log holds any pair that is tied as closely as its closest."""
    evidence: tuple[str, ...]
    """A sentence for each of the fewest pairs that hold the ring together, the closest first."""
    pairs: tuple[TiedPair, ...] = field(repr=False)


@dataclass(frozen=True)
class Lane:
    """One account's events across a picture, from 0 to 1."""

    player: str
    places: list[float]
    actions: list[str]
    """Empty where the events are too many to tell apart."""
    tied: list[bool]


@dataclass(frozen=True)
class Timeline:
    caption: str
    ends: tuple[str, str]
    lanes: list[Lane]
    links: list[tuple[float, float]]
    """The places of counterparts in the first two lanes."""


@dataclass(frozen=True, kw_only=True)
class Rings(Result):
    """Every ring of a log, the most closely tied first."""

    false_alarms: float
    n_players: int
    shared_clock: bool
    """Without one, only scripts were looked for."""
    note: str = (
        "A ring is a reason to review, never proof: players who team up outside the game act "
        "together too."
    )
    rings: tuple[Ring, ...]
    source: str = "the log"
    timelines: tuple[list[Timeline], ...] = field(default=(), repr=False, compare=False)
    """What the report draws of the first few rings."""

    def to_frame(self) -> pl.DataFrame:
        """One row a member, with its closest tie."""
        rows = []
        for ring in self.rings:
            closest: dict[str, tuple[str, TiedPair]] = {}
            for pair in ring.pairs:
                closest.setdefault(pair.player, (pair.other, pair))
                closest.setdefault(pair.other, (pair.player, pair))
            for player in ring.players:
                other, pair = closest[player]
                figures = pair.n_events, pair.expected, pair.p_value
                rows.append((ring.name, ring.kind, player, other, *figures))
        schema = dict.fromkeys(("ring", "kind", "player", "other"), pl.String)
        numbers = {"n_events": pl.Int64, "expected": pl.Float64, "p_value": pl.Float64}
        return pl.DataFrame(rows, {**schema, **numbers}, orient="row")

    def to_graphml(self) -> str:
        """The members and their ties, for Gephi, Cytoscape or NetworkX."""
        root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
        for owner, keys in _GRAPH_KEYS.items():
            for key, kind in keys.items():
                names = {"id": key, "for": owner, "attr.name": key, "attr.type": kind}
                ElementTree.SubElement(root, "key", names)
        graph = ElementTree.SubElement(root, "graph", edgedefault="undirected")

        def add(tag: str, names: dict[str, str], *values: object) -> None:
            element = ElementTree.SubElement(graph, tag, {k: _xml(v) for k, v in names.items()})
            for key, value in zip(_GRAPH_KEYS[tag], values, strict=True):
                ElementTree.SubElement(element, "data", key=key).text = _xml(value)

        for ring in self.rings:
            for player in ring.players:
                add("node", {"id": player}, player, ring.name)
            for pair in ring.pairs:
                ends = {"source": pair.player, "target": pair.other}
                add("edge", ends, pair.kind, pair.n_events, pair.expected, pair.p_value)
        ElementTree.indent(root)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'

    @property
    def finding(self) -> str:
        """The result in one plain sentence."""
        total = counted(self.n_players, "account")
        if not self.rings:
            how = "act in step or run" if self.shared_clock else "run"
            return f"None of the {total} were found to {how} the same script."
        members = sum(len(ring.players) for ring in self.rings)
        return f"{members:,} of {total} are in {counted(len(self.rings), 'ring')}."


def _xml(value: object) -> str:
    """Text with the characters that XML cannot hold spelled out."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], str(value))
