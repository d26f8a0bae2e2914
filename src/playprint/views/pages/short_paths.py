"""A comparison without the folders above its candidates, since a report is passed around."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from playprint.jobs.likeness.result import Candidate, Comparison


def with_short_paths(result: Comparison) -> Comparison:
    """Each candidate's path, wherever it is shown, cut to the end that tells it from the others."""
    places = {_normal(each.location) for each in result.candidates if each.location}
    short = {
        form: _telling_end(_normal(each.location), places)
        for each in result.candidates
        if each.location
        for form in (each.path, str(each.location))
        if form and Path(form).is_absolute()
    }
    if not short:
        return result
    forms = "|".join(map(re.escape, sorted(short, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.])(?:{forms})")

    def cut(text: str) -> str:
        return pattern.sub(lambda found: short[found[0]], text)

    def shortened(candidate: Candidate) -> Candidate:
        return replace(
            candidate,
            name=names[candidate.name],
            changed_tells=tuple(replace(t, text=cut(t.text)) for t in candidate.changed_tells),
            recordings=tuple(replace(r, path=cut(r.path)) for r in candidate.recordings),
        )

    names: dict[str, str] = {}
    for each in result.candidates:
        name = cut(each.name)
        while name != each.name and name in {*names.values(), *(c.name for c in result.candidates)}:
            name += "'"  # the page tells candidates apart by name
        names[each.name] = name
    return replace(
        result,
        candidates=tuple(map(shortened, result.candidates)),
        baseline=result.baseline and names[result.baseline],
        warnings=tuple(map(cut, result.warnings)),
    )


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _telling_end(place: Path, places: set[Path]) -> str:
    others = [other.parts for other in places - {place}]
    ends = (place.parts[-n:] for n in range(1, len(place.parts)))
    own = (end for end in ends if all(other[-len(end) :] != end for other in others))
    return str(Path(*next(own, place.parts[1:])))
