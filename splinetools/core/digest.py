"""A short text that changes whenever some data does."""

import hashlib
from collections.abc import Iterator, Mapping

import numpy as np

_NESTED = (list, tuple, Mapping, Iterator)
_PLAIN = (str, int, float, type(None))  # Most parts are, and to ask that is much quicker.


def digest(*parts: object) -> str:
    """Takes arrays, plain values, and any nesting of lists, tuples, dicts and generators of them."""
    return _digest(parts, widens=True)


def exact_digest(*parts: object) -> str:
    """For keys, whose digests are in saved files, and a few of which have the shape of a matrix."""
    return _digest(parts, widens=False)


def _digest(parts: object, widens: bool) -> str:
    hasher = hashlib.sha1(usedforsecurity=False)

    def feed(part: object) -> None:
        if isinstance(part, np.ndarray):
            # Blender 4 gives a vector or a matrix in 64 bits, and 5 in 32. Both must count alike.
            if widens and (part.shape == (3,) or part.shape[-2:] in ((3, 3), (4, 4))):
                part = part.astype(float) if part.dtype == np.float32 else part
            hasher.update(f"{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        elif isinstance(part, _PLAIN) or not isinstance(part, _NESTED):
            hasher.update(f"{part},".encode(errors="replace"))
        else:
            hasher.update(b"[")
            for item in part.items() if isinstance(part, Mapping) else part:
                feed(item)
            hasher.update(b"]")

    feed(parts)
    return hasher.hexdigest()[:20]
