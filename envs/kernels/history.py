"""A deal's moves so far as arrays, for recurrent networks and transformers.

It reads the log alone, which is public: a forced pass and a chosen one look the same there.
"""

from envs.kernels.arrays import Int8Array, Int64Array
from envs.kernels.cards import write_counts
from envs.kernels.hooks import Tables
from envs.kernels.jit import kernel
from envs.kernels.layout import Layout
from envs.kernels.state import (
    LOG,
    PLAY,
    logged_lead,
    logged_move,
    logged_phase,
    logged_seat,
    relative,
)


def history_layout(tables: Tables, phases: int, kinds: int) -> Layout:
    layout = Layout()
    layout.add("cards", tables.slots, "its cards, as counts", 4)
    layout.add("seat", tables.seats, "who moved, counted from the own seat in the order of play")
    layout.add("leads", 1, "whether it led a trick")
    layout.add("phase", phases - PLAY, "its phase, as in the observation")
    layout.add("kind", kinds, "the kind of its cards, or the word that was said")
    return layout


@kernel
def describe_histories(
    tables: Tables,
    states: Int64Array,
    rows: Int64Array,
    lengths: Int64Array,
    viewers: Int64Array,
    at_kind: int,
    out: Int8Array,
) -> None:
    """Write the first `lengths[i]` steps of `states[rows[i]]` into zeros."""
    at_leads = tables.slots + tables.seats
    for index in range(len(rows)):
        for step in range(lengths[index]):
            entry, cells = states[rows[index], LOG + step], out[index, step]
            move = tables.moves[logged_move(entry)]
            write_counts(cells, 0, move.cards, tables.slots)
            cells[tables.slots + relative(logged_seat(entry), viewers[index], tables.seats)] = 1
            cells[at_leads] = logged_lead(entry)
            cells[at_leads + 1 + logged_phase(entry) - PLAY] = 1
            cells[at_kind + move.kind] = 1
