"""`actions rings` in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from playprint.views import wording
from playprint.views.terminal.console import REASONS, ROWS, more, say

if TYPE_CHECKING:
    from playprint.jobs.rings.result import Rings


def show_rings(result: Rings) -> None:

    say(result.finding, *[result.note] * bool(result.rings))
    for ring in result.rings[:ROWS]:
        size = len(ring.players)
        rest = f" and {size - ROWS:,} more" * (size > ROWS)
        say(
            f"\n{ring.name} ({ring.kind}, {size:,} accounts, {wording.p_text(ring.p_value)}): "
            f"{', '.join(ring.players[:ROWS])}{rest}",
            *(f"  {text}" for text in ring.evidence[:REASONS]),
        )
    more(len(result.rings) - ROWS)
