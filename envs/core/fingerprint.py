"""A state as the words that files hash and that seed search, whatever fields it gains later."""

import zlib
from collections.abc import Mapping

import numpy as np

from envs.engine.options import Option
from envs.engine.state import State
from envs.native.arrays import Int64Array

# Where each field starts. A game's own table has its fields, and the bits of the first word.
WORDS = {"dealt": 1, "phase": 8, "turn": 9, "top": 10, "top_seat": 11, "passes": 12, "steps": 13}
WORDS |= {"viewer": 14, "hand": 16, "cards_left": 20, "played": 24, "shown": 28, "score": 32}
SETUP_WORDS, LOG_WORD = 8, 56


def fingerprint(state: State, words: Mapping[str, int], bits: Mapping[str, int]) -> Int64Array:
    """Fields that neither table has are hashed into the first word, unless they are blank."""
    out, starts, others = np.zeros(LOG_WORD + state.longest_deal, np.int64), WORDS | dict(words), 0
    out[LOG_WORD:] = state.log[: state.longest_deal]
    for name, field in state.fields.items():
        blank = field.codes[field.default] if isinstance(field, Option) else 0
        value = np.atleast_1d(getattr(state, name)) ^ blank
        if name in starts:
            out[starts[name] :][: len(value)] = value
        elif name in bits:
            out[0] |= value[0] << bits[name]
        elif name != "log" and value.any():
            others = zlib.crc32(name.encode() + value.tobytes(), others)
    out[0] |= others << 31
    return out
