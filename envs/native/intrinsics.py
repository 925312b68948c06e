"""Operations for kernels that Numba lacks, written in LLVM's own terms."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from envs.native.arrays import Float32Array, Int8Array, Int64Array

COMPARED_BYTES = 64


def _on_stack(item: Any) -> Any:
    array_type = types.Array(item, 1, "C")

    def allocate(typing_context: Any, size: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array = context.make_array(array_type)(context, builder)
            context.populate_array(
                array,
                data=cgutils.alloca_once(builder, context.get_data_type(item), size.literal_value),
                shape=[context.get_constant(types.intp, size.literal_value)],
                strides=[context.get_constant(types.intp, item.bitwidth // 8)],
                itemsize=item.bitwidth // 8,
                meminfo=None,
            )
            return array._getvalue()  # noqa: SLF001

        return (array_type(size), generate) if isinstance(size, types.IntegerLiteral) else None

    return intrinsic(prefer_literal=True)(allocate)


# `scratch(CONSTANT)` is an uninitialised array that lasts until the calling kernel returns.
scratch: Callable[[int], Int64Array] = _on_stack(types.int64)
float_scratch: Callable[[int], Float32Array] = _on_stack(types.float32)


def _is_bytes(array: Any) -> bool:
    return bool(array.dtype == types.int8 and array.layout == "C")


def vector_address(
    context: Any, builder: Any, array_type: Any, value: Any, at: Any, vector: Any
) -> Any:
    """A pointer to an array's items from `at` on, as one `vector`."""
    array = context.make_array(array_type)(context, builder, value)
    if context.enable_boundscheck:
        for end in (at, builder.add(at, at.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def _address(context: Any, builder: Any, array_type: Any, value: Any, at: Any, size: int) -> Any:
    vector = ir.VectorType(ir.IntType(8), size)
    return vector_address(context, builder, array_type, value, at, vector)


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
        return builder.bitcast(builder.icmp_signed("!=", left, right), ir.IntType(COMPARED_BYTES))

    return (types.int64(a, b, types.int64), generate) if _is_bytes(a) and _is_bytes(b) else None


# `unequal_bytes(a, b, at)` has a bit for each of `COMPARED_BYTES` from `at` in which they differ.
unequal_bytes: Callable[[Int8Array, Int8Array, int], int] = intrinsic(_unequal_bytes)


def _on_word(operation: Callable[[Any, Any], Any]) -> Any:
    def apply(typing_context: Any, word: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return operation(builder, arguments[0])

        return types.int64(types.int64), generate

    return intrinsic(apply)


_NO = ir.IntType(1)(0)  # so that a word of 0 gives 64
lowest_bit: Callable[[int], int] = _on_word(lambda builder, word: builder.cttz(word, _NO))
leading_zeros: Callable[[int], int] = _on_word(lambda builder, word: builder.ctlz(word, _NO))
# This is `cards.total`, where no letter has two cards.
count_bits: Callable[[int], int] = _on_word(lambda builder, word: builder.ctpop(word))
