"""Text in any usual encoding -> blocks of whole UTF-8 lines that end in LF."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import chardet

from playprint.errors import InputError, listing, warn
from playprint.logs.reading import Reading

BLOCK_BYTES = 8 << 20
MAX_LINE_BYTES = 64 << 20

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Without Big5, which would claim many small Western logs.
_CODE_PAGES = (*(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))), "gb18030")
_FOREIGN = re.compile(rb"[\x80-\xff]")
_WORD = re.compile(rb"[@-\xff]+")  # the second byte of an East Asian character may be this low


class _Reader(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the file open for the next pass."""


@dataclass(frozen=True)
class Text:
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
                f"{self.name} is not all {self.encoding} text. If it is damaged or cut short, "
                "export it again. Otherwise pass its --encoding, such as cp1252."
            ) from error


def open_text(name: str, file: IO[bytes], reading: Reading) -> Text:
    """A file as text, with a warning if its encoding is a guess."""
    if reading.encoding and "encoding" not in reading.soft:
        return Text(name, file, reading.encoding)
    sample = _sample(file)
    found = chardet.detect(sample, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False)
    encoding = found["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} is not CSV, JSON, Parquet or Excel, nor one of them in gzip, bzip2, xz, zstd, "
            "zip or tar. Export the log as one of those or, if it is text, pass --encoding."
        )
    if encoding not in _UNICODE:
        encoding = reading.encoding or encoding  # a model's word beats a guess
        words = re.findall(r"\w*[^\0-\x7f]\w*", sample[:200].decode(encoding, "replace"))
        warn(
            f"{name} is not UTF-8, and was read as {encoding}, giving {listing(words[:1])}. "
            "If that is garbled, pass --encoding."
        )
    return Text(name, file, encoding)


def _sample(file: IO[bytes]) -> bytes:
    """The file's words from just before its first accent, which may follow millions of rows."""
    file.seek(0)
    while (piece := file.read(BLOCK_BYTES)) and piece.isascii():
        pass
    first = _FOREIGN.search(piece)
    file.seek(max(0, file.tell() - len(piece) + first.start() - 128) // 4 * 4 if first else 0)
    sample = file.read(200_000)
    if sample.endswith(bytes(4)):  # as a crash pads a file
        sample = sample.rstrip(b"\0")
    if sample.count(0) > 1:  # wide characters and binary files cannot be cut into words
        return sample
    # chardet expects prose, so each word counts once. The first comma keeps a header such as
    # "BMI" from passing for a bitmap's signature.
    return b",".join([b"", *dict.fromkeys(_WORD.findall(sample))])
