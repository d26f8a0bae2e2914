"""One log in random dialects reads the same, and a mutated one never crashes the reader."""

import csv
import datetime as dt
import gzip
import io
import json
import os
import random
import unicodedata
from pathlib import Path

import polars as pl
import pytest
from log_samples import HEADER, RECORDS, ROWS, as_workbook, as_zip, plays

from playprint import InputError, read_log
from playprint.logs import encoding

ROUNDS = int(os.environ.get("PLAYPRINT_TEST_ROUNDS", "1"))
PLAYERS = ["007", "7", "NA", "Zoé", "76561198000000001", "76561198000000002", "a b", "O'Neil, J"]
ACTIONS = ["walk", "None", "c", "C", "échange", 'say "hi"', "a;b|c", "two\nlines", "1.0", "time"]
START = dt.datetime(2026, 2, 27, 22, tzinfo=dt.UTC)


def zoned(seconds, choose):
    zone = dt.timezone(dt.timedelta(minutes=choose([-480, 0, 330])))
    return (START + dt.timedelta(seconds=seconds)).astimezone(zone).isoformat()


def dated(form):
    return lambda seconds, _: (START + dt.timedelta(seconds=seconds)).strftime(form)


SPELLINGS = [
    lambda seconds, _: str(seconds),
    lambda seconds, _: f"{seconds},5",
    lambda seconds, _: f"{seconds + 1772352000}.123456789",
    lambda seconds, _: f"{seconds // 60}:{seconds % 60:02}",
    zoned,
    dated("%Y-%m-%d %H:%M:%S UTC"),
    dated("%d.%m.%Y %H:%M:%S"),
    dated("%m/%d/%Y %I:%M:%S %p"),
    dated("%d %b %Y, %H:%M:%S"),
]


def delimited(rows, rng):
    header, body = rows[0], rows[1:]
    for extra in rng.sample([[], [""] * len(header), header], rng.randrange(3)):
        body.insert(rng.randrange(len(body)), extra)
    titles = rng.choice([[], [["Playtest export"], []], [["Exported", "1 March"], ["By", "me"]]])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([*titles, header, *body])
    content = text.getvalue()
    if rng.random() < 0.2:
        return unicodedata.normalize("NFD", content).encode()
    return content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def as_json(rows, rng):
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if rng.random() < 0.5:
        records = [{"v": 1, "data": record} for record in records]
    options = {"ensure_ascii": rng.random() < 0.5}
    if rng.random() < 0.5:
        return "\n".join(json.dumps(record, **options) for record in records).encode()
    return json.dumps(records, indent=rng.choice([None, 2]), **options).encode()


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


WRITERS = [
    *[delimited] * 4,
    as_json,
    lambda rows, _: parquet(pl.DataFrame(rows[1:], rows[0], orient="row")),
    lambda rows, _: as_workbook(log=rows),
]


@pytest.mark.parametrize("seed", range(60 * ROUNDS))
def test_random_dialects_read_the_same(seed, write, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(encoding, "BLOCK_BYTES", rng.choice([700, 1 << 20]))
    monkeypatch.setattr("playprint.logs.formats.json._PLAIN_LINES", rng.choice([3, 99]))
    labels = {player: rng.choice(["killer", "trader", ""]) for player in PLAYERS}
    moments = [0, *rng.sample(range(400_000), 12)]
    events = [(rng.choice(PLAYERS), rng.choice(moments), rng.choice(ACTIONS)) for _ in range(40)]
    spell, order = rng.choice(SPELLINGS), rng.sample(range(5), 5)
    header = [
        rng.choice(["player", "Player ID", "USER_ID"]),
        rng.choice(["time", "Timestamp", "event time"]),
        rng.choice(["action", "eventName", " Event "]),
        rng.choice(["label", "Player Type"]),
        "note",
    ]
    rows = [
        [player, spell(seconds, rng.choice), rng.choice(["", " "]) + action, labels[player], "x"]
        for player, seconds, action in events
    ]
    cut = rng.choice([40, 25])
    for number, part in enumerate(filter(None, [rows[:cut], rows[cut:]])):
        content = rng.choice(WRITERS)([[row[n] for n in order] for row in [header, *part]], rng)
        pack = rng.choice([bytes, bytes, gzip.compress, lambda member: as_zip({"a.dat": member})])
        write(pack(content), f"part-{number}")

    log = read_log(tmp_path)

    timed = {player: [] for player, _, _ in events}
    for player, seconds, action in sorted(events, key=lambda event: event[1]):
        timed[player].append((seconds, action))
    assert plays(log) == {player: [action for _, action in own] for player, own in timed.items()}
    assert log.sequences.times.tolist() == [t - own[0][0] for own in timed.values() for t, _ in own]
    assert (log.players, log.labels) == (list(timed), [labels[each] or None for each in timed])
    assert all("not UTF-8" in note for note in log._warnings)


ORIGINALS = {
    path.name: path.read_bytes()
    for path in sorted((Path(__file__).parent / "cases").glob("[!.]*"))
    if path.is_file() and path.name != "expected.json"
} | {"parquet": parquet(pl.DataFrame(RECORDS)), "workbook": as_workbook(log=[HEADER, *ROWS])}
SPLINTERS = [
    *(bytes([byte]) for byte in b'"\n\r\0\xff,;\t []{}:-./\\^$*'),
    *(b"9" * 30, b"1e999", b"null", b"\\ud800", b"\xef\xbb\xbf", b"time,", "٣".encode()),
]


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 6])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 5, len(content)])
        other = rng.randrange(len(content) + 1)
        content[start:end] = rng.choice(
            [b"", rng.choice(SPLINTERS), rng.randbytes(1), content[other : other + 20]]
        )
    return bytes(content)


@pytest.mark.parametrize("name", ORIGINALS)
def test_mutated_logs_give_a_result_or_an_input_error(name, read, write, capfd):
    rng = random.Random(name)
    labels = write(b"", "labels.csv")
    for _ in range(8 * ROUNDS):
        options = rng.choice(
            [{}] * 4 + [{"layout": "rows"}, {"session": "time"}, {"labels_file": labels}]
        )
        labels.write_bytes(mutated(b"player,label\np1,killer\np2,trader\n", rng))
        try:
            log = read(mutated(ORIGINALS[name], rng), **options)
        except InputError as error:
            assert str(error).encode()
            continue
        sequences = log.sequences
        assert len(log.players) == len(log.labels) == len(sequences) > 0
        assert sequences.lengths.min() > 0
        assert sorted({action for each in sequences for action in each}) == list(sequences.alphabet)
        assert sequences.times is None or sequences.times.min() == 0
    assert "panicked" not in capfd.readouterr().err
