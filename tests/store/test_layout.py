"""The declared schemas are a file format, so they change only with its version.

Run this file with `python` to pin them. It refuses once `tests/release` has models of the format:
then raise `FORMAT_VERSION` first, and teach `store/earlier` the layout that is left behind.
"""

import sys
from dataclasses import asdict, is_dataclass
from inspect import signature
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from annotated_types import Predicate

import playprint.store.earlier.actions
import playprint.store.earlier.video.layout  # noqa: F401 (files name their subclasses)
from playprint.jobs.classify.job import Contents
from playprint.jobs.likeness.job import _Saved
from playprint.jobs.population import SavedPopulation
from playprint.network.training import Checkpoint
from playprint.store.codec import declared
from playprint.store.file import FORMAT_VERSION
from playprint.store.schema import AnySubclass

KINDS = {
    "actions": Contents,
    "population": SavedPopulation,
    "video": _Saved,
    "checkpoint": Checkpoint,
}
PINNED = Path(__file__).with_name(f"layout-{FORMAT_VERSION}.txt")


def is_record(kind):
    return isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "_fields"))


def family(kind):
    below = [each for child in kind.__subclasses__() for each in family(child)]
    ours = is_record(kind) and kind.__module__.startswith("playprint")
    return sorted({*[kind] * ours, *below}, key=lambda each: each.__name__)


def marker(mark):
    if isinstance(mark, Predicate):
        return "checked"
    defaults = {name: each.default for name, each in signature(type(mark)).parameters.items()}
    said = {name: value for name, value in asdict(mark).items() if value is not defaults[name]}
    given = (f"{k}={v:.10g}" if type(v) in (int, float) else f"{k}={v}" for k, v in said.items())
    return f"{type(mark).__name__}({', '.join(given)})"


def spelled(hint, records):
    """A type in words that no version of Python or numpy changes. Its classes join `records`."""
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated and AnySubclass in args:
        records += family(args[0])
        return f"named({', '.join(each.__name__ for each in family(args[0]))})"
    if origin is Annotated:
        return " ".join([spelled(args[0], records), *map(marker, args[1:])])
    if origin in (Union, UnionType):
        return " | ".join(sorted(spelled(each, records) for each in args))
    if origin is Literal:
        return " | ".join(map(repr, args))
    if origin is np.ndarray or getattr(origin, "__name__", "") == "NDArray":
        return f"array of {spelled((get_args(args[-1]) or args[-1:])[0], records)}"
    if origin:
        return f"{origin.__name__}[{', '.join(spelled(each, records) for each in args)}]"
    records += [hint] * is_record(hint)
    return {...: "...", NoneType: "None"}.get(hint) or hint.__name__


def layout():
    records, found = list(KINDS.values()), {}
    for record in records:
        if record not in found:
            hints = get_type_hints(record, include_extras=True)
            lines = [f"  {name}: {spelled(hints[name], records)}\n" for name in declared(record)]
            found[record] = f"{record.__name__}\n{''.join(sorted(lines))}"
    return "".join([*(f"{k}: {v.__name__}\n" for k, v in KINDS.items()), *sorted(found.values())])


def test_the_schemas_are_those_of_the_format_version():
    assert layout() == PINNED.read_text(encoding="utf-8"), __doc__


if __name__ == "__main__":
    if (PINNED.parents[1] / "release" / f"format-{FORMAT_VERSION}").exists():
        sys.exit(f"Format {FORMAT_VERSION} is released. Raise FORMAT_VERSION, and add an upgrade.")
    PINNED.write_text(layout(), encoding="utf-8")
