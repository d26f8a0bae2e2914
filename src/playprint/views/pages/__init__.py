"""Results as HTML pages that open offline."""

from __future__ import annotations

import importlib

from playprint.errors import figure
from playprint.jobs.result import Result
from playprint.views.pages.page import fill

_NOTEBOOK_ROWS = 10


def render(result: Result) -> str:
    """The page for a result, from the module of this package that is named after its class."""
    module = importlib.import_module(f"{__name__}.{type(result).__name__.lower()}")
    page: str = module.render(result)
    return page


def notebook(result: Result) -> str:
    """The finding, its warnings and the top of its table: a few kilobytes, with no script."""
    frame = result.to_frame()
    top = frame.head(_NOTEBOOK_ROWS).select(
        column.name for column in frame if not column.dtype.is_nested()
    )
    rows = [[figure(v, 3) if v is None or type(v) is float else v for v in r] for r in top.rows()]
    return fill("notebook.html", result, columns=top.columns, rows=rows, total=len(frame))
