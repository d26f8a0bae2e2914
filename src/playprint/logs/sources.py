"""Paths, folders, globs, archives and standard input -> open files, unpacked."""

from __future__ import annotations

import bz2
import glob
import gzip
import lzma
import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from natsort import natsorted, ns

from playprint.errors import InputError, listing, warn
from playprint.files import expanded
from playprint.logs.table import refusing_damage
from playprint.play.text import encodable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_EXPANSION = 200  # times a file's own size
FREE_EXPANSION = 128 << 20  # bytes that any file may unpack to
MAX_ARCHIVE_DEPTH = 3
MAX_MEMBERS = 100_000

_NATURAL = ns.IGNORECASE | ns.PRESORT  # part-2 before part-10
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\x50\x2a\x4d\x18": zstd.open,  # after a skippable frame, as pzstd writes
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_DATA_ENDING = re.compile(
    r"\.(csv|tsv|tab|psv|txt|log|dat|json|jsonl|ndjson|parquet|pq|xlsx|xlsm|xls"
    r"|gz|gzip|bz2|xz|zstd?|zip|tar|tgz|\d+)$|^[^.]*\d[^.]*$",
    re.I,
)
_UNREAD_DATA = re.compile(
    r"\.(csv|tsv|jsonl?)\.|\.(avro|arrow|feather|orc|ods|7z|rar|lz4|br)$", re.I
)
_ABOUT = r"(readme|licen[cs]e|changelog)"


@dataclass(frozen=True)
class Part:
    """One unpacked file. It is open until the next part is asked for."""

    name: str
    file: IO[bytes]
    found: bool
    """It turned up in a folder or an archive, so it may be something other than a log."""


@dataclass
class _Allowance:
    """How many more bytes one file may unpack to, over all the archives inside it."""

    name: str
    left: int

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise InputError(
                f"{self.name} unpacks to more than {MAX_EXPANSION} times its size and "
                f"{FREE_EXPANSION >> 20} MB, which is the limit. If it is a log, unpack it first."
            )


def parts_of(source: Any, seen: set[str], excluded: str | None) -> Iterator[Part]:
    """A source's files, but for those `seen` already, and `excluded` if a folder holds it."""
    if isinstance(source, str) and source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('"-" means standard input, and nothing is piped in. Name a file.')
        yield from _stream_parts(getattr(sys.stdin, "buffer", sys.stdin), "standard input")
    elif isinstance(source, str | os.PathLike):
        for path, found in list_files(source):
            real = os.path.realpath(path)
            if real not in seen and not (found and real == excluded):
                seen.add(real)
                yield from _file_parts(path, found)
    elif hasattr(source, "read"):
        yield from _stream_parts(source, "the stream")
    else:
        raise InputError(
            "A log is a path, a folder, a glob, a list of those, or a pandas or Polars frame; "
            f"got {type(source).__name__}."
        )


def list_files(source: str | os.PathLike[str]) -> list[tuple[Path, bool]]:
    """The files that a path, folder or glob names, each with whether it was only found."""
    text = os.fsdecode(source)
    try:
        path = expanded(text)
        if text and path.is_dir():
            return [(file, True) for file in _folder(path)]
        if text and os.path.lexists(path):
            return [(path, False)]
        if re.match(r"[a-z][a-z0-9+]+://", text, re.I):
            raise InputError(f"{text} is an address, and only local files are read. Download it.")
        matches = natsorted(glob.glob(str(path), recursive=True), alg=_NATURAL)  # noqa: PTH207
        files = [
            file
            for match in map(Path, matches if text else [])
            for file in (_folder(match, needed=False) if match.is_dir() else [match])
        ]
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{text} cannot be read: {error}. Check the path.") from error
    if not files:
        problem = "matches no file" if glob.has_magic(text) else "does not exist"
        raise InputError(f"{text or 'An empty path'} {problem}. Check the path.")
    return [(file, len(files) > 1) for file in files]


def _file_parts(path: Path, found: bool) -> Iterator[Part]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    with file:
        if file.seekable():
            yield from _unpack(Part(encodable(str(path)), file, found))
        else:
            yield from _stream_parts(file, encodable(str(path)))


def _stream_parts(stream: IO[Any], name: str) -> Iterator[Part]:
    with _spooled(stream, name, None) as file:
        yield from _unpack(Part(name, file, False))


def is_about_the_data(name: str) -> bool:
    """Whether a file that turned out to be no log is named like a README."""
    return bool(re.match(_ABOUT, Path(name).name, re.I))


def _is_hidden(relative: PurePosixPath) -> bool:
    return any(
        piece.startswith((".", "__MACOSX", "_temporary", "~$")) and piece not in (".", "..")
        for piece in relative.parts
    ) or bool(re.fullmatch(rf"{_ABOUT}(\.txt|\.md)?", relative.name, re.I))


