from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import pytest
from numpy.typing import NDArray

from playprint.store.codec import build, save, tree_of
from playprint.store.file import read_model
from playprint.store.schema import AnySubclass, Array, Offsets, Proportion, Text, Unstored, expect


class Rule:
    pass


@dataclass(frozen=True)
class Linear(Rule):
    weights: Annotated[NDArray[np.float32], Array("actions", "axes")]
    bias: Annotated[NDArray[np.float32], Array("axes", low=-1, high=1)]


class Span(NamedTuple):
    low: int
    edges: Annotated[NDArray[np.float64], Array(None, order="sorted", empty=False)]


@dataclass(frozen=True)
class Model:
    alphabet: tuple[Text, ...]
    players: list[str]
    codes: Annotated[NDArray[np.int32], Array(None, into="alphabet")]
    first: Annotated[NDArray[np.int64], Offsets("players", "codes")]
    columns: Annotated[Mapping[str, NDArray[np.float64]], Array("codes", blanks=True)]
    rule: Annotated[Rule, AnySubclass]
    span: Span | None
    share: Proportion
    key: bytes
    flags: NDArray[np.bool_]
    cache: Annotated[dict[Any, Rule], Unstored] = field(default_factory=dict)

    def sizes(self):
        return {"actions": len(self.alphabet)}

    def validate(self):
        expect(len(set(self.players)) == len(self.players), "a player repeats")


RULE = Linear(np.arange(6, dtype="f4").reshape(3, 2).T, np.zeros(3, "f4"))
VALUES = np.array([1.0, np.nan, 3.0])
MODEL = Model(
    ("jump", "é"),
    ["ann", "\ud800"],
    np.array([0, 1, 1], np.int32),
    np.array([0, 1, 3]),
    {"$array": VALUES, "a.b": VALUES},
    RULE,
    Span(np.int64(2), np.array([1.0, 1.0])),
    np.float32(0.5),
    b"\xff\x00",
    np.array([True]),
    {1: RULE},
)


def reopened(model, tmp_path):
    save(tmp_path / "model", "actions", model)
    return build(Model, tree_of(read_model(tmp_path / "model")))


def test_every_field_comes_back_but_the_unstored(tmp_path):
    model = reopened(MODEL, tmp_path)
    plain = {"rule": None, "cache": {}}
    np.testing.assert_equal(vars(model) | {"rule": None}, vars(MODEL) | plain)
    np.testing.assert_equal(vars(model.rule), vars(RULE))
    assert (type(model.alphabet), type(model.span), type(model.rule)) == (tuple, Span, Linear)
    assert model.columns["$array"] is model.columns["a.b"]


def test_many_names_stay_out_of_the_header(tmp_path):
    players, codes = [f"\ud800{n}" for n in range(5000)], np.zeros(5000, np.int32)
    many = replace(MODEL, players=players, codes=codes, first=np.arange(5001), columns={})
    assert reopened(many, tmp_path).players == players
    assert len(str(read_model(tmp_path / "model").header)) < 1000


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"alphabet": ("a", "\ud800")}, "at alphabet.1, it is not valid"),
        ({"alphabet": ("a", "b", "c")}, "rule.weights has the wrong shape: 2 in place of 3"),
        ({"players": ["a", "a"]}, "a player repeats"),
        ({"players": ["a", 1]}, "at players.1, input should be a valid string"),
        ({"players": ["a"]}, "first has the wrong shape"),
        ({"codes": np.array([0, 1, 1])}, "codes has the wrong type"),
        ({"codes": np.array([0, 1, 2], np.int32)}, "codes is out of range"),
        ({"codes": np.array([0, -1, 1], np.int32)}, "codes is out of range"),
        ({"codes": np.zeros((3, 1), np.int32)}, "codes has 2 dimensions"),
        ({"codes": [0, 1, 1]}, "at codes"),
        ({"first": np.array([0, 3, 3])}, "first is out of order"),
        ({"first": np.array([1, 2, 3])}, "first is out of range"),
        ({"first": np.array([0, 2, 4])}, "first is out of range"),
        ({"columns": {"x": VALUES[1:]}}, "columns has the wrong shape"),
        ({"columns": {"x": VALUES * np.inf}}, "columns is not finite"),
        ({"rule": replace(RULE, bias=RULE.bias[1:])}, "rule.bias has the wrong shape"),
        ({"rule": replace(RULE, bias=RULE.bias + 2)}, "rule.bias is out of range"),
        ({"rule": replace(RULE, bias=RULE.bias * np.nan)}, "rule.bias is not finite"),
        ({"rule": replace(RULE, bias=None)}, "at rule.*bias"),
        ({"rule": MODEL.span}, "at rule, it is of no known kind"),
        ({"span": Span(1, np.array([2.0, 1.0]))}, "span.edges is out of order"),
        ({"span": Span(1, np.empty(0))}, "span.edges is empty"),
        ({"share": 1.5}, "at share"),
        ({"flags": np.ones(1)}, "flags has the wrong type"),
    ],
)
def test_what_breaks_a_declaration_is_named(change, fault, tmp_path):
    with pytest.raises(ValueError, match=fault):
        reopened(replace(MODEL, **change), tmp_path)
