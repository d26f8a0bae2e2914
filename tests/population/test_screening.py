import numpy as np
import polars as pl
import pytest
from arena import events, first, read

import playprint


def flagged(result):
    return {each.player for each in result.players if each.flagged}


@pytest.fixture(scope="module")
def bots():
    return events(range(2000, 2020), prefix="bot", steady=True)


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


@pytest.mark.parametrize("length", [3, 12, 50, None])
def test_ordinary_players_are_flagged_at_the_asked_rate_at_any_length(
    population, newcomers, length
):
    result = population.screen(first(newcomers, length) if length else newcomers, 0.1)
    assert 0.04 < len(flagged(result)) / 300 < 0.17
    assert np.mean([each.typicality <= 0.01 for each in result.players]) <= 0.03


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
    hidden = events(range(3000, 3010), prefix="hidden", steady=True)
    with pytest.warns(playprint.PlayprintWarning, match="do not count as ordinary.*hidden"):
        model = playprint.Population(1).fit(read(pl.concat([learnt_from, hidden])))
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


def test_a_minority_that_was_set_aside_is_told_with_the_rate_that_it_brings(population, newcomers):
    def mixed(start):
        few = events(range(start + 186, start + 200), steady=True)
        return pl.concat([events(range(start, start + 186)), few])

    with pytest.warns(playprint.PlayprintWarning, match=r"that style too: about 7\.0%"):
        model = playprint.Population(1).fit(read(mixed(0)))
    result = model.screen(mixed(1000))
    assert len(flagged(result)) / 200 == pytest.approx(0.07, abs=0.015)
    assert result.warnings[0].startswith("False alarms may be about 7.0%, not 1%")
    assert model.screen(mixed(1000), 0.1).warnings == population.screen(newcomers).warnings == ()


@pytest.mark.parametrize("staying", [0.1, 0.2, 1])
def test_players_are_not_set_aside_because_the_bulk_hardly_varies(staying):
    """The log has no times, and all but `staying` of its players leave after the tutorial."""

    def log(seed, count):
        rng, rows = np.random.default_rng(seed), []
        for player in range(count):
            later = rng.choice(list("abcdef"), rng.integers(5, 40) * (rng.random() < staying))
            rows += [(f"p{player}", action) for action in [*"abcabd", *later.tolist()]]
        return pl.DataFrame(rows, ["player", "action"], orient="row")

    model = playprint.Population(1).fit(log(0, 400))
    assert model.summary_.n_set_aside <= 4
    assert len(flagged(model.screen(log(1, 1000)))) <= 20
