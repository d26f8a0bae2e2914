"""Results as HTML pages that open offline."""

from __future__ import annotations

import importlib

from playprint.jobs.result import Result


def render(result: Result) -> str:
    """The page for a result, from the module of this package that is named after its class."""
    module = importlib.import_module(f"{__name__}.{type(result).__name__.lower()}")
    page: str = module.render(result)
    return page
