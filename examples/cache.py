"""Where the examples keep what they download and rebuild."""

import argparse
from pathlib import Path

import pooch


def options(description: str, source: str) -> argparse.ArgumentParser:
    """The options that every example with a public source takes."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--source", type=Path, help=f"a local copy, to download nothing: {source}")
    parser.add_argument(
        "--cache",
        type=Path,
        default=pooch.os_cache("playprint"),
        help="the folder for downloads, rebuilt data and reports (default: %(default)s)",
    )
    return parser


def download(url: str, sha256: str | None, target: Path) -> Path:
    """The file at `url`, fetched only if `target` does not hold it yet."""
    try:
        return Path(pooch.retrieve(url, sha256, target.name, target.parent))
    except (OSError, ValueError) as error:
        raise SystemExit(
            f"{url} could not be fetched: {error}\nGet a copy, and pass it with --source."
        ) from error
