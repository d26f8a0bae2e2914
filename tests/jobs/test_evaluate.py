import dataclasses
import json

import numpy as np
import polars as pl
import pytest
from made_logs import events, in_sessions, made_log, players_shuffled, with_field
from sklearn import metrics

from playprint import InputError, PlayerClassifier, evaluate, player_distances, read_log, simulate
from playprint.jobs.classify.folds import assign_folds, out_of_fold
from playprint.jobs.classify.methods import METHODS, Settings
from playprint.jobs.classify.methods.hmm import HiddenMarkov
from playprint.jobs.evaluate.metrics import interval
from playprint.parallel import Workers
from playprint.play.labelled import gather, labelled


def test_leave_one_out_figures_equal_scikit_learns():
    log = made_log(40, length=70, differ="nothing")
    distances = player_distances(log) + np.diag(np.full(40, np.inf))
    predicted = np.array(log.labels)[distances.argmin(axis=1)]
    found = evaluate(log, method="haar-dtw", cv="loo").to_dict()
    score = found["methods"]["haar-dtw"]
    assert score["accuracy"] == metrics.accuracy_score(log.labels, predicted)
    assert score["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(log.labels, predicted)
    )
    assert score["confusion"]["counts"] == metrics.confusion_matrix(log.labels, predicted).tolist()
    precision, recall, _, sizes = metrics.precision_recall_fscore_support(log.labels, predicted)
    for key, expected in (("precision", precision), ("recall", recall), ("n_players", sizes)):
        assert [each[key] for each in score["classes"]] == pytest.approx(expected)
    assert found["baselines"]["majority"] == 14 / 40


def test_a_fold_is_scored_by_a_model_of_the_other_folds_alone():
    play = labelled(gather(made_log(length=8)), "log", 0)
    folds = assign_folds(play, 3)
    chances, _ = out_of_fold(play, folds, Settings(), Workers())
    model = PlayerClassifier().fit(play.sequences[folds > 0], play.labels[folds > 0])
    np.testing.assert_allclose(
        chances[folds == 0], model.predict_proba(play.sequences[folds == 0]), atol=1e-3
    )


def test_on_the_simulated_missions_only_order_separates_the_groups():
    scores = evaluate(
        simulate(n_players=45), method=["auto", "haar-dtw", "transitions", "frequency"]
    ).methods
    assert scores["auto"].accuracy >= scores["haar-dtw"].accuracy > 0.95
    assert max(scores["transitions"].accuracy, scores["frequency"].accuracy) < 0.55


def test_all_methods_are_compared_and_the_files_order_changes_nothing():
    frame = events(length=6).with_columns(team=pl.col("player").str.slice(-1))
    first, second = (
        evaluate(read_log(f, split_by="team"), cv=3).to_dict()
        for f in (frame, players_shuffled(frame))
    )
    assert list(first["methods"]) == list(METHODS)
    assert json.dumps(first, allow_nan=False) == json.dumps(second)


def test_slow_methods_are_left_out_and_named(monkeypatch):
    monkeypatch.setattr(HiddenMarkov, "rough_seconds", lambda *_: 100)
    result = evaluate(made_log())
    assert "auto" in result.methods
    assert "hmm" not in result.methods
    assert any(note.startswith("Left out hmm") for note in result.warnings)


@pytest.mark.parametrize("cv", [5, "loo"])
def test_copies_leak_unless_they_share_a_group_or_a_player(cv):
    one = events(40, differ="nothing", n_classes=2).with_columns(owner="player")
    both = pl.concat([one, one.with_columns(pl.col("player") + "-copy")])

    def accuracy(**columns):
        return (
            evaluate(read_log(both, **columns), method="haar-dtw", cv=cv)
            .methods["haar-dtw"]
            .accuracy
        )

    assert accuracy(player="player") > 0.8
    assert accuracy(player="player", split_by="owner") < 0.7
    assert accuracy(player="owner", session="player") < 0.7


