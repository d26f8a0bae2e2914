import re
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_logs import events, in_sessions, made_log

from playprint import PlayerClassifier, PlayprintWarning, player_distances, read_log
from playprint.jobs.classify import explanation

sequences = st.lists(st.sampled_from("abcd"), min_size=1, max_size=70)
options = st.fixed_dictionaries(
    {
        "method": st.sampled_from(["haar-dtw", "dtw"]),
        "mode": st.sampled_from(["rows", "joint"]),
        "window": st.sampled_from([None, 0, 0.2]),
        "padding": st.sampled_from(["stretch", "zero"]),
        "merge": st.booleans(),
    }
)


@given(sequences, sequences, sequences, options)
def test_the_path_costs_the_reported_distance_and_covers_the_play(a, b, c, options):
    (found,) = PlayerClassifier(**options).fit([a, b], ["x", "y"]).explain([c]).predictions
    distance = found.neighbors[0].distance
    assert distance == pytest.approx(player_distances([c], [a, b], **options).min())
    assert sum(each.cost for each in found.alignment) == pytest.approx(distance, rel=1e-5, abs=1e-6)
    assert (found.alignment[0].start, found.alignment[-1].end) == (0, len(c))
    assert all(first.end == second.start for first, second in pairwise(found.alignment))


def test_a_foreign_stretch_fails_to_align():
    model = PlayerClassifier("haar-dtw").fit(
        [["walk"] * 64 + ["talk"] * 64, ["trade"] * 128], ["a", "b"]
    )
    (found,) = model.explain(
        [["walk"] * 32 + ["trade"] * 16 + ["attack"] * 16 + ["talk"] * 64]
    ).predictions
    spans = [(each.start, each.end, each.aligned) for each in found.alignment]
    assert spans == [(0, 32, True), (32, 64, False), (64, 128, True)]
    assert (found.alignment[2].other_start, found.alignment[2].action) == (64, "talk")


def test_the_path_is_to_the_closest_session():
    known, unknown = (
        read_log(in_sessions(events(9, seed=s, prefix=f"{s}-"), 3), session="visit") for s in (0, 1)
    )
    distances = player_distances(unknown, known).reshape(9, 3, 9, 3).min(axis=(1, 3))
    for row, found in zip(
        distances, PlayerClassifier().fit(known).explain(unknown).predictions, strict=True
    ):
        assert [each.distance for each in found.neighbors] == np.sort(row)[:3].tolist()
        assert sum(each.cost for each in found.alignment) == pytest.approx(row.min())


@pytest.mark.parametrize("method", ["auto", "frequency"])
def test_patterns_name_what_the_class_does(method):
    model = PlayerClassifier(method).fit(made_log(60))
    found = model.explain(made_log(seed=1, prefix="new")).predictions
    habit = {"class0": "walk", "class1": "attack", "class2": "talk"}
    assert np.mean([habit[each.label] in each.patterns[0] for each in found]) > 0.9


@pytest.mark.parametrize("method", ["auto", "haar-dtw", "frequency", "hmm"])
def test_only_strangers_are_novel(method):
    model = PlayerClassifier(method).fit(made_log())
    usual = model.explain(made_log(100, seed=1, prefix="new")).predictions
    assert sum(each.novel for each in usual) <= 5
    with pytest.warns(PlayprintWarning, match='never occurred in training: "fly"'):
        result = model.explain([["trade"] * 45, ["fly"] * 45])
    assert [each.novel for each in result.predictions] == [True, True]
    assert any("fly" in note for note in result.warnings)


def test_no_player_is_its_own_neighbour():
    log = made_log()
    for found in PlayerClassifier("haar-dtw").fit(log).explain(log).predictions:
        assert found.player not in [each.player for each in found.neighbors]
        assert found.label == found.neighbors[0].label


