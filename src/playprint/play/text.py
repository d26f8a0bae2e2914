"""The one spelling of an id, action, label or column name."""

from __future__ import annotations

import re
import unicodedata

# White space, and the invisible marks that padding, copying and joining files leave behind.
_EDGE = "\\s\x00\u200b\u200e\u200f\u2060\ufeff"
_CORE = re.compile(f"[^{_EDGE}](?:.*[^{_EDGE}])?", re.DOTALL)
_UNIT = re.compile(r"(?<=\w) ?(\([^()]*\)|\[[^\[\]]*\])$")
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # full-width letters and digits
_WHOLE = re.compile(r"(-?[0-9]+)\.0+")  # as pandas writes a column with a gap
_PUNCTUATION = re.compile(r"[\W_]+")


def clean(text: str) -> str:
    """Trim `text` and compose its accents (NFC), as the reader does to every name."""
    if text.isascii() and "\x00" not in text:
        text = text.strip()
    else:
        text = unicodedata.normalize("NFC", core[0]) if (core := _CORE.search(text)) else ""
    if text.startswith('="') and text.find('"', 2) == len(text) - 1:
        return clean(text[2:-1])  # ="007" keeps a spreadsheet from making it a number
    return text


def caseless(action: str) -> str:
    """What the spellings of one action share. Single letters are symbols, and keep their case."""
    if action.endswith("0") and (whole := _WHOLE.fullmatch(action)):
        return whole[1]
    return action.translate(_NARROW).lower() if len(action) > 1 else action


def name_key(column: str) -> str:
    """A column's name without case, accents, spacing, punctuation or a unit in brackets."""
    bare = _UNIT.sub("", clean(column[:200]))
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKD", bare).casefold())


def encodable(text: str) -> str:
    """`text` with halves of surrogate pairs, which UTF-8 cannot hold, spelled out."""
    return text.encode(errors="backslashreplace").decode()
