"""Options that several commands share."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

DISTANCES = "haar-dtw, dtw, transitions or frequency."

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")]
ReportFile = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE.html", help="Write a page that opens offline."),
]
TableFile = Annotated[
    Path | None,
    typer.Option("-o", "--output", metavar="FILE", help="Write a .csv, .parquet or .json file."),
]
ModelFile = Annotated[
    Path, typer.Option("-o", "--output", metavar="MODEL", help="The model file to write.")
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", help="Threads to use.", show_default="all cores")
]
Seed = Annotated[
    int, typer.Option("--seed", min=0, max=2**32 - 1, help="Seed of every random choice.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
SplitBy = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="Keep players who share a value on one side of each split."
    ),
]


@dataclass(frozen=True)
class Running:
    n_jobs: Jobs = None
    scheduler: Scheduler = None

    @property
    def options(self) -> dict[str, Any]:
        return vars(self) | {"progress": True}
