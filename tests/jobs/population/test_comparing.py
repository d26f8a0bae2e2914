import polars as pl
import pytest
from arena import events, first, read

import playprint
from playprint.play.table import Play


@pytest.fixture(scope="module")
def others(newcomers):
    return newcomers.filter(pl.col("player") < "p1090")


def test_other_people_are_not_told_apart_even_when_they_play_less(population, others):
    result = population.compare(whole=others, short=first(others, 20))
    for each in result.candidates:
        assert each.p_value > 0.05
        assert each.human_likeness > 0.8
        assert each.distance < 0.1
        assert (each.tells, each.actions) == ((), ())
    assert any("short" in note and "cut to match" in note for note in result.warnings)


def test_distance_ranks_builds_that_are_all_told_apart(population):
    builds = {f"x{n}": events(range(2000, 2012), slower=n) for n in (3, 9)}
    near, far = population.compare(**builds, baseline="x3").candidates
    assert max(near.p_value, far.p_value) < 0.01
    assert 0 < near.distance_interval[0] < near.distance < far.distance
    assert (near.change, far.change) == (None, "further")
    assert "pause between actions" in far.tells[0].text
    assert far.tells[0].value > far.tells[0].usual[1]


def test_a_patch_names_actions_that_are_new_or_gone_with_both_rates(
    population, learnt_from, others
):
    (patched,) = population.compare(
        others.with_columns(pl.col("action").replace("heal", "dash"))
    ).candidates
    new, gone = patched.actions
    assert (new.action, new.change, gone.action, gone.change) == ("dash", "new", "heal", "gone")
    for rate, (low, high), frame in (
        (new.rate, new.rate_interval, others),
        (gone.population_rate, gone.population_rate_interval, learnt_from),
    ):
        shares = frame.group_by("player").agg((pl.col("action") == "heal").mean())["action"]
        assert rate == pytest.approx(shares.mean())
        assert high - low == pytest.approx(4 * shares.std() / len(shares) ** 0.5, rel=0.05)
    assert (new.population_rate, gone.rate) == (0, 0)
    assert 0 < gone.rate_interval[1] < 0.001


def test_players_on_both_sides_are_compared_with_themselves(population):
    same, slower = (events(range(300), day=1, slower=n) for n in (1, 1.045))
    strangers = slower.with_columns(player="x" + pl.col("player"))
    same, slower, strangers = population.compare(same, slower, strangers).candidates
    assert (same.n_shared, slower.n_shared, strangers.n_shared) == (300, 300, 0)
    assert same.p_value > 0.05
    assert 0.4 < same.player_auroc < 0.6
    assert same.tells == strangers.tells == ()  # so small a change is lost among people
    assert "pause between actions" in slower.tells[0].text


def test_one_player_gets_no_figure_that_it_cannot_support(population):
    result = population.compare(events([2000]))
    (lone,) = result.candidates
    assert (lone.human_likeness, lone.p_value, lone.distance) == (None, None, None)
    assert any("id of its own" in note for note in result.warnings)


def test_a_closing_action_does_not_mark_shorter_play():
    def closed(people, length):
        log = events(people, sessions=1, length=length)
        last = pl.col("player").is_last_distinct()
        return log.with_columns(action=pl.when(last).then(pl.lit("quit")).otherwise("action"))

    model, brief = playprint.Population(1).fit(closed(range(60), 60)), closed(range(100, 160), 15)
    (shorter,) = model.compare(brief).candidates
    assert (shorter.p_value > 0.05, shorter.tells, shorter.actions) == (True, (), ())
    assert sum(each.flagged for each in model.screen(brief, 0.1).players) <= 12


@pytest.mark.parametrize("hidden", ["late", "rare"])
def test_actions_that_the_samples_miss_are_still_new_or_gone(hidden, monkeypatch, tmp_path):
    monkeypatch.setattr("playprint.play.sampling._PLAYERS", (20, 20))
    monkeypatch.setattr("playprint.play.sampling._EVENTS", 20 * 30)
    log = events(range(100), sessions=1)
    unsampled = [f"p{p}" for p in Play.of(read(log)).shuffle(0)[-30:]]
    step = pl.int_range(pl.len()).over("player")
    where = step == 35 if hidden == "late" else (step == 0) & pl.col("player").is_in(unsampled)
    before, after = (
        log.with_columns(action=pl.when(where).then(pl.lit(name)).otherwise("action"))
        for name in ("boss", "dash")
    )
    playprint.Population(1).fit(before).save(tmp_path / "model")
    patched, brief = playprint.load(tmp_path / "model").compare(after, first(log, 30)).candidates
    new, gone = patched.actions
    assert (new.action, new.change, gone.action, gone.change) == ("dash", "new", "boss", "gone")
    shares = after.group_by("player").agg((pl.col("action") == "dash").mean())["action"]
    assert (new.rate, gone.population_rate) == pytest.approx((shares.mean(),) * 2)
    assert bool(brief.actions) == (hidden == "rare")  # nobody got as far as the late one


def test_two_players_have_a_distance_and_tells_but_no_likeness(population):
    (pair,) = population.compare(events(range(2000, 2002), slower=9)).candidates
    assert pair.human_likeness is None and pair.distance > 0
    assert "pause between actions" in pair.tells[0].text
