import dataclasses
from pathlib import Path

import numpy as np
import pytest
from made_logs import made_log

from playprint import InputError, PlayerClassifier, load, read_log
from playprint.jobs.classify.review import Chances

RELEASED = Path(__file__).parents[2] / "release" / "format-1"


@pytest.fixture(scope="module")
def model():
    return PlayerClassifier().fit(made_log(400, n_classes=2, length=6))


@pytest.fixture(scope="module")
def even():
    return made_log(1000, n_classes=2, length=6, seed=1, prefix="new")


@pytest.fixture(scope="module")
def rare(even):
    """25 of class0 among 525 players."""
    return even.select([p for number, p in enumerate(even.players) if number % 2 or number < 50])


def chances(result):
    return np.array([each.probabilities["class0"] for each in result.predictions])


def test_a_target_ranks_the_players_and_changes_no_probability(model, rare):
    plain, ranked = model.explain(rare), model.explain(rare, target="class0")
    assert [each.player for each in plain.predictions] == rare.players
    assert chances(ranked).tolist() == sorted(chances(plain), reverse=True)
    assert ranked.to_frame()["target_probability"].to_list() == chances(ranked).tolist()
    assert {each.flagged for each in ranked.predictions} == {None}


def test_a_base_rate_is_bayes_rule_and_brings_the_mean_to_the_true_share(model, rare):
    before = chances(model.explain(rare, target="class0"))
    result = model.explain(rare, target="class0", base_rate=0.05)
    odds = before / (1 - before) * (0.05 / 0.95)
    np.testing.assert_allclose(chances(result), odds / (1 + odds), rtol=1e-6)
    assert before.mean() > 0.15
    assert chances(result).mean() == pytest.approx(25 / 525, abs=0.02)
    assert all(
        each.confidence == each.probabilities[each.label] >= 0.5 for each in result.predictions
    )


def test_a_mix_far_from_the_assumed_one_draws_a_warning(model, even, rare):
    def notes(log, **options):
        return [note for note in model.explain(log, **options).warnings if "--base-rate" in note]

    assert 'share of "class0"' in notes(rare)[0] and "too high" in notes(rare)[0]
    assert "too low" in notes(even, target="class0", base_rate=0.05)[0]
    assert notes(even) == notes(rare, target="class0", base_rate=0.05) == []


def test_flags_keep_to_the_false_alarm_rate_and_match_their_table(model, even):
    result = model.explain(even, target="class0", base_rate=0.3, false_alarms=0.05)
    truth = dict(zip(even.players, even.labels, strict=True))
    flags = np.array([each.flagged for each in result.predictions])
    targets = np.array([truth[each.player] == "class0" for each in result.predictions])
    (row,) = (row for row in result.thresholds if row.false_alarms == 0.05)
    assert (flags <= (chances(result) > row.threshold)).all()
    assert (row.n_flagged, row.accused) == (flags.sum(), 9 / 200)
    assert flags[~targets].mean() == result.on_labels.accused == pytest.approx(0.05, abs=0.035)
    assert flags[targets].mean() == result.on_labels.caught == pytest.approx(row.caught, abs=0.15)


@pytest.mark.parametrize("method", ["auto", "hmm", "transitions"])
def test_a_model_keeps_its_error_rates_and_says_how_it_did(method, even, tmp_path):
    known = made_log(200, n_classes=2, length=6)
    PlayerClassifier(method).fit(known).save(tmp_path / "model")
    model = load(tmp_path / "model")
    result = model.explain(even)
    assert result.on_labels.accuracy == (model.predict(even) == even.labels).mean()
    assert result.held_out.n_players == 200
    assert result.held_out.accuracy == pytest.approx(result.on_labels.accuracy, abs=0.08)
    assert model.explain(even.sequences[:3]).on_labels is None


def test_labels_that_the_model_lacks_are_left_out(model):
    log = made_log(9, length=6, prefix="new")
    result = model.explain(dataclasses.replace(log, labels=[None, *log.labels[1:]]))
    assert result.on_labels.n_players == 5
    assert any('no class for the labels "class2"' in note for note in result.warnings)


@pytest.mark.parametrize(
    ("method", "rate", "message"),
    [("auto", 0.01, "takes 99 held-out training players"), ("frequency", 0.05, "wrongly certain")],
)
def test_a_rate_out_of_reach_flags_no_one_and_says_why(method, rate, message, rare):
    model = PlayerClassifier(method).fit(made_log(80, n_classes=2, length=4))
    result = model.explain(rare, target="class0", false_alarms=rate)
    assert {each.flagged for each in result.predictions} == {False}
    assert any(message in note for note in result.warnings)


