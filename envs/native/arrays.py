"""Names for arrays, by their element types."""

from typing import Any

import numpy as np
import numpy.typing as npt

BoolArray = npt.NDArray[np.bool_]
Int8Array = npt.NDArray[np.int8]
Int16Array = npt.NDArray[np.int16]
Int64Array = npt.NDArray[np.int64]
Float32Array = npt.NDArray[np.float32]
Float64Array = npt.NDArray[np.float64]
FloatArray = npt.NDArray[np.floating]
NumberArray = npt.NDArray[np.number | np.bool_]

Generators = npt.NDArray[np.uint64]  # one word for each stream of random numbers
Record = Any  # one row of a structured array, whose fields a kernel reads as attributes


def frozen(array: Int64Array) -> Int64Array:
    """A view that refuses plain writes."""
    view = array.view()
    view.flags.writeable = False
    return view
