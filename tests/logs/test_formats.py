import bz2
import datetime as dt
import gzip
import io
import json
import lzma
import pickle
import subprocess
import sys
import tarfile
import time

import pandas as pd
import polars as pl
import pytest
from log_samples import (
    CSV,
    HEADER,
    PLAYS,
    RECORDS,
    ROWS,
    as_csv,
    as_lines,
    as_workbook,
    as_zip,
    plays,
    warned,
)

from playprint import InputError, read_log
from playprint.logs import encoding, sources
from playprint.logs.formats import parquet

FIRST, SECOND = as_csv([HEADER, *ROWS[:2]]), as_csv(row[::-1] for row in [HEADER, *ROWS[2:]])


def as_tar(content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("./logs/events.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


FORMS = {
    "spaces": CSV.replace(",", "  "),
    "sep line": "sep=|\n" + CSV.replace(",", "|"),
    "title that names roles": "Player,Event\nActions by player, March\n" + CSV,
    "trailing separators": CSV.replace("k\n", "k,\n"),
    "joined with marks": "\ufeff" + FIRST + "\ufeff" + as_csv([map(str.upper, HEADER), *ROWS[2:]]),
    "utf-16 without a mark": CSV.encode("utf-16-le"),
    "ruled header": CSV.replace("\n", "\n------,----,------\n", 1),
    "title like a signature": "BMX trial\n" + CSV,
    "padded by a crash": CSV + "\0" * 50,
    "coloured title": "\x1b[32mPlaytest\x1b[0m\n" + CSV,
    "utf-32": CSV.encode("utf-32"),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "tar": as_tar(CSV.encode()),
    "gzip members": gzip.compress(FIRST.encode()) + gzip.compress(as_csv(ROWS[2:]).encode()),
    "zip of gzips": as_zip(
        {"1.json.gz": gzip.compress(as_lines(RECORDS[:2]).encode()), "2.csv": SECOND}
        | {"__MACOSX/._2.csv": b"\0\1", "README.txt": "Hello"}
    ),
    "envelope": json.dumps({"name": "export", "data": {"count": 5, "events": RECORDS}}),
    "pages": as_lines([{"events": RECORDS[:2]}, {"events": RECORDS[2:]}]),
    "by player": json.dumps(
        [
            {"player": p, "events": [{"time": t, "action": a} for q, t, a in ROWS if q == p]}
            for p in PLAYS
        ]
    ),
    "by event id": json.dumps({f"-N{number}": record for number, record in enumerate(RECORDS)}),
    "trailing commas": as_lines(RECORDS).replace("}", ",},"),
    "pretty objects": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "by column": pd.DataFrame(RECORDS).to_json(),
    "column lists": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    "split": pd.DataFrame(RECORDS).to_json(orient="split"),
    "workbook": as_workbook(log=[["Playtest"], [], HEADER, *ROWS[:2], [], HEADER, *ROWS[2:]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_reads_the_same_whatever_the_files_name(read, form):
    log = read(FORMS[form])
    assert (plays(log), log._warnings) == (PLAYS, ())


@pytest.mark.parametrize(
    ("code_page", "names"),
    [
        ("cp1252", ["Zoé", "Müller", "João", "l\u2019été"]),
        ("cp1250", ["Dvořák", "Jiří", "útok", "chůze"]),
        ("cp1250", ["Łukasz", "Paweł", "Michał"]),
        ("cp1254", ["Ayşe", "Çağr\u0131", "sald\u0131r\u0131"]),
        ("cp1251", ["Иван", "атака"]),
        ("cp1253", ["Νίκος", "επίθεση"]),
        ("cp932", ["攻撃", "たろう", "表示"]),
        ("gbk", ["攻击", "移动"]),
        ("cp949", ["공격", "이동"]),
    ],
)
def test_windows_code_pages_are_told_apart(read, code_page, names):
    log = read(as_csv([["player", "action"], *([name, "x"] for name in names)]).encode(code_page))
    assert log.players == names
    assert warned(log, "not UTF-8", "--encoding")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["Søren", "Muñoz", "città", "ação", "mêlée", "Größe"])
def test_one_western_word_is_read_however_often_it_recurs(read, encoding, name):
    text = "player;time;action\r\n" + "".join(f"{name};{n};walk\r\n" for n in range(60))
    assert read(text.encode(encoding)).players == [name]


def test_a_stray_nul_does_not_make_a_tiny_file_utf_16(read):
    assert plays(read("player,action\nZoé,walk\0\n")) == {"Zoé": ["walk"]}


@pytest.mark.parametrize(
    ("code_page", "name"), [("cp1250", "Dvořák"), ("cp950", "攻擊"), ("mac-roman", "Zoé")]
)
def test_encoding_settles_a_code_page_for_the_log_and_its_labels(read, write, code_page, name):
    labels = write(f"player,label\n{name},bot\n".encode(code_page), "labels.csv")
    content = f"player,action\n{name},x\n".encode(code_page)
    log = read(content, encoding=code_page, labels_file=labels)
    assert (log.players, log.labels, log._warnings) == ([name], ["bot"], ())


@pytest.mark.parametrize("name", ["utf-8", "base64", "latin-99", 8])
def test_a_wrong_encoding_is_refused(read, name):
    with pytest.raises(InputError, match="encoding"):
        read(b"player,action\nZo\xe9,x\n", encoding=name)


@pytest.mark.parametrize("code_page", ["utf-8", "cp1252"])
def test_an_accent_may_first_appear_late(read, code_page):
    text = "player,action\n" + "a,walk\n" * 50_000 + "Zoé,échange\n"
    assert read(text.encode(code_page)).players == ["a", "Zoé"]


@pytest.mark.parametrize(
    ("cell", "action"),
    [
        ('"a,""b"""', 'a,"b"'),
        ('"two\nlines"', "two\nlines"),
        ('5" gun', '5" gun'),
        ('"Big" hit', '"Big" hit'),
        (' "a,b" ', "a,b"),
        (r'"say \"a,b\""', 'say "a,b"'),
    ],
)
@pytest.mark.parametrize("block", [7, 1000])
def test_quotes_never_swallow_rows(read, monkeypatch, block, cell, action):
    monkeypatch.setattr(encoding, "BLOCK_BYTES", block)
    log = read(f"player,action\na,{cell}\nb,x\nc,{cell}\n,y\n")
    assert plays(log) == {"a": [action], "b": ["x"], "c": [action]}
    assert warned(log, f"line {5 + 2 * cell.count(chr(10))}.")


def test_two_stray_quotes_that_enclose_rows_are_pointed_out(read):
    assert warned(read('player,action\na,"x\nb,y\nc,z"\n'), "line 2", "stray quotes")
    for rows in ('a,1,"x\nb,2,y\nc,3,z"', 'a,1,"x\n7,2,y\nc,3,z"', 'a,,"x\na,,y\na,,z"'):
        with pytest.raises(InputError, match=r"line 2.*stray quotes"):
            read(f"player,time,action\n{rows}\n")


@pytest.mark.parametrize("block", [16, 23, 50])
def test_line_breaks_in_fields_may_straddle_blocks(read, monkeypatch, block):
    monkeypatch.setattr(encoding, "BLOCK_BYTES", block)
    rows = "".join(f'a,"two\n\nlines",{number}\n' for number in range(20))
    log = read(f"player,note,action\n{rows},,x\n")
    assert plays(log) == {"a": list(map(str, range(20)))}
    assert warned(log, "line 62.")


def test_an_unclosed_quote_costs_only_its_row(read):
    log = read(as_csv([HEADER, ["p3", 0, '"oops'], *ROWS]))
    assert plays(log) == PLAYS
    assert warned(log, "never closed", "line 2")


def test_a_row_shifted_into_a_blank_last_column_is_skipped(read):
    log = read("player,time,action,label\na,1,5,walk,\na,2,attack,\n")
    assert (plays(log), log.labels) == ({"a": ["attack"]}, [None])
    assert warned(log, "more fields")


def test_json_keyed_by_player_is_read_but_an_events_own_list_is_not_unpacked(read):
    keyed = {player: [{"action": action} for action in own] for player, own in PLAYS.items()}
    assert plays(read(json.dumps(keyed))) == PLAYS
    event = {"player": "p", "time": 1, "type": "kill", "loot": [{"action": "drop"}]}
    assert plays(read(json.dumps(event))) == {"p": ["kill"]}


def test_a_row_that_starts_like_a_zlib_stream_is_text(read):
    assert read("player,action\nx^2,walk\n").players == ["x^2"]


def test_json_numbers_keep_every_digit_and_broken_lines_are_counted(read):
    log = read(
        '{"user":123456789012345678901,"t":1772352000.000000002,"event":1.10}\n'
        '{"user":"123456789012345678901","t":1772352000.000000001,"event":"\\ud83d"}\n{"user":'
    )
    assert plays(log) == {"123456789012345678901": ["\\ud83d", "1.10"]}
    assert warned(log, "broken JSON", "line 3")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no events"),
        ("[]", "no events"),
        (FIRST + SECOND, "line 4: a second header"),
        (json.dumps(RECORDS)[:-1], "cut short"),
        (json.dumps(RECORDS, indent=1)[:-9], r"line \d+, column \d+"),
        ('{"a":' * 101 + "1" + "}" * 101 + "\n", "100 levels"),
        ("[" * 100_000, "100 levels"),
        (gzip.compress(CSV.encode())[:-9], "cut short"),
        (CSV.encode("utf-16")[:-1], "cut short"),
        (as_zip({"a.csv": CSV})[:-9], "cut short"),
        (as_zip({"a.png": "", "b.png": ""}), "holds no CSV"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"")))), "3 times over"),
        (bytes(range(256)) * 2, "is not CSV"),
        (b"7z\xbc\xaf", "7-Zip"),
    ],
    ids=lambda value: str(value)[:12] if isinstance(value, str) else "bytes",
)
def test_unreadable_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"events.csv.*{message}"):
        read(content)


