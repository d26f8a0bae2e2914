"""Ids that cannot tell players apart: those that stand for nobody, and those that were rounded."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from playprint.errors import InputError, listing, quoted, warn
from playprint.logs.columns import Columns

_NIL = "00000000-0000-0000-0000-000000000000"
_NULLS = (
    *(form.format(word) for word in ("NULL", "null") for form in ("{}", "({})", "<{}>", "[{}]")),
    *("\\N", "(not set)", "(none)", "undefined", "<NA>", "#N/A", "STEAM_ID_PENDING"),
    *("STEAM_ID_LAN", _NIL, f"{{{_NIL}}}", *("0" * digits for digits in (16, 24, 32, 40, 64))),
)
# Someone could go by these, so they are nobody only among ids of so many digits or more.
_WORDS = {
    spelling: digits
    for digits, words in {1: "None NaN nil Null N/A Unknown Anonymous - ?", 4: "NA BOT"}.items()
    for word in words.split()
    for spelling in (word, word.lower(), word.upper())
}
# The ends of the integer types, and Steam's 64-bit forms of 0 and 2**32 - 1.
_STEAM = 76561197960265728
_ENDS = (0, -1, -(2**31), *(2**n - 1 for n in (16, 31, 32, 63, 64)), _STEAM, _STEAM + 2**32 - 1)
_NUMBERS = {f"{number}{tail}": number for number in _ENDS for tail in ("", ".0")}
SUSPECTS = frozenset([*_NULLS, *_WORDS, *_NUMBERS])

# An id this close to 0, say, shows that the game counts its players from there: always within the
# first distance, and within the second unless the other ids lie twenty times closer together.
_NEAR, _FAR, _SPACINGS = 100, 1000, 20
_CASELESS = re.compile(r"[0-9a-f]{16,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\S+@\S+\.\w+")
_WHOLE = re.compile(r"(-?[0-9]{1,20})(?:\.0)?")
# pandas writes whole numbers as 7.0 once one is missing, and a spreadsheet may part thousands.
_SAVED_NUMBER = re.compile(r"(-?[0-9]+|[1-9][0-9]{0,2}(?:[,'\s][0-9]{3})+)(?:\.0)?")
_ROUNDED = re.compile(r"\d(?:[.,]\d+[eE]|E)\+\d\d")


class Ids(NamedTuple):
    """What only all of a log's ids can show."""

    spellings: dict[str, str]
    """Those that saving has changed, each with the id that it stands for."""
    placeholders: set[str]

    @classmethod
    def of(cls, ids: list[str], columns: Columns | None) -> Ids:
        plain = _respelled(ids)
        wanted = columns and any(map(columns.keeps_all, columns.roles["player"]))
        changed = {each: to for each, to in zip(ids, plain, strict=True) if each != to}
        return cls(changed, set() if wanted else placeholders(plain))

    def spelled(self, ids: list[str]) -> list[str]:
        return [self.spellings.get(each, each) for each in ids] if self.spellings else ids


def placeholders(ids: Iterable[str]) -> set[str]:
    """Those of a column's distinct ids that stand for nobody."""
    known = set(ids) - {""}
    suspects, others = known & SUSPECTS, known - SUSPECTS
    found = suspects.intersection(_NULLS)
    if not others or found == suspects:
        return found
    numbers = [int(whole[1]) for each in others if (whole := _WHOLE.fullmatch(each))]
    digits = sorted(sum(map(str.isdigit, each)) for each in others)
    spacing = (max(numbers) - min(numbers)) / (len(numbers) - 1) if numbers[1:] else _FAR
    radius = min(max(_SPACINGS * spacing, _NEAR), _FAR)
    for suspect in suspects:
        if (end := _NUMBERS.get(suspect)) is not None:
            if not any(abs(each - end) < radius and (each < 0) == (end < 0) for each in numbers):
                found.add(suspect)
        elif digits[len(digits) // 10] >= _WORDS.get(suspect, 0):
            found.add(suspect)
    return found


def _respelled(ids: list[str]) -> list[str]:
    """A column's distinct ids, without what saving them as numbers or in another case changed."""
    if all(
        each.isdigit() or each in SUSPECTS or _SAVED_NUMBER.fullmatch(each) for each in ids if each
    ):
        return [each if each.isdigit() else _plain(each) for each in ids]
    lower = [each.lower() for each in ids]
    if len(set(lower)) == len(ids):
        return ids
    kept = dict(sorted(zip(lower, ids, strict=True)))
    return [kept[each.lower()] if _CASELESS.fullmatch(each.lower()) else each for each in ids]


def as_in_log(listed: list[str], ids: set[str]) -> list[str]:
    """Another file's ids, each spelled as in the log if it is there in any form."""
    if ids.issuperset(filter(None, listed)):
        return listed
    known = {_plain(each): each for each in ids}
    return [each if each in ids else known.get(_plain(each), each) for each in listed]


def _plain(text: str) -> str:
    if number := _SAVED_NUMBER.fullmatch(text):
        return re.sub(r"[^-0-9]", "", number[1])
    return text.lower() if _CASELESS.fullmatch(text.lower()) else text


def check_ids(ids: list[str], name: str, column: str) -> None:
    """Refuse ids that a spreadsheet has merged, and point out those that may be one player's."""
    rounded = [each for each in ids if "+" in each and _ROUNDED.fullmatch(each)]
    # Spreadsheets keep 15 digits. Three real ids all end in 00 once in a million logs.
    if len(ids) > 2 and all(
        len(each) > 16 and each.isdigit() and each[-2:] == "00" for each in ids
    ):
        rounded = ids
    if rounded:
        raise InputError(
            f"{name}: ids such as {listing(rounded[:1])} in {quoted(column)} were rounded by a "
            "spreadsheet, which merges players. Export them as text, or pass another --player."
        )
    spellings: dict[str, str] = {}
    for each in ids:
        other = spellings.setdefault(unicodedata.normalize("NFKC", each).lower(), each)
        if other != each:
            warn(
                f"Ids such as {listing([other, each])} differ only by case or width, and count as "
                "two players. If they are one, spell them alike."
            )
            break
