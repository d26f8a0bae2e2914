import hashlib
import random
import shutil

import numpy as np
import pandas as pd
import pytest

import playprint

ROOM = ["XXPXX", "O 1 X", "X2  X", "XDXSX"]
RING = ["XXPXX", "X1  X", "O X2D", "X   X", "XXSXX"]
WALLED = ["XXXPX", "O X1X", "D2X X", "XXXSX"]
UP, DOWN, RIGHT, LEFT, STAY = (0, -1), (0, 1), (1, 0), (-1, 0), (0, 0)


def state(rows, **objects):
    places = [next((r.index(c), y) for y, r in enumerate(rows) if c in r) for c in "12"]
    players = [{"position": list(place), "orientation": list(UP)} for place in places]
    return {"players": players, "objects": objects}


@pytest.fixture
def kitchen(example):
    rules = example("kitchen.rules")
    return lambda rows, **objects: rules.Kitchen.from_record(rows, state(rows, **objects))


@pytest.fixture
def overcooked(example, tmp_path, monkeypatch):
    """The script, pinned to invented trials in `tmp_path / "source"`: six pairs who wander."""
    module, rng, rows = example("overcooked"), random.Random(0), []
    for pair in range(6):
        now = state(ROOM)
        for step in range(70):
            moves = [rng.choice([STAY, STAY, LEFT, RIGHT]) for _ in range(2)]
            rows.append((pair, "random0", str(ROOM), step, str(now), str(list(map(list, moves)))))
            for cook, (across, _) in zip(now["players"], moves, strict=True):
                cook["position"][0] = min(max(cook["position"][0] + across, 1), 3)
    columns = ["workerid_num", "layout_name", "layout", "cur_gameloop", "state", "joint_action"]
    trials = pd.DataFrame(rows, columns=columns)
    (tmp_path / "source").mkdir()
    for name, part in zip(module.TRIALS_SHA256, (trials[140:], trials[:140]), strict=True):
        part.to_pickle(path := tmp_path / "source" / name)
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        monkeypatch.setitem(module.TRIALS_SHA256, name, sha256)
    monkeypatch.setattr(module, "STEPS", 60)
    monkeypatch.setattr(module, "RUNS", 1)
    return module


def test_a_soup_takes_three_onions_twenty_steps_and_a_dish(kitchen):
    room = kitchen(ROOM, pot={"name": "soup", "position": [2, 0], "state": ["onion", 2, 0]})
    for action in [LEFT, "INTERACT", RIGHT, UP, "INTERACT"]:
        room.step([action, STAY])
    room.cooks[0].holds, waited = "dish", 0
    while room.cooks[0].holds == "dish":
        room.step(["INTERACT", STAY])
        waited += 1
    for action in [RIGHT, DOWN, "INTERACT"]:
        room.step([action, STAY])
    assert (waited, room.served, room.pots[2, 0].onions) == (20, 1, 0)


def test_cooks_who_would_collide_only_turn(kitchen):
    room = kitchen(ROOM)
    room.step([DOWN, RIGHT])
    assert [(c.place, c.facing) for c in room.cooks] == [((2, 1), DOWN), ((1, 2), RIGHT)]


@pytest.mark.parametrize("rows", [ROOM, RING, WALLED])
def test_pausing_slows_a_script_that_serves_in_any_kitchen(example, kitchen, rows):
    cooks, rng = example("kitchen.cooks"), random.Random(0)

    def served(make):
        room, scripts = kitchen(rows), [make(), make()]
        for _ in range(300):
            room.step([script(room, number) for number, script in enumerate(scripts)])
        return room.served

    paced = served(lambda: cooks.paced(rng, {True: 0.7, False: 0.3}))
    assert served(lambda: cooks.greedy(rng)) > paced >= 2


def test_an_archive_becomes_exact_videos_with_every_third_pair_held_out(
    overcooked, example, kitchen, tmp_path
):
    archive = tmp_path / shutil.make_archive(tmp_path / "source", "gztar", tmp_path, "source")
    overcooked.rebuild(archive, folder := tmp_path / "sets")
    assert sorted(f"{p.parent.parent.name}/{p.parent.name}" for p in folder.rglob("*.mp4")) == [
        *("greedy/run00", "humans/pair00", "humans/pair01", "humans/pair03", "humans/pair04"),
        *("other-humans/pair02", "other-humans/pair05", "paced/run00", "random/run00"),
    ]
    frames = list(playprint.read_frames(folder / "humans/pair00/forced-coordination.mp4"))
    assert np.shape(frames) == (60, 80, 144, 3)
    assert np.array_equal(frames[0], example("kitchen.drawing").draw(kitchen(ROOM)))


def test_a_pickle_that_is_not_the_pinned_one_is_never_opened(overcooked, tmp_path, monkeypatch):
    pd.DataFrame().to_pickle(tmp_path / "source" / "clean_test_trials.pickle")
    monkeypatch.delattr(pd, "read_pickle")
    with pytest.raises(SystemExit, match=r"does not hold overcooked-ai 1\.1\.0's clean_test"):
        overcooked.rebuild(tmp_path / "source", tmp_path / "sets")


def test_a_download_with_another_checksum_is_refused(
    overcooked, run, served, tmp_path, monkeypatch
):
    shutil.make_archive(tmp_path / "source", "gztar", tmp_path, "source")
    monkeypatch.setattr(overcooked, "URL", f"{served}/source.tar.gz")
    with pytest.raises(SystemExit, match="SHA256 hash"):
        run(overcooked, "--cache", tmp_path / "cache")


def test_the_script_scores_each_set(overcooked, run, tmp_path):
    options = ["--source", tmp_path / "source", "--cache", tmp_path, "--max-steps", 1]
    lines = run(overcooked, *options).out.splitlines()
    assert lines[0].startswith("Does a scripted cook look human")
    scored = [line.partition(":")[0] for line in lines if ": likeness" in line]
    assert scored == ["other-humans", "paced", "greedy", "random"]
    assert "greedy" in (tmp_path / "overcooked.html").read_text("utf-8")
