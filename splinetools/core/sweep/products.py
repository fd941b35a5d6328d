"""The product of a tall matrix and a small one, which is how most arrays of a swept mesh are made."""

import numpy as np

from ..arrays import Floats

_ONE_THREAD = 200_000  # Multiplications. For more, BLAS wakes threads, which costs more than they save.


def multiply_into(result: Floats, tall: Floats, small: Floats) -> Floats:
    tall, small = tall.astype(result.dtype, copy=False), small.astype(result.dtype)
    step = max(_ONE_THREAD // small.size, 8)
    for first in range(0, len(tall), step):
        np.matmul(tall[first : first + step], small, out=result[first : first + step])
    return result
