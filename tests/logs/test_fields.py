"""Numbers on events, sessions cut at pauses, and what a log offers once it is read."""

import datetime as dt
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from log_samples import CSV, as_csv, as_lines, as_workbook, plays, warned

from playprint import InputError, read_log
from playprint.logs import encoding
from playprint.play.inputs import as_sequences, recoded

HEADER = ["player", "time", "action", "x", "hit"]
ROWS = [["a", 2, "y", 1.5, True], ["b", 1, "z", None, False], ["a", 1, "x", -3, False]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
TEXT = as_csv([HEADER, *ROWS]).replace("None", "")


def values(log, name="x"):
    return [None if np.isnan(value) else value for value in log.sequences.fields[name]]


@pytest.mark.parametrize(
    "source",
    [
        TEXT,
        TEXT.replace(",", ";").replace("1.5", "1,5").replace(";;", ";NA;"),
        as_lines(RECORDS),
        as_workbook(log=[HEADER, *ROWS]),
        pl.DataFrame(RECORDS),
        pd.DataFrame(RECORDS),
    ],
    ids=["csv", "decimal comma", "json", "excel", "polars", "pandas"],
)
def test_fields_follow_their_events_in_every_format(write, source):
    log = read_log(
        write(source) if isinstance(source, str | bytes) else source, fields=["x", "hit"]
    )
    assert (values(log), values(log, "hit"), log._warnings) == ([-3, 1.5, None], [0, 1, 0], ())
    assert log.sequences[0].fields["x"].tolist() == [-3, 1.5]


def test_fields_survive_indexing_and_repacking(read):
    sequences = read(TEXT, fields="hit").sequences
    assert sequences[0][1:].fields["hit"].tolist() == [1]
    for turned in (sequences[[1, 0]], as_sequences([sequences[1], sequences[0]])):
        assert recoded(turned, tuple("wxyz")).fields["hit"].tolist() == [0, 0, 1]


def test_text_among_numbers_is_missing_and_names_its_line(read):
    log = read("player,action,x\n,a,5\np,a,1\np,a,far\np,a,inf\n", fields=["x"])
    assert values(log) == [1, None, None]
    assert warned(log, 'line 4: "far"', "2 such values")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["$1,234.5", "-$3", "NA"], [1234.5, -3, None]),
        (["12 ms", "3ms"], [12, 3]),
        (["(3)", "4-", "5 km"], [-3, -4, None]),
        (["1.234", "2"], [1.234, 2]),
        (["1 234,5", "\u0663", "\u22121e3"], [1234.5, 3, -1000]),
    ],
)
def test_a_fields_decimal_mark_is_settled_by_its_column(read, cells, numbers):
    text = "player,action,x\n" + "".join(f'p,a,"{cell}"\n' for cell in cells)
    assert values(read(text, fields=["x"])) == numbers


@pytest.mark.parametrize(
    ("cell", "field", "message"),
    [
        ("1", "y", 'no column "y".*--field'),
        ("far", "x", "not a number"),
        ('"1,234"', "x", "thousands"),
    ],
)
def test_unusable_fields_are_refused(read, cell, field, message):
    with pytest.raises(InputError, match=message):
        read(f"player,action,x\np,a,{cell}\n", fields=[field])


def test_a_part_may_lack_a_field(write):
    parts = [write("player,action\np,a\n", "1.csv"), write("player,action,x\np,a,4\n", "2.csv")]
    assert values(read_log(parts, fields=["x"])) == [None, 4]


def test_columns_of_numbers_are_offered_as_fields(read):
    text = 'player,time,action,x,y,match_id,note,extra\np,1,a,1.5,2,7,hi,"{""hp"": 3}"\n'
    assert read(text, fields=["y"]).describe()["candidate_fields"] == ["x", "extra.hp"]


@pytest.mark.parametrize(
    ("column", "spell"),
    [
        ("time", str),
        ("time", lambda s: dt.datetime(2026, 3, 1) + dt.timedelta(seconds=s)),
        ("time", lambda s: (1772352000 + s) * 1000),
        ("time", lambda s: (1772352000 + s) * 10**6),
        ("Time (ms)", lambda s: s * 1000),
    ],
)
def test_a_longer_pause_starts_a_session_whatever_the_unit(read, column, spell):
    events = [("a", 0, "m"), ("a", 60, "m"), ("a", 121, "n"), ("a", 122, "n"), ("b", 500, "m")]
    rows = [(player, spell(seconds), "x", match) for player, seconds, match in events]
    log = read(
        as_csv([("player", column, "action", "match"), *rows]), session_gap=60, split_by="match"
    )
    assert (log.players, log.sessions, log.groups) == (list("aab"), list("121"), list("mnm"))
    seconds = log.sequences.times / (log.sequences.per_second or 1)
    assert seconds.tolist() == [0, 60, 0, 1, 0]


def test_pauses_cut_named_sessions_further_and_ignored_actions_do_not_bridge_them(read):
    text = "player,run,time,action\na,r,0,x\na,r,5,ping\na,r,10,x\na,s,11,x\n"
    assert read(text, session="run", session_gap=6, ignore="ping").sessions == ["r/1", "r/2", "s/1"]


@pytest.mark.parametrize("gap", [0, -1, float("nan"), "60", True])
def test_a_gap_is_a_positive_number(read, gap):
    with pytest.raises(InputError, match="session_gap"):
        read(CSV, session_gap=gap)


def test_a_gap_needs_times(read):
    with pytest.raises(InputError, match="no times"):
        read("player,action\na,x\n", session_gap=5)


