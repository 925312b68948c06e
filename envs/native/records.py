"""Intrinsics that let a kernel read a row of integers as a record with named fields."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic

from envs.native.arrays import Int64Array, Record

FIRST_IN_PLAY, LOG = "phase", "log"  # the fields at which a state's three parts meet
AT_START = "start_"  # before a field's name: its value at the position where a deal began


def _named(typing_context: Any, tables: Any, row: Any) -> Any:
    record = numba.from_dtype(tables.instance_class.state_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(row)(context, builder, arguments[1])
        if context.enable_boundscheck:
            last = context.get_constant(types.intp, record.size // 8 - 1)
            cgutils.do_boundscheck(context, builder, last, array.nitems)
        return builder.bitcast(array.data, context.get_value_type(record))

    is_row = (row.dtype, row.ndim, row.layout) == (types.int64, 1, "C")
    return (record(tables, row), generate) if is_row else None


def _scratch_state(typing_context: Any, tables: Any) -> Any:
    record = numba.from_dtype(tables.instance_class.state_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = cgutils.alloca_once(builder, context.get_data_type(types.int64), record.size // 8)
        return builder.bitcast(words, context.get_value_type(record))

    return record(tables), generate


def _copying(end: str | None) -> Any:
    def copy(typing_context: Any, source: Any, target: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            size = context.get_constant(types.intp, source.offset(end) if end else source.size)
            cgutils.raw_memcpy(builder, arguments[1], arguments[0], size, 1)
            return context.get_dummy_value()

        return (types.void(source, target), generate) if source == target else None

    return intrinsic(copy)


def _zero_play(typing_context: Any, state: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = cgutils.gep_inbounds(builder, arguments[0], 0, state.offset(FIRST_IN_PLAY))
        size = context.get_constant(types.intp, state.size - state.offset(FIRST_IN_PLAY))
        cgutils.memset(builder, start, size, 0)
        return context.get_dummy_value()

    return types.void(state), generate


def _restore_kept(typing_context: Any, state: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def cell(name: str, index: int) -> Any:
            number = getattr(state.typeof(name), "dtype", state.typeof(name))
            at = state.offset(name) + index * number.bitwidth // 8
            pointer = cgutils.gep_inbounds(builder, arguments[0], 0, at)
            return builder.bitcast(pointer, context.get_data_type(number).as_pointer())

        for name in (name for name in state.fields if AT_START + name in state.fields):
            for index in range(getattr(state.typeof(name), "nitems", 1)):
                value = builder.load(cell(AT_START + name, index))
                word = builder.sext(value, context.get_data_type(types.int64))
                builder.store(word, cell(name, index))
        return context.get_dummy_value()

    return types.void(state), generate


# `named(tables, row)` is that game's state, in the row's own memory.
named: Callable[[Any, Int64Array], Record] = intrinsic(_named)
# `scratch_state(tables)` is an uninitialised state that lasts until the calling kernel returns.
scratch_state: Callable[[Any], Record] = intrinsic(_scratch_state)
# Both take the source, and then the target.
copy_state: Callable[[Record, Record], None] = _copying(None)
copy_without_log: Callable[[Record, Record], None] = _copying(LOG)
# It zeroes all but the options and the set-up.
zero_play: Callable[[Record], None] = intrinsic(_zero_play)
# It gives each kept field its value at the start.
restore_kept: Callable[[Record], None] = intrinsic(_restore_kept)
