import os
import shutil
import subprocess
import sys
import time

import gymnasium
import pygame
import pytest
from gymnasium import spaces
from toy_games import Toy, events_of, frames_of

from playprint import InputError
from playprint.games.display import Window
from playprint.games.keyboard import keymap


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    window = Window("test")
    yield window
    window.close()


def test_named_directions_take_the_largest_chord_and_then_the_latest_key():
    names = ["NOOP", "UP", "LEFT", "RIGHT", "UPLEFT", "UPLEFTFIRE"]
    action = keymap(Toy(spaces.Discrete(6), get_action_meanings=lambda: names)).action
    presses = [[], ["q"], ["w"], ["left", "up"], ["space", "a", "up"], ["left", "right"]]
    assert [names[action(keys)] for keys in presses] == [
        *("NOOP", "NOOP", "UP", "UPLEFT", "UPLEFTFIRE", "RIGHT")
    ]


def test_a_games_own_key_table_is_used(window):
    table = {(): 1, (pygame.K_LEFT,): 0, ("j", " "): 2}
    action = keymap(Toy(get_keys_to_action=lambda: table)).action
    assert [action(keys) for keys in ([], ["left"], ["space", "j"], ["j"])] == [1, 0, 2, 1]
    action = keymap(gymnasium.make("MountainCar-v0")).action
    assert [action(keys) for keys in (["left"], [], ["right"])] == [0, 1, 2]


def test_unnamed_actions_and_buttons_get_keys():
    action = keymap(Toy()).action
    assert [action(keys) for keys in ([], ["1"], ["right"])] == [0, 1, 2]
    pad = keymap(Toy(spaces.MultiBinary(4), buttons=["B", "START", "UP", "A"]))
    assert pad.action(["x", "up"]).tolist() == [0, 0, 1, 1]
    assert pad.hint == "Arrows, z=B, return=START, x=A"
    with pytest.raises(InputError, match="No keys are known"):
        keymap(Toy(spaces.Box(-1, 1)))


def test_a_tap_between_frames_counts_once_and_a_held_key_stays(window):
    for kind, key in [(pygame.KEYDOWN, "a"), (pygame.KEYDOWN, "b"), (pygame.KEYUP, "b")]:
        pygame.event.post(pygame.event.Event(kind, key=ord(key)))
    assert [(window.wait(1000), window.keys)[1] for _ in range(2)] == [["a", "b"], ["a"]]


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


def test_a_person_plays_the_maze_in_a_real_window(display, tmp_path):
    env = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}

    def xdotool(*words):
        subprocess.run(["xdotool", *words], env=env, check=True, timeout=60, capture_output=True)

    command = [sys.executable, "-m", "playprint", "record", "playprint/Maze-v0", "-o", tmp_path]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, text=True) as game:
        try:
            game.stdin.write("Ana\n")
            game.stdin.close()
            xdotool("search", "--sync", "--onlyvisible", "--pid", str(game.pid))
            for key in ["Left", "Left", "w", "Escape"]:
                time.sleep(0.5)
                xdotool("key", key)
            assert game.wait(60) == 0
        finally:
            game.kill()
    actions = events_of(tmp_path, "action")
    assert actions[0] == "LEFT"
    assert list(dict.fromkeys(actions)) == ["LEFT", "NOOP", "UP"]
    assert len(frames_of(tmp_path / "Ana/001.mkv")) == len(actions) + 1
