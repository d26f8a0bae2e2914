"""The model file: one safetensors file whose single metadata key holds a JSON header."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from playprint.errors import InputError
from playprint.files import PathLike, check_target, expanded, replacing

FORMAT_VERSION = 3
_KINDS = {
    "actions": ("an actions model", "playprint actions predict"),
    "population": ("a population model", "playprint actions screen"),
    "video": ("a video model", "playprint video score"),
    "checkpoint": ("a checkpoint", "playprint video train --resume"),
}
_KEY = "playprint"
_OPENING = b'{"__metadata__":{"playprint":'  # of safetensors' header, after its 8-byte length

Tensors = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class StoredModel:
    """A model file's contents. Nothing in it is trusted until `codec.build` has checked it."""

    path: Path
    kind: str
    header: dict[str, Any]
    tensors: Tensors

    @property
    def version(self) -> int:
        """The format that the file was written in."""
        return int(self.header["format_version"])

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Report a missing or invalid entry met inside the block as a damaged file."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise _damaged(self.path, cause.rstrip(".")) from error


def is_model(path: Path) -> bool:
    """Whether a file begins as a model does, though it may be damaged or of a later format."""
    try:
        with path.open("rb") as file:
            return file.read(8 + len(_OPENING))[8:] == _OPENING
    except OSError:
        return False


def check_model_target(path: PathLike) -> None:
    """Refuse a path at which a model cannot be written, or would replace something else."""
    target = check_target(path)
    if target.exists() and target.stat().st_size and not is_model(target):
        raise InputError(
            f"{target} is not a playprint model, and writing one there would destroy it. "
            "Write the model to another file, or delete this one first."
        )


def write_model(path: PathLike, kind: str, header: Mapping[str, Any], tensors: Tensors) -> None:
    """Write a model beside `path` and rename it into place."""
    check_model_target(path)
    # safetensors scrambles arrays that are not contiguous.
    arrays = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    full = {**header, "format_version": FORMAT_VERSION, "kind": kind}
    full["crc32"] = _checksum(full, arrays)
    data = safetensors.numpy.save(arrays, metadata={_KEY: json.dumps(full, allow_nan=False)})
    with replacing(path) as scratch:
        scratch.write_bytes(data)  # safetensors' own writer leaves the file private to its owner


def read_model(
    path: PathLike, kinds: Sequence[str] = ("actions", "population", "video")
) -> StoredModel:
    """Read a model file, saying if it is missing, foreign, damaged, too new or of another kind."""
    source = expanded(path)
    try:
        with source.open("rb") as file:
            start = file.read(9)
    except OSError as error:
        raise InputError(
            f"{source}: {error.strerror}. Pass a model file that `train` or `learn` wrote."
        ) from error
    if start[8:] != b"{":
        raise _foreign(source)
    try:
        with safetensors.safe_open(source, framework="numpy") as opened:
            text = (opened.metadata() or {}).get(_KEY)
            names = opened.keys() if text is not None else []
            tensors = {name: opened.get_tensor(name) for name in names}
        header = None if text is None else dict(json.loads(text))
    except (
        safetensors.SafetensorError,
        ValueError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise _damaged(source, "it is cut short or its header is unreadable") from error
    if header is None:
        raise _foreign(source)
    version = header.get("format_version")
    if type(version) is not int or version < 1:
        raise _damaged(source, "it has no format version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{source} was written by a newer playprint (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade playprint to open it."
        )
    if header.get("kind") not in tuple(_KINDS):
        raise _damaged(source, "its kind is unknown")
    if header.get("crc32") != _checksum(header, tensors):
        raise _damaged(source, "its contents do not match their checksum")
    if header["kind"] not in kinds:
        name, use = _KINDS[header["kind"]]
        wanted = " or ".join(_KINDS[kind][0] for kind in kinds)
        raise InputError(f"{source} is {name}, for `{use}`. Pass {wanted}.")
    return StoredModel(source, header["kind"], header, tensors)


def _checksum(header: Mapping[str, Any], tensors: Tensors) -> int:
    """Over the header, and the tensors' names, types, shapes and bytes. Format 1 has only bytes."""
    checksum = 0
    if header["format_version"] > 1:
        entries = {key: value for key, value in header.items() if key != "crc32"}
        layout = sorted((name, array.dtype.name, array.shape) for name, array in tensors.items())
        checksum = zlib.crc32(json.dumps([entries, layout]).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].reshape(-1).view(np.uint8).data, checksum)
    return checksum


def _foreign(path: Path) -> InputError:
    return InputError(
        f"{path} is not a playprint model. Pass a file that `train` or `learn` wrote."
    )


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Restore it from a copy, or train again.")