def test_strange_play_is_not_lifted_into_a_flag():
    model = PlayerClassifier().fit(made_log(300, n_classes=2))
    result = model.explain([["attack"] * 45], target="class0", false_alarms=0.1)
    (found,), (row,) = result.predictions, [r for r in result.thresholds if r.false_alarms == 0.1]
    assert found.novel and row.threshold < found.target_probability < 0.5
    assert not found.flagged and row.n_flagged == 0


def test_a_novel_player_is_ranked_and_not_flagged():
    model = PlayerClassifier().fit(made_log(300, n_classes=2))
    (plain,) = model.explain([["attack"] * 45]).predictions
    result = model.explain([["attack"] * 45], target=plain.label, false_alarms=0.1)
    (found,), (row,) = result.predictions, [r for r in result.thresholds if r.false_alarms == 0.1]
    assert found.novel and row.threshold < found.target_probability
    assert not found.flagged and row.n_flagged == 0
    assert any("Did not flag 1 novel player" in note for note in result.warnings)


def test_a_doubted_player_is_evidence_only_for_its_label():
    trusting = np.array([[0.9, 0.1], [0.9, 0.1]])
    found = Chances(np.array([[0.9, 0.1], [0.8, 0.2]]), trusting, np.zeros((2, 1), bool))
    assert found.evidence.tolist() == [[0.9, 0.1], [0.8, 0]]


def test_strange_play_is_no_likelier_a_rare_class_than_anyone_is():
    log = made_log(200, n_classes=2)
    model = PlayerClassifier().fit(log.select(log.players[1::2] + log.players[:20:2]))
    (found,) = model.explain([["attack"] * 45], target="class0").predictions
    assert found.novel and found.target_probability < 10 / 110


@pytest.mark.parametrize("method", ["auto", "hmm"])
def test_a_false_alarm_rate_counts_groups(method, rare, tmp_path):
    log = made_log(400, n_classes=2, length=6)
    groups = [f"{label} {number // 100}" for number, label in enumerate(log.labels)]
    PlayerClassifier(method).fit(log, groups=groups).save(tmp_path / "model")
    result = load(tmp_path / "model").explain(rare, target="class0", false_alarms=0.01)
    assert not any(each.flagged for each in result.predictions)
    assert any(
        "99 separate groups" in note and "200 come from 4." in note for note in result.warnings
    )
    assert [row.false_alarms for row in result.thresholds] == [0.2]


def test_each_group_has_one_vote_on_the_threshold():
    """Of 19 groups and a new one, 15% are three. The largest must not cast all of the other two."""
    log = made_log(200, n_classes=2, length=6)
    groups = [f"{label} {min(number // 2, 18)}" for number, label in enumerate(log.labels)]
    model = PlayerClassifier().fit(log, groups=groups)
    result = model.explain(log.sequences[:2], target="class0", false_alarms=0.15)
    (row,) = (row for row in result.thresholds if row.false_alarms == 0.15)
    record, units = model._contents.record, model._contents.model.training.units
    values, units = record.chances[record.labels == 1, 0], units[record.players[record.labels == 1]]

    def votes(above):
        return sum(above[units == unit].mean() for unit in set(units))

    assert votes(values > row.threshold) <= 2 < votes(values >= row.threshold)


def test_a_model_of_format_1_ranks_but_cannot_flag():
    model, log = load(RELEASED / "auto.model"), read_log(RELEASED / "new.csv")
    result = model.explain(log, target="explorer", base_rate=0.1)
    assert (result.predictions[0].player, result.held_out) == ("n03", None)
    with pytest.raises(InputError, match="Train it again"):
        model.explain(log, target="explorer", false_alarms=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "bot"}, 'no class "bot".*"class0", "class1"'),
        ({"base_rate": 0.1}, "--target"),
        ({"target": "class0", "base_rate": 5}, "0.05 for 5%"),
        ({"target": "class0", "false_alarms": 0}, "above 0"),
        ({"target": "class0", "false_alarms": float("nan")}, "above 0"),
    ],
)
def test_bad_options_are_named(model, options, message):
    with pytest.raises(InputError, match=message):
        model.explain([["walk"]], **options)
