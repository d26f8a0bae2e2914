import json
import random
import subprocess
import sys
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from playprint import InputError
from playprint.games.maze import FIXED, SCROLLING, evolve, layout, neat_agent, rules
from playprint.games.maze.agents import AGENTS, SimulatedPlayer, Traits
from playprint.games.maze.env import COLOURS
from playprint.games.maze.layout import DOWN, EXITS, LEFT, NOOP, RIGHT, UP, distances_from
from playprint.games.maze.rules import Game


def cell(row, column):
    return row * 28 + column


def duel(player, ghost, heading):
    """A game in which only the hunter is out of the den."""
    game = Game(0)
    for other in game.ghosts:
        other.wait = 10**6
    game.player, hunter = player, game.ghosts[0]
    hunter.cell, hunter.heading, hunter.wait = ghost, heading, 0
    return game, hunter


def outcome(act, seed, steps=1800):
    game = Game(seed)
    while steps and not game.over:
        game.step(act(game))
        steps -= 1
    return game


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("env_id", [FIXED, SCROLLING])
def test_the_maze_passes_gymnasiums_checker(env_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with closing(gymnasium.make(env_id, render_mode="rgb_array").unwrapped) as env:
        check_env(env)
        assert env.observation_space.shape == (31, 28, 3)


@pytest.mark.parametrize(
    "script",
    [
        "import gymnasium, playprint; gymnasium.make('playprint/Maze-v0')",
        "import sys, playprint; assert 'gymnasium' not in sys.modules; import gymnasium; "
        "gymnasium.make('playprint.games.maze:playprint/Maze-v0')",
    ],
)
def test_the_maze_can_be_made_in_either_import_order(script):
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_every_corridor_can_be_reached_and_has_no_dead_end():
    assert [len(row) for row in layout.PLAN.splitlines()] == [28] * 31
    assert set(distances_from(layout.START)) == layout.CORRIDORS >= set(layout.CORNERS)
    assert min(len(EXITS[place]) for place in layout.CORRIDORS) == 2


def test_a_turn_waits_for_its_opening_and_a_wall_stops_the_player():
    game = Game(0)
    assert (game.step(NOOP), game.player) == (0, cell(22, 14))
    points = [game.step(action) for action in [LEFT, UP, NOOP, NOOP, NOOP]]
    assert (game.player, points) == (cell(20, 11), [10] * 5)
    game = Game(0)
    assert [game.step(action) for action in [RIGHT, NOOP, NOOP, NOOP]] == [10, 10, 10, 0]


@pytest.mark.parametrize("gap", [1, 2])
def test_a_head_on_ghost_takes_a_life_and_is_never_passed_through(gap):
    game, _ = duel(cell(1, 2), cell(1, 2 + gap), LEFT)
    game.step(RIGHT)
    assert (game.lives, game.player) == (2, layout.START)


def test_a_power_pellet_makes_ghosts_edible_for_a_while():
    game, hunter = duel(cell(3, 1), cell(29, 20), LEFT)
    assert game.step(DOWN) == 50
    assert [ghost.frightened for ghost in game.ghosts] == [True, False, False, False]
    hunter.cell = cell(5, 1)
    assert (game.step(DOWN), game.lives, hunter.cell) == (10 + 200, 3, hunter.bed)

    game, hunter = duel(cell(3, 1), cell(29, 20), LEFT)
    frightened = [(game.step(DOWN), hunter.frightened)[1] for _ in range(rules.FRIGHT_STEPS)]
    assert frightened == [True] * (rules.FRIGHT_STEPS - 1) + [False]


def test_each_ghost_scatters_to_its_corner_and_chases_in_its_own_way():
    game = Game(0)
    game.player, game.heading = cell(1, 3), RIGHT
    for ghost in game.ghosts:
        ghost.cell = cell(29, 20)
    corners = [cell(1, 1), cell(1, 26), cell(29, 1), cell(29, 26)]
    assert list(map(game.target, game.ghosts)) == corners
    game.clock = rules.SCATTER_STEPS
    assert list(map(game.target, game.ghosts)) == [cell(1, 3), cell(1, 9), cell(4, 1), None]
    game.ghosts[2].cell = cell(1, 8)
    assert game.target(game.ghosts[2]) == game.player


@given(st.integers(0, 1000), st.lists(st.integers(0, 4), min_size=1, max_size=30))
def test_any_play_stays_in_the_corridors_and_ghosts_move_a_cell_at_most(seed, actions):
    game = Game(seed)
    for action in actions * (200 // len(actions)):
        lives, before = game.lives, [(ghost.cell, ghost.wait) for ghost in game.ghosts]
        game.step(action)
        assert game.player in layout.CORRIDORS
        for ghost, (place, waited) in zip(game.ghosts, before, strict=True):
            if not waited and not ghost.wait and game.lives == lives:
                assert ghost.cell in (place, *EXITS[place].values())


def test_the_scrolling_camera_is_a_crop_around_the_player():
    env = gymnasium.make(SCROLLING, render_mode="rgb_array", scale=3)
    env.reset(seed=0)
    for action in [LEFT, UP, NOOP, NOOP, NOOP]:
        whole = env.step(action)[0]
    view = env.render()
    assert view.shape == (51, 51, 3)
    assert tuple(view[25, 25]) == COLOURS["player"]
    assert np.array_equal(view[::3, ::3], whole[12:29, 3:20])


def test_bad_options_and_actions_are_refused():
    with pytest.raises(InputError, match="camera"):
        gymnasium.make(FIXED, camera="drone")
    env = gymnasium.make(FIXED).unwrapped
    with pytest.raises(InputError, match="0 to 4"):
        env.step(5)


@pytest.mark.parametrize(("name", "least"), [("state-machine", 5), ("neat", 3), ("simulated", 2)])
def test_agents_that_play_to_win_clear_the_level(name, least):
    games = [outcome(AGENTS[name](random.Random(n), random.Random(n)), n) for n in range(6)]
    assert sum(not game.pellets for game in games) >= least


def test_the_basic_agent_survives_without_clearing_the_level():
    games = [outcome(AGENTS["basic"](random.Random(n), random.Random(n)), n) for n in range(3)]
    assert all(game.pellets for game in games)
    assert sum(game.lives > 0 for game in games) >= 2


def test_a_slower_simulated_player_stands_still_for_longer():
    def stalls(traits):
        game, act, still = Game(0), SimulatedPlayer(traits, random.Random(0)), 0
        for _ in range(200):
            before = game.player
            game.step(act(game))
            still += game.player == before
        return still

    assert stalls(Traits(delay=0, slips=0, pauses=0, caution=2)) == 0
    assert stalls(Traits(delay=3, slips=0.2, pauses=0.6, caution=2)) > 15
    assert len({Traits.draw(random.Random(n)) for n in range(5)}) == 5


def test_evolution_is_seeded_and_its_json_rebuilds_the_winner(monkeypatch, tmp_path):
    for name, value in {"STEPS": 60, "GAMES": 1, "FINAL_GAMES": 1}.items():
        monkeypatch.setattr(evolve, name, value)
    written = []
    for path in (tmp_path / "a.json", tmp_path / "b.json"):
        monkeypatch.setattr(sys, "argv", ["", str(path), "--generations=3", "--population=12"])
        evolve.main()
        written.append(json.loads(path.read_text()))
    assert written[0] == written[1]
    still = evolve.fitness(lambda inputs: [inputs[-1]], range(3))  # always turns back
    assert evolve.fitness(neat_agent.rebuild(written[0]["nodes"]), range(3)) > still