def test_an_action_that_differs_only_by_case_is_the_training_one():
    model, frame = PlayerClassifier().fit(made_log()), events(seed=1, prefix="new")
    with pytest.warns(PlayprintWarning, match="differ only by case"):
        shouted = model.predict_proba(
            read_log(frame.with_columns(pl.col("action").str.to_uppercase()))
        )
    np.testing.assert_array_equal(shouted, model.predict_proba(read_log(frame)))


def test_a_path_too_large_to_trace_is_null(monkeypatch):
    monkeypatch.setattr(explanation, "MAX_CELLS", 50)
    result = (
        PlayerClassifier("dtw")
        .fit([list("ab" * 5), list("c" * 10)], [0, 1])
        .explain([list("ab" * 9), ["c"]])
    )
    assert [each.alignment is None for each in result.predictions] == [True, False]
    assert "too long to trace" in result.warnings[0]


@pytest.mark.parametrize("method", ["auto", "frequency"])
def test_a_pattern_gives_the_players_rate_beside_each_classs(method):
    known = [list(play) for play in ("aaaaaaab" * 5, "aaaaaaba" * 5, "abcc" * 10, "ccab" * 10)]
    model = PlayerClassifier(method).fit(known, ["bot", "bot", "human", "human"])
    twice = pl.DataFrame(
        {"player": "p", "visit": [0, 0, 1, 1, 1, 1, 1, 1], "action": list("aaaaaaaa")}
    )
    (found,) = model.explain(read_log(twice, session="visit")).predictions
    # Six pairs in eight events; (30 + 29) / 2 in the bots' forty.
    said = (
        "Did a → a 6 times in 8 actions, or 75 in 100; the average is 74 for bot and 0 for human."
    )
    assert said in found.patterns
    assert found.n_events == 8


@pytest.mark.parametrize("method", ["auto", "frequency"])
def test_no_reason_rests_on_one_or_two_events(method):
    model = PlayerClassifier(method).fit(made_log(60, length=15))
    found = model.explain(made_log(length=15, seed=1, prefix="new")).predictions
    counts = [int(re.search(r"(\d+) times in", text)[1]) for e in found for text in e.patterns]
    assert min(counts) == 3
    assert np.mean([bool(each.patterns) for each in found]) > 0.9
    assert model.explain([["walk", "walk"]]).predictions[0].patterns == ()


def test_an_opening_is_counted_in_sessions():
    def log(openers):
        rows = [
            (f"p{p}", s, action, opener)
            for p, opener in enumerate(openers)
            for s in range(4)
            for action in (opener, *"abba"[s:], *"abba"[:s], "b" if opener == "a" else "a")
        ]
        frame = pl.DataFrame(rows, ["player", "visit", "action", "label"], orient="row")
        return read_log(frame, session="visit")

    (found,) = PlayerClassifier().fit(log("ababab")).explain(log("a")).predictions
    assert "Began 4 of 4 sessions with a; the average is 100% for a and 0% for b." in found.patterns


@pytest.mark.parametrize(("kind", "unit"), [(pl.Int64, " time units"), (pl.Datetime("ms"), " s")])
def test_a_time_has_its_unit(kind, unit):
    known, new = (
        read_log(events(differ="timing", seed=s).with_columns(pl.col("time").cast(int).cast(kind)))
        for s in (0, 1)
    )
    texts = [each.patterns[0] for each in PlayerClassifier().fit(known).explain(new).predictions]
    timed = [text for text in texts if "about" in text]
    assert len(timed) > 20
    assert all(re.search(rf"about [\d,.]+{unit}\b", text) for text in timed)


def test_a_nearest_neighbour_that_contradicts_the_verdict_is_explained():
    model = PlayerClassifier().fit(made_log(differ="timing"))
    found = model.explain(made_log(differ="timing", seed=1, prefix="new")).predictions
    assert [each.note is None for each in found] == [e.label == e.neighbors[0].label for e in found]
    note = next(each.note for each in found if each.note)
    won, disputed = map(int, re.search(r"right in (\d+) of (\d+)", note).groups())
    assert "does not poll" in note and won == disputed > 10
