"""A model's dataclasses to a file's header and tensors, and back. See `schema` for declaring.

In between is a tree: nested dicts and lists, whose leaves are arrays and JSON's values.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, NamedTuple, get_args, get_type_hints

import numpy as np

from playprint.files import PathLike
from playprint.store.file import StoredModel, Tensors, write_model
from playprint.store.schema import AnySubclass, Array, Offsets, T, Unstored, expect, parse

_INLINE = 1000  # entries. More go into a tensor, since safetensors refuses a header over 100 MB.
_PLAIN = (str, int, float, type(None))


class Declared(NamedTuple):
    """What an annotation says, at any depth short of another class's fields."""

    dtypes: list[type]
    rules: list[Array | Offsets]
    named: bool


def save(path: PathLike, kind: str, model: Any) -> None:
    """Write a dataclass, with all its parts, as a model file."""
    tensors: Tensors = {}
    write_model(path, kind, {"model": _packed(model, "", tensors, {})}, tensors)


def tree_of(stored: StoredModel) -> Any:
    """The tree in a file of today's format."""

    def unpacked(value: Any) -> Any:
        match value:
            case {"$array": name}:
                return stored.tensors[name]
            case {"$bytes": digits}:
                return bytes.fromhex(digits)
            case {"$json": name}:
                return json.loads(stored.tensors[name].tobytes())
            case {"$pairs": pairs}:
                return {key: unpacked(each) for key, each in pairs}
            case dict():
                return {key: unpacked(each) for key, each in value.items()}
            case list():
                return [unpacked(each) for each in value]
        return value

    return unpacked(stored.header["model"])


def build(kind: type[T], tree: Any) -> T:
    """A checked dataclass from a tree, in which parts may be built already. Raises ValueError."""
    from pydantic import ValidationError

    try:
        model = parse(kind, tree)
    except ValidationError as error:
        first = error.errors()[0]
        place, cause = ".".join(map(str, first["loc"][1:])), first["msg"]
        cause = "it is not valid" if first["type"] == "predicate_failed" else cause
        cause = cause.removeprefix("Value error, ")
        raise ValueError(f"at {place or 'its top'}, {cause[0].lower()}{cause[1:]}") from error
    _check(model, "", {})
    return model


@cache
def declared(kind: type) -> dict[str, Declared]:
    """A dataclass's or named tuple's stored fields."""

    def terms(hint: Any) -> Iterator[Any]:
        yield hint
        for each in get_args(hint):
            yield from terms(each)

    hints, found = get_type_hints(kind, include_extras=True), {}
    for name in [each.name for each in fields(kind)] if is_dataclass(kind) else hints:
        if Unstored not in (said := list(terms(hints[name]))):
            dtypes = [t for t in said if isinstance(t, type) and issubclass(t, np.generic)]
            rules = [term for term in said if isinstance(term, Array | Offsets)]
            found[name] = Declared(dtypes, rules or [Array()], AnySubclass in said)
    return found


def _is_record(value: Any) -> bool:
    return is_dataclass(value) or hasattr(value, "_fields")


def _packed(value: Any, place: str, tensors: Tensors, seen: dict[int, str]) -> Any:
    """JSON's values for `value`, with its arrays put in `tensors`: once, if they occur twice."""
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        return value.item()
    if isinstance(value, np.ndarray):
        tensors[name := seen.setdefault(id(value), place[1:])] = value
        return {"$array": name}
    if isinstance(value, bytes):
        return {"$bytes": value.hex()}
    if isinstance(value, _PLAIN):
        return value
    if _is_record(value):
        tree = {}
        for name, field in declared(value.__class__).items():
            packed = _packed(part := getattr(value, name), f"{place}.{name}", tensors, seen)
            tree[name] = (
                {type(part).__name__: packed} if field.named and packed is not None else packed
            )
        return tree
    keyed = isinstance(value, Mapping)
    parts = value.values() if keyed else value
    if len(parts) > _INLINE and all(isinstance(each, _PLAIN) for each in parts):
        text = json.dumps(dict(value) if keyed else list(value), allow_nan=False)
        tensors[place[1:]] = np.frombuffer(text.encode(), np.uint8)
        return {"$json": place[1:]}
    # Keys are users' words, which could be mistaken for a tensor's name or for a "$" mark.
    entries = [_packed(each, f"{place}.{n}", tensors, seen) for n, each in enumerate(parts)]
    return {"$pairs": list(map(list, zip(value, entries, strict=True)))} if keyed else entries


def _check(model: Any, place: str, given: Mapping[str, int]) -> None:
    """Hold a record's arrays to their declarations, and then its parts', and then itself."""
    given = {**given, **model.sizes()} if callable(getattr(model, "sizes", None)) else given
    known = dict(given)

    def size_of(size: str, own: int | None = None) -> int:
        name, _, more = size.partition("+")
        if (value := getattr(model, name, None)) is not None:
            known[name] = len(value) if hasattr(value, "__len__") else value
        elif own is not None:
            known.setdefault(name, own - int(more or 0))
        return known[name] + int(more or 0)

    for name, field in declared(model.__class__).items():
        for part in _parts(getattr(model, name)):
            if not isinstance(part, np.ndarray):
                _check(part, f"{place}{name}.", given)
                continue
            typed = not field.dtypes or any(np.issubdtype(part.dtype, t) for t in field.dtypes)
            expect(typed, f"{place}{name} has the wrong type")
            for rule in field.rules:
                fault = rule.fault(part, size_of)
                expect(not fault, f"{place}{name} {fault}")
    if hasattr(model, "validate"):
        model.validate()


def _parts(value: Any) -> Iterator[Any]:
    """The arrays and records in a field."""
    if isinstance(value, np.ndarray) or _is_record(value):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            if not isinstance(each, _PLAIN):
                yield from _parts(each)