def test_archives_may_not_expand_without_bound(read, monkeypatch):
    monkeypatch.setattr(sources, "FREE_EXPANSION", 1000)
    with pytest.raises(InputError, match="200 times its size"):
        read(as_zip({"a.csv.gz": gzip.compress(b"a" * 10**6)}))


def test_folders_globs_and_lists_are_read_in_natural_order(write, tmp_path):
    parts = [write(f"player,action\na,{n}\n", f"[logs]/day/part-{n}.csv") for n in (1, 2, 10)]
    for stray in (".hidden.csv", "_SUCCESS", "notes.md"):
        write("x", f"[logs]/{stray}")
    for source in (tmp_path / "[logs]", f"{tmp_path}/**/part-*.csv", [*parts, parts[0]]):
        log = read_log(source)
        assert (plays(log), log._warnings) == ({"a": ["1", "2", "10"]}, ())


def test_stray_tables_in_a_folder_are_pointed_out(write):
    write("player,age\np1,30\n", "people.csv")
    log = read_log(write(CSV).parent)
    assert warned(log, "Left out 1 file", "people.csv")


@pytest.mark.parametrize(
    ("part", "message"), [(as_csv(ROWS), "cannot tell"), ("player,action\na,x\n", "has none")]
)
def test_a_part_that_does_not_fit_stops_the_read(write, part, message):
    write(CSV, "part-1.csv")
    with pytest.raises(InputError, match=f"part-2.csv.*{message}"):
        read_log(write(part, "part-2.csv").parent)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.csv", "does not exist"),
        ("*.csv", "matches no file"),
        ("s3://bucket/events.csv", "only local files"),
        (".", "holds no CSV"),
        ("", "empty path"),
        ([], "no events"),
        (3, "got int"),
    ],
)
def test_missing_sources_are_refused(source, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        read_log(source)


def test_standard_input_may_be_compressed(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV.encode()))))
    log = read_log("-")
    assert (plays(log), log._name) == (PLAYS, "standard input")


