import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_logs import events, in_sessions, made_log, with_field
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from playprint import (
    InputError,
    PlayerClassifier,
    PlayprintWarning,
    evaluate,
    load,
    read_log,
    simulate,
)
from playprint.features import patterns
from playprint.features.vocabulary import Vocabulary
from playprint.jobs.classify.methods import dual_ridge, shape_likeness, tuning
from playprint.jobs.classify.methods.familiarity import Landmarks
from playprint.parallel import Workers
from playprint.play.inputs import as_sequences
from playprint.play.pace import Pace
from playprint.store.earlier.actions import FilePace

sequence_lists = st.lists(
    st.lists(st.sampled_from("abc"), min_size=1, max_size=30), min_size=1, max_size=6
)


def accuracy(log, **options):
    return evaluate(log, method="auto", **options).methods["auto"].accuracy


@given(sequence_lists)
def test_plain_patterns_are_scikit_learns_tf_idf(sequences):
    packed = as_sequences(sequences)
    ours = Vocabulary.learn(patterns.PatternCounter(n_views=1), packed, 10_000)[0].vectors(packed)
    oracle = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True)
    theirs = oracle.fit_transform(map("".join, sequences))
    np.testing.assert_allclose(
        dual_ridge.sparse_gram(ours, ours), (theirs @ theirs.T).toarray(), atol=1e-5
    )


def test_tagged_patterns_say_when_they_happen():
    log = read_log(pl.DataFrame({"player": "p", "time": [0, 0, 8, 9], "action": list("abab")}))
    counter = patterns.PatternCounter(len(patterns.VIEWS), FilePace(1.0, (1.0, 1.0)))
    counts = counter.count(log.sequences)
    texts = Counter()
    for entry, count in enumerate(counts.counts):
        texts.setdefault("".join(counter.describe(log.sequences, counts, entry)), count)
    assert texts["a → b"] == 2
    for text in (
        "b → a (within events 2 to 3)",
        "b (in the last quarter)",
        "b (with no pause)",
        "a (after a pause of about 8)",
        "a (at about time 8)",
    ):
        assert texts[text] == 1
    counter = patterns.PatternCounter(len(patterns.VIEWS), Pace(1.0, (1.0, 1.0), 1000))
    named = {"".join(counter.describe(log.sequences, counts, e)) for e in range(len(counts.keys))}
    assert {"a (after a pause of about 0.008 s)", "a (about 0.008 s into a session)"} <= named


def test_leaving_a_unit_out_needs_no_refit():
    rng = np.random.default_rng(0)
    features, targets, units = (
        rng.normal(size=(30, 8)),
        rng.normal(size=(30, 2)),
        rng.integers(15, size=30),
    )
    kernel = features @ features.T
    _, held_out = dual_ridge.solve_exactly(kernel, 0.5, targets, units)
    for unit in np.unique(units):
        rest = units != unit
        duals = np.linalg.solve(
            kernel[np.ix_(rest, rest)] + 0.5 * np.eye(rest.sum()), targets[rest]
        )
        np.testing.assert_allclose(held_out[~rest], kernel[np.ix_(~rest, rest)] @ duals, atol=1e-8)


def test_the_linear_solver_agrees_with_the_exact_one(monkeypatch):
    monkeypatch.setattr(dual_ridge, "_PIVOTS", 20)
    monkeypatch.setattr(dual_ridge, "_CLASSES_AT_ONCE", 2)
    rng = np.random.default_rng(0)
    features = sparse.random_array((200, 300), density=0.05, format="csr", dtype="f4", rng=rng)
    rows, targets = (
        dual_ridge.DesignMatrix(features, rng.normal(size=(200, 5)).astype("f4")),
        rng.normal(size=(200, 3)),
    )
    exact, _ = dual_ridge.solve_exactly(rows.gram(rows), 1.0, targets, np.arange(200))
    used = np.arange(200) >= 40
    rest = rows.take(used)
    partial, _ = dual_ridge.solve_exactly(rest.gram(rest), 1.0, targets[used], np.arange(160))
    solver = dual_ridge.ConjugateGradients(rows, 1.0, Workers(2))
    first = solver.solve(targets, np.zeros_like(targets), used)
    assert not first[~used].any()
    for found, expected in ((first[used], partial), (solver.solve(targets, first), exact)):
        assert np.linalg.norm(found - expected) < 0.02 * np.linalg.norm(expected)


