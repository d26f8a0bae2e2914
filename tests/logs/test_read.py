import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from log_samples import CSV, PLAYS, as_csv, plays, warned

from playprint import InputError, read_log
from playprint.logs import sorting
from playprint.play.text import clean


def test_log_is_flat_arrays_with_its_source_described(read):
    log = read(CSV)
    assert log.sequences.alphabet == ("attack", "talk", "trade", "walk")
    assert log.sequences.codes.tolist() == [3, 0, 3, 1, 2]
    assert log.sequences.offsets.tolist() == [0, 3, 5]
    assert log.sequences.times.tolist() == [0, 1, 2, 0, 1]
    assert (log.sequences.codes.dtype, log.sequences.offsets.dtype) == (np.int32, np.int64)
    assert (log.labels, log.groups, log._name) == ([None, None], None, "events.csv")
    assert log._columns == {"player": "player", "time": "time", "action": "action"} | dict.fromkeys(
        ["label", "session", "split_by", "order"]
    )


def test_sessions_come_by_first_appearance_with_a_players_together(read):
    log = read(
        "player,run,time,action,label,match\n"
        "b,2,5,x,,m1\na,1,9,y,,\nb,1,7,y,killer,m2\nb,2,1,z,,\na,2,0,x,,m1\n",
        session="run",
        split_by="match",
    )
    assert (log.players, log._sessions) == (["b", "b", "a", "a"], ["2", "1", "1", "2"])
    assert list(map(list, log.sequences)) == [["z", "x"], ["y"], ["y"], ["x"]]
    assert log.labels == ["killer", "killer", None, None]
    assert log.groups == ["m1", "m2", None, "m1"]
    assert log.sequences.times.tolist() == [0, 4, 0, 0, 0]


@pytest.mark.parametrize("by_player", [False, True])
def test_a_large_log_equals_a_plain_stable_sort(read, by_player):
    random = np.random.default_rng(0)
    rows = list(zip(*random.integers(0, [[20], [900], [9]], (3, 6000)).tolist(), strict=True))
    rows.sort(key=lambda row: by_player and row[0])
    log = read(as_csv([("player", "time", "action"), *((p, t / 100 - 3, a) for p, t, a in rows)]))
    expected = {}
    for player, _, action in sorted(rows, key=lambda row: row[1]):
        expected.setdefault(str(player), []).append(str(action))
    assert plays(log) == expected


def test_two_groups_in_one_session_is_an_error(read):
    with pytest.raises(InputError, match=r'line 4: player "a".*"m1", "m2".*--session'):
        read("player,action,match\n,x,m0\na,x,m1\na,y,m2\n", split_by="match")


def test_ties_follow_a_sequence_number(read):
    log = read("player,time,seq,action\na,1,10,z\na,1,9,y\na,0,11,x\n")
    assert (plays(log), log._columns["order"]) == ({"a": ["x", "y", "z"]}, "seq")


def test_a_sequence_number_alone_sorts_unless_it_repeats(read):
    assert plays(read("player,step,action\na,2,y\na,1,x\n")) == {"a": ["x", "y"]}
    log = read("player,step,action\na,1,w\na,2,x\na,1,y\na,2,z\n")
    assert plays(log) == {"a": list("wxyz")}
    assert warned(log, '"step" repeats')


def test_ids_are_trimmed_and_composed_but_keep_their_case(read):
    log = read("player,action\nZoe\u0301,a\n\xa0Zo\xe9 ,b\nzo\xe9,c\n1.0,d\n1,e\n")
    assert plays(log) == {"Zo\xe9": ["a", "b"], "zo\xe9": ["c"], "1.0": ["d"], "1": ["e"]}


@given(st.text())
def test_cleaning_twice_changes_nothing(text):
    assert clean(clean(text)) == clean(f" {text}\ufeff") == clean(text)


@pytest.mark.parametrize("ids", [["7.65612E+16"], [f"76561198000000{n}00" for n in range(3)]])
def test_ids_that_a_spreadsheet_rounded_are_refused(read, ids):
    with pytest.raises(InputError, match=r"rounded.*--player"):
        read("player,action\n" + "".join(f"{each},walk\n" for each in ids))


def test_case_merges_into_the_commonest_spelling(read):
    log = read("player,action,label\na,walk,bot\na,WALK,Bot\nb,WALK,Bot\n")
    assert (log.sequences.alphabet, log.labels) == (("WALK",), ["Bot", "Bot"])
    assert warned(log, '"walk" into "WALK"')


