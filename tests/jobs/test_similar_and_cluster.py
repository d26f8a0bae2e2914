import itertools

import numpy as np
import polars as pl
import pytest
from made_logs import events, in_sessions, made_log, players_shuffled
from sklearn.metrics import adjusted_rand_score, silhouette_score

from playprint import InputError, cluster, player_distances, read_log, similar, simulate
from playprint.distances import nearest, tiles
from playprint.distances.embedding import Embedding, mean_distances
from playprint.distances.measure import Measure
from playprint.jobs.cluster import job as clusters
from playprint.jobs.similar import job as search
from playprint.parallel import Workers
from playprint.play.labelled import gather


@pytest.mark.parametrize("least_pruned", [1, 1000])
@pytest.mark.parametrize("sessions", [1, 3])
@pytest.mark.parametrize("top", [1, 25, 10_000])
def test_the_closest_pairs_are_those_of_the_whole_matrix(sessions, top, least_pruned, monkeypatch):
    monkeypatch.setattr(nearest, "_TILE_WIDTH", 17)
    monkeypatch.setattr(nearest, "_LEAST_PRUNED", least_pruned)
    monkeypatch.setattr(search, "_BASELINE_SESSIONS", 2)
    monkeypatch.setattr(search, "_BASELINE_PLAYERS", 2)
    frame = in_sessions(events(40, length=9), sessions)
    log = read_log(frame, session="visit")
    names = log.players[::sessions]
    matrix = player_distances(log).reshape(40, sessions, 40, sessions).min(axis=(1, 3))
    shuffled = read_log(players_shuffled(frame), session="visit")

    def listed(**options):
        return [
            (p.distance, p.player, p.other) for p in similar(shuffled, top=top, **options).pairs
        ]

    everyone = sorted(
        (matrix[i, j], names[i], names[j]) for i, j in itertools.combinations(range(40), 2)
    )
    assert listed() == everyone[:top]
    assert (
        listed(to="p007")
        == sorted((matrix[7, j], "p007", names[j]) for j in range(40) if j != 7)[:top]
    )


def copy_of(frame, player, name):
    return frame.filter(pl.col("player") == player).with_columns(player=pl.lit(name))


def test_the_yardstick_is_every_other_players_nearest_neighbour():
    log = made_log(40)
    closest = (player_distances(log) + np.diag(np.full(40, np.inf))).min(axis=1)
    result = similar(log, to="p003", top=5)
    assert result.typical_nearest_distance == np.median(closest)
    for pair in result.pairs:
        others = np.delete(closest, [3, log.players.index(pair.other)])
        assert pair.share_as_close == (others <= pair.distance).mean()
    assert similar([["a"], ["b"]]).pairs[0].share_as_close is None


def test_a_copy_is_unusually_close_and_strangers_seldom_are():
    frame = events(40)
    log = read_log(pl.concat([frame, copy_of(frame, "p000", "alt")]))
    findings = [similar(log, to=player, top=1).finding for player in log.players]
    assert findings[0].startswith("alt plays most like p000")
    assert "unusually close" in findings[0]
    assert sum("is ordinary" in finding for finding in findings[1:-1]) >= 35


def test_a_farm_is_not_called_ordinary():
    frame = events(30)
    log = read_log(pl.concat([frame, *(copy_of(frame, "p000", f"bot{n}") for n in range(9))]))
    assert "0.00; 22% of players have someone as close" in similar(log).finding


def test_short_and_one_action_play_is_marked():
    varied, long = list("abcd" * 10), ["a"] * 1000 + list("bc" * 30)
    result = similar([["a"] * 99 + ["b", "c"], list("abc"), varied, varied[::-1], long])
    clear = {(pair.player, pair.other) for pair in result.pairs if not pair.low_information}
    assert clear == {("2", "3"), ("2", "4"), ("3", "4")}
    assert result.warnings[-1].endswith('"0", "1". "0" has "a" as 99 of 101 events.')


def test_an_unknown_player_is_named_with_likely_ids():
    with pytest.raises(InputError, match=r'no player "p0077".*"p007"'):
        similar(made_log(), to="p0077")


def test_mean_distances_average_over_sessions(monkeypatch):
    monkeypatch.setattr(tiles, "_WIDTH", 17)
    log = read_log(in_sessions(events(20), 3), session="visit")
    expected = player_distances(log).reshape(20, 3, 20, 3).mean(axis=(1, 3)) * (1 - np.eye(20))
    np.testing.assert_allclose(mean_distances(Measure(), gather(log), None, Workers(2)), expected)