@pytest.mark.parametrize("exact_sessions", [4000, 100])
def test_confidence_is_calibrated(exact_sessions, monkeypatch):
    monkeypatch.setattr(tuning, "EXACT_SESSIONS", exact_sessions)
    monkeypatch.setattr(shape_likeness, "LANDMARKS", 50)
    monkeypatch.setattr(shape_likeness, "_LANDMARKS_IF_LARGE", 50)
    known, unknown = made_log(600, length=4), made_log(1500, length=4, seed=1, prefix="new")
    model = PlayerClassifier().fit(known)
    confidence, correct = (
        model.predict_proba(unknown).max(axis=1),
        model.predict(unknown) == unknown.labels,
    )
    assert 0.6 < correct.mean() < 0.85
    for half in (confidence < np.median(confidence), confidence >= np.median(confidence)):
        assert confidence[half].mean() == pytest.approx(correct[half].mean(), abs=0.08)


@pytest.mark.parametrize("fields", [[], ["aim"]])
def test_play_unlike_any_in_training_gets_no_confidence(fields, tmp_path):
    """A device whose events come in bursts. Its actions and their order are ordinary."""

    def frame(count, seed):
        return with_field(events(count, differ="timing", n_classes=2, seed=seed, prefix=f"{seed}-"))

    PlayerClassifier().fit(read_log(frame(200, 0), fields=fields)).save(tmp_path / "model")
    bursts = (pl.int_range(pl.len()) // 4 * 2000.0).over("player")
    usual, strange = (
        load(tmp_path / "model").explain(read_log(log, fields=fields)).predictions
        for log in (frame(200, 1), frame(40, 2).with_columns(time=bursts))
    )
    assert np.mean([each.confidence for each in usual]) > 0.97
    assert sum(each.novel for each in usual) <= 8
    assert all(each.novel and each.confidence < 0.6 for each in strange)


def test_distances_to_landmarks_are_cosines_of_counts():
    log = made_log(12)
    counter, letters = patterns.PatternCounter(n_views=1), np.array(list("abcd"))
    texts = ["".join(letters[each._codes]) for each in log.sequences]
    oracle = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True, use_idf=False)
    vectors = oracle.fit_transform(texts).toarray()
    landmarks = Landmarks(counter, log.sequences[:4], None)
    found = landmarks.distances(counter.count(log.sequences), None)
    np.testing.assert_allclose(found[:, 0], 1 - (vectors @ vectors[:4].T).max(axis=1), atol=1e-5)


def test_it_sees_order_timing_and_needs_neither_times_nor_many_players():
    assert accuracy(simulate(n_players=18)) == 1
    assert accuracy(made_log(differ="timing")) > 0.95
    assert accuracy(read_log(events().drop("time"))) > 0.9
    unknown = made_log(seed=1, prefix="new")
    assert PlayerClassifier().fit(made_log(9)).score(unknown, unknown.labels) > 0.85


def test_shuffled_labels_give_chance_and_no_confidence():
    log, unknown = made_log(150), made_log(seed=1, prefix="new")
    log.labels[:] = np.random.default_rng(0).permutation(log.labels).tolist()
    assert accuracy(log) == pytest.approx(1 / 3, abs=0.1)
    assert PlayerClassifier().fit(log).predict_proba(unknown).max(axis=1).mean() < 0.45


def test_the_unit_of_time_does_not_matter():
    known, unknown = events(differ="timing"), events(differ="timing", seed=1, prefix="new")
    in_seconds = pl.col("time") / 1000
    expected = PlayerClassifier().fit(read_log(known)).predict_proba(read_log(unknown))
    model = PlayerClassifier().fit(read_log(known.with_columns(in_seconds)))
    np.testing.assert_allclose(
        model.predict_proba(read_log(unknown.with_columns(in_seconds))), expected
    )
    with pytest.warns(PlayprintWarning, match="another unit"):
        np.testing.assert_allclose(model.predict_proba(read_log(unknown)), expected)
    with pytest.warns(PlayprintWarning, match="learnt from times"):
        model.predict(read_log(unknown.drop("time")))


def test_tuning_and_calibration_keep_groups_whole():
    # Each group is three copies of one player with a meaningless label.
    log = made_log(40, differ="nothing", n_classes=2)
    sequences, labels, groups = list(log.sequences) * 3, log.labels * 3, list(range(40)) * 3
    unknown = made_log(differ="nothing", seed=1)
    leaky, whole = (
        PlayerClassifier().fit(sequences, labels, each).explain(unknown) for each in (None, groups)
    )
    assert whole.held_out.accuracy < 0.7 < 0.95 < leaky.held_out.accuracy
    assert np.mean([each.confidence for each in whole.predictions]) < 0.62
    assert sum(each.novel for each in whole.predictions) <= 2


def sped_up(frame, *players):
    fast = pl.col("player").is_in(players)
    return frame.with_columns(time=pl.when(fast).then(pl.col("time") / 1000).otherwise("time"))


