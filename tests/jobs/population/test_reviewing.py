"""Groups in the learnt log, reviewers' verdicts, and the calendar."""

import polars as pl
import pytest
from arena import events, flagged, read

import playprint


def learnt(*logs, **verdicts):
    model = playprint.Population(1, n_jobs=1)
    return model.fit(read(pl.concat(logs)), verdicts=verdicts or None)


def ids(log):
    return set(log["player"])


def wide(people):
    """An honest style, or a cheat: the log cannot say."""
    return events(people, prefix="wide").with_columns(pl.col("aim") * 5)


@pytest.fixture(scope="module")
def with_group(learnt_from):
    return learnt(learnt_from, wide(range(500, 523)))


def test_a_separate_group_is_listed_and_not_accused(with_group, newcomers, bots, tmp_path):
    (group,) = with_group.summary_.groups
    assert (group.n_players, group.share) == (23, 23 / 323)
    assert set(group.examples) < ids(wide(range(500, 523)))
    assert group.traits[0].startswith("aim ")
    with_group.save(tmp_path / "model")
    members = wide(range(600, 623))
    result = playprint.load(tmp_path / "model").screen(pl.concat([newcomers, members, bots]))
    assert result.groups[0].traits == group.traits
    for each in (with_group.summary_, result):
        assert "23 players are in a group apart from the rest" in each.finding
    assert {each.player for each in result.players if each.group} == ids(members)
    assert ids(members) <= {each.player for each in result.players[:65]}  # they keep their rank
    assert ids(bots) <= flagged(result)
    assert len(flagged(result) - ids(bots)) <= 6


def test_a_member_who_is_odd_in_another_way_is_flagged(with_group):
    both = events(range(600, 610), steady=True).with_columns(pl.col("aim") * 5)
    assert flagged(with_group.screen(both)) == ids(both)


def test_bans_settle_a_group_though_one_is_wrong(learnt_from, newcomers):
    banned = dict.fromkeys(["wide500", "wide501", "wide502", "p7"], "banned")
    model, cheats = learnt(learnt_from, wide(range(500, 523)), **banned), wide(range(600, 620))
    summary = model.summary_
    assert (summary.n_banned, summary.n_players, summary.groups) == (4, 299, ())
    result = model.screen(pl.concat([newcomers, cheats, wide([500])]))
    assert {each.player for each in result.players[:20]} == ids(cheats)
    for each in result.players[:20]:
        assert each.flagged and each.like_banned
        assert "as for the banned" in each.tells[0].text
    assert len(flagged(result) & ids(newcomers)) <= 7
    assert (result.players[-1].player, result.players[-1].verdict) == ("wide500", "banned")


@pytest.mark.parametrize("right", [(), ("bot2000", "bot2001", "bot2002")])
def test_one_wrong_ban_does_not_settle_an_honest_group(learnt_from, bots, right):
    banned = dict.fromkeys(["wide500", *right], "banned")
    model = learnt(
        learnt_from, wide(range(500, 523)), bots.filter(pl.col("player") < "bot2003"), **banned
    )
    assert len(flagged(model.screen(wide(range(600, 620))))) <= 2


def test_bans_that_share_nothing_teach_nothing(learnt_from, newcomers):
    model = learnt(learnt_from, **{f"p{n}": "banned" for n in range(5)})
    result = model.screen(newcomers)
    assert model.summary_.n_players == 295
    assert len(flagged(result)) <= 7
    assert not any(each.like_banned for each in result.players)


def test_the_cleared_are_flagged_only_for_something_new(learnt_from, tmp_path):
    with pytest.warns(playprint.PlayprintWarning, match="nobody"):
        model = learnt(learnt_from, wide([500]), wide500="cleared", nobody="banned")
    model.save(tmp_path / "model")
    model = playprint.load(tmp_path / "model")
    assert (model.summary_.n_cleared, model.summary_.n_banned) == (1, 0)
    as_before = events([500, 501], prefix="wide", day=1).with_columns(pl.col("aim") * 5)
    assert flagged(model.screen(as_before)) == {"wide501"}
    (cheating,) = model.screen(
        events([500], prefix="wide", steady=True).with_columns(pl.col("aim") * 5)
    ).players
    assert cheating.flagged
    assert "pause" in cheating.tells[0].text


def test_play_round_the_clock_is_flagged_and_a_time_zone_is_not():
    def days(people, hours, zone=0, prefix="p"):
        """Eight sessions a day, spread over `hours`."""
        session, luck = pl.col("session"), pl.struct("player", "session").hash(0) % 1000 / 1000
        start = session // 8 * 24 + (session % 8 + luck) * hours / 8 + zone
        log = events(people, sessions=16, length=8, prefix=prefix)
        return log.with_columns(pl.col("time") + 1.8e9 + (start * 3600).round())

    model, sleepless = learnt(days(range(110), 6)), days(range(300, 305), 24, prefix="bot")
    people = days(range(200, 240), 6, zone=11.5)
    beats = days(range(200, 210), 24).with_columns(pl.col("session") + 16, action=pl.lit("ping"))
    result = model.screen(pl.concat([people, beats, sleepless]))  # a new heartbeat is not play
    assert ids(sleepless) <= flagged(result)
    assert len(flagged(result)) <= 7
    assert "longest rest took" in result.players[0].tells[0].text
