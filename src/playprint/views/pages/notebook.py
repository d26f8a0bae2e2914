"""A result as a notebook shows it: the finding, its warnings and the top of its table."""

from __future__ import annotations

from playprint.errors import figure
from playprint.jobs.result import Result
from playprint.views.pages.page import fill

_ROWS = 10


def summary(result: Result) -> str:
    """A few kilobytes of HTML, with no script."""
    frame = result.to_frame()
    top = frame.head(_ROWS).select(column.name for column in frame if not column.dtype.is_nested())
    rows = [[figure(v, 3) if v is None or type(v) is float else v for v in r] for r in top.rows()]
    return fill("notebook.html", result=result, columns=top.columns, rows=rows, total=len(frame))
