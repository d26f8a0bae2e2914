import json
import re

import numpy as np
import polars as pl
import pytest
from arena import events, first, flagged, read

import playprint
from playprint.jobs.screen import scorer
from playprint.store.file import read_model


def test_players_who_are_too_regular_come_first_with_their_reason(population, newcomers, bots):
    result = population.screen(pl.concat([newcomers, bots]))
    assert {each.player for each in result.players[:20]} == set(bots["player"])
    for each in result.players[:20]:
        tell = each.tells[0]
        assert each.flagged
        assert "pause" in tell.text
        assert not tell.usual[0] <= tell.value <= tell.usual[1]
    assert all(bool(each.tells) == each.flagged for each in result.players)
    assert all(each.flagged == (each.typicality <= 0.01) for each in result.players)


def test_players_who_are_too_wild_are_flagged(population):
    wild = events(range(2000, 2010)).with_columns(pl.col("aim") * 5)
    result = population.screen(wild)
    assert all("aim" in each.tells[0].text for each in result.players)


@pytest.mark.parametrize("length", [12, 50, None])
def test_ordinary_players_are_flagged_at_the_asked_rate_at_any_length(
    population, newcomers, length
):
    result = population.screen(first(newcomers, length) if length else newcomers, 0.1)
    assert 0.04 < len(flagged(result)) / 300 < 0.17
    assert np.mean([each.typicality <= 0.01 for each in result.players]) <= 0.03


def test_scoring_the_plainly_ordinary_in_one_state_moves_nobody_who_is_odd(
    learnt_from, newcomers, bots, monkeypatch
):
    log = pl.concat([first(newcomers, 50), bots])

    def oddness():
        model = playprint.Population(n_jobs=1).fit(read(learnt_from))
        return model.screen(log).to_frame().sort("player")["oddness"].to_numpy()

    quick = oddness()
    monkeypatch.setattr(scorer, "_PLAIN", np.inf)
    odd = (plain := oddness()) > np.log(5)
    assert 20 < odd.sum() < 150
    np.testing.assert_allclose(quick[odd], plain[odd], rtol=1e-4)
    assert (quick[~odd] <= np.log(5)).all()
    assert not np.allclose(quick, plain, rtol=0.01)


def test_a_few_events_accuse_nobody(population, newcomers):
    assert not flagged(population.screen(first(newcomers, 3)))


def test_a_reason_gives_a_count_that_can_be_checked_in_the_log(population):
    log = events([2000], sessions=1)
    log = log.with_columns(aim=pl.when(pl.int_range(pl.len()) % 4 > 0).then(2.5).otherwise("aim"))
    (player,) = population.screen(log).players
    sentence = r"aim was (.+) on (\d+) of (\d+) actions \(\d+%\); for ordinary players it is .+\."
    what, hits, trials = re.fullmatch(sentence, player.tells[0].text).groups()
    assert what == "exactly the same as the time before"
    assert (int(hits), int(trials)) == ((log["aim"].diff() == 0).sum(), len(log) - 1)


def test_short_play_still_gives_a_bot_away(population, bots):
    assert len(flagged(population.screen(first(bots, 25)))) >= 18


def test_the_learnt_log_itself_is_screened_fairly(population, learnt_from):
    assert len(flagged(population.screen(learnt_from, 0.1))) == pytest.approx(30, abs=3)


def test_typicality_does_not_depend_on_who_else_is_in_the_file(population, newcomers, bots):
    among = {
        p.player: p.typicality for p in population.screen(pl.concat([bots, newcomers])).players
    }
    (alone,) = population.screen(newcomers.filter(player="p1007")).players
    assert alone.typicality == among["p1007"]


def test_a_few_bots_in_the_reference_do_not_hide_others(learnt_from, newcomers, bots):
    hidden = events(range(3000, 3005), prefix="hidden", steady=True)
    with pytest.warns(playprint.PlayprintWarning, match="do not count as ordinary.*hidden"):
        model = playprint.Population(1).fit(read(pl.concat([learnt_from, hidden])))
    assert model.summary_.groups == ()
    found = flagged(model.screen(pl.concat([newcomers, bots, hidden])))
    assert found >= {*bots["player"], *hidden["player"]}
    assert len(found & set(newcomers["player"])) <= 6


