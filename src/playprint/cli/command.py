"""What every command does around its own work: shared options, warnings and exit codes."""

from __future__ import annotations

import functools
import inspect
import io
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer

from playprint.errors import InputError, PlayprintWarning, collect_warnings
from playprint.views.terminal.console import tell

_warnings: ContextVar[Sequence[str]] = ContextVar("warnings", default=())


def command(function: Callable[..., None]) -> Callable[..., None]:
    """A function as Typer should run it.

    A parameter whose type is a dataclass is a group of options that commands share: each of its
    fields is an option of the command itself. `Annotated[group, typer.Argument(...)]` describes the
    group's first field in the command's own words.
    """
    hints, kinds = get_type_hints(function, include_extras=True), get_type_hints(function)
    groups: dict[str, Any] = {name: kind for name, kind in kinds.items() if is_dataclass(kind)}
    flat = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name not in groups:
            flat.append(parameter.replace(annotation=hints[name]))
            continue
        inner = get_type_hints(groups[name], include_extras=True)
        members = list(inspect.signature(groups[name]).parameters.values())
        if get_origin(hints[name]) is Annotated:
            first = members[0].name
            inner[first] = Annotated[get_args(inner[first])[0], get_args(hints[name])[1]]
        flat += [member.replace(annotation=inner[member.name]) for member in members]

    @functools.wraps(function)
    def run(**values: Any) -> None:
        with _guarded():
            for name, kind in groups.items():
                values[name] = kind(**{each.name: values.pop(each.name) for each in fields(kind)})
            function(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def warnings_so_far() -> list[str]:
    """Those of the running command, for its `--json` and its report."""
    return list(_warnings.get())


@contextmanager
def _guarded() -> Iterator[None]:
    """Print warnings as they come, and exit 2 on bad input, 130 on Ctrl-C."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    def show(message: Warning | str, *details: Any, **more: Any) -> None:
        tell(f"Warning: {message}")

    with warnings.catch_warnings(), collect_warnings() as notes:
        warnings.simplefilter("always", PlayprintWarning)
        warnings.showwarning = show
        token = _warnings.set(notes)
        try:
            yield
        except InputError as error:
            tell(f"Error: {error}")
            raise typer.Exit(2) from None
        except MemoryError:
            tell("Error: this job ran out of memory. Give it less data or a larger machine.")
            raise typer.Exit(2) from None
        except KeyboardInterrupt as stop:
            tell(str(stop) or "Stopped.")
            raise typer.Exit(130) from None
        finally:
            _warnings.reset(token)
