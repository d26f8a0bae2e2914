"""Classifiers of formats 1 and 2. One of format 1 may have been saved again as format 2."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Indices
from playprint.features.patterns import PatternCounter
from playprint.features.vocabulary import Vocabulary
from playprint.jobs.classify.methods.auto import Auto
from playprint.jobs.classify.methods.reasons import SHOWN, Reasoner, contrasted, heaviest
from playprint.jobs.classify.methods.tuning import held_out_rows
from playprint.jobs.classify.model import Trained
from playprint.play.labelled import LabelledPlay
from playprint.play.pace import Pace, median_gap
from playprint.play.table import Play
from playprint.store.codec import build
from playprint.store.earlier.parts import Tree, named, play, signals
from playprint.store.file import StoredModel
from playprint.store.schema import expect

_SPAN = 3  # how far a log's median gap is taken to vary, where players' were not kept


@dataclass(frozen=True)
class FilePace(Pace):
    """Format 1 kept neither its players' paces nor their unit, so it judges a log as a whole."""

    def spelled(self, time: float) -> str:
        return super().spelled(time).partition(" ")[0]

    def elapsed(self, time: float) -> str:
        return f"at about time {self.spelled(time)}"

    def gaps(self, events: Play) -> NDArray[np.float64]:
        return np.full(len(events), median_gap(events.sequences))


@dataclass(frozen=True, eq=False)
class TrainedWithoutRates(Trained):
    """Format 1 kept no class's rates, so its reasons only name patterns."""

    def reasons(self) -> Reasoner:
        if isinstance(self.method, Auto):
            return partial(_patterns, self.method.patterns.vocabulary, self.method.patterns.weights)
        return partial(
            _patterns, *contrasted(self.training, np.arange(len(self.training.sequences)))
        )


def _patterns(
    vocabulary: Vocabulary, weights: NDArray[np.float32], batch: LabelledPlay, labels: Indices
) -> list[list[str]]:
    counts = vocabulary.counter.count(batch.sequences)
    rows, entries = vocabulary.weigh(counts)
    texts: dict[tuple[int, int], tuple[str, str]] = {}
    reasons = []
    best = heaviest(rows.data, rows.indices, rows.indptr[batch.first], weights, labels)
    for places, label in zip(best, labels, strict=True):
        lines: dict[str, str] = {}
        for place in places[places >= 0]:
            if (key := (rows.indices[place], label)) not in texts:
                texts[key] = vocabulary.counter.describe(batch.sequences, counts, entries[place])
            lines.setdefault(texts[key][0], "".join(texts[key]))
            if len(lines) == SHOWN:
                break
        reasons.append(list(lines.values()))
    return reasons


def tree(stored: StoredModel) -> Tree:
    header, tensors = stored.header, stored.tensors
    columns = {name: tensors[name] for name in ("labels", "units")}
    columns |= {name: header[name] for name in ("classes", "named")}
    training = build(LabelledPlay, play(stored, header["alphabet"]) | columns)
    method: Tree = {"Vote": {}}
    if header["settings"]["method"] == "auto":
        method = {"Auto": _auto(stored)}
    elif header["settings"]["method"] == "hmm":
        method = {"HiddenMarkov": named(stored, "hmm", "starts", "moves", "emissions")}
    record = _record(stored, training) if "record.chances" in tensors else None
    model = {"settings": header["settings"], "training": training, "method": method}
    (limit,) = tensors["novelty_limit"].tolist()
    return {
        "model": {(Trained if record else TrainedWithoutRates).__name__: model},
        "ignored": header["ignore"],
        "reading": header.get("reading") or {},
        "novelty_limit": limit,
        "record": record,
    }


def _auto(stored: StoredModel) -> Tree:
    """It had no measure of familiarity."""
    tensors, pace = stored.tensors, None
    scale, gap = tensors["auto.scales"].tolist()
    if gap and "auto.pace" in tensors:
        *span, per_second = tensors["auto.pace"].tolist()
        pace = build(Pace, {"gap": gap, "span": span, "per_second": per_second or None})
    elif gap:
        pace = build(FilePace, {"gap": gap, "span": (gap / _SPAN, gap * _SPAN)})
    vocabulary = named(stored, "auto", "keys", "rarity") | {"counter": PatternCounter.of_all(pace)}
    on_patterns, weights = tensors["auto.pattern_weights"], [tensors["auto.shape_weights"]]
    unread = np.zeros_like(on_patterns, np.float16)  # by `TrainedWithoutRates`
    rates, fields = tensors.get("auto.rates", unread), None
    if "auto.field_weights" in tensors:
        weights.append(tensors["auto.field_weights"])
        (spread,) = tensors["auto.fields.scale"].tolist()
        fields = named(stored, "auto.fields", "landmarks", "leanings", "usual") | {
            "signals": signals(stored, "auto.fields.signals"),
            "scores": named(stored, "auto.fields.scores", "knots", "scores"),
            "scale": spread,
        }
    return {
        "patterns": {"vocabulary": vocabulary, "weights": on_patterns, "rates": rates},
        "shapes": {"scale": scale} | {k: tensors.get(f"auto.{k}") for k in ("axes", "sketches")},
        "fields": fields,
        "weights": weights,
        "offsets": tensors["auto.offsets"],
        "familiarity": None,
    }


def _record(stored: StoredModel, training: LabelledPlay) -> Tree:
    """It kept only its players' labels, but who is held out follows from the labels and units."""
    record, players = named(stored, "record", "labels", "chances"), np.arange(len(training))
    if "auto.keys" in stored.tensors:
        owners, large = training.session_owners, "auto.axes" in stored.tensors
        fair = held_out_rows(training.labels[owners], training.units[owners], large)
        players = players[fair[training.first[:-1]]]
    expect(len(record["labels"]) <= len(players), "its record does not match its players")
    disputes = stored.tensors["record.disputes"].tolist()
    return record | {"players": players[: len(record["labels"])], "disputes": disputes}