def test_equally_common_spellings_merge_whatever_their_order_or_width(read):
    for rows in (["walk", "\uff57alk"], ["Walk", "walk"], ["walk", "Walk"]):
        log = read("player,action\n" + "".join(f"a,{action}\n" for action in rows))
        assert log.sequences.alphabet == ("walk",)


def test_skipped_rows_are_counted_by_reason_with_the_first_line(read):
    log = read(CSV + "\n,4,walk\np1,5,\n ,6,walk\np1,soon,walk\np1,,walk\np1,7,a,b\n")
    assert plays(log) == PLAYS
    for count, reason, line in [
        ("2 rows", "no player", 8),
        ("1 row", "no action", 9),
        ("1 row", "unreadable time", 11),
        ("1 row", "no time", 12),
        ("1 row", "more fields", 13),
    ]:
        assert warned(log, count, reason, f"line {line}.")


def test_ignored_actions_go_in_any_case_and_leave_their_labels(read):
    log = read(
        "player,time,action,label\na,0,Ping,bot\na,2,x,\na,3,ping,\na,5,X,\nb,0,ping,\n",
        ignore=[" ping", "pong"],
    )
    assert (plays(log), log.labels, log._ignored) == ({"a": ["x", "X"]}, ["bot"], ("ping", "pong"))
    assert (log.sequences.alphabet, log.sequences.times.tolist()) == (("X", "x"), [0, 3])
    assert warned(log, '"pong" matches no action')
    assert warned(log, "1 player with only ignored")


def test_ignore_takes_one_name_too(read):
    assert plays(read(CSV, ignore="walk"))["p1"] == ["attack"]
    with pytest.raises(InputError, match=r"no events.*--ignore"):
        read("player,action\na,x\n", ignore="x")


@pytest.mark.parametrize("count", [2_001, 25_000])
def test_thousands_of_actions_suggest_the_wrong_column(read, count):
    with pytest.raises(InputError, match=r"limit is 2,000.*--action"):
        read(as_csv([("player", "action"), *(("a", f"e{n}") for n in range(count))]))


@pytest.mark.parametrize(
    "options",
    [{"layout": "wide"}, {"player": 3}, {"time": " "}, {"layout": "rows", "time": "time"}],
)
def test_bad_options_are_refused(read, options):
    with pytest.raises(InputError, match=next(iter(options))):
        read(CSV, **options)


@pytest.mark.parametrize(
    "labels",
    [
        "player,label\np1,killer\np2,\np9,bot\n",
        "Survey\n\nTyp;User ID\nkiller;p1\n",
        "who,age,label\np1,30,killer\np1,31,\n",
        '[{"user": {"id": "p1"}, "kind": "killer"}]',
    ],
)
def test_labels_come_from_a_separate_file(read, write, labels):
    assert read(CSV, labels_file=write(labels, "labels.txt")).labels == ["killer", None]


def test_label_names_a_column_of_the_labels_file_even_inside_the_logs_folder(write):
    labels = write("player,style,skill\np1,a,low\np2,b,high\np3,b,low\n", "labels.csv")
    log = read_log(write(CSV).parent, labels_file=labels, label="skill")
    assert (log.labels, log._columns["label"]) == (["low", "high"], "skill")
    assert log._warnings == ('labels.csv has 1 player with no events in the log: "p3".',)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("player,label\np1,aa\np1,bb\n", 'line 3: player "p1" has two labels'),
        ("player,label\nP1,aa\n", "labels none"),
        ("player,label\n", "labels none"),
        ("p1,aa\np2,bb\n", "no header"),
        ("player,style,skill\np1,a,b\n", "--label"),
    ],
)
def test_unusable_labels_files_are_refused(read, write, labels, message):
    with pytest.raises(InputError, match=message):
        read(CSV, labels_file=write(labels, "labels.csv"))


@pytest.mark.parametrize("seed", range(12))
def test_sort_equals_lexsort(seed, monkeypatch):
    monkeypatch.setattr(sorting, "_STEP", 64)
    random = np.random.default_rng(seed)
    pools = [
        np.arange(5),
        random.integers(0, 1000, 9) * 10**15,
        np.array([-(2**63), -1, 0, 1, 2**62, 2**62 + 1, 2**63 - 1]),
        np.array([7]),
    ]
    keys = [random.choice(pools[index], 500) for index in random.permutation(4)]
    assert sorting.stable_order(keys).tolist() == np.lexsort(keys[::-1]).tolist()
