"""The one table, against plain lists of sessions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playprint.play.inputs import as_sequences
from playprint.play.labelled import LabelledPlay
from playprint.play.log import Sequences, offsets_of
from playprint.play.table import Chunks

SIZES = st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=3), min_size=1, max_size=8)


def table(sizes):
    """Player `p` has label and unit `p`, and each event holds its own number and its start."""
    lengths = [n for sessions in sizes for n in sessions]
    numbers, starts = np.arange(float(sum(lengths))), 1e9 + np.arange(len(lengths))
    sequences = Sequences(
        ("a", "b"),
        (numbers % 2).astype(np.int32),
        offsets_of(lengths),
        numbers,
        {"start": starts.repeat(lengths)},
        1.0,
        starts,
    )
    places, first = np.arange(len(sizes)), offsets_of([len(sessions) for sessions in sizes])
    ids = [str(place) for place in places]
    return LabelledPlay(ids, sequences, first, places, ids, places)


def plain(play):
    sessions = [each.times.tolist() for each in play.sequences]
    return [(id, sessions[play.first[p] : play.first[p + 1]]) for p, id in enumerate(play.players)]


@given(SIZES, st.data())
def test_taking_players_is_indexing_a_list(sizes, data):
    play = table(sizes)
    chosen = data.draw(st.lists(st.integers(0, len(sizes) - 1)))
    assert plain(play.take(chosen)) == [plain(play)[p] for p in chosen]


@given(SIZES)
def test_starts_and_labels_survive_every_selection(sizes):
    play = table(sizes)
    backwards = np.arange(len(play))[::-1]
    selections = [
        play.take(backwards),
        play.head(2),
        play.cut(2),
        play.sample(backwards, 9),
        play.spans(backwards, play.lengths[backwards] // 2, 99),
        play.only(play.sequences.codes == 0),
        play.shuffled(),
        *Chunks(play, most_events=4),
    ]
    for each in selections:
        assert each.labels.tolist() == list(map(int, each.players))
    others = play.joined(play).sequences, as_sequences(list(play.sequences))
    for sequences in (*others, *(each.sequences for each in selections)):
        assert all(session.start == session.fields["start"][0] for session in sequences)


def test_adjacent_players_are_not_copied():
    play = table([[2, 3], [1], [4], [2, 2]])
    whole, part = play.sequences, play.take([1, 2]).sequences
    assert np.shares_memory(part.codes, whole.codes)
    assert np.shares_memory(part.fields["start"], whole.fields["start"])


@given(SIZES, st.sampled_from(["events", "sessions"]), st.integers(1, 12))
def test_chunks_hold_everyone_once_and_only_a_last_player_passes_the_limit(sizes, kind, most):
    play = table(sizes)
    chunks = Chunks(play, **{f"most_{kind}": most})
    assert [player for chunk in chunks for player in plain(chunk)] == plain(play)
    assert all((c.cuts if kind == "events" else c.first)[-2] < most for c in chunks)


@pytest.mark.parametrize("alphabet", [("b", "a"), ("c", "a")])
def test_joined_logs_keep_their_actions(alphabet):
    ours = table([[3]])
    theirs = replace(ours, sequences=replace(ours.sequences, alphabet=alphabet))
    assert list(ours.joined(theirs).sequences) == [*ours.sequences, *theirs.sequences]
