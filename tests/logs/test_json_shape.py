"""The quick way through JSON Lines gives just what the plain reader gives."""

import io
import json
import random

import polars as pl
import pytest

from playprint.logs import encoding
from playprint.logs.formats import json as reader
from playprint.logs.formats import json_shape
from playprint.logs.table import Request

VALUES = [
    *["7", "-0", "1.0", "1.10", "0.00001", "-0.5", "1772352000.125", "1772352000.000000002", "1e3"],
    *[
        "123456789012345678901",
        "true",
        "null",
        "NaN",
        '""',
        '" "',
        "[]",
        "[1, 2]",
        "{}",
        "01",
        "1e",
    ],
    *[r'"\u00e9"', '"é"', r'"\ud83d\ude00"', r'"\ud83d"', r'"a\"b\\"', r'"\"time\": 1.0"', '"\t"'],
    *['{"label": "deep"}', '[{"key": "label", "value": 3}]', '[{"a": [{"b": "]"}]}]'],
]
KEYS = ["player", "time", "action", "x", "note", "label", "é", "a.b", "^.*$"]


def members(rng, odd):
    def value(usual):
        return rng.choice(VALUES) if rng.random() < odd else usual

    def pair(key):
        typed = rng.choice(["string_value", "int_value", "double_value"])
        return f'{{"key": "{key}", "value": {{"{typed}": {value("5")}, "float_value": null}}}}'

    keys = ["level", "x", *(["label"] if rng.random() < odd else [])]
    found = {
        "player": value(f'"p{rng.randrange(9)}"'),
        "action": value('"walk"'),
        "data": value(f'{{"time": {value(repr(rng.random() * 1e9))}, "note": {value("1")}}}'),
        "params": value(f"[{', '.join(map(pair, keys))}]"),
    }
    if rng.random() < odd:
        found[rng.choice(KEYS)] = rng.choice(VALUES)
    return rng.sample(list(found.items()), len(found))


def lines(seed, odd):
    rng = random.Random(seed)
    for _ in range(150):
        line = "{" + ", ".join(f"{json.dumps(k)}: {v}" for k, v in members(rng, odd)) + "}"
        spoiled = ["", line[:-9], line + line, line + ",", f'{{"events": [{line}]}}']
        spoiled += [line.replace(', "note"', ' "note"'), line.replace("null}", "null,,}")]
        yield rng.choice(spoiled) if rng.random() < odd / 2 else line


def contents(text):
    request = Request({"field": ("params.x", "x")})
    table = reader.open_json(encoding.TextFile("log", io.BytesIO(text.encode()), "utf-8"), request)
    batches = list(table.batches(list(table.samples)))
    frame = pl.concat(batch.frame for batch in batches).fill_null("")
    cells = {column.name: column.str.strip_chars().to_list() for column in frame}
    return cells, [line for batch in batches for line in batch.lines], request.skipped.messages()


@pytest.mark.parametrize("seed", range(12))
def test_polars_and_the_plain_reader_agree(seed, monkeypatch):
    text = "\n".join([*list(lines(seed, 0))[:3], *lines(seed, [0.01, 0.05, 0.2][seed % 3])])
    plain = contents(text)
    monkeypatch.setattr(reader, "_PLAIN_LINES", 3)
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 3000)
    assert contents(text) == plain


def test_lines_of_a_known_shape_all_go_to_polars(monkeypatch):
    left, decode = [], json_shape.Shape.decode

    def watched(shape, block):
        left.append(len((decoded := decode(shape, block)).others))
        return decoded

    monkeypatch.setattr(json_shape.Shape, "decode", watched)
    monkeypatch.setattr(reader, "_PLAIN_LINES", 3)
    cells, _, _ = contents("\n".join(lines(0, 0)))
    assert (left, cells["params.x"]) == ([0], ["5"] * 150)
