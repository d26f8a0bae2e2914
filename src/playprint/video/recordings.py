"""Finding the recordings under a path, and whose they are."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from playprint.errors import InputError, listing, warn
from playprint.files import PathLike, expanded
from playprint.video.numbering import entries, families

VIDEO_ENDINGS = frozenset({
    ".264", ".265", ".3gp", ".apng", ".asf", ".avi", ".flv", ".gif", ".h264", ".h265", ".hevc",
    ".ivf", ".m1v", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg",
    ".mpg", ".mts", ".nut", ".obu", ".ogv", ".ts", ".webm", ".wmv", ".y4m",
})  # fmt: skip

_STRAY_IMAGES = 10  # beside other recordings, this many more images are taken for thumbnails


@dataclass(frozen=True)
class Recording:
    """A video file or a folder of numbered images."""

    path: str  # as the user gave it
    player: str
    location: Path  # absolute, for a worker that runs in another folder
    name: str = ""  # within its player's folder, where it often names a level
    fps: float | None = None  # replaces its timestamps


def find_recordings(path: PathLike) -> list[Recording]:
    """The recordings at `path`, in natural order. Those in one sub-folder share a player."""
    root = existing(path)
    found = list(_walk(root, set())) if root.is_dir() else [root]
    if not found:
        raise InputError(
            f"{root} holds no recordings. Pass a video file (such as .mp4, .mkv or .webm), a "
            "folder of numbered images, or a folder of those."
        )
    if found == [root]:
        whole = root.absolute()
        return [Recording(str(root), whole.name if root.is_dir() else whole.stem, whole)]
    owners = [item.relative_to(root).parts[0] for item in found]
    short = {name: name if (root / name).is_dir() else Path(name).stem for name in owners}
    taken, depth = Counter(short.values()), len(root.parts) + 1
    return [
        Recording(
            str(item),
            short[name] if taken[short[name]] == 1 else name,
            item.absolute(),
            "/".join(item.with_name(item.name if item.is_dir() else item.stem).parts[depth:]),
        )
        for item, name in zip(found, owners, strict=True)
    ]


def named(recordings: Sequence[Recording]) -> str:
    """The first few recordings for a message, each by the telling end of its path."""
    return listing(["/".join(Path(r.path).parts[-2:])[-60:] or r.path for r in recordings], 3)


def existing(path: PathLike) -> Path:
    """`path` if it is an ordinary local file or a folder."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InputError(f"A recording is given by the path of a file or folder; got {path!r}.")
    source = expanded(path)
    try:
        if source.is_file() or source.is_dir():
            return source
        cause = "is not an ordinary file" if source.exists() else "does not exist"
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
    if "://" in os.fspath(path):
        raise InputError(f"{os.fspath(path)}: only local files are read. Download it first.")
    raise InputError(f"{source} {cause}. Pass a video file or a folder of recordings.")


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:  # a link back up the tree
        return
    inside = entries(folder)
    others: list[Path] = []
    for entry in inside:
        if entry.is_dir():
            try:
                others += _walk(entry, seen | {folder.resolve()})
            except InputError:
                others.append(entry)  # to fail again, and be counted, when it is read
        elif entry.suffix.lower() in VIDEO_ENDINGS:
            others.append(entry)
    images = families(inside)[0]
    if len(images) > (len(others) + _STRAY_IMAGES if others else 1):
        if others:
            warn(
                f"{folder} is read as one recording of {len(images):,} images, so "
                f"{listing([other.name for other in others], 3)} in it went unread."
            )
        yield folder
    else:
        yield from others
