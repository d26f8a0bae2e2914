"""How playprint tells users about bad input and doubtful results."""

from __future__ import annotations

import importlib.util
import numbers
import reprlib
import sys
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_LONGEST_VALUE = 60
_LONGEST_MESSAGE = 1500


class InputError(ValueError):
    """A file or option cannot be used. The message says where, why and what to do."""

    def __str__(self) -> str:
        return _shortened(super().__str__())


class PlayprintWarning(UserWarning):
    """The job went on, but something limits what its result means."""


# Open collectors, innermost last, each with whether it keeps its warnings to itself.
_collectors: ContextVar[tuple[tuple[list[str], bool], ...]] = ContextVar("collectors", default=())


def warn(message: str) -> None:
    """Issue a PlayprintWarning, and add its text to the open `collect_warnings` blocks."""
    message = _shortened(message)
    for notes, silent in reversed(_collectors.get()):
        if message in notes:
            return
        notes.append(message)
        if silent:
            return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("playprint"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, PlayprintWarning, stacklevel=level)


@contextmanager
def collect_warnings(*, silent: bool = False) -> Iterator[list[str]]:
    """Gather this thread's distinct warnings for a result. `silent` ones go no further."""
    notes: list[str] = []
    token = _collectors.set((*_collectors.get(), (notes, silent)))
    try:
        yield notes
    finally:
        _collectors.reset(token)


def require(extra: str, *modules: str) -> None:
    """Stop with the install command unless all `modules` of an optional extra are present."""
    for module in modules:
        try:
            found = importlib.util.find_spec(module) is not None
        except (ImportError, ValueError):
            found = sys.modules.get(module) is not None
        if not found:
            raise InputError(
                f"This needs the {extra} extra ({module} is missing): "
                f'pip install "playprint[{extra}]"'
            )


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse an option that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {reprlib.repr(value)}.")


def check_whole(name: str, value: object, least: int, most: int | None = None) -> int:
    """Return an option as an int, refusing anything but a whole number in range."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{name} must be a whole number {span}; got {reprlib.repr(value)}.")


def check_share(name: str, value: object, example: str) -> float:
    """Return an option as a float, refusing anything but a number between 0 and 1."""
    if isinstance(value, numbers.Real) and 0 < float(value) < 1:
        return float(value)
    raise InputError(
        f"{name} must be a share above 0 and below 1, such as {example}; got {quoted(value)}."
    )


def check_false_alarms(value: object) -> float:
    return check_share("false_alarms (--false-alarms)", value, "0.01 for 1%")


def quoted(value: object) -> str:
    """A user's value for a message: in quotes, on one line, and cut short if it is long."""
    text = str(value)
    short = text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
    return '"{}"'.format(short.replace("\r", "\\r").replace("\n", "\\n"))


def listing(names: Sequence[object], most: int = 5) -> str:
    """The first few names, quoted, for a message."""
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def figure(value: float | None, digits: int = 2) -> str:
    """`0.50`, or `n/a` for a figure that the data cannot support."""
    return "n/a" if value is None else f"{value:,.{digits}f}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 player`, `2,000 players`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _shortened(message: str) -> str:
    """The place at its start and the remedy at its end, however much a library quoted between."""
    if len(message) <= _LONGEST_MESSAGE:
        return message
    return f"{message[: _LONGEST_MESSAGE // 3]} ... {message[-_LONGEST_MESSAGE // 3 :]}"
