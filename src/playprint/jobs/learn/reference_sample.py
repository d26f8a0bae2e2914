"""The events of a sample of the population, to set beside a new log."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

from annotated_types import Len

from playprint.arrays import Flags, Singles
from playprint.features.extractor import Extractor
from playprint.play.table import Play
from playprint.play.terms import Terms


@dataclass(frozen=True)
class Pseudonyms:
    """What a model keeps in place of its players' ids.

    Keyed hashes. A model can tell an id that it has met, and two models' hashes do not meet.
    """

    key: Annotated[bytes, Len(16, 16)]

    @classmethod
    def of(cls, events: Play) -> Pseudonyms:
        """With a key that depends on some play, so that learning it again gives the same file."""
        digest = hashlib.blake2b(events.sequences.codes.tobytes(), digest_size=16)
        for player in events.players:
            digest.update(player.encode(errors="surrogatepass"))
        return cls(digest.digest())

    def __call__(self, players: Iterable[str]) -> list[str]:
        ids = (player.encode(errors="surrogatepass") for player in players)
        return [hashlib.blake2b(each, key=self.key, digest_size=12).hexdigest() for each in ids]

    def hide(self, events: Play) -> Play:
        """The same play without its ids or its calendar times."""
        return Play(self(events.players), replace(events.sequences, starts=None), events.first)


@dataclass(frozen=True, eq=False)
class ReferenceSample:
    """Its alphabet holds every action of the log that it was drawn from."""

    extractor: Extractor
    events: Play
    ordinary: Flags
    """The players who are in no group."""
    pseudonyms: Pseudonyms
    """What stands for the ids in `events`."""

    @cached_property
    def rows(self) -> Singles:
        return self.extractor.rows(self.events)

    def terms(self, ignored: Sequence[str]) -> Terms:
        own = self.events.sequences
        return Terms(own.alphabet, ignored, self.extractor.signals.fields, self.events)
