"""A vector of float32 lanes for numba, one lane for each of `LANES` pairs of series.

The operations are plain LLVM vector instructions, so they compile for x86 and Arm alike.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16


class Vector(types.Type):
    """The numba type of `count` values in vector registers."""

    def __init__(self, element: Any, count: int) -> None:
        self.llvm = ir.VectorType(element, count)
        super().__init__(name=f"{element}x{count}")

    def address(self, builder: Any, data: Any, index: Any) -> Any:
        """Where vector `index` of a flat buffer lies."""
        first = builder.mul(index, ir.Constant(index.type, self.llvm.count))
        return builder.bitcast(builder.gep(data, [first]), self.llvm.as_pointer())

    def broadcast(self, builder: Any, value: Any) -> Any:
        empty = ir.Constant(self.llvm, ir.Undefined)
        first = builder.insert_element(empty, value, ir.Constant(ir.IntType(32), 0))
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), self.llvm.count), None)
        return builder.shuffle_vector(first, empty, zeros)

    def builtin(self, name: str) -> Callable[..., Any]:
        """What emits LLVM's function of this name, lane by lane."""
        element = self.llvm.element
        whole = f"llvm.{name}.v{self.llvm.count}{element.intrinsic_name}"

        def emit(builder: Any, *values: Any) -> Any:
            kind = ir.FunctionType(self.llvm, [self.llvm] * len(values))
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, whole), values)

        return emit


def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, kind.llvm)


register_model(Vector)(_model)

_LANES = Vector(ir.FloatType(), LANES)
_BITS = ir.IntType(LANES)


def operation(signature: Any, emit: Callable[..., Any]) -> Any:
    """An intrinsic whose instructions come from `emit(builder, *arguments)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        result = emit(builder, *values)
        return context.get_dummy_value() if signature.return_type == types.void else result

    typers = {
        1: lambda context, a: (signature, generate),
        2: lambda context, a, b: (signature, generate),
        3: lambda context, a, b, c: (signature, generate),
        4: lambda context, a, b, c, d: (signature, generate),
    }
    return intrinsic(typers[len(signature.args)])


def _least(builder: Any, x: Any, y: Any) -> Any:
    """The smaller of two costs. If both are negative, it is either.

    Floats that are not negative sort as their bits do, and the integer minimum does not compete
    with the additions for the processor's floating-point units.
    """
    whole = ir.VectorType(ir.IntType(32), LANES)
    x, y = builder.bitcast(x, whole), builder.bitcast(y, whole)
    return builder.bitcast(builder.select(builder.icmp_signed("<", x, y), x, y), _LANES.llvm)


_BUFFER = types.Array(types.float32, 1, "C")
_ONE = _LANES(_LANES)
_TWO = _LANES(_LANES, _LANES)

# Buffers are flat float32 arrays, and an index counts whole vectors.
load = operation(
    _LANES(_BUFFER, types.intp),
    lambda b, data, index: b.load(_LANES.address(b, data, index), align=4),
)
store = operation(
    types.void(_BUFFER, types.intp, _LANES),
    lambda b, data, index, value: b.store(value, _LANES.address(b, data, index), align=4),
)
broadcast = operation(_LANES(types.float32), _LANES.broadcast)
absolute = operation(_ONE, _LANES.builtin("fabs"))
root = operation(_ONE, _LANES.builtin("sqrt"))
multiply_add = operation(_LANES(_LANES, _LANES, _LANES), _LANES.builtin("fmuladd"))
least = operation(_TWO, _least)
if_less = operation(
    _LANES(_LANES, _LANES, _LANES, _LANES),
    lambda b, x, y, then, otherwise: b.select(b.fcmp_ordered("<", x, y), then, otherwise),
)
any_less = operation(
    types.boolean(_LANES, _LANES),
    lambda b, x, y: b.icmp_unsigned("!=", b.bitcast(b.fcmp_ordered("<", x, y), _BITS), _BITS(0)),
)


def _infix(symbol: Any, instruction: Any) -> None:
    def choose(x, y):  # type: ignore[no-untyped-def]  # numba matches it to the bare lambda
        return (lambda x, y: instruction(x, y)) if x == _LANES and y == _LANES else None

    overload(symbol)(choose)


_infix(operator.add, operation(_TWO, lambda b, x, y: b.fadd(x, y)))
_infix(operator.sub, operation(_TWO, lambda b, x, y: b.fsub(x, y)))
_infix(operator.mul, operation(_TWO, lambda b, x, y: b.fmul(x, y)))
