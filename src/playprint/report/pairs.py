"""The report of `actions similar`."""

from __future__ import annotations

from playprint.report import players
from playprint.report.page import fill
from playprint.results.pairs import Pairs

_LISTED = 100


def render(result: Pairs) -> str:
    portrait, listed = result._portrait(), result.pairs[:_LISTED]
    links = [(pair.player, pair.other) for pair in listed]
    return fill(
        "pairs.html",
        result=result,
        warnings=result.warnings,
        finding=result._finding,
        listed=listed,
        portrait=portrait,
        map=players.player_map(portrait, "Other players", links),
        legend=players.legend(portrait),
        strips=players.strips(portrait, {player for link in links for player in link}),
    )