def test_a_result_does_not_depend_on_who_else_is_in_the_file():
    known = with_field(events(differ="timing"))
    model = PlayerClassifier().fit(read_log(known, fields=["aim"]))
    crowd = sped_up(
        with_field(events(7, differ="timing", seed=1, prefix="new")), "new000", "new001"
    )
    crowd = crowd.with_columns(
        action=pl.when(player="new002").then(pl.lit("fly")).otherwise("action")
    )
    together = model.explain(read_log(crowd, fields=["aim"]))
    assert any("2 of 7 players" in note for note in together.warnings)
    for found, alone in zip(together.predictions, crowd.partition_by("player"), strict=True):
        assert model.explain(read_log(alone, fields=["aim"])).predictions == (found,)


def test_a_pace_that_training_met_is_never_taken_for_another_unit():
    def log(prefix, seed):
        frame = events(20, differ="nothing", n_classes=4, prefix=prefix, seed=seed)
        frame = frame.with_columns(label=pl.col("label") == "class0")
        return read_log(sped_up(frame, *frame.filter("label")["player"].unique()))

    model, new = PlayerClassifier().fit(log("p", 0)), log("new", 1)
    bots = [place for place, label in enumerate(new.labels) if label == "true"]
    assert set(model.predict(new.sequences[bots])) == {"true"}


def test_fields_tell_apart_what_actions_cannot():
    frame = with_field(events(40, differ="nothing", n_classes=2))
    assert accuracy(read_log(frame)) < 0.7
    assert accuracy(read_log(frame, fields=["aim"])) > 0.95


def test_a_field_of_noise_and_blanks_costs_little():
    frame = events(60, length=15)
    values = np.random.default_rng(0).normal(size=len(frame))
    frame = frame.with_columns(noise=pl.Series(values).set(pl.Series(values > 1), None), flat=1.0)
    assert accuracy(read_log(frame, fields=["noise", "flat"])) >= accuracy(read_log(frame)) - 0.05


def test_a_share_that_the_classes_nearly_agree_on_is_no_reason():
    frame = events(120, length=200, differ="nothing", n_classes=2)
    chances = np.where(frame["label"] == "class0", 0.55, 0.5)
    draws, aims = np.random.default_rng(0).random((2, len(frame)))
    frame = frame.with_columns(aim=np.where(draws < chances, 0.5, aims))
    log = read_log(frame, fields=["aim"])
    with pytest.warns(PlayprintWarning, match="also had"):
        found = PlayerClassifier().fit(log).explain(log).predictions
    said = " ".join(reason for each in found for reason in each.patterns)
    pairs = re.findall(r"median is (\d+)% for \w+ and (\d+)%", said)
    assert said
    assert [pair for pair in pairs if max(map(int, pair)) < 1.15 * min(map(int, pair))] == []


def test_a_field_is_a_reason_and_must_be_in_later_logs():
    known, new = (
        with_field(events(40, differ="nothing", n_classes=2, seed=s, prefix=f"{s}-"))
        for s in (0, 1)
    )
    model = PlayerClassifier().fit(read_log(known, fields=["aim"]))
    first = model.explain(read_log(new, fields=["aim"])).predictions[0]
    said = r"(Over \d+ actions|In \w+ of \d+ cases).*aim.*; the median is .+ for class0 and .+1\."
    assert re.fullmatch(said, first.patterns[0])
    brief = model.explain(read_log(new.head(2), fields=["aim"])).predictions[0]
    assert brief.patterns == ()
    with pytest.raises(InputError, match='field "aim"'):
        model.predict(read_log(new))


@pytest.mark.parametrize(("shortlist", "least"), [(200, 1), (25, 0.8), (3, 0.3)])
def test_a_large_model_finds_neighbours_on_a_shortlist(shortlist, least, monkeypatch, tmp_path):
    known, new = (read_log(in_sessions(events(n, seed=n)), session="visit") for n in (90, 30))
    exact = PlayerClassifier().fit(known).explain(new).predictions
    monkeypatch.setattr(tuning, "EXACT_SESSIONS", 100)
    monkeypatch.setattr(shape_likeness, "_SHORTLIST", shortlist)
    PlayerClassifier().fit(known).save(tmp_path / "model")
    found = load(tmp_path / "model").explain(new).predictions
    assert np.mean([a.neighbors == b.neighbors for a, b in zip(found, exact, strict=True)]) >= least
    assert [each.novel for each in found] == [each.novel for each in exact]
    for each in found:
        assert len({other.player for other in each.neighbors} - {each.player}) == 3
        assert sum(part.cost for part in each.alignment) == pytest.approx(
            each.neighbors[0].distance
        )
