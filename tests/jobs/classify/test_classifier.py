import pickle

import naive
import numpy as np
import polars as pl
import pytest
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given
from hypothesis import strategies as st
from made_logs import events, in_sessions, made_log, players_shuffled
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

from playprint import (
    InputError,
    PlayerClassifier,
    PlayprintWarning,
    evaluate,
    load,
    player_distances,
    read_log,
)
from playprint.jobs.classify.methods import METHODS, Settings, hmm
from playprint.play.inputs import as_sequences


@pytest.fixture(scope="module")
def log():
    return made_log()


@pytest.fixture(scope="module")
def fresh():
    return made_log(seed=1, prefix="new")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_labels_new_players(method, log, fresh):
    model = PlayerClassifier(method).fit(log)
    chances = model.predict_proba(fresh)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert model.score(fresh.sequences, fresh.labels) > 0.65
    explained = model.explain(fresh).predictions
    assert [each.label for each in explained] == model.predict(fresh).tolist()
    assert [each.confidence for each in explained] == pytest.approx(chances.max(axis=1))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(fresh), chances)


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_players_changes_nothing(method, fresh):
    frame = events(length=4)  # so short that many distances tie
    models = [
        PlayerClassifier(method, n_neighbors=2).fit(read_log(f))
        for f in (frame, players_shuffled(frame))
    ]
    assert models[0].explain(fresh).to_dict() == models[1].explain(fresh).to_dict()


@given(st.integers(0, 1000), st.integers(1, 20))
def test_the_vote_is_the_plain_one(seed, k):
    rng = np.random.default_rng(seed)
    known, unknown = ([rng.integers(6, size=200 + n).tolist() for n in range(c)] for c in (20, 5))
    labels = rng.permutation(20) % 4
    expected = [
        naive.vote(row, labels, k) for row in player_distances(unknown, known, method="transitions")
    ]
    assert (
        PlayerClassifier("transitions", n_neighbors=k).fit(known, labels).predict(unknown).tolist()
        == expected
    )


def test_a_tied_vote_goes_to_the_class_with_the_nearest_member():
    model = PlayerClassifier("frequency", n_neighbors=2).fit(
        [list("aaab"), list("abbb")], ["y", "x"]
    )
    assert model.predict([list("aab"), list("abb")]).tolist() == ["y", "x"]


def test_it_works_in_scikit_learn(log):
    model = clone(PlayerClassifier("haar-dtw", window=0.5))
    assert model.get_params()["window"] == 0.5
    assert cross_val_score(model, log.sequences, log.labels, cv=3).mean() > 0.8
    grid = {"method": ["auto", "frequency"], "n_neighbors": [1, 3]}
    search = GridSearchCV(PlayerClassifier(), grid, cv=3, error_score="raise")
    assert search.fit([list(s) for s in log.sequences], np.array(log.labels)).best_score_ > 0.9
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(log)


