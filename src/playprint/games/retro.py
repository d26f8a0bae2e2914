"""Console games and .bk2 movies, through stable-retro where it is installed."""

from __future__ import annotations

import importlib.util
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError, quoted
from playprint.games.controls import Env

MAX_MOVIE_BYTES = 1 << 30  # unpacked; an hour's play is about 4 MB


def installed() -> bool:
    return importlib.util.find_spec("stable_retro") is not None


def knows(game: str) -> bool:
    """Whether stable-retro is installed and lists this game."""
    if not installed():
        return False
    import stable_retro

    return game in stable_retro.data.list_games()


def make(game: str, **options: Any) -> Env:
    import stable_retro

    try:
        env: Env = stable_retro.make(game, render_mode="rgb_array", **options)
    except FileNotFoundError as error:
        raise InputError(
            f"stable-retro has no ROM for {game}. Import yours with: "
            "python -m stable_retro.import FOLDER"
        ) from error
    return env


def open_movie(path: Path, game: str) -> tuple[Env, Iterator[NDArray[np.int8]]]:
    """The game in the state where a movie starts, and the movie's buttons for each step."""
    _check_archive(path)
    if not installed():
        raise InputError("--replay needs stable-retro: pip install stable-retro")
    import stable_retro

    try:
        movie = stable_retro.Movie(str(path))
    except RuntimeError as error:
        raise InputError(f"{path} is not a movie that stable-retro can play: {error}.") from error
    if movie.get_game() != game:
        raise InputError(
            f"{path} is a movie of {quoted(movie.get_game())}, not {quoted(game)}. "
            "Name that game instead."
        )
    if not movie.step():  # the first entry is the reset
        raise InputError(f"{path} holds no play. Choose another movie.")
    env: Any = make(
        game,
        state=stable_retro.State.NONE,
        use_restricted_actions=stable_retro.Actions.ALL,
        players=movie.players,
    )
    env.initial_state = movie.get_state()
    if not env.em.set_state(env.initial_state):
        env.close()
        raise InputError(
            f"{path} starts from a saved state that this emulator cannot load. Replay it with "
            "the version of stable-retro that recorded it."
        )
    keys = [(button, pad) for pad in range(movie.players) for button in range(env.num_buttons)]

    def presses() -> Iterator[NDArray[np.int8]]:
        while movie.step():
            yield np.array([movie.get_key(*key) for key in keys], np.int8)

    return env, presses()


def _check_archive(path: Path) -> None:
    """Refuse what is not a whole .bk2, before the emulator's native code reads it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MOVIE_BYTES:
                raise InputError(
                    f"{path} unpacks to more than the limit of 1 GiB. Name a shorter movie."
                )
            parts = {"Header.txt", "Input Log.txt", "Core.bin"}
            whole = parts <= set(archive.namelist()) and archive.testzip() is None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a .bk2 movie.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        whole = False
    if not whole:
        raise InputError(f"{path} is damaged or is not a .bk2 movie. Name one from stable-retro.")
