"""Text in any usual encoding -> blocks of whole UTF-8 lines that end in LF."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import chardet

from playprint.errors import InputError, warn
from playprint.logs.reading import Reading

BLOCK_BYTES = 8 << 20
MAX_LINE_BYTES = 64 << 20
_DETECTED_BYTES = 8 << 20

_UNICODE = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8", "ascii")
# Without Big5, which would claim many small Western logs.
_CODE_PAGES = (*(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))), "gb18030")
# Western names in a log score up to 1.85 times higher in these than in their own cp1252.
_ODDS_AGAINST = dict.fromkeys(("cp1250", "cp1254", "cp1257"), 1.9)


class _Reader(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the file open for the next pass."""


@dataclass(frozen=True)
class TextFile:
    """A text file whose encoding is known."""

    name: str
    file: IO[bytes]
    encoding: str

    def read(self, size: int = -1) -> str:
        with self._reader() as reader:
            return reader.read(size)

    def blocks(self) -> Iterator[bytes]:
        """Whole lines, each ending in LF, without byte-order marks or padding at the end."""
        with self._reader() as reader:
            while block := reader.read(BLOCK_BYTES):
                last = block.rfind("\n") + 1
                block += reader.readline(MAX_LINE_BYTES)
                if len(block) - last > MAX_LINE_BYTES:
                    raise InputError(
                        f"{self.name} has a line of more than {MAX_LINE_BYTES >> 20} MB, which is "
                        "the limit. Export it with one event a line."
                    )
                if not block.endswith("\n"):
                    block = block.rstrip("\x00\x1a").removesuffix("\n") + "\n"
                yield block.removeprefix("\ufeff").replace("\n\ufeff", "\n").encode()

    @contextmanager
    def _reader(self) -> Iterator[_Reader]:
        self.file.seek(0)
        try:
            yield _Reader(self.file, self.encoding)
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not CSV or JSON in {self.encoding}, nor Parquet or Excel. If it "
                "is damaged or cut short, export it again. If it is text, pass its --encoding."
            ) from error


def open_text(name: str, file: IO[bytes], reading: Reading) -> TextFile:
    """A file as text: in the user's encoding, else in the one that chardet names, else UTF-8."""
    if reading.encoding and "encoding" not in reading.remembered:
        return TextFile(name, file, reading.encoding)
    file.seek(0)
    guesses = chardet.detect_all(
        file.read(_DETECTED_BYTES),
        max_bytes=_DETECTED_BYTES,
        include_encodings=_UNICODE + _CODE_PAGES,
        compat_names=False,
        ignore_threshold=True,
    )
    best = max(guesses, key=lambda g: g["confidence"] / _ODDS_AGAINST.get(g["encoding"] or "", 1))
    found = best["encoding"]
    if found in _CODE_PAGES:
        found = reading.encoding or found  # a model remembers it
        warn(f"{name} is not UTF-8, and was read as {found}. If that garbles it, pass --encoding.")
    return TextFile(name, file, found if found and found != "ascii" else "utf-8")
