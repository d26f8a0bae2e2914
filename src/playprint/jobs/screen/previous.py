"""Who was flagged in an earlier result."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from playprint.errors import InputError
from playprint.files import expanded, is_path
from playprint.jobs.screen.result import Screening

_REMEDY = "Pass the file that an earlier `actions screen` wrote with -o FILE.json or --json."


def flagged_before(previous: Any) -> set[str]:
    """From a `Screening`, its JSON's values, or the path of that JSON."""
    if isinstance(previous, Screening):
        return {each.player for each in previous.players if each.flagged}
    place = "previous"
    if is_path(previous):
        place = str(path := expanded(previous))
        try:
            previous = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(f"{place}: {error.strerror}. {_REMEDY}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place} is not JSON ({error}). {_REMEDY}") from error
    players = previous.get("players") if isinstance(previous, Mapping) else None
    keys = {"player", "flagged", "oddness"}
    if not isinstance(players, list) or not all(
        isinstance(p, Mapping) and keys <= p.keys() for p in players
    ):
        raise InputError(f"{place} is not the result of a screen. {_REMEDY}")
    return {str(each["player"]) for each in players if each["flagged"] is True}
