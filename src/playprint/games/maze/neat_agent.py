"""The evolved agent: a small network rates each open direction, and the best is taken."""

from __future__ import annotations

import json
import random
from collections.abc import Callable
from importlib import resources
from typing import Any

from playprint.errors import require
from playprint.games.maze.layout import EXITS, OPPOSITE, POWER_PELLETS, distances_from
from playprint.games.maze.rules import FRIGHT_STEPS, Game

Activation = Callable[[list[float]], list[float]]

SENSES = (
    "leads towards a pellet",
    "leads towards a power pellet",
    "nearness of the nearest ghost",
    "nearness of the second nearest ghost",
    "nearness of a frightened ghost, while there is time",
    "turns back",
)


def sense(game: Game) -> dict[int, list[float]]:
    """The network's inputs for each open direction, in the order of SENSES."""
    around = distances_from(game.player)
    pellet = next(cell for cell in around if cell in game.pellets)
    powers = (cell for cell in POWER_PELLETS if cell in game.pellets)
    power = min(powers, key=around.__getitem__, default=None)
    threats = [distances_from(cell) for cell in game.roaming(frightened=False)]
    prey = [distances_from(cell) for cell in game.roaming(frightened=True)]
    inputs = {}
    for way, cell in EXITS[game.player].items():
        onward = distances_from(cell)
        ghosts = [*sorted((_nearness(table[cell]) for table in threats), reverse=True), 0.0, 0.0]
        meal = max((_nearness(table[cell]) for table in prey), default=0.0)
        inputs[way] = [
            float(onward[pellet] < around[pellet]),
            float(power is not None and onward[power] < around[power]),
            ghosts[0],
            ghosts[1],
            meal * game.fright / FRIGHT_STEPS,
            float(way == OPPOSITE[game.heading]),
        ]
    return inputs


def _nearness(steps: int) -> float:
    return 4 / (1 + steps)


def agent(network: Activation, rng: random.Random) -> Callable[[Game], int]:
    """An agent that goes where `network` rates highest. `rng` settles ties."""

    def act(game: Game) -> int:
        inputs = sense(game)
        return max(inputs, key=lambda way: (network(inputs[way])[0], rng.random()))

    return act


def describe(network: Any) -> list[dict[str, Any]]:
    """A neat-python feed-forward network as plain data: its nodes, in order of evaluation."""
    return [
        {"node": node, "bias": bias, "response": response, "links": [list(x) for x in links]}
        for node, _, _, bias, response, links in network.node_evals
    ]


def rebuild(nodes: list[dict[str, Any]]) -> Activation:
    """The network that `describe` described. neat.ini allows only tanh of a sum."""
    require("games", "neat")
    from neat.activations import tanh_activation
    from neat.nn import FeedForwardNetwork

    inputs = [-1 - number for number in range(len(SENSES))]
    steps = [(n["node"], tanh_activation, sum, n["bias"], n["response"], n["links"]) for n in nodes]
    network: Activation = FeedForwardNetwork(inputs, [0], steps).activate
    return network


def shipped_network() -> Activation:
    """The winner of `python -m playprint.games.maze.evolve`."""
    text = resources.files(__package__).joinpath("genome.json").read_text(encoding="utf-8")
    return rebuild(json.loads(text)["nodes"])