@pytest.mark.parametrize(
    "clock",
    [
        lambda n: dt.datetime(2026, 3, 1, 8, 0, n),
        lambda n: dt.time(8, 0, n),
        lambda n: dt.timedelta(days=1, seconds=n - 2),
    ],
)
def test_excel_cells_keep_their_meaning_over_several_sheets(read, clock):
    rows = [[{"p1": 7, "p2": "NA"}[p], clock(t), a] for p, t, a in ROWS]
    log = read(as_workbook(about=[["Hello"]], one=[HEADER, *rows[:2]], two=[HEADER, *rows[2:]]))
    assert plays(log) == {"7": PLAYS["p1"], "NA": PLAYS["p2"]}
    assert log.sequences.times.tolist() == [0, 1, 2, 0, 1]
    assert warned(log, 'sheet "about"')


def test_the_parquet_decoder_stops_within_a_job_when_its_parent_has_gone():
    with parquet._start() as child:
        pickle.dump((time.sleep, (600,)), child.stdin)
        child.stdin.close()
        try:
            assert child.wait(60) == 0
        finally:
            child.kill()


def test_a_crash_of_the_parquet_decoder_is_an_input_error(tmp_path):
    path = tmp_path / "events.parquet"
    pl.DataFrame(RECORDS).write_parquet(path)
    with path.open("rb") as file:
        table = parquet.open_parquet("events.parquet", file)
    [child] = parquet._idle.values()
    child.stdin.write(b"not a job")  # kills it as soon as the next one is sent
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        list(table.batches(["player"]))
    assert plays(read_log(path)) == plays(read_log(io.BytesIO(path.read_bytes()))) == PLAYS


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f,
        lambda f: f.astype({"player": "category", "time": "Int64", "action": object}),
        lambda f: f.assign(time=pd.to_datetime(f.time, unit="s", utc=True)),
        lambda f: f.assign(time=pd.to_timedelta(f.time, unit="s")).set_index(["player", "time"]),
        lambda f: f.set_index(pd.to_datetime(f.time.to_numpy(), unit="s")).drop(columns="time"),
        lambda f: pd.DataFrame({"event": f.action, "data": f.iloc[:, :2].to_dict("records")}),
        lambda f: pl.DataFrame(RECORDS).cast({"action": pl.Categorical, "time": pl.Float32}),
        lambda f: pl.LazyFrame(RECORDS).with_columns(time=pl.time(0, 0, "time")),
        lambda f: [f[:2], pl.DataFrame(RECORDS[2:])],
    ],
)
def test_data_frames_of_any_types_read_alike(convert):
    log = read_log(convert(pd.DataFrame(RECORDS)))
    assert (plays(log), log.sequences.times.tolist()) == (PLAYS, [0, 1, 2, 0, 1])


def test_float_ids_are_whole_numbers_again_unless_digits_are_lost():
    frame = pd.DataFrame({"player": [7, None], "action": "x", "label": [None, 1]})
    log = read_log(frame)
    assert (log.players, log.labels) == (["7"], [None])
    with pytest.raises(InputError, match="dtype=str"):
        read_log(frame.assign(player=[76561198000000001, None]))


def test_pandas_works_without_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None; import pandas, playprint;"
        f"print(list(playprint.read_log(pandas.DataFrame({RECORDS})).sequences[0]))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == str(PLAYS["p1"]), result.stderr
