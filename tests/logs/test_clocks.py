"""Clocks that restart, run past midnight or are outranked never shuffle a player's events."""

import random

import numpy as np
import polars as pl
import pytest
from log_samples import as_csv, as_lines, plays, warned

from playprint import InputError, read_log


def rounds(count=3, length=150):
    """Simulated play of two players: (player, round, seconds in it, ticks overall, action)."""
    rng, rows = random.Random(0), []
    for number in range(count):
        moments = sorted(rng.sample(range(6000), 2 * length))
        for n, tick in enumerate(moments):
            rows.append(
                ("pq"[n % 2], number + 1, tick / 64, 7000 * number + tick, rng.choice("abcde"))
            )
    return rows


ROWS = rounds()
PLAYS = {player: [row[-1] for row in ROWS if row[0] == player] for player in "pq"}
ORDERS = {
    "in order": list,
    "newest first": lambda rows: rows[::-1],
    "by player": lambda rows: sorted(rows, key=lambda row: row[0]),
    "shuffled": lambda rows: random.Random(1).sample(rows, len(rows)),
    "by the restarting clock": lambda rows: sorted(rows, key=lambda row: row[2]),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("rival", ["tick", "total_time", "created_at"])
def test_a_clock_that_keeps_rising_outranks_one_that_restarts(read, order, rival):
    start = 1_718_452_800 * (rival == "created_at")
    rows = [(p, s, start + tick, a) for p, _, s, tick, a in ORDERS[order](ROWS)]
    log = read(as_csv([("player", "time", rival, "action"), *rows]))
    assert (plays(log), log._columns["time"], log._warnings) == (PLAYS, rival, ())


def test_a_clock_that_counts_down_gives_way(read):
    rows = [(p, 100 - s, tick, a) for p, _, s, tick, a in ROWS]
    assert plays(read(as_csv([("player", "time", "tick", "action"), *rows]))) == PLAYS


@pytest.mark.parametrize("order", ["in order", "shuffled"])
def test_a_clock_that_does_not_restart_keeps_its_place(read, order):
    rows = [(p, tick, s, a) for p, _, s, tick, a in ORDERS[order](ROWS)]
    log = read(as_csv([("player", "time", "elapsed", "action"), *rows]))
    assert (plays(log), log._columns["time"], log._warnings) == (PLAYS, "time", ())


@pytest.mark.parametrize("order", ["in order", "newest first", "by player", "shuffled"])
@pytest.mark.parametrize(
    "column", ["roundNum", "match_id", "session", "date", "gameSessionId", "quarter"]
)
def test_sessions_whose_clocks_restart_are_not_interleaved(read, order, column):
    spell = "{}/06/2024".format if column == "date" else int
    rows = [(p, spell(n + 20), s, a) for p, n, s, _, a in ORDERS[order](ROWS)]
    text = as_csv([("player", column, "time", "action"), *rows])
    log = read(text)
    assert plays(log) == PLAYS
    assert warned(log, f'--session "{column}"')
    own = [row[2] for row in ROWS if row[0] == "p"]
    steps = np.diff(log.sequences[log.players.index("p")].times)
    assert steps[np.diff(own) > 0] == pytest.approx(np.diff(own)[np.diff(own) > 0])
    assert read(text, session_gap=600).sequences.lengths.tolist() == [150] * 6


def test_rounds_that_restart_within_matches_or_recur_without_them(read):
    rows = [(p, f"m{'ba'[(n - 1) // 2]}", (n - 1) % 2, s, a) for p, n, s, _, a in ROWS]
    for header in (
        "player,match,round,time,action",
        "player,note,round,time,action",
        "player,note,x,time,action",
    ):
        assert plays(read(f"{header}\n{as_csv(rows)}")) == PLAYS
    log = read(f"player,match,round,time,action\n{as_csv(rows)}", session="match")
    assert [*log.sequences[0], *log.sequences[1]] == PLAYS["p"]


@pytest.mark.parametrize(("column", "first"), [("round", 1), ("match_id", 7001)])
def test_a_late_round_with_early_times_comes_last(read, column, first):
    rows = zip("pppp", (first, first, first + 1, first + 1), (50, 60, 5, 10), "abcd", strict=True)
    assert plays(read(as_csv([("player", column, "time", "action"), *rows]))) == {"p": list("abcd")}


def test_matches_that_overlap_a_little_are_asked_about(read):
    rows = list(zip("pppp", "mmnn", (10, 100, 80, 300), "abcd", strict=True))
    header = ("player", "match", "time", "action")
    with pytest.raises(InputError, match=r'--session "match".*--time "time"'):
        read(as_csv([header, *rows]))
    assert plays(read(as_csv([header, *rows]), time="time")) == {"p": list("acbd")}
    assert plays(read(as_csv([header, *sorted(rows, key=lambda r: r[2])]))) == {"p": list("acbd")}


def test_times_without_a_zone_among_utc_ones_do_not_reorder_rows(read):
    text = "player,time,action\np,2026-03-01T08:00:01,b\np,2026-03-01T08:00:00Z,a\n"
    with pytest.raises(InputError, match=r'line 2.*no zone.*--time-format.*"%Y-%m-%d"'):
        read(text)
    assert read(text, time_format="%Y-%m-%d").sequences.times.tolist() == [0, 1]


@pytest.mark.parametrize("most", [1000, 300])
def test_ms_is_a_part_of_a_second_only_if_it_fills_seconds(read, most):
    rng = random.Random(0)
    rows = [("p", 1_718_452_800 + n // 4, rng.randrange(most), n) for n in range(200)]
    log = read(as_csv([("player", "time", "ms", "action"), *rows]))
    wanted = sorted(rows, key=lambda row: row[1:3]) if most == 1000 else rows
    assert (plays(log), log._warnings) == ({"p": [str(row[3]) for row in wanted]}, ())


def test_short_runs_from_the_same_start_are_not_interleaved(read):
    rows = zip("pppppp", "012012", "abcdef", strict=True)
    assert plays(read(as_csv([("player", "time", "action"), *rows]))) == {"p": list("abcdef")}


@pytest.mark.parametrize("name", ["match_{}.csv", "p/{}.csv", "day {}.csv"])
def test_files_whose_clocks_restart_are_not_interleaved(write, tmp_path, name):
    for number in (1, 2, 3):
        rows = [(p, s, a) for p, n, s, _, a in ROWS if (p, n) == ("p", number)]
        write(as_csv([("player", "time", "action"), *rows]), name.format(number))
    log = read_log(tmp_path, player="_folder" if "/" in name else None)
    assert plays(log) == {"p": PLAYS["p"]}


@pytest.mark.parametrize("names", [("part-1", "part-2"), ("keys", "mouse")])
def test_files_that_share_one_clock_are_merged(write, names):
    for name, actions in zip(names, ("ab", "cde"), strict=True):
        rows = [(tick, a) for p, _, _, tick, a in ROWS if p == "p" and a in actions]
        folder = write(as_csv([("time", "action"), *rows]), f"p/{name}.csv").parent
    assert plays(read_log(folder, player="_folder")) == {"p": PLAYS["p"]}


@pytest.mark.parametrize(
    "arrange",
    [
        *ORDERS.values(),
        lambda rows: sorted(rows, key=lambda row: row[-1]),
        lambda rows: sorted(rows, key=lambda row: -row[1]),
        lambda rows: rows[:50] + rows[90:400] + rows[50:90] + rows[400:],
    ],
)
@pytest.mark.parametrize("column", ["round", "match", "level", "note"])
def test_a_clock_that_runs_on_is_left_as_it_is(read, arrange, column):
    rows = [(p, n, tick, a) for p, n, _, tick, a in arrange(ROWS)]
    log = read(as_csv([("player", column, "time", "action"), *rows]))
    assert plays(log) == PLAYS
    assert not warned(log, "starts again")


def test_games_at_once_resent_blocks_and_a_wild_time_are_no_restarts(read):
    def span(column, rows):
        return read(as_csv([("player", column, "time", "action"), *rows])).sequences.times.max()

    own = [(p, tick // 1000 + n % 2, tick, a) for n, (p, _, _, tick, a) in enumerate(ROWS[::2])]
    whole = own[-1][2] - own[0][2]
    assert span("game", own) == whole
    assert span("round", [(p, n % 3, tick, a) for p, n, tick, a in own]) == whole
    assert span("note", own + own[:300]) == whole
    assert span("note", [*own[:200], own[0], *own[200:]]) == whole


def test_naming_the_time_sorts_by_it_as_it_stands(read):
    text = as_csv([("player", "time", "action"), *((p, s, a) for p, _, s, _, a in ROWS)])
    assert warned(read(text), 'pass --time "time"')
    assert read(text, time="time").sequences.times.max() < 6000 / 64


@pytest.mark.parametrize("inner", ["meta", "header"])
@pytest.mark.parametrize("name", ["created_at", "sent"])
def test_a_nested_date_outranks_a_nested_duration(read, inner, name):
    records = [
        {"player": "p", "action": a, inner: {name: f"2024-06-15 12:0{n}"}, "lap": {"time": 9 - n}}
        for n, a in enumerate("abc")
    ]
    assert plays(read(as_lines(records))) == {"p": list("abc")}


@pytest.mark.parametrize(
    ("times", "time_format"),
    [
        (["18:00", "07:00"], "%H:%M"),
        (["18:00", "18:30", "17:00", "17:20"], "%H:%M"),
        (["21:00:00", "22:00:00", "12:00:00", "23:50:00", "00:10:00"], "%H:%M:%S"),
        (["6:00 PM", "6:05 PM", "9:00 AM"], "%I:%M %p"),
        (["25-Dec-31", "26-Jan-01"], "%y-%b-%d"),
        (["24/06/15", "25/06/14"], "%y/%m/%d"),
        (["23.05.20", "24.07.18", "25.01.17"], "%y.%m.%d"),
    ],
)
def test_an_order_is_never_guessed(read, times, time_format):
    text = as_csv([("player", "time", "action"), *(("p", t, n) for n, t in enumerate(times))])
    with pytest.raises(InputError, match=f'--time-format.*"{time_format}"'):
        read(text)
    assert plays(read(text, time_format=time_format)) == {"p": list("01234"[: len(times)])}


@pytest.mark.parametrize("name", ["seq", "index"])
@pytest.mark.parametrize("order", ["in order", "newest first", "shuffled"])
def test_ties_follow_a_sequence_number_that_falls(read, name, order):
    rows = [(p, tick // 200, len(ROWS) - n, a) for n, (p, _, _, tick, a) in enumerate(ROWS)]
    assert plays(read(as_csv([("player", "time", name, "action"), *ORDERS[order](rows)]))) == PLAYS


@pytest.mark.parametrize("numbers", [(0, 1, 0, 1), (5, 6, 0, 1)])
def test_a_sequence_number_that_starts_again_does_not_fall(read, numbers):
    rows = zip("pppp", "1122", numbers, "abcd", strict=True)
    assert plays(read(as_csv([("player", "time", "seq", "action"), *rows]))) == {"p": list("abcd")}


@pytest.mark.parametrize("dtype", [pl.Time, pl.Categorical])
def test_the_format_that_a_typed_column_is_told_to_pass_works(dtype):
    times = pl.Series(["23:00:00", "23:30:00", "00:10:00", "00:30:00"])
    times = times.str.to_time() if dtype == pl.Time else times.cast(dtype)
    frame = pl.DataFrame({"player": "a", "action": list("abcd"), "time": times})
    with pytest.raises(InputError, match='--time-format "%H:%M:%S"'):
        read_log(frame)
    log = read_log(frame, time_format="%H:%M:%S")
    assert log.sequences.times.tolist() == [0, 1800, 4200, 5400]