def test_it_keeps_scikit_learns_contracts(log):
    expected = PlayerClassifier("frequency").fit(log.sequences, log.labels).predict(log.sequences)
    model = PlayerClassifier("frequency").fit(log.sequences, y=log.labels)
    assert model.predict(log.sequences).tolist() == expected.tolist()
    with pytest.raises(InputError, match="both labels and y"):
        model.fit(log.sequences, log.labels, y=log.labels)

    given = []

    class Spy(PlayerClassifier):
        def fit(self, sequences, labels=None, groups=None):
            given.append(len(groups))
            return super().fit(sequences, labels, groups)

    with config_context(enable_metadata_routing=True):
        asking = Spy("frequency").set_fit_request(groups=True)
        asking.set_params(progress=lambda *_: None)
        assert clone(asking).progress is asking.progress
        groups = {"groups": np.arange(30) // 2}
        cross_val_score(asking, log.sequences, log.labels, cv=GroupKFold(3), params=groups)
    assert given == [20, 20, 20]


@pytest.mark.parametrize("kind", [np.random.default_rng, np.random.RandomState, lambda _: None])
def test_random_state_takes_a_generator_or_none(kind, log, tmp_path):
    model = clone(PlayerClassifier("frequency", random_state=kind(1))).fit(log)
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").score(log.sequences, log.labels) == 1
    assert evaluate(log, method="frequency", random_state=kind(1)).n_folds == 5


@pytest.mark.parametrize("length", [1, 40])
def test_hmm_is_fitted_as_hmmlearn_fits_it(length, monkeypatch):
    sequences = as_sequences([play[:length] for play in made_log(5, n_classes=1).sequences])
    fitted = hmm._fit_class(Settings(), sequences)
    monkeypatch.setattr(hmm, "ITERATIONS", 0)
    priors = dict.fromkeys(["startprob_prior", "transmat_prior", "emissionprob_prior"], 1.1)
    oracle = CategoricalHMM(4, n_features=4, n_iter=20, init_params="", **priors)
    oracle.startprob_, oracle.transmat_, oracle.emissionprob_ = hmm._fit_class(
        Settings(), sequences
    )
    oracle.fit(sequences.codes[:, None], sequences.lengths)
    expected = oracle.startprob_, oracle.transmat_, oracle.emissionprob_
    for table, theirs in zip(fitted, expected, strict=True):
        np.testing.assert_allclose(table, theirs, rtol=1e-8)


def test_hmm_likelihoods_equal_hmmlearns(log):
    fitted = PlayerClassifier("hmm").fit(log)._contents.model.method
    for label, column in enumerate(fitted.log_likelihoods(log.sequences[:4]).T):
        oracle = CategoricalHMM(4)
        oracle.startprob_, oracle.transmat_ = fitted.starts[label], fitted.moves[label]
        oracle.emissionprob_ = fitted.emissions[label]
        assert column == pytest.approx([oracle.score(s._codes[:, None]) for s in log.sequences[:4]])


@pytest.mark.parametrize("method", ["auto", "haar-dtw", "hmm"])
def test_a_player_with_several_sessions_gets_one_verdict(method):
    known, unknown = (
        read_log(in_sessions(events(seed=s, prefix=f"s{s}-")), session="visit") for s in (0, 1)
    )
    model = PlayerClassifier(method).fit(known)
    assert len(model.explain(unknown).predictions) == 30
    labels = model.predict(unknown)
    assert len(labels) == 60
    assert len(set(zip(unknown.players, labels, strict=True))) == 30
    assert (labels == unknown.labels).mean() > 0.8


def test_unlabelled_players_are_skipped_and_counted(log):
    with pytest.warns(PlayprintWarning, match="Skipped 2 unlabelled players"):
        model = PlayerClassifier("frequency").fit(log.sequences, [None, np.nan, *log.labels[2:]])
    assert model.classes_.tolist() == ["class0", "class1", "class2"]


def test_the_actions_ignored_in_training_are_ignored_later():
    noise = pl.col("action").replace("trade", "heartbeat")
    known, unknown = events().with_columns(noise), events(seed=1, prefix="new").with_columns(noise)
    model = PlayerClassifier().fit(read_log(known, ignore=["heartbeat"]))
    told = model.predict_proba(read_log(unknown, ignore=["heartbeat"]))
    np.testing.assert_array_equal(model.predict_proba(read_log(unknown)), told)
    idle = pl.DataFrame({"player": ["idle", "busy"], "action": ["heartbeat", "walk"]})
    assert [each.player for each in model.explain(read_log(idle)).predictions] == ["busy"]


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({}, None, "No player .* has a label"),
        ({}, ["x", "x", "x"], "at least two classes"),
        ({}, ["x", "y"], "3 sequences and 2 labels"),
        ({}, ["x", 1, 2], "all text or all whole numbers"),
        ({"n_neighbors": 4}, ["x", "y", "x"], "k is 4.*3 labelled players"),
        ({"method": "svm"}, ["x", "y", "x"], "auto, haar-dtw"),
    ],
)
def test_bad_input_is_named(options, labels, message):
    with pytest.raises(InputError, match=message):
        PlayerClassifier(**options).fit([["a"], ["b"], ["c"]], labels)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sequences", [[["a"], ["b"]], [["a"], ["a"], ["a"], ["a"]]])
def test_the_smallest_logs_work(method, sequences):
    model = PlayerClassifier(method).fit(sequences, [0, 1] * (len(sequences) // 2))
    (prediction,) = model.explain([["a"]]).predictions
    assert 0.5 <= prediction.confidence <= 1
    assert len(sequences) > 2 or prediction.label == "0"


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_data_frame_is_sent_to_read_log(library):
    frame = pytest.importorskip(library).DataFrame({"player": ["a", "b"], "action": ["x", "y"]})
    with pytest.raises(InputError, match="data frame with read_log"):
        PlayerClassifier().fit(frame, ["one", "two"])


def test_a_blank_label_is_no_class():
    model = PlayerClassifier("frequency").fit([["a"], ["b"], ["c"]], ["x", "y", ""])
    assert model.classes_.tolist() == ["x", "y"]
