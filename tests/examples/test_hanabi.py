import random
import re
import shutil

import polars as pl
import pytest


def write_game(folder, game, kinds, earlier=None):
    """An invented game in the source's format. The sides take turns, the bot first."""
    lines = [f"Old GID: {earlier}"] * bool(earlier) + ["Treatment: ('full', 1)", "[(0, 1)]"]
    for turn, kind in enumerate(kinds):
        lines += [f"MOVE: {turn % 2} {kind} None 1 None 1", "You plays MOVE: 1 2 0"]
    (folder / "log").mkdir(parents=True, exist_ok=True)
    (folder / "log" / f"game{game}.log").write_text("\n".join([*lines, "Score 3"]))


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "HanabiData"
    write_game(folder, "0a", "01" * 10, earlier="0c")
    write_game(folder, "0b", "23" * 9 + "2")
    write_game(folder, "0c", "23" * 3, earlier="ff")
    write_game(folder, "0d", "32" * 10, earlier="ff")
    (folder / "log" / "survey0b.log").write_text("publish yes\n")
    return folder


@pytest.mark.parametrize("packed", [False, True])
def test_a_side_of_ten_moves_is_a_player_and_a_chain_of_games_is_a_person(
    example, source, tmp_path, capsys, packed
):
    if packed:
        source = tmp_path / shutil.make_archive(source, "zip", tmp_path, source.name)
    events = pl.read_csv(example("hanabi").rebuild(source, tmp_path / "out"))
    assert events.unique("player", maintain_order=True).rows() == [
        ("g0000s0", 0, "hint_colour", "bot", "u000"),
        ("g0000s1", 1, "hint_rank", "human", "u000"),
        ("g0001s0", 0, "play", "bot", "u001"),
        ("g0003s0", 0, "discard", "bot", "u000"),
        ("g0003s1", 1, "play", "human", "u000"),
    ]
    assert len(events) == 50
    assert "not exactly those of commit" in capsys.readouterr().err


def test_a_download_is_checked_and_then_kept(example, source, tmp_path, served, monkeypatch):
    hanabi = example("hanabi")
    shutil.make_archive(source, "zip", tmp_path, source.name)
    monkeypatch.setattr(hanabi, "URL", f"{served}/HanabiData.zip")
    with pytest.raises(SystemExit, match="not exactly those of commit"):
        hanabi.rebuild(None, tmp_path / "out")
    assert not (tmp_path / "out" / "hanabi.csv").exists()

    (tmp_path / "HanabiData.zip").unlink()
    events = hanabi.to_events(hanabi.read_games(source))
    monkeypatch.setattr(hanabi, "MOVES_SHA256", hanabi.checksum(events))
    assert pl.read_csv(hanabi.rebuild(None, tmp_path / "out")).equals(events)
    with pytest.raises(SystemExit, match="pass it with --source"):
        hanabi.rebuild(None, tmp_path / "elsewhere")


@pytest.mark.parametrize(("name", "message"), [(".", "no Hanabi games"), ("gone", "neither")])
def test_another_source_is_refused(example, tmp_path, name, message):
    with pytest.raises(SystemExit, match=message):
        example("hanabi").rebuild(tmp_path / name, tmp_path / "out")


def test_the_script_finds_bots_that_play_differently(example, run, tmp_path):
    rng = random.Random(0)
    for game in range(20):
        kinds = "".join(rng.choice("0003") + rng.choice("1222") for _ in range(15))
        write_game(tmp_path / "source", f"{game:02x}", kinds)
    printed = run(example("hanabi"), "--source", tmp_path / "source", "--cache", tmp_path).out
    assert printed.startswith("Can a bot be told")
    assert re.findall(r"(auto|guessing) is right for (\S+)", printed) == [
        ("auto", "100.0%"),
        ("guessing", "50.0%"),
    ]
    assert (tmp_path / "hanabi.html").exists()