def test_mds_recovers_points_in_a_plane_from_landmarks():
    points = np.random.default_rng(0).normal(size=(20, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    placed = Embedding.fit(distances[:5, :5], 2).place(distances[:, :5])
    np.testing.assert_allclose(
        np.linalg.norm(placed[:, None] - placed, axis=2), distances, atol=1e-8
    )


def assignment(result, log):
    name = {player: each.name for each in result.clusters for player in each.players}
    return [name[player] for player in log.players]


@pytest.mark.parametrize(("n_players", "seed"), [(90, 0), (30, 1), (60, 2)])
def test_the_three_simulated_groups_are_found(n_players, seed):
    log = simulate(n_players=n_players, random_state=seed)
    result = cluster(log)
    found = assignment(result, log)
    assert adjusted_rand_score(log.labels, found) >= 0.9
    assert result.silhouette == pytest.approx(
        silhouette_score(player_distances(log), found, metric="precomputed")
    )
    for each in result.clusters:
        assert each.representative in each.players
        opens_with_fights = any("more attack in the first third" in trait for trait in each.traits)
        assert opens_with_fights == (log.labels[log.players.index(each.representative)] == "G2")


def test_players_beyond_the_sample_join_the_right_cluster(monkeypatch):
    monkeypatch.setattr(clusters, "SAMPLE_SESSIONS", 100)
    monkeypatch.setattr("playprint.play.table.CHUNK_PLAYERS", 70)
    log = made_log(240, length=100)
    result = cluster(log, n_clusters=3)
    assert adjusted_rand_score(log.labels, assignment(result, log)) > 0.95
    assert any("sample of 100 players" in note for note in result.warnings)
    assert {each.distinctive_actions[0] for each in result.clusters} == {"walk", "attack", "talk"}


def test_each_player_has_a_fit_and_a_runner_up():
    frame = events(length=120)
    halves = (copy_of(frame, player, "both") for player in ("p000", "p001"))
    result = cluster(read_log(pl.concat([frame, *halves]).drop("label")))
    members = {each.player: each for each in result.players}
    both = members["both"]
    assert {both.cluster, both.runner_up} == {members["p000"].cluster, members["p001"].cluster}
    assert both.fit == min(each.fit for each in result.players)
    assert [each.n_clusters for each in result.counts] == list(range(2, 16))

    row = result.to_frame().row(by_predicate=pl.col("player") == "p001", named=True)
    assert (row["fit"], row["runner_up"]) == (members["p001"].fit, members["p001"].runner_up)
    assert row["traits"][0].startswith("more attack")


def test_traits_include_pace_and_length_only_where_they_differ():
    def timing(frame):
        result = cluster(read_log(frame), n_clusters=2)
        first = next(each for each in result.clusters if "p000" in each.players)
        return first.traits[len(first.distinctive_actions) :]

    frame, quick = events(n_classes=2, length=120), pl.col("label") == "class0"
    assert timing(frame) == ()
    place = pl.int_range(pl.len()).over("player")
    frame = frame.filter(place < pl.when(quick).then(60).otherwise(120))
    clock = pl.from_epoch(place * pl.when(quick).then(2).otherwise(10))
    assert timing(frame.with_columns(time=clock)) == (
        "faster pace: 2 seconds between events, against 10 for other players",
        "shorter play: 60 events a session, against 120 for other players",
    )


@pytest.mark.parametrize("state", [None, np.random.default_rng(0), np.random.RandomState(0)])
def test_any_kind_of_random_state_is_taken(state):
    result = cluster(made_log(length=100), n_clusters=3, random_state=state)
    assert [each.size for each in result.clusters] == [10, 10, 10]


def test_integer_ids_come_back_as_integers():
    log = read_log(events(9, prefix="1").with_columns(pl.col("player").cast(int)))
    assert sorted(cluster(log).to_pandas()["player"]) == list(range(1000, 1009))
    assert similar(log).to_pandas()["other"].dtype == np.int64


def test_clusters_depend_on_neither_order_nor_labels():
    frame = events(length=4)
    other = players_shuffled(frame).drop("label")
    assert cluster(read_log(frame)).to_dict() == cluster(read_log(other)).to_dict()


def test_identical_players_are_one_cluster_with_no_silhouette():
    log = read_log(pl.DataFrame({"player": list("abcd"), "action": "walk"}))
    result = cluster(log)
    assert (result.silhouette, [each.size for each in result.clusters]) == (None, [4])
    assert "silhouette is null" in result.warnings[-1]
    with pytest.raises(InputError, match="1 distinct way"):
        cluster(log, n_clusters=2)