def test_too_few_players_flag_nobody_and_say_how_many_it_takes(population, bots):
    result = population.screen(bots, false_alarms=0.001)
    assert not flagged(result)
    assert "at least 999 players" in result.warnings[-1]
    assert "--false-alarms 0.004" in result.warnings[-1]
    assert flagged(population.screen(bots, false_alarms=0.004))


@pytest.mark.parametrize("rate", [0, 1, -0.1, float("nan"), "1%"])
def test_the_rate_must_be_a_share(population, bots, rate):
    with pytest.raises(playprint.InputError, match="false_alarms"):
        population.screen(bots, rate)


@pytest.mark.parametrize("staying", [0.1, 0.2, 1])
def test_players_are_not_flagged_because_the_bulk_hardly_varies(staying):
    """The log has no times, and all but `staying` of its players leave after the tutorial."""

    def log(seed, count):
        rng, rows = np.random.default_rng(seed), []
        for player in range(count):
            later = rng.choice(list("abcdef"), rng.integers(5, 40) * (rng.random() < staying))
            rows += [(f"p{player}", action) for action in [*"abcabd", *later.tolist()]]
        return pl.DataFrame(rows, ["player", "action"], orient="row")

    model = playprint.Population(1).fit(log(0, 400))
    assert len(flagged(model.screen(log(1, 1000)))) <= 20


def test_a_few_people_under_many_ids_cannot_support_the_rate():
    def log(people, games):
        """Each person keeps to a few keys of their own, and each game has an id."""
        rows = []
        for person in people:
            rng = np.random.default_rng(person)
            taste = rng.dirichlet(np.full(30, 0.15))
            for game in range(games):
                rows += [(f"g{person}-{game}", f"key{k}") for k in rng.choice(30, 100, p=taste)]
        return pl.DataFrame(rows, ["player", "action"], orient="row")

    strangers = log(range(1000, 1100), 1)
    result = playprint.Population(1).fit(log(range(20), 12)).screen(strangers)
    assert not flagged(result)
    assert 17 <= result.n_reference <= 24
    assert re.search("at least 99 players.*240 ids seem to be", result.warnings[-1])
    assert playprint.Population(1).fit(log(range(240), 1)).screen(strangers).n_reference > 230


def test_a_model_and_its_reports_name_nobody_and_hold_no_date(bots, tmp_path):
    log = events(range(110), prefix="secret", length=20)
    log = log.with_columns(pl.col("time") + 1.8e9 + 1e5 * pl.col("session"))
    verdicts = {"secret1": "banned", "secret2": "cleared"}
    playprint.Population(2).fit(read(log), verdicts=verdicts).save(path := tmp_path / "model")
    model, stored = playprint.load(path), read_model(path)
    assert b"secret" not in path.read_bytes()
    assert not any((abs(t) >= 1e8).any() for t in stored.tensors.values())
    for result in (model.summary_, model.screen(bots), model.compare(bots)):
        assert "secret" not in result.to_html()
    assert model.compare(log).candidates[0].n_shared == 109


def test_flags_that_are_new_since_an_earlier_result_come_first(population, bots, tmp_path):
    before = population.screen(bots.filter(pl.col("player") < "bot2015"))
    (path := tmp_path / "monday.json").write_text(json.dumps(before.to_dict()))
    for previous in (before, path):
        players = population.screen(pl.concat([events([1000]), bots]), previous=previous).players
        assert [each.new for each in players] == [True] * 5 + [False] * 16
        assert {each.player for each in players[:5]} == {f"bot{n}" for n in range(2015, 2020)}
    assert {each.new for each in before.players} == {None}


@pytest.mark.parametrize("text", ["player,flagged", '{"players": [{"player": "p1"}]}', "[]"])
def test_an_earlier_result_must_be_a_screens(population, bots, tmp_path, text):
    (path := tmp_path / "monday.json").write_text(text)
    with pytest.raises(playprint.InputError, match=r"monday\.json is not.*-o FILE\.json"):
        population.screen(bots, previous=path)
