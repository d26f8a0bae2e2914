"""What `video score` and `actions score` share: NAME=PATH, and the gates."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from playprint.errors import InputError, counted, listing
from playprint.files import expanded
from playprint.views import wording
from playprint.views.terminal.console import tell

if TYPE_CHECKING:
    from playprint.jobs.candidate_result import JudgedCandidate

_MOST_TOO_SHORT = 0.25

FailUnder = Annotated[
    float | None,
    typer.Option(metavar="LIKENESS", help="Exit 1 if a human_likeness is lower, or null."),
]
Baseline = Annotated[
    str | None, typer.Option(metavar="NAME", help="Compare the other candidates with this one.")
]
FailIfWorse = Annotated[
    bool,
    typer.Option("--fail-if-worse", help="Exit 1 if one is measurably less human than --baseline."),
]


@dataclass(frozen=True)
class Gates:
    """The conditions on which a score command exits 1. Made before the work, to check them."""

    fail_under: float | None
    baseline: str | None
    fail_if_worse: bool

    def __post_init__(self) -> None:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise InputError(f"--fail-under must be from 0 to 1; got {self.fail_under:g}.")
        if self.fail_if_worse and self.baseline is None:
            raise InputError("--fail-if-worse needs a build to compare with: add --baseline NAME.")

    def enforce(self, candidates: Sequence[JudgedCandidate], baseline: str | None) -> None:
        """Exit 1, saying why, if a candidate fails. `baseline` is the result's."""
        failures = list(self._failures(candidates, baseline))
        for failure in failures:
            tell(failure)
        if failures:
            raise typer.Exit(1)

    def _failures(
        self, candidates: Sequence[JudgedCandidate], baseline: str | None
    ) -> Iterator[str]:

        gate = "--fail-if-worse" if self.fail_under is None else f"--fail-under {self.fail_under:g}"
        for each in candidates:
            likeness = each.human_likeness
            if self.fail_under is not None and (likeness is None or likeness < self.fail_under):
                value = "null" if likeness is None else f"{likeness:.3f}"
                yield f"{each.name} fails {gate}: its human_likeness is {value}."
            if self.fail_under is None and not self.fail_if_worse:
                continue
            # What is left of a candidate may pass where the whole would not.
            if each.too_short > _MOST_TOO_SHORT:
                yield (
                    f"{each.name} fails {gate}: {each.too_short:.0%} of its recordings are too "
                    "short to judge. Record for longer."
                )
            if each.unreadable:
                yield (
                    f"{each.name} fails {gate}: {counted(len(each.unreadable), 'file')} could not "
                    f"be read or used: {listing([path[-60:] for path in each.unreadable], 3)}."
                )
        if self.fail_if_worse:
            if len(candidates) == 1:
                yield "--fail-if-worse fails: there is no candidate besides the baseline."
            for each, sentence in wording.changes(candidates, baseline):
                if each.change in (None, "further"):
                    yield f"{each.name} fails --fail-if-worse: {sentence}"


def named_path(text: str) -> tuple[str, str] | str:
    """NAME=PATH as a pair, unless the whole text is a path that exists."""
    name, equals, path = text.partition("=")
    whole = os.path.exists(expanded(text))  # noqa: PTH110 (Path's raises on a long name)
    return (name, path) if equals and name and not whole and "://" not in name else text
