"""A block of float32 numbers that a kernel keeps in vector registers.

A loop over an array would store each partial sum, and check its length and overlaps each time.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

from envs.native.arrays import Float32Array
from envs.native.intrinsics import vector_address

LANES = 128
FAST = ("reassoc", "contract")
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = _VECTOR([0.0] * LANES)

Lanes = Any


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType("lanes")
_ARRAY = types.Array(types.float32, 1, "C")


def _address(context: Any, builder: Any, arguments: Any) -> Any:
    return vector_address(context, builder, _ARRAY, arguments[0], arguments[1], _VECTOR)


def _load(typing_context: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, arguments), align=4)

    return _LANES(_ARRAY, types.int64), generate


def _store(typing_context: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, arguments)
        builder.store(arguments[2], address, align=4)
        return context.get_dummy_value()

    return types.void(_ARRAY, types.int64, _LANES), generate


def _add_scaled(typing_context: Any, total: Any, scale: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_ZEROS, arguments[1], ir.IntType(32)(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return builder.fadd(
            arguments[0], builder.fmul(scales, arguments[2], flags=FAST), flags=FAST
        )

    return _LANES(_LANES, types.float32, _LANES), generate


def _gated(typing_context: Any, gate: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(
            builder.fcmp_ordered("<=", arguments[0], _ZEROS), _ZEROS, arguments[1]
        )

    return _LANES(_LANES, _LANES), generate


def _dot(typing_context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        products = builder.fmul(*arguments, flags=FAST)
        return builder.call(add_up, [ir.FloatType()(-0.0), products], fastmath=FAST)

    return types.float32(_LANES, _LANES), generate


load: Callable[[Float32Array, int], Lanes] = intrinsic(_load)
store: Callable[[Float32Array, int, Lanes], None] = intrinsic(_store)
# `add_scaled(total, scale, lanes)` is `total + scale * lanes`.
add_scaled: Callable[[Lanes, float, Lanes], Lanes] = intrinsic(_add_scaled)
# `gated(gate, lanes)` is `lanes`, with zeros where `gate` is zero or less.
gated: Callable[[Lanes, Lanes], Lanes] = intrinsic(_gated)
dot: Callable[[Lanes, Lanes], float] = intrinsic(_dot)
