"""The arguments of `compare`: which candidate has which name, and which is the baseline."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from playprint.errors import InputError, listing, quoted
from playprint.files import expanded, is_path


def name_candidates(unnamed: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """Each source under its name, in order. One of `unnamed` may be a pair of a name and a source.

    A path goes by its file's or folder's name, or by all of it where those would clash.
    """
    pairs = [source if _is_pair(source) else (None, source) for source in unnamed]
    pairs += named.items()
    if not pairs:
        raise InputError("There is nothing to compare. Pass at least one candidate.")
    short = [name or _own_name(source, n) for n, (name, source) in enumerate(pairs, 1)]
    taken, sources = Counter(short), dict[str, Any]()
    for (given, source), name in zip(pairs, short, strict=True):
        unique = given or (os.fspath(source) if taken[name] > 1 and is_path(source) else name)
        if unique in sources:
            raise InputError(f"Two candidates are named {quoted(unique)}. Name each, as NAME=PATH.")
        sources[unique] = source
    return sources


def find_baseline(baseline: object, sources: Mapping[str, Any]) -> str | None:
    """The name of the candidate that `baseline` gives the name or the path of."""
    if baseline is None or (isinstance(baseline, str) and baseline in sources):
        return baseline
    if isinstance(baseline, str):
        for name, source in sources.items():
            if is_path(source) and _whole(source) == _whole(baseline):
                return name
    raise InputError(
        f"baseline (--baseline) must be the name of a candidate: {listing(list(sources))}; "
        f"got {quoted(baseline)}."
    )


def _is_pair(source: object) -> bool:
    return isinstance(source, tuple) and len(source) == 2 and isinstance(source[0], str)


def _own_name(source: Any, number: int) -> str:
    if not is_path(source):
        return f"candidate-{number}"
    path = _whole(source)
    return path.name if os.path.isdir(path) else path.stem  # noqa: PTH112 (Path's may raise)


def _whole(path: Any) -> Path:
    return Path(os.path.normpath(expanded(path).absolute()))
