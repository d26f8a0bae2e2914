from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from arena import ACTIONS, STYLES, events, first, read

import playprint
from playprint.jobs.segment.result import Share


def test_segments_are_the_styles_and_are_named_after_them(population):
    segments = population.summary_.segments
    assert {each.name.split(",")[0] for each in segments} == {f"more {a}" for a in ACTIONS[:STYLES]}
    for each in segments:
        assert each.share == pytest.approx(1 / 3, abs=0.03)
        assert each.stability > 0.9
        assert each.traits[0].startswith(each.name.split(",")[0])


def test_new_players_join_the_same_segments(population, newcomers):
    result = population.segment(newcomers)
    right = [ACTIONS[int(p.player[1:]) % STYLES] in p.segment.split(",")[0] for p in result.players]
    assert np.mean(right) > 0.95
    assert np.mean([p.confidence for p in result.players]) == pytest.approx(
        np.mean(right), abs=0.04
    )
    assert all(low < 0 < high for low, high in (each.change_interval for each in result.segments))


def test_a_change_in_shares_is_seen(population, newcomers):
    result = population.segment(pl.concat([newcomers, events(range(3000, 3450, STYLES))]))
    (grown,) = (each for each in result.segments if each.change_interval[0] > 0)
    assert grown.name.startswith("more attack")
    assert (grown.share, grown.learned_share) == pytest.approx((250 / 450, 1 / 3), abs=0.04)


def test_slices_of_one_style_are_not_passed_off_as_kinds():
    with pytest.warns(playprint.PlayprintWarning, match="overlap a great deal"):
        summary = playprint.Population(5).fit(read(events(range(0, 180, STYLES)))).summary_
    assert len({each.name for each in summary.segments}) == 5
    assert min(each.stability for each in summary.segments) < 0.75


def test_play_that_is_only_shorter_does_not_change_the_shares():
    def late_styles(people):
        """Everyone begins by attacking, and shows a style of their own later."""
        early = pl.int_range(pl.len()).over("player") < 15
        log = events(people, sessions=1)
        return log.with_columns(action=pl.when(early).then(pl.lit("attack")).otherwise("action"))

    model = playprint.Population(3).fit(late_styles(range(150)))
    result = model.segment(first(late_styles(range(1000, 1300)), 16))
    assert max(each.share - each.learned_share for each in result.segments) > 0.15
    assert all(low < 0 < high for low, high in (each.change_interval for each in result.segments))
    assert "typically 16 events" in result.warnings[0]


def test_a_change_in_shares_is_seen_in_shorter_play_too(population, newcomers):
    log = first(pl.concat([newcomers, events(range(3000, 3450, STYLES))]), 30)
    (grown,) = (each for each in population.segment(log).segments if each.change_interval[0] > 0)
    assert grown.name.startswith("more attack")


def test_the_headline_is_the_largest_change_in_either_direction(population):
    shares = (
        Share("a", 50, 0.5, 0.3, (0.1, 0.3)),
        Share("b", 40, 0.4, 0.3, (0.05, 0.15)),
        Share("c", 10, 0.1, 0.4, (-0.4, -0.2)),
    )
    result = replace(population.segment(events([1000])), segments=shares)
    assert '"c" shrank from 40.0% to 10.0%' in result.finding
