"""Stated limits are enforced and named, messages stay short, and nothing goes unseen."""

import multiprocessing
import os

import pytest
import xlsxwriter
from log_samples import CSV, HEADER, PLAYS, ROWS, as_csv, as_zip, plays, warned

from playprint import InputError, read_log
from playprint.logs import encoding, sources


def workbook(path, cell, value):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADER, *ROWS]):
            sheet.write_row(number, 0, row)
        sheet.write(cell, value, book.add_format({"bold": True}))
    return path


@pytest.mark.parametrize("cell", ["CV999999", "XFD400"])
def test_a_far_stray_cell_is_refused_before_room_is_made_for_it(tmp_path, cell):
    with pytest.raises(InputError, match=f"{cell}.*limit.*5,000,000"):
        read_log(workbook(tmp_path / "far.xlsx", cell, "x"))


def test_a_far_cell_that_is_only_formatted_does_no_harm(tmp_path):
    assert plays(read_log(workbook(tmp_path / "far.xlsx", "XFD400", None))) == PLAYS


def test_a_quoted_field_may_have_a_thousand_lines_and_no_more(read):
    def chat(lines):
        return 'player,action,chat\np,say,"' + "\n".join(["ghost,boo"] * lines) + '"\np,walk,\n'

    assert plays(read(chat(1000))) == {"p": ["say", "walk"]}
    with pytest.raises(InputError, match=r"line 2.*1,002 lines.*limit is 1,000"):
        read(chat(1002))


def test_a_header_too_far_down_names_the_limit(read):
    assert plays(read("Title\n" * 99 + CSV)) == PLAYS
    with pytest.raises(InputError, match="first 100 rows"):
        read("Title\n" * 100 + CSV)


def test_a_line_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 64)
    monkeypatch.setattr(encoding, "MAX_LINE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="line of more than 1 MB"):
        read(CSV + "p1,4," + "x" * (1 << 20) + "\n")


def test_columns_and_members_have_limits(read, monkeypatch):
    with pytest.raises(InputError, match="limit is 20,000"):
        read("player,action" + ",x" * 19_999 + "\np,a\n")
    monkeypatch.setattr(sources, "MAX_MEMBERS", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        read(as_zip({f"{n}.csv": CSV for n in range(3)}))


LONG = "x" * 50_000


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"player,time,action\np,{LONG},a\n", {}),
        (f"player,{LONG},action\np,noon,a\n", {"time": LONG}),
        (f"{LONG},b\n{LONG},{LONG}\n", {}),
        (f"player,action,label\n{LONG},a,{LONG}\n{LONG},a,b\n", {}),
        (f"player,action,{LONG}\np,a,{LONG}\np,a,b\n", {"split_by": LONG}),
        (f"player,action,x\np,a,{LONG}\n", {"fields": "x"}),
        *(
            (CSV, {option: LONG})
            for option in ("player", "time_format", "where", "encoding", "layout")
        ),
    ],
    ids=range(11),
)
def test_errors_cut_long_values_short(read, text, options):
    with pytest.raises(InputError) as caught:
        read(text, **options)
    assert len(str(caught.value)) < 800


@pytest.mark.parametrize("other", ["ann", "\uff21nn"])
def test_ids_that_differ_by_case_or_width_stay_apart_with_a_warning(read, other):
    log = read(f"player,action\nAnn,a\n{other},b\n")
    assert log.players == ["Ann", other]
    assert warned(log, "case or width", other)


def test_one_of_a_kind_is_singular(read):
    log = read('{"player": "p", "action": "a"}\n7\n')
    assert "1 player, 1 event, 1 action" in repr(log)
    assert warned(log, "1 row with JSON that is no object")


def test_a_part_is_read_whatever_its_name_starts_with(write):
    names = ["licence.csv", "license-test.txt", "readme_2.log"]
    for number, name in enumerate(names):
        write(as_csv([["player", "action"], ["p", number]]), name)
    write("Like this:\nplayer,action\nexample,x\n", "README.txt")
    log = read_log(write("Free to use.", "LICENSE-2.0.txt").parent)
    assert (plays(log), log._warnings) == ({"p": ["0", "1", "2"]}, ())


def test_a_part_in_a_format_that_is_not_read_is_pointed_out(write):
    write(b"ARROW1", "more.arrow")
    assert warned(read_log(write(CSV).parent), "more.arrow")


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_linked_folders_are_read_once(write, tmp_path):
    write(CSV, "elsewhere/events.csv")
    (folder := tmp_path / "logs").mkdir()
    (folder / "march").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to(folder)
    assert plays(read_log(folder)) == PLAYS


def test_zstd_is_read(write):
    content = sources.zstd.compress(CSV.encode())
    assert plays(read_log(write(content, "events.csv.zst").parent)) == PLAYS
    with pytest.raises(InputError, match="cut short"):
        read_log(write(content[:-5]))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_is_told_to_spawn_at_once(write):
    read_log(path := write(CSV))
    with (
        multiprocessing.get_context("fork").Pool(1) as pool,
        pytest.raises(InputError, match="spawn"),
    ):
        pool.apply_async(read_log, [path]).get(timeout=30)
