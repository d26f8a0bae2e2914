"""How kernels are compiled.

Kernels are serial and release the GIL, and `parallel.Workers` runs them in tiles: numba's own
`parallel=True` kills forked children or concurrent callers, depending on its threading layer.
`fastmath` stays off, as it is undefined for the infinite borders of a DTW table.

numba's cache watches only a kernel's own file. After editing `distances/lanes.py`, or a kernel
that another file calls, delete the `__pycache__` folders.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    """numba unpickles a kernel's old signatures before it sees that they are out of date.

    After an upgrade they may name a type that has gone, and pip leaves the cache in place.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except (AttributeError, ImportError):
            self.flush()  # type: ignore[no-untyped-call]
            return None


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code if any cache folder is writable."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # a read-only install with a read-only home
        compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    return cast("Function", compiled)
