"""Rows of memory as arrays, for code that runs as one thread of a GPU."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

WORD, TWO_WORDS = ir.IntType(64), ir.VectorType(ir.IntType(64), 2)
BUFFERS: dict[str, tuple[str, tuple[int, ...], str]] = {}  # type, a row's shape, and what a row is


def _array(context: Any, builder: Any, kind: Any, shape: tuple[int, ...], data: Any) -> Any:
    array, sample = context.make_array(kind)(context, builder), np.empty(shape, str(kind.dtype))
    context.populate_array(
        array,
        data=builder.bitcast(data, array.data.type),
        shape=[context.get_constant(types.intp, size) for size in shape],
        strides=[context.get_constant(types.intp, size) for size in sample.strides],
        itemsize=sample.itemsize,
        meminfo=None,
    )
    return array._getvalue()


def buffer(name: str, dtype: str, shape: tuple[int, ...], rows: str) -> Any:
    """`f(at, row)` is one row of a new buffer. `at` is the address of all buffers' addresses."""
    place, size = len(BUFFERS), np.empty(shape, dtype).nbytes
    BUFFERS[name] = dtype, shape, rows
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), len(shape), "C")

    def row_of(typing_context: Any, at: Any, row: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            addresses = builder.inttoptr(arguments[0], cgutils.voidptr_t.as_pointer())
            first = builder.load(builder.gep(addresses, [WORD(place)]))
            data = builder.gep(first, [builder.mul(arguments[1], WORD(size))])
            return _array(context, builder, kind, shape, data)

        return kind(types.int64, types.int64), generate

    return intrinsic(row_of)


def zeros(dtype: str, *shape: int) -> Any:
    """`f()` is an array on the thread's stack, whose writes a warp makes together."""
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), len(shape), "C")
    count = -(-np.empty(shape, dtype).nbytes // 16)

    def make(typing_context: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = cgutils.alloca_once(builder, TWO_WORDS, count)
            with cgutils.for_range(builder, WORD(count)) as loop:
                builder.store(TWO_WORDS([0, 0]), builder.gep(data, [loop.index]))
            return _array(context, builder, kind, shape, data)

        return kind(), generate

    return intrinsic(make)


def copy_items(builder: Any, target: Any, source: Any, count: Any, item: Any) -> None:
    source, target = (builder.bitcast(one, item.as_pointer()) for one in (source, target))
    with cgutils.for_range(builder, count) as loop:
        value = builder.load(builder.gep(source, [loop.index]))
        builder.store(value, builder.gep(target, [loop.index]))


@intrinsic
def copy_out(typing_context: Any, source: Any, target: Any) -> Any:
    """All of `source`, sixteen bytes at a time. Both must be aligned so."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given, wanted = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        size = builder.add(builder.mul(given.nitems, given.itemsize), WORD(15))
        copy_items(builder, wanted.data, given.data, builder.lshr(size, WORD(4)), TWO_WORDS)
        return context.get_dummy_value()

    return types.void(source, target), generate
