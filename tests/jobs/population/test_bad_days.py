"""Telemetry that goes wrong, for some players or for all, accuses nobody and hides no bot."""

import numpy as np
import polars as pl
import pytest
from arena import events, flagged, read

import playprint

TIME, AIM, ACTION = map(pl.col, ("time", "aim", "action"))
PLACE, LENGTH = (each.over("player", "session") for each in (pl.int_range(pl.len()), pl.len()))
LUCK = (pl.int_range(pl.len()).hash(0) % 1000) / 1000
TICK = pl.when(pl.col("player").str.contains("[02]$")).then(1).otherwise(0.25)


def changed(**columns):
    return lambda log: log.with_columns(**columns)


def at_one_event(column, value):
    return changed(**{column: pl.when(PLACE == 9).then(value).otherwise(column)})


MISHAPS = {
    "a wild value": at_one_event("aim", 65535),
    "a wild time": at_one_event("time", TIME + 1e6),
    "a code for no value": changed(aim=pl.when(LUCK < 0.2).then(-9999).otherwise(AIM)),
    "cut short": lambda log: log.filter(PLACE < 15),
    "joined late": lambda log: log.filter(PLACE >= 0.6 * LENGTH),
    "an outage": lambda log: log.filter(~PLACE.is_between(10, 30)),
    "lost events": lambda log: log.filter(LUCK > 0.2),
    "resent events": lambda log: pl.concat([log, log.filter(LUCK < 0.2)]),
    "a blank field": changed(aim=pl.lit(None, float)),
    "a field of zeros": changed(aim=0.0),
    "a rounded field": changed(aim=AIM.round()),
    "milliseconds": changed(time=TIME * 1000),
    "centimetres": changed(aim=AIM * 100),
    "a coarser clock": changed(time=TIME // 0.5 * 0.5),
    "thirty ticks a second, in milliseconds": changed(time=((TIME * 30).floor() / 30).round(3)),
    "two coarser clocks": changed(time=TIME // TICK * TICK),
    "a field that is far higher": changed(aim=AIM + 1000),
    "resent sessions": lambda log: pl.concat([log, log.with_columns(pl.col("session") + 2)]),
    "a split action": changed(
        action=pl.when(ACTION == "attack")
        .then(pl.format("attack {}", LUCK < 0.5))
        .otherwise(ACTION)
    ),
    "a renamed action": changed(action=ACTION.replace("attack", "strike")),
    "a new action": changed(action=pl.when(LUCK < 0.1).then(pl.lit("wave")).otherwise(ACTION)),
}
PATCHES = {
    "times are 1,000 times larger": MISHAPS["milliseconds"],
    "times are 60 times larger": changed(time=TIME * 60),
    "aim is 100 times larger": MISHAPS["centimetres"],
    "aim is moved up": changed(aim=AIM + 50),
    "aim is missing": MISHAPS["a blank field"],
    "times come in steps of 0.5": MISHAPS["a coarser clock"],
    "attack is now called strike": MISHAPS["a renamed action"],
    '"wave" is new': MISHAPS["a new action"],
    '"heal" no longer occurs': lambda log: log.filter(ACTION != "heal"),
    "aim has changed for everybody": changed(aim=AIM**2),
    "the mix of actions has changed": changed(
        action=pl.when(LUCK < 0.5).then(pl.lit("look")).otherwise(ACTION)
    ),
    "a player has typically": MISHAPS["cut short"],
}


@pytest.fixture(scope="module")
def day(newcomers, bots):
    return pl.concat([newcomers.filter(pl.col("player") < "p1150"), bots])


def people(players):
    return {player for player in players if not player.startswith("bot")}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_what_befalls_some_players_accuses_none_of_them(population, day, mishap):
    hit = pl.col("player").str.contains("[02468]$")
    found = flagged(
        population.screen(pl.concat([day.filter(~hit), MISHAPS[mishap](day.filter(hit))]))
    )
    assert len(people(found)) <= 5  # of 150, where 1.5 are expected
    assert len(found - people(found)) >= 15


@pytest.mark.parametrize("change", PATCHES)
def test_what_befalls_everybody_is_named_and_the_bots_are_still_found(population, day, change):
    result = population.screen(PATCHES[change](day))
    assert any(change in each for each in result.changes), result.changes
    assert len(people(found := flagged(result))) <= 5
    assert len(found - people(found)) >= 15


def test_a_clean_log_has_no_changes_and_what_is_left_out_is_counted(population, day):
    clean = population.screen(day)
    assert (clean.changes, clean.left_out, clean.groups) == ((), {}, ())
    dirty = pl.concat([MISHAPS["a wild value"](day), day.head(7)])
    assert population.screen(dirty).left_out == {"repeated events": 7, "wild values": 2 * 170}


def test_longer_play_than_any_that_was_learnt_accuses_nobody(population):
    result = population.screen(events(range(1000, 1060), sessions=12))
    assert (len(flagged(result)) <= 3, result.changes) == (True, ())


def test_positions_that_are_unknown_or_stuck_accuse_nobody():
    def walk(people):
        frame = events(people, sessions=1, length=100)
        return frame.with_columns(x=500 + AIM.cum_sum().over("player"), y=300 + 5 * AIM).drop("aim")

    model = playprint.Population(1).fit(playprint.read_log(walk(range(110)), fields=["x", "y"]))
    log = walk(range(200, 220)).with_columns(pl.col("x", "y") * (LUCK >= 0.1))
    assert len(flagged(model.screen(log))) <= 1
    assert len(flagged(model.screen(walk(range(200, 220)).with_columns(x=500.0)))) <= 1
    assert len(flagged(model.screen(walk(range(200, 220)).with_columns(x=500.0, y=300.0)))) == 20


def test_a_wave_of_bots_is_no_patch(population, newcomers):
    wave = events(range(2000, 2120), prefix="bot", steady=True, slower=0.2)
    result = population.screen(pl.concat([wave, newcomers.filter(pl.col("player") < "p1040")]))
    assert result.changes == ()
    assert set(wave["player"]) <= flagged(result)


def test_a_crowd_that_is_unlike_the_population_in_everything_is_not_accused(population, newcomers):
    other = PATCHES["the mix of actions has changed"](newcomers)
    result = population.screen(other.with_columns(aim=AIM**2, time=TIME**1.5))
    assert len(flagged(result)) <= 9
    assert result.changes


@pytest.mark.parametrize("mishap", ["milliseconds", "centimetres", "a renamed action"])
def test_a_dozen_suspects_are_screened_through_a_patch(population, mishap):
    bots = events(range(2000, 2006), prefix="bot", steady=True)
    suspects = MISHAPS[mishap](pl.concat([bots, events(range(1000, 1006))]))
    assert flagged(population.screen(suspects)) == set(bots["player"])


def test_other_jobs_are_not_misled_by_a_unit_and_say_so(population, newcomers):
    clean = newcomers.filter(pl.col("player") < "p1060")
    patched = clean.with_columns(TIME * 1000, AIM * 100)
    np.testing.assert_allclose(
        population.transform(patched), population.transform(clean), atol=0.01
    )
    assert all(p.player == p.matches[0].player for p in population.identify(clean, patched).players)
    scored = population.compare(patched)
    assert scored.candidates[0].p_value > 0.05
    for result in (scored, population.segment(patched)):
        assert "times are 1,000 times larger" in result.warnings[0]


@pytest.mark.parametrize("turn", [360, 2 * np.pi])
def test_a_heading_that_is_whole_turns_on_is_the_same_direction(turn):
    def log(people, wrapped):
        heading = (AIM.cum_sum().over("player") * turn / 9).round(4)
        frame = events(people, sessions=1, length=100)
        frame = frame.with_columns(heading=heading % turn if wrapped else heading).drop("aim")
        return playprint.read_log(frame, fields=["heading"])

    model = playprint.Population(1).fit(log(range(40), True))
    plain, wound = (model.screen(log(range(100, 140), wrapped)) for wrapped in (True, False))
    assert wound.changes == ()
    oddness = [{each.player: each.oddness for each in result.players} for result in (plain, wound)]
    assert oddness[1] == pytest.approx(oddness[0], abs=0.15)


def test_dirt_in_the_learnt_log_hides_no_bot(learnt_from, day):
    dirty = MISHAPS["resent events"](MISHAPS["a wild value"](MISHAPS["a wild time"](learnt_from)))
    found = flagged(playprint.Population(1).fit(read(dirty)).screen(day))
    assert (len(people(found)) <= 5, len(found - people(found))) == (True, 20)
