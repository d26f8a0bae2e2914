"""Parquet parts that stay on disk give the answers of the same log in memory."""

import copy
import gc
import json
import os
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime

import polars as pl
import pytest
from distributed import Client, LocalCluster

import playprint
from playprint.logs import buckets
from playprint.play.table import Play

PLAYER, TIME, AIM, ACTION = map(pl.col, ("player", "time", "aim", "action"))
ROW = pl.int_range(pl.len())
SOME = PLAYER.str.contains("[147]$")


def for_some(column, value, whom=SOME):
    return pl.when(whom).then(value).otherwise(column).alias(column)


def changed(*columns, **named):
    return lambda log: log.with_columns(*columns, **named)


LOGS = {
    "clean": changed(),
    "patched": changed(
        for_some("time", TIME * 1000),
        for_some("aim", AIM * 100, PLAYER > "p1150"),
        action=ACTION.replace("attack", "strike"),
    ),
    "badly logged": changed(
        for_some("aim", None),
        for_some("time", TIME // 0.5 * 0.5, PLAYER > "p1150"),
        for_some("action", pl.lit("wave"), ROW % 20 == 0),
    ),
    "drifted": changed(aim=AIM**2),
    "with rows that are no events": changed(
        for_some("player", pl.lit("NULL"), ROW % 97 == 5),
        for_some("time", None, ROW % 89 == 70),
        aim=pl.when(ROW % 83 == 40).then(pl.lit("?")).otherwise(AIM.cast(pl.String)),
    ),
    "with ids spelled in two ways": changed(
        player=pl.format(
            "{}{}",
            PLAYER.str.slice(-4),
            pl.when(ROW % 2 == 0).then(pl.lit(".0")).otherwise(pl.lit(" ")),
        )
    ),
    "dated": changed(
        time=datetime(2026, 3, 1)
        + pl.duration(milliseconds=TIME * 1000, hours=20 * pl.col("session") + PLAYER.hash() % 9)
    ),
    # One time that is no Unix time changes the unit of all, which no bucket can know.
    "with a clock in doubt": changed(time=TIME + pl.when(ROW == 9).then(5e8).otherwise(1.7e9)),
}


@pytest.fixture(scope="module")
def day(newcomers, bots):
    """In order of time, so that every player spans parts."""
    return pl.concat([newcomers, bots]).sort("session", "time", maintain_order=True)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a log as five parts, which make four buckets of several chunks each."""
    monkeypatch.setattr(buckets, "_IN_MEMORY", 1000)
    monkeypatch.setattr(buckets, "_BUCKET_ROWS", 10_000)
    monkeypatch.setattr("playprint.play.table.CHUNK_PLAYERS", 60)
    monkeypatch.setattr("playprint.play.crowd._GLANCED", 150)
    monkeypatch.setattr("playprint.play.crowd._GLANCED_EVENTS", (0, 10**6))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()

    def write_parts(log):
        (folder := tmp_path / "log").mkdir()
        for number, part in enumerate(log.iter_slices(log.height // 5 + 1)):
            part.write_parquet(folder / f"part-{number}.parquet")
        return folder

    yield write_parts
    assert not list(scratch.glob("playprint-*"))


def in_order(found):
    return found | {"warnings": sorted(found["warnings"])}


def answer(job, log):
    return in_order(job(log).to_dict())


def in_memory(population, folder, **options):
    return playprint.read_log(folder, remembered=population.reading_, **options)


def on_disk_only(monkeypatch):
    monkeypatch.setattr(buckets, "read_log", lambda *_, **__: pytest.fail("It was read whole."))


@pytest.mark.parametrize("name", LOGS)
def test_parts_give_the_answers_of_the_log_in_memory(population, day, write, monkeypatch, name):
    folder = write(LOGS[name](day))
    if "doubt" not in name:
        on_disk_only(monkeypatch)
    whole = in_memory(population, folder)
    assert answer(population.screen, folder) == answer(population.screen, whole)
    if name in ("clean", "patched", "badly logged"):
        assert answer(population.segment, folder) == answer(population.segment, whole)


def test_parts_may_differ_repeat_each_other_and_lie_among_other_files(
    population, day, write, monkeypatch
):
    folder = write(day)
    pl.read_parquet(folder / "part-2.parquet").select(
        "action", "time", pl.col("session").cast(pl.String), "player", extra=1
    ).write_parquet(folder / "part-2.parquet")
    (folder / "part-5.parquet").write_bytes((folder / "part-1.parquet").read_bytes())
    (folder / "manifest.json").write_text('[{"files": 6}]')
    on_disk_only(monkeypatch)
    found = answer(population.screen, folder)
    assert found == answer(population.screen, in_memory(population, folder))
    assert any("part-5.parquet, row 1, which repeats" in each for each in found["warnings"])


def test_the_command_streams_and_its_options_apply(
    population, day, write, cli, tmp_path, monkeypatch
):
    folder = write(day.with_columns(region=PLAYER.str.slice(-1)).rename({"player": "who"}))
    population.save(model := tmp_path / "model")
    options = {"player": "who", "where": "region!=3", "ignore": ["look", "dance"]}
    expected = answer(population.screen, in_memory(population, folder, **options))
    on_disk_only(monkeypatch)
    flags = [
        "--player",
        "who",
        "--where",
        "region!=3",
        "--ignore",
        "look",
        "--ignore",
        "dance",
        "--json",
    ]
    run = cli("actions", "screen", model, folder, *flags)
    assert in_order(json.loads(run.stdout)) == expected
    left_out = day.filter(PLAYER.str.ends_with("3")).height
    assert f"--where left out {left_out:,} rows" in run.stderr
    none = cli("actions", "segment", model, folder, "--player", "who", "--where", "region=x")
    assert f"no events. Left out {day.height:,} rows by --where" in " ".join(none.stderr.split())


def test_an_export_whose_ids_compete_stays_on_disk_once_one_is_named(
    population, day, write, monkeypatch
):
    names = {"player": "user_pseudo_id", "action": "event_name", "time": "event_timestamp"}
    log = day.with_columns(time=(TIME * 1e6 + 1.7e15).cast(int), user_id=pl.when(SOME).then(PLAYER))
    folder = write(log.rename(names))
    whole = answer(population.screen, folder)
    assert any("read whole into memory" in each for each in whole["warnings"])
    on_disk_only(monkeypatch)
    options = {"player": "user_pseudo_id", "remembered": population.reading_}
    assert (
        answer(population.screen, buckets.LazyLog(folder, options))["players"] == whole["players"]
    )


def test_an_error_names_the_part_and_its_row(population, day, write):
    times = pl.when(ROW == 20_000).then(pl.lit("1,234")).otherwise(TIME.cast(int).cast(pl.String))
    folder = write(day.with_columns(time=times))
    row = 20_000 % (day.height // 5 + 1) + 1
    with pytest.raises(playprint.InputError, match=f'part-2.parquet, row {row}: "1,234" could be'):
        population.screen(folder)


@pytest.mark.parametrize("damaged", [slice(-200, -8), slice(20_000, 30_000)])
def test_a_damaged_part_is_named(population, day, write, damaged):
    path = write(day) / "part-3.parquet"
    pl.read_parquet(path).write_parquet(path, row_group_size=1000)
    content = bytearray(path.read_bytes())
    content[damaged] = b"\xff" * len(content[damaged])
    path.write_bytes(content)
    with pytest.raises(playprint.InputError, match=r"part-3\.parquet cannot be read as Parquet"):
        population.screen(path.parent)


def test_workers_read_the_parts_themselves(population, day, write, monkeypatch, tmp_path):
    folder = write(day)
    expected = [answer(job, folder) for job in (population.screen, population.segment)]
    with (
        LocalCluster(n_workers=2, processes=False, dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        remote = copy.copy(population).set_params(scheduler=client)
        on_disk_only(monkeypatch)

        def another_machine(stage, done, total):
            """Later tasks find no buckets, as on a worker that has just joined."""
            if stage == "Checking telemetry" and done == total:
                [own] = (tmp_path / "scratch").glob("playprint-*")
                assert os.name != "posix" or own.stat().st_mode & 0o077 == 0
                shutil.rmtree(own)

        remote.set_params(progress=another_machine)
        assert [answer(job, folder) for job in (remote.screen, remote.segment)] == expected
        remote.set_params(progress=lambda *_: folder.exists() and folder.rename(tmp_path / "away"))
        with pytest.raises(playprint.InputError, match=r"part-0\.parquet is missing.*--scheduler"):
            remote.screen(folder)


def test_a_process_that_is_killed_leaves_no_buckets(tmp_path):
    code = """
import os
from playprint.logs.scratch import scratch
from playprint.parallel import Workers
with scratch(Workers()) as own:
    (own.folder / "bucket").mkdir(parents=True)
    print(own.folder, flush=True)
    os._exit(0)
"""
    # The run ends when its output closes, which the watcher holds open until it is done.
    run = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
    )
    assert tmp_path.name.encode() in run.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize("job", ["screen", "segment"])
def test_no_bucket_stays_in_memory_until_garbage_is_collected(population, day, write, job):
    def held():
        return sum(type(each) is Play for each in gc.get_objects())

    getattr(population, job)(folder := write(day))
    gc.collect()
    gc.disable()
    try:
        before = held()
        getattr(population, job)(folder)
        assert held() == before
    finally:
        gc.enable()