def test_groups_that_share_a_player_stay_together():
    frame = in_sessions(events(12)).with_columns(
        match=pl.col("player").str.slice(1).cast(int) + pl.col("visit")
    )
    with pytest.raises(InputError, match="tied together"):
        evaluate(read_log(frame, session="visit", split_by="match"))


def test_folds_are_balanced_by_class():
    play = labelled(gather(made_log(45)), "log", 0)
    assert (np.bincount(3 * assign_folds(play, 5) + play.labels) == 3).all()


def test_a_method_that_only_sees_length_draws_a_warning():
    result = evaluate(made_log(60, differ="length"), method="frequency")
    assert result.baselines["length"] == 1
    assert any(
        "frequency" in note and "not beat the length baseline" in note for note in result.warnings
    )
    assert evaluate(made_log(60), method="frequency").warnings == ()


@pytest.mark.parametrize("method", ["auto", "haar-dtw"])
def test_wrong_labels_are_the_suspects(method):
    log = made_log(90, length=80)
    log.labels[0], log.labels[1] = "class2", "class0"
    suspects = evaluate(log, method=method).methods[method].suspects
    assert {(each.player, each.predicted) for each in suspects} == {
        ("p000", "class0"),
        ("p001", "class1"),
    }
    assert evaluate(made_log(90, differ="nothing"), method=method).methods[method].suspects == ()


def test_small_classes_and_unlabelled_players_are_handled_and_mentioned():
    log = made_log(24, n_classes=2)
    log = dataclasses.replace(log, labels=["rare", "rare", "alone", None, *log.labels[4:]])
    result = evaluate(log)
    assert (result.n_players, result.n_unlabelled) == (23, 1)
    notes = " ".join(result.warnings)
    assert '2 classes: "alone", "rare"' in notes
    assert 'All the players of "alone"' in notes
    assert result.methods["auto"].classes[0].recall == 0


def test_two_players_can_be_evaluated():
    result = evaluate(made_log(2))
    assert {score.accuracy for score in result.methods.values()} == {0}
    assert result.n_folds == 2


def test_the_interval_covers_the_truth_when_groups_differ():
    rng, units = np.random.default_rng(0), np.repeat(np.arange(20), 10)
    bounds = [
        interval(rng.random(200) < rng.beta(1.6, 0.4, 20)[units], units, 0) for _ in range(200)
    ]
    assert np.mean([low <= 0.8 <= high for low, high in bounds]) > 0.9
    assert interval(np.ones(20, bool), np.arange(20), 0) == pytest.approx((0.025 ** (1 / 20), 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "at least 2"),
        ({"cv": "all"}, "loo"),
        ({"n_neighbors": 25}, "only 24"),
        ({"method": []}, "empty"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(made_log(), **options)


def test_both_a_replaced_action_and_its_replacement_are_named():
    frame = events(60, differ="nothing", n_classes=2)
    swapped = (pl.col("label") == "class1") & (pl.col("action") == "trade")
    frame = frame.with_columns(action=pl.when(swapped).then(pl.lit("barter")).otherwise("action"))
    result = evaluate(read_log(frame), method="frequency")
    found = {each.text.split()[0]: (each.value, each.others) for each in result.differences[:2]}
    assert found == {
        "trade": pytest.approx((0.25, 0), abs=0.03),
        "barter": pytest.approx((0, 0.25), abs=0.03),
    }
    assert "barter is 0% of actions for class0" in result.to_html()


def test_differences_are_found_in_fields_and_not_in_noise():
    frame = with_field(events(60, differ="nothing", n_classes=2))
    assert evaluate(read_log(frame), method="frequency").differences == ()
    assert (
        "aim" in evaluate(read_log(frame, fields=["aim"]), method="frequency").differences[0].text
    )


def test_an_unused_grouping_is_named():
    frame = events(30).with_columns(
        match="m" + (pl.col("player").str.slice(1).cast(int) // 2).cast(str)
    )

    def named(frame, **options):
        notes = evaluate(read_log(frame, **options), method="frequency").warnings
        return any('--split-by "match"' in note for note in notes)

    assert named(frame)
    assert not named(frame, split_by="match")
    assert not named(frame.with_columns(match="player"))