def _data_names(names: list[str], container: str) -> list[str]:
    """The names in a folder or an archive that may be logs, in order."""
    visible = [name for name in names if not _is_hidden(PurePosixPath(name))]
    data = [name for name in visible if _DATA_ENDING.search(PurePosixPath(name).name)]
    if not data and len(visible) == 1:
        return visible
    # A part under an odd name, such as an unfinished download, must not go missing unnoticed.
    odd = [name for name in visible if _UNREAD_DATA.search(name)]
    if odd := sorted(set(odd) - set(data)):
        warn(f"{container}: left out {listing(odd)}, for the ending of the name.")
    return natsorted(data, alg=_NATURAL)


def _folder(folder: Path, *, needed: bool = True) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    names, seen = [], set()
    for parent, folders, found in os.walk(folder, onerror=refuse, followlinks=True):
        folders.sort()
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        paths = (Path(parent) / name for name in found)
        names += [path.relative_to(folder).as_posix() for path in paths if path.is_file()]
    files = [folder / name for name in _data_names(names, str(folder))]
    if needed and not files:
        raise InputError(
            f"The folder {folder} holds no CSV, JSON, Parquet or Excel files. Name a log file."
        )
    return files


@contextmanager
def _spooled(stream: IO[Any], name: str, allowance: _Allowance | None) -> Iterator[IO[bytes]]:
    """A copy of `stream` that can be read twice: in memory if small, else a temporary file."""
    with SpooledTemporaryFile(16 << 20) as copy:
        while True:
            with refusing_damage(name, "a compressed file" if allowance else "a stream"):
                block = stream.read(4 << 20)
                block = block.encode() if isinstance(block, str) else block
            if not block:
                break
            if allowance:
                allowance.spend(len(block))
            try:
                copy.write(block)
            except OSError as error:
                raise InputError(
                    f"{name} could not be unpacked to a temporary file: {error.strerror}. "
                    "Free some space, or point TMPDIR at a larger disk."
                ) from error
        copy.seek(0)
        yield copy


def _unpack(part: Part, allowance: _Allowance | None = None, depth: int = 0) -> Iterator[Part]:
    """Yield `part` itself, or what it holds. Contents decide, not the name's ending."""
    size = part.file.seek(0, os.SEEK_END)
    allowance = allowance or _Allowance(part.name, max(FREE_EXPANSION, MAX_EXPANSION * size))
    part.file.seek(0)
    start = part.file.read(265)
    part.file.seek(0)
    opener = next((way for magic, way in _COMPRESSED.items() if start.startswith(magic)), None)
    if opener:
        members = iter([replace(part, file=opener(part.file))])
    elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with refusing_damage(part.name, "a zip archive"):
            archive = zipfile.ZipFile(part.file)
        if "xl/workbook.xml" in archive.namelist():
            allowance.spend(sum(member.file_size for member in archive.infolist()))
            part.file.seek(0)
            yield part
            return
        members = _zip_members(part, archive)
    elif start[257:] in (b"ustar\x0000", b"ustar  \x00"):
        members = _tar_members(part)
    else:
        yield part
        return
    if depth == MAX_ARCHIVE_DEPTH:
        raise InputError(
            f"{part.name} is packed more than {MAX_ARCHIVE_DEPTH} times over. Unpack it first."
        )
    for member in members:
        with member.file, _spooled(member.file, member.name, allowance) as file:
            yield from _unpack(replace(member, file=file), allowance, depth + 1)


def _member_names(part: Part, names: list[str]) -> list[str]:
    if len(names) > MAX_MEMBERS:
        raise InputError(f"{part.name} holds more than {MAX_MEMBERS:,} files. Join them first.")
    if len(set(names)) < len(names):
        raise InputError(f"{part.name} holds two files of one name. Unpack it and keep one.")
    data = _data_names(names, part.name)
    if not data:
        raise InputError(
            f"{part.name} holds no CSV, JSON, Parquet or Excel files. Pass an archive of logs."
        )
    return data


def _zip_members(part: Part, archive: zipfile.ZipFile) -> Iterator[Part]:
    for name in _member_names(part, [n for n in archive.namelist() if not n.endswith("/")]):
        if archive.getinfo(name).flag_bits & 1:
            raise InputError(f"{part.name} needs a password. Unpack it first.")
        with refusing_damage(part.name, "a zip archive"):
            stream = archive.open(name)
        yield Part(f"{part.name}/{name}", stream, True)


def _tar_members(part: Part) -> Iterator[Part]:
    with refusing_damage(part.name, "a tar archive"):
        archive = tarfile.TarFile(fileobj=part.file)
        members = [member for member in archive if member.isfile()]
    by_name = {member.name: member for member in members}
    for name in _member_names(part, [member.name for member in members]):
        if stream := archive.extractfile(by_name[name]):
            yield Part(encodable(f"{part.name}/{name}"), stream, True)
