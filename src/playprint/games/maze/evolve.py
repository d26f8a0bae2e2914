"""Evolve the maze's `neat` agent: python -m playprint.games.maze.evolve genome.json"""

from __future__ import annotations

import argparse
import json
import random
from collections.abc import Iterable
from importlib import resources
from statistics import fmean
from typing import Any

import neat

from playprint.errors import InputError, check_whole
from playprint.files import check_target, replacing
from playprint.games.maze import layout, neat_agent
from playprint.games.maze.rules import LIVES, Game
from playprint.progress import Progress, reporting

STEPS = 900  # a game is cut short here, which rewards clearing it briskly
GAMES = 4  # for each genome, with new seeds in every generation
FINAL_GAMES = 30  # for each generation's best, so that the winner is not merely the luckiest


def fitness(network: neat_agent.Activation, seeds: Iterable[int]) -> float:
    """The mean share of pellets eaten, plus up to 1 for the lives left on clearing the level."""
    scores = []
    for seed in seeds:
        game, act = Game(seed), neat_agent.agent(network, random.Random(seed))
        for _ in range(STEPS):
            game.step(act(game))
            if game.over:
                break
        left = len(game.pellets) / len(layout.PELLETS)
        scores.append(1 - left if left else 1 + game.lives / LIVES)
    return fmean(scores)


def evolve(
    *, generations: int, population: int, random_state: int = 0, progress: Progress = None
) -> dict[str, Any]:
    """Run NEAT, and return the best network with the settings that gave it."""
    with resources.as_file(resources.files(__package__) / "neat.ini") as path:
        parts = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        config = neat.Config(neat.DefaultGenome, *parts, str(path))
    config.pop_size = check_whole("population", population, 10)
    check_whole("generations", generations, 1)
    rng = random.Random(random_state)
    champions = []

    with reporting(progress) as report:

        def rate(genomes: list[tuple[int, Any]], config: Any) -> None:
            seeds = [rng.getrandbits(32) for _ in range(GAMES)]
            for _, genome in genomes:
                network = neat.nn.FeedForwardNetwork.create(genome, config)
                genome.fitness = fitness(network.activate, seeds)
            best = max((genome for _, genome in genomes), key=lambda genome: genome.fitness)
            champions.append(neat_agent.describe(neat.nn.FeedForwardNetwork.create(best, config)))
            report("Evolving", len(champions), generations)

        neat.Population(config, seed=random_state).run(rate, generations)

    finals = [rng.getrandbits(32) for _ in range(FINAL_GAMES)]
    scores = [fitness(neat_agent.rebuild(nodes), finals) for nodes in champions]
    return {
        "generations": generations,
        "population": population,
        "seed": random_state,
        "fitness": max(scores),
        "inputs": {-1 - number: sense for number, sense in enumerate(neat_agent.SENSES)},
        "nodes": champions[scores.index(max(scores))],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Evolve the maze's neat agent.")
    parser.add_argument("output", help="the JSON file to write")
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--population", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    try:
        check_target(asked.output)
        winner = evolve(
            generations=asked.generations,
            population=asked.population,
            random_state=asked.seed,
            progress=True,
        )
        with replacing(asked.output) as scratch:
            scratch.write_text(json.dumps(winner, indent=1) + "\n", encoding="utf-8")
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
