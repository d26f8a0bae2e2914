"""A vector of unsigned bytes for numba: four times the pairs of float32 in one register."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types

from playprint.distances.lanes import Vector, operation

BYTE_LANES = 32

_BYTES = Vector(ir.IntType(8), BYTE_LANES)
_FLOATS = Vector(ir.FloatType(), BYTE_LANES)
_BUFFER = types.Array(types.uint8, 1, "C")
_TOTALS = types.Array(types.float32, 1, "C")
_TWO = _BYTES(_BYTES, _BYTES)
_FIRST = ir.IntType(64)(0)


def _floats(builder: Any, data: Any, index: Any = _FIRST) -> Any:
    return builder.load(_FLOATS.address(builder, data, index), align=4)


def _add(builder: Any, totals: Any, values: Any) -> None:
    address = _FLOATS.address(builder, totals, _FIRST)
    builder.store(builder.fadd(_floats(builder, totals), values), address, align=4)


def _add_scaled(builder: Any, totals: Any, values: Any, factor: Any) -> None:
    wide = builder.uitofp(values, _FLOATS.llvm)
    _add(builder, totals, builder.fmul(wide, _FLOATS.broadcast(builder, factor)))


def _any_within(builder: Any, totals: Any, limits: Any) -> Any:
    bits = ir.IntType(BYTE_LANES)
    within = builder.fcmp_ordered("<=", _floats(builder, totals), _floats(builder, limits))
    return builder.icmp_unsigned("!=", builder.bitcast(within, bits), bits(0))


# Buffers are flat arrays, and an index counts whole vectors.
load = operation(
    _BYTES(_BUFFER, types.intp),
    lambda b, data, index: b.load(_BYTES.address(b, data, index), align=1),
)
store = operation(
    types.void(_BUFFER, types.intp, _BYTES),
    lambda b, data, index, value: b.store(value, _BYTES.address(b, data, index), align=1),
)
broadcast = operation(_BYTES(types.uint8), _BYTES.broadcast)
least = operation(_TWO, _BYTES.builtin("umin"))
greatest = operation(_TWO, _BYTES.builtin("umax"))
plus = operation(_TWO, _BYTES.builtin("uadd.sat"))  # stops at 255
minus = operation(_TWO, _BYTES.builtin("usub.sat"))  # stops at 0

# The first argument is one float32 total for each lane.
add_scaled = operation(types.void(_TOTALS, _BYTES, types.float32), _add_scaled)
add_floats = operation(
    types.void(_TOTALS, _TOTALS, types.intp),
    lambda b, totals, data, index: _add(b, totals, _floats(b, data, index)),
)
any_within = operation(types.boolean(_TOTALS, _TOTALS), _any_within)
