import os
import sys

import numpy as np
import pytest
from toy_games import events_of, files_of, frames_of, rate_of

import playprint
from playprint.games.play import record

MAZE = "playprint/Maze-v0"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """The command adds the current folder to sys.path, and sets SDL's variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
        monkeypatch.setenv(name, "dummy")
    yield
    sys.modules.pop("my_bot", None)


def test_three_random_episodes_are_three_players_that_both_halves_read(cli, tmp_path):
    result = cli("record", "CartPole-v1", "-o", "play", "--agent", "random", "--episodes", 3)
    assert (result.exit_code, "Recorded 3 episodes" in result.stdout) == (0, True)
    log = playprint.read_log("play/events.csv")
    assert log.players == ["random-001", "random-002", "random-003"]
    for player, sequence in zip(log.players, log.sequences, strict=True):
        shapes = [frame.shape for frame in playprint.read_frames(f"play/{player}/001.mkv")]
        assert shapes == [(400, 600, 3)] * (len(sequence) + 1)


def test_maze_recordings_train_a_model_as_they_are(cli, tmp_path):
    record(MAZE, "play", agent="simulated", episodes=4, max_steps=60)
    result = cli("video", "train", "play", "-o", "maze.model", "--max-steps", 1)
    assert result.exit_code == 0, result.stderr
    assert isinstance(playprint.load("maze.model"), playprint.HumanLikeness)


def test_ms_pacman_has_named_actions_at_its_true_speed(tmp_path):
    pytest.importorskip("ale_py")
    (episode,) = record("ALE/MsPacman-v5", tmp_path, agent="random", max_steps=100)
    assert {"NOOP", "UP", "DOWNLEFT"} <= set(events_of(tmp_path, "action"))
    assert np.shape(frames_of(episode.path)) == (101, 210, 160, 3)
    assert rate_of(episode.path) == 60 / 4


@pytest.mark.parametrize("agent", ["random", "state-machine", "basic", "neat", "simulated"])
def test_a_seed_repeats_a_run_but_never_an_episode_within_a_folder(tmp_path, agent):
    def play(folder, seed):
        (episode,) = record(MAZE, folder, agent=agent, player="A", random_state=seed, max_steps=60)
        return np.array(frames_of(episode.path)).tobytes()

    assert play("a", 1) == play("b", 1)
    assert len({play("a", 1), play("c", 1), play("d", 2)}) == 3


def test_a_users_agent_comes_from_the_current_folder(cli, tmp_path):
    (tmp_path / "my_bot.py").write_text("def lean(observation):\n    return observation[2] < 0\n")
    options = ["--agent", "my_bot:lean", "--player", "v1", "--episodes", 2, "--fps", 5]
    assert cli("record", "CartPole-v1", "-o", "play", *options).exit_code == 0
    assert files_of(tmp_path / "play") == ["events.csv", "v1/001.mkv", "v1/002.mkv"]
    assert set(events_of(tmp_path / "play", "action")) <= {"0", "1"}
    assert rate_of(tmp_path / "play/v1/002.mkv") == 5


@pytest.mark.parametrize(
    ("third_step", "code", "message"),
    [
        ("return 1 / 0", 2, f"{os.sep}my_bot.py, line 5"),
        ("return 5", 2, "member of Discrete(5)"),
        ("return 1.5", 2, "returned 1.5"),
        ("return None", 2, "returned None"),
        ("raise KeyboardInterrupt", 130, "saved in play"),
    ],
)
def test_play_is_kept_when_an_agent_fails_or_is_stopped(cli, tmp_path, third_step, code, message):
    source = "moves = [3, 4]\ndef act(observation):\n    if moves:\n        return moves.pop()\n"
    (tmp_path / "my_bot.py").write_text(f"{source}    {third_step}\n")
    result = cli("record", MAZE, "-o", "play", "--agent", "my_bot:act")
    assert result.exit_code == code
    assert message in result.stderr
    assert events_of(tmp_path / "play", "action") == ["RIGHT", "LEFT"]
    assert len(frames_of(tmp_path / "play/act-001/001.mkv")) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("CartPol-v1 --agent random", "CartPole"),
        ("no_such_module:Game-v0 --agent random", "no_such_module"),
        ("CartPole-v1 --agent clever", "keyboard, random"),
        ("CartPole-v1 --agent basic", "plays only playprint/Maze-v0"),
        ("CartPole-v1 --agent no_such_module:act", "could not be imported"),
        ("CartPole-v1 --agent math:pi", "not callable"),
        ("CartPole-v1 --agent random --fps 0", "fps must be"),
        ("CartPole-v1 --agent random --player ../up", "becomes a folder"),
        ("CartPole-v1 --agent random --replay a.bk2", "Leave out --agent"),
        ("CartPole-v1 --replay a.bk2", "cannot be read"),
        ("CartPole-v1", "--player NAME"),
        ("CartPole-v1 --player Ana", "needs a screen"),
    ],
)
def test_bad_usage_names_the_remedy_and_writes_nothing(cli, tmp_path, arguments, message):
    result = cli("record", "-o", "play", *arguments.split(), input="")
    assert result.exit_code == 2
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == []
