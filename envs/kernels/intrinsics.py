"""Operations for kernels that Numba lacks, written in LLVM's own terms."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from envs.kernels.arrays import Int8Array, Int64Array

COMPARED_BYTES = 32


def _allocate_on_stack(typing_context: Any, size: Any) -> Any:
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(types.int64, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = context.get_data_type(types.int64)
        array = context.make_array(array_type)(context, builder)
        context.populate_array(
            array,
            data=cgutils.alloca_once(builder, word, size=size.literal_value),
            shape=[context.get_constant(types.intp, size.literal_value)],
            strides=[context.get_constant(types.intp, 8)],
            itemsize=8,
            meminfo=None,
        )
        return array._getvalue()

    return array_type(size), generate


# `scratch(CONSTANT)` is an uninitialised int64 array that lasts until the calling kernel returns.
scratch: Callable[[int], Int64Array] = intrinsic(prefer_literal=True)(_allocate_on_stack)


def _is_bytes(array: Any) -> bool:
    return bool(array.dtype == types.int8 and array.layout == "C")


def _address(context: Any, builder: Any, array_type: Any, value: Any, at: Any, size: int) -> Any:
    """A pointer to `size` bytes of an array, as one vector."""
    array = context.make_array(array_type)(context, builder, value)
    if context.enable_boundscheck:
        for end in (at, builder.add(at, at.type(size - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    vector = ir.VectorType(ir.IntType(8), size)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def _store_word(typing_context: Any, out: Any, at: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, out, arguments[0], arguments[1], 8)
        word_address = builder.bitcast(address, arguments[2].type.as_pointer())
        builder.store(arguments[2], word_address, align=1)
        return context.get_dummy_value()

    return (types.void(out, types.int64, types.int64), generate) if _is_bytes(out) else None


# `store_word(out, at, word)` writes eight bytes at once, lowest first.
store_word: Callable[[Int8Array, int, int], None] = intrinsic(_store_word)


def _unequal_bytes(typing_context: Any, a: Any, b: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (
            builder.load(_address(context, builder, *array, arguments[2], COMPARED_BYTES), align=1)
            for array in ((a, arguments[0]), (b, arguments[1]))
        )
        bits = builder.bitcast(builder.icmp_signed("!=", left, right), ir.IntType(COMPARED_BYTES))
        return builder.zext(bits, ir.IntType(64))

    return (types.int64(a, b, types.int64), generate) if _is_bytes(a) and _is_bytes(b) else None


# `unequal_bytes(a, b, at)` has a bit for each of `COMPARED_BYTES` from `at` in which they differ.
unequal_bytes: Callable[[Int8Array, Int8Array, int], int] = intrinsic(_unequal_bytes)


def _lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


# `lowest_bit(word)` is the place of its lowest bit that is set.
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
