import json
import pickle

import numpy as np
import polars as pl
import pytest
from arena import events, first, read
from mutants import entries, rewrite
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import playprint
from playprint.store.file import read_model


@pytest.fixture(scope="module")
def few():
    return events(range(1000, 1012))


def answers(model, log):
    results = model.screen(log, 0.2), model.identify(log), model.segment(log), model.compare(log)
    for result in (*results, model.summary_):
        assert len(result.to_frame()) > 0
    return json.dumps([result.to_dict() for result in results], allow_nan=False)


def test_a_fingerprint_depends_on_its_own_events_alone(population, few):
    crowded = pl.concat([events(range(5), slower=50).with_columns(action=pl.lit("look")), few])
    renamed = few.filter(player="p1003").with_columns(player=pl.lit("someone"))
    prints = population.transform(crowded)
    assert prints.shape == (17, len(population.get_feature_names_out()))
    np.testing.assert_allclose(population.transform(renamed)[0], prints[5 + 3], atol=1e-12)


def test_a_fingerprint_hardly_tells_how_long_its_player_played(population):
    long = events(range(1000, 1200), sessions=1, length=400)
    whole, short = (population.transform(log) for log in (long, first(long, 50)))
    assert ((whole * short).sum(1) > np.quantile(whole @ short.T, 0.9)).mean() > 0.95
    drift, apart = whole.mean(0) - short.mean(0), np.linalg.norm(whole[1:] - whole[:-1], axis=1)
    assert np.linalg.norm(drift) < 0.15 * apart.mean()


def test_the_order_of_players_in_the_file_changes_nothing(few):
    a, b = (read(log) for log in (few, few.sort("player", descending=True, maintain_order=True)))
    np.testing.assert_allclose(*(playprint.Population().fit(log).transform(a) for log in (a, b)))


def test_it_is_a_scikit_learn_transformer(population, newcomers, few):
    styles = np.arange(1000, 1300) % 3
    assert (
        cross_val_score(LogisticRegression(), population.transform(newcomers), styles).mean() > 0.95
    )
    fresh = clone(population)
    assert fresh.get_params() == population.get_params()
    with pytest.raises(NotFittedError):
        fresh.screen(few)
    assert len(fresh.fit_transform(read(few))) == 12


def test_a_saved_model_gives_the_same_answers(population, few, tmp_path):
    population.save(tmp_path / "model")
    loaded = playprint.load(tmp_path / "model")
    assert answers(loaded, few) == answers(population, few)
    assert (loaded.fields_, loaded.summary_.segments) == (("aim",), population.summary_.segments)


def test_every_tensor_and_entry_of_a_model_is_checked(few, tmp_path):
    log = read(few.with_columns(pl.col("time") + 1.8e9 + 1e5 * pl.col("session")))
    playprint.Population().fit(log, verdicts={"p1000": "banned"}).save(path := tmp_path / "m")
    stored = read_model(path, ["population"])
    sample = playprint.load(path)._fitted.screen.sample
    assert sample.calendar is not None and sample.n_learnt < len(sample.events)
    tensors = stored.tensors
    cases = [(holder, key, [[]]) for holder, key in entries(stored.header)]
    cases += [(tensors, name, np.zeros((2, 1, 1))) for name in tensors]
    indices = [n for n in tensors if n.endswith(("codes", "offsets", "first", "owners", "keys.0"))]
    assert len(indices) == 5
    for holder, key, value in cases + [(tensors, n, tensors[n] + 10**6) for n in indices]:
        holder[key], before = value, holder[key]
        rewrite(path, stored)
        holder[key] = before
        with pytest.raises(playprint.InputError, match="damaged"):
            playprint.load(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda log: log.select("player", "action"),
        lambda log: log.with_columns(action=pl.lit("move"), time=0, aim=1),
        lambda log: log.with_columns(pl.col("action") + (pl.col("aim") * 50).cast(int).cast(str)),
        lambda log: first(log, 2),
        lambda log: log.with_columns(aim=pl.when(player="p1001").then(pl.col("aim") * 1e300)),
    ],
    ids=["no times", "all alike", "many actions", "two events", "a huge and mostly blank field"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_unusual_logs_get_answers(few, change, tmp_path):
    log = playprint.read_log(log := change(few), fields=[c for c in log.columns if c == "aim"])
    playprint.Population().fit(log).save(tmp_path / "model")
    model = playprint.load(tmp_path / "model")
    assert np.isfinite(model.transform(log)).all()
    assert '"typicality": null' not in answers(model, log)


def test_ignored_actions_and_spellings_carry_over(few):
    log = playprint.read_log(few, session="session", ignore=["look"])
    model, shouted = playprint.Population().fit(log), pl.col("action").str.to_uppercase()
    other = playprint.read_log(few.with_columns(shouted), session="session")
    np.testing.assert_allclose(model.transform(other), model.transform(log), atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log.drop("aim"), "aim"),
        (lambda log: playprint.read_log(log), 'field "aim".*--field'),
        (lambda log: log.drop("time"), "has none.*--time"),
        (lambda log: log.with_columns(action=pl.col("action") + "s"), "another game"),
    ],
)
def test_a_log_that_does_not_fit_is_refused(population, few, change, message):
    with pytest.raises(playprint.InputError, match=message):
        population.segment(change(few))


def test_too_few_players_or_segments_are_refused(few):
    with pytest.raises(playprint.InputError, match="takes 10"):
        playprint.Population().fit(events(range(9)))
    with pytest.raises(playprint.InputError, match="too few for 13 segments"):
        playprint.Population(13).fit(few)


def test_players_beyond_the_sample_count_on_threads_and_on_dask(few, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("playprint.jobs.learn.job._STUDIED", (15, 15))
    monkeypatch.setattr("playprint.play.table.CHUNK_PLAYERS", 10)
    monkeypatch.setattr("playprint.play.sampling._PLAYERS", (15, 15))
    log = read(events(range(40)))
    local = playprint.Population(n_jobs=2).fit(log)
    assert local.screen(few).n_reference == local.summary_.n_players == 40
    with distributed.Client(processes=False, dashboard_address=None, n_workers=1) as client:
        assert answers(playprint.Population(scheduler=client).fit(log), few) == answers(local, few)


def test_a_window_scores_by_how_ordinary_it_is(population):
    def scores(scorer, **how):
        logs = read(events(range(2000, 2010), sessions=1, length=100, **how)).sequences
        windows = (each[: scorer.length] for each in logs)
        return np.mean([scorer(list(w), w.times, w.fields) for w in windows])

    for against in (None, events(range(20), slower=8)):
        scorer = pickle.loads(pickle.dumps(population._window_scorer(against)))
        assert 1 > scores(scorer) > 0.7 > scores(scorer, slower=3) > scores(scorer, slower=8) > 0


def test_a_window_is_in_seconds_whatever_the_population_was_in(few):
    window = read(events([2000], length=100)).sequences[0][:64]

    def score(**times):
        log = few.select("player", "session", "action", **times)
        model = playprint.Population(1).fit(playprint.read_log(log, time=next(iter(times))))
        return model._window_scorer()(list(window), window.times / 10, {})

    seconds = pl.col("time") / 10
    assert score(time_ms=seconds * 1000) == pytest.approx(score(time=seconds), abs=0.01)
    for unnamed in (seconds * 1000, (seconds * 30).round()):  # milliseconds and frames
        with pytest.raises(playprint.InputError, match="time_ms"):
            score(time=unnamed)
