"""How kernels are compiled.

Kernels are serial and release the GIL, and `parallel.Workers` runs them in tiles: numba's own
`parallel=True` kills forked children or concurrent callers, depending on its threading layer.
`fastmath` stays off, as it is undefined for the infinite borders of a DTW table.

numba's cache watches only a kernel's own file. After editing `distances/lanes.py`, or a kernel
that another file calls, delete the `__pycache__` folders.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code if any cache folder is writable."""
    try:
        compiled = numba.njit(nogil=True, cache=True, error_model="numpy")(function)
    except RuntimeError:  # a read-only install with a read-only home
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
    return cast("Function", compiled)
