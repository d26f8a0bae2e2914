"""Whether a Matroska or WebM file that states no duration was finished."""

from __future__ import annotations

import os
from pathlib import Path
from typing import BinaryIO

_SEGMENT, _INFO, _CLUSTER = 0x18538067, 0x1549A966, 0x1F43B675
_VOID, _DURATION = 0xEC, 0x4489


def unfinished(path: Path) -> bool:
    """Whether the file stops inside an element, or keeps room for a duration that never came.

    A stream that was written live, as browsers record, has neither fault if it is whole.
    """
    with path.open("rb") as file:
        end, info_end = os.fstat(file.fileno()).st_size, 0
        while (start := file.tell()) < end:
            name, width = _number(file)
            name |= 1 << 7 * width  # an element's name keeps its length marker
            size, width = _number(file)
            if not width:
                return True
            if start < info_end and name in (_VOID, _DURATION):
                return True
            if name == _INFO:
                info_end = file.tell() + size
            elif name not in (_SEGMENT, _CLUSTER) or size != (1 << 7 * width) - 1:
                # All ones means an unknown size, and then the element's children come next.
                if file.tell() + size > end:
                    return True
                if name != _SEGMENT:
                    file.seek(size, os.SEEK_CUR)
    return False


def _number(file: BinaryIO) -> tuple[int, int]:
    """A variable-length integer and its width in bytes, which is 0 if there is none."""
    first = int.from_bytes(file.read(1))
    width = 9 - first.bit_length()
    rest = file.read(width - 1)
    if not first or len(rest) < width - 1:
        return 0, 0
    return int.from_bytes(bytes([first]) + rest) - (1 << 7 * width), width