def test_a_selection_equals_reading_those_players_alone(read):
    options = {"fields": ["x"], "split_by": "player"}
    chosen, alone = read(TEXT, **options).select("a"), read(TEXT, where="player=a", **options)
    assert chosen.to_frame().equals(alone.to_frame())
    assert chosen.sequences.alphabet == ("x", "y")
    assert read("player,action\n1,x\n2,y\n3,z\n").select(np.array([3, 1])).players == ["1", "3"]


@pytest.mark.parametrize(
    ("players", "message"), [(["a", "c"], 'no player "c"'), ([], "No players")]
)
def test_a_selection_of_nobody_is_refused(read, players, message):
    with pytest.raises(InputError, match=message):
        read(TEXT).select(players)


def test_a_log_turns_into_a_frame_that_reads_back(read):
    text = "player,run,time,action,label,x\na,1,5,x,bot,2\na,1,7,y,,\na,2,9,x,,3\nb,1,0,y,,4\n"
    frame = read(text, session="run", fields=["x"]).to_frame()
    assert frame.columns == ["player", "session", "time", "action", "label", "x"]
    assert frame.rows() == [
        ("a", "1", 0, "x", "bot", 2),
        ("a", "1", 2, "y", "bot", None),
        ("a", "2", 0, "x", "bot", 3),
        ("b", "1", 0, "y", None, 4),
    ]
    assert read_log(frame, session="session", fields=["x"]).to_frame().equals(frame)


def test_ids_count_as_integers_where_pandas_would_hold_them_so(read):
    frame = pd.DataFrame({"player": [7, 8], "action": "x"})
    assert read_log(frame)._integer_ids and read_log(frame.astype(object))._integer_ids
    assert read("player,action\n7,x\n")._integer_ids
    assert not read_log(frame.astype(str))._integer_ids
    assert not read("player,action\n07,x\n")._integer_ids


def test_unused_columns_that_group_players_are_noted(read):
    header = ("player", "action", "label", "crew", "renamed", "own", "varies")
    rows = [
        (p, "x", p % 2, f"c{p // 2}", f"r{p % 2}", f"o{p}", n) for p in range(6) for n in (0, 1)
    ]
    assert read(as_csv([header, *rows]))._groupings == ("crew",)


# What a model remembers

ODD = """who;when;verb;run;build;x
p;02/03/2026;b;1;live;2
p;01/03/2026;a;1;live;1
p;01/03/2026;c;1;test;0
"""
FLAGS = {"player": "who", "time": "when", "action": "verb", "time_format": "%d/%m/%Y"}


def remembered(log):
    return json.loads(json.dumps(log._reading))


def test_next_weeks_log_needs_no_flags_and_a_flag_overrides(read):
    first = read(ODD, **FLAGS, session="run", where="build=live", fields=["x"], session_gap=60)
    again = read(ODD, remembered=remembered(first))
    assert again.to_frame().equals(first.to_frame())
    assert again._reading == first._reading
    assert warned(again, "1 row", "build=live")
    flags = {"action": "build", "where": [""], "fields": [""], "session_gap": float("inf")}
    other = read(ODD, remembered=remembered(first), **flags)
    assert (plays(other), other.sequences.fields) == ({"p": ["live", "test", "live"]}, {})


def test_a_log_without_the_remembered_columns_is_read_as_ever(read):
    first = read(ODD, **FLAGS, session="run", where="build=live", label="run", encoding="cp1252")
    text = CSV.replace("p1", "Zoé")
    log = read(text, remembered=remembered(first))
    assert log.to_frame().equals(read(text).to_frame())
    assert warned(log, "--session", '"run"') and warned(log, "--where", '"build"')


def test_a_remembered_field_must_be_there(read):
    with pytest.raises(InputError, match='no column "x", which the model needs as a field'):
        read(CSV, remembered=remembered(read(TEXT, fields=["x"])))


def test_columns_that_were_found_are_remembered_too(read):
    first = read("player,event\np,a\n")
    assert plays(read("player,event,action\np,a,b\n", remembered=remembered(first))) == {"p": ["a"]}


def test_a_remembered_layout_gives_way_to_a_log_of_events(read):
    rows = remembered(read("p,a,b\n", layout="rows"))
    assert plays(read("q,b,a\n", remembered=rows)) == {"q": ["b", "a"]}
    assert plays(read("player,action\nq,b\nq,a\n", remembered=rows)) == {"q": ["b", "a"]}


@pytest.mark.parametrize(
    "stored", ["x", {"colour": 1}, {"player": [3]}, {"where": ["x"]}, {"layout": 1}]
)
def test_a_damaged_reading_is_refused(read, stored):
    with pytest.raises(InputError):
        read(CSV, remembered=stored)


@pytest.mark.parametrize(
    "text",
    ['{"player": "p", "action": "a", "at": [3, 4.5]}\n', 'player,action,at\np,a,"[3, 4.5]"\n'],
)
def test_a_field_may_be_an_item_of_a_list(read, text):
    assert read(text, fields="at.1").sequences.fields["at.1"].tolist() == [4.5]


@pytest.mark.parametrize(
    "late",
    ["", " 2.5", "1e3", "1.234", '"2,5"', "inf", "NaN", "n/a", "high", "0x1F", "1_0", "+4", "2.5f"],
)
@pytest.mark.parametrize("early", ["1.5", "7"])
def test_fields_parsed_with_their_block_equal_those_parsed_as_text(write, monkeypatch, early, late):
    rows = [f"p{n % 7},walk,{early}" for n in range(900)]
    rows[500], rows[650], rows[800] = f"p1,walk,{late}", ",,", "player,action,gold"
    path = write("\n".join(["player,action,gold", *rows]))

    def read():
        with warnings.catch_warnings(action="ignore"):
            log = read_log(path, fields="gold")
        return log.to_frame().rows(), log._warnings

    as_text = read()
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 500)
    assert read() == as_text
