import platform
import zipfile

import numpy as np
import pytest
from toy_games import events_of, frames_of, rate_of

from playprint.games import retro

GAME = "Airstriker-Genesis-v0"
HAS_WHEEL = (platform.system(), platform.machine()) == ("Linux", "x86_64")


@pytest.mark.skipif(not HAS_WHEEL, reason="the test extra has stable-retro only on x86-64 Linux")
def test_a_movie_replays_to_the_frames_that_were_played(cli, tmp_path):
    import stable_retro

    env = stable_retro.make(GAME, record=str(tmp_path), render_mode="rgb_array")
    frames = [env.reset()[0].copy()]
    for step in range(120):
        down = ["LEFT", "B"] if step < 60 else ["RIGHT"]
        frames.append(env.step([button in down for button in env.buttons])[0].copy())
    env.stop_record()
    env.close()
    (movie,) = tmp_path.glob("*.bk2")

    assert "is a movie of" in cli("record", "Other", "-o", tmp_path, "--replay", movie).stderr
    assert cli("record", GAME, "-o", tmp_path, "--replay", movie).exit_code == 0
    assert np.array_equal(frames_of(tmp_path / "replay-001/001.mkv"), frames)
    assert rate_of(tmp_path / "replay-001/001.mkv") == 60
    assert events_of(tmp_path, "action") == ["B+LEFT"] * 60 + ["RIGHT"] * 60


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (["notes.txt"], "not a .bk2 movie"),
        (["Header.txt", "Input Log.txt", "Core.bin"], "pip install stable-retro"),
    ],
)
def test_replay_says_what_is_missing(cli, tmp_path, monkeypatch, members, message):
    monkeypatch.setattr(retro, "installed", lambda: False)
    with zipfile.ZipFile(tmp_path / "a.bk2", "w") as archive:
        for member in members:
            archive.writestr(member, "")
    result = cli("record", GAME, "-o", tmp_path / "play", "--replay", tmp_path / "a.bk2")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_movie_above_the_size_limit_names_it(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(retro, "MAX_MOVIE_BYTES", 10)
    with zipfile.ZipFile(tmp_path / "a.bk2", "w") as archive:
        archive.writestr("Input Log.txt", "." * 11)
    assert "limit of 1 GiB" in cli("record", GAME, "-o", "x", "--replay", tmp_path / "a.bk2").stderr
