"""Rows of single precision as values inside kernels, which stay in the processor's registers.

The compiler's own loops are made for long rows: on forty numbers, their checks for overlap and
their leftovers take longer than the arithmetic. The price is a compilation for each width.
"""

import operator
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        # LLVM keeps a vector whole only if its length is a power of two, so 40 is 32 and 8.
        sizes = [1 << bit for bit in reversed(range(width.bit_length())) if width >> bit & 1]
        self.width, self.parts = width, [ir.VectorType(_FLOAT, size) for size in sizes]
        super().__init__(f"Lanes({width})")


register_model(Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.LiteralStructType(kind.parts))
)


def width_of(columns: int) -> tuple[int, ...]:
    """A kernel knows the length of a tuple when it is compiled."""
    return (0,) * columns


@intrinsic
def load(typing: Any, table: Any, row: Any, width: Any) -> Any:
    """`table[row]`, of a contiguous table with this `width_of` its columns."""
    lanes = Lanes(len(width))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _addresses(context, builder, table, arguments, lanes)
        parts = [builder.load(address, align=4, typ=part) for part, address in places]
        return cgutils.make_anonymous_struct(builder, parts)

    return lanes(table, types.intp, width), emit


@intrinsic
def store(typing: Any, table: Any, row: Any, lanes: Any) -> Any:
    """`table[row] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for at, (_, address) in enumerate(_addresses(context, builder, table, arguments, lanes)):
            builder.store(builder.extract_value(arguments[2], at), address, align=4)

    return types.void(table, types.intp, lanes), emit


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        so_far = _FLOAT(-0.0)
        for part in cgutils.unpack_tuple(builder, arguments[0]):
            name = f"llvm.vector.reduce.fadd.v{part.type.count}f32"
            kind = ir.FunctionType(_FLOAT, [_FLOAT, part.type])
            call = cgutils.get_or_insert_function(builder.module, kind, name)
            so_far = builder.call(call, [so_far, part], fastmath=("reassoc",))
        return so_far

    return types.float32(lanes), emit


def _addresses(context: Any, builder: Any, table: Any, arguments: Any, lanes: Lanes) -> Iterator:
    start, row = context.make_array(table)(context, builder, arguments[0]).data, arguments[1]
    address = builder.gep(start, [builder.mul(row, row.type(lanes.width))])
    for part in lanes.parts:
        yield part, builder.bitcast(address, part.as_pointer())
        address = builder.gep(address, [_INT(part.count)])


def _repeated(builder: Any, number: Any, part: Any) -> Any:
    first = builder.insert_element(part(None), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, part.count)(None))


def _define(operation: Any, instruction: str) -> None:
    """Arithmetic between lanes on the left, and lanes or a number on the right."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if right == left:
                others = cgutils.unpack_tuple(builder, arguments[1])
            else:
                others = [_repeated(builder, arguments[1], part) for part in left.parts]
            pairs = zip(cgutils.unpack_tuple(builder, arguments[0]), others, strict=True)
            parts = [getattr(builder, instruction)(*pair, flags=("contract",)) for pair in pairs]
            return cgutils.make_anonymous_struct(builder, parts)

        return left(left, left if right == left else types.float32), emit

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Lanes) else None)


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
