"""Can a bot be told from a person by the kinds of move that it makes, and nothing else?

People played the card game Hanabi with research agents. This rebuilds their games as an event log
of four actions, and measures how well a classifier tells the two sides of a game apart for people
whom it has never seen.

The games are from Eger, Martens and Alfaro Córdoba: github.com/yawgmoth/HanabiData, CC BY 4.0.
"""

import hashlib
import re
import sys
import zipfile
from pathlib import Path

import cache
import polars as pl

import playprint

COMMIT = "a42e1b3dd9"
URL = f"https://github.com/yawgmoth/HanabiData/archive/{COMMIT}.zip"
# Of the rebuilt moves, since GitHub does not promise that an archive keeps its bytes.
MOVES_SHA256 = "48a850bda81368ca5cfcac2190f641f5f744f8a1c4ee27b2d70a1f240afe55ed"

ACTIONS = ("hint_colour", "hint_rank", "play", "discard")
SIDES = ("bot", "human")
FEWEST_MOVES = 10

_GAME_FILE = re.compile(r"game([0-9a-f]+)\.log")


def read_games(source: Path) -> dict[str, str]:
    """Each game's text by its id, from a folder or a zip archive."""
    if source.is_dir():
        files = {path.name: path.read_bytes() for path in source.rglob("game*.log")}
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            names = (name for name in archive.namelist() if name.endswith(".log"))
            files = {Path(name).name: archive.read(name) for name in names}
    else:
        sys.exit(f"{source} is neither a folder nor a zip archive. Name a copy of HanabiData.")
    found = ((_GAME_FILE.fullmatch(name), text) for name, text in sorted(files.items()))
    return {name[1]: text.decode("latin-1") for name, text in found if name}


def first_game(game: str, games: dict[str, str]) -> str:
    """The id of a person's first game, which stands for them: each game names an earlier one."""
    seen = set()
    while game not in seen and (earlier := re.match(r"Old GID: (\w+)", games.get(game, ""))):
        seen.add(game)
        game = earlier[1]
    return game


def to_events(games: dict[str, str]) -> pl.DataFrame:
    """A row for each move. A player is one side of one game, and its group is the person."""
    rows, people = [], {}
    for number, (game, text) in enumerate(games.items()):
        person = people.setdefault(first_game(game, games), f"u{len(people):03}")
        moves = re.findall(r"^MOVE: ([01]) ([0-3]) ", text, re.MULTILINE)
        rows += [
            (f"g{number:04}s{side}", turn, ACTIONS[int(action)], SIDES[int(side)], person)
            for turn, (side, action) in enumerate(moves)
        ]
    schema = {"player": str, "time": int, "action": str, "label": str, "group": str}
    events = pl.DataFrame(rows, schema, orient="row")
    return events.filter(pl.len().over("player") >= FEWEST_MOVES).sort("player", "time")


def checksum(events: pl.DataFrame) -> str:
    """The SHA-256 of each side's label and moves, whatever the sides are called."""
    sides = events.group_by("player").agg(pl.first("label") + ":" + pl.col("action").str.join(" "))
    return hashlib.sha256("\n".join(sorted(sides["label"])).encode()).hexdigest()


def rebuild(source: Path | None, folder: Path) -> Path:
    """Write hanabi.csv in `folder`. A download must match the checksum; a local copy may not."""
    archive = source or cache.download(URL, None, folder / f"HanabiData-{COMMIT}.zip")
    events = to_events(read_games(archive))
    if events.is_empty():
        sys.exit(f"{archive} holds no Hanabi games, such as log/game003d9bcb9d27dacf.log.")
    if checksum(events) != MOVES_SHA256:
        fault = f"The games in {archive} are not exactly those of commit {COMMIT}"
        if source is None:
            sys.exit(f"{fault}. Delete it to fetch it again, or use it as it is with --source.")
        print(f"{fault}, so the figures will differ from the manual's.", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    events.write_csv(folder / "hanabi.csv")
    return folder / "hanabi.csv"


def main() -> None:
    asked = cache.options(__doc__, "a clone of HanabiData, or its zip archive").parse_args()
    print(__doc__.partition("\n")[0], end="\n\n")
    path = rebuild(asked.source, asked.cache / "actions")
    log = playprint.read_log(path, split_by="group")  # no person both trains and tests
    print(f"{path}: {len(log):,} sides of games, played by {len(set(log.groups)):,} people")

    result = playprint.evaluate(log, method=["auto", "haar-dtw", "frequency"], progress=True)
    for name, score in result.methods.items():
        low, high = score.accuracy_interval
        print(f"{name:>10} is right for {score.accuracy:.1%} of sides ({low:.1%} to {high:.1%})")
    print(f"{'guessing':>10} is right for {result.baselines['majority']:.1%}")

    report = asked.cache / "hanabi.html"
    report.write_text(result.to_html(), encoding="utf-8")
    print(f"Report: {report}")


if __name__ == "__main__":
    try:
        main()
    except playprint.InputError as error:
        sys.exit(str(error))
