"""A short text that changes whenever some data does."""

import hashlib
from collections.abc import Iterator, Mapping

import numpy as np

_NESTED = (list, tuple, Mapping, Iterator)
_PLAIN = (str, int, float, type(None))  # Most parts are, and to ask that is much quicker.


def digest(*parts: object) -> str:
    """Takes arrays, plain values, and any nesting of lists, tuples, dicts and generators of them."""
    hasher = hashlib.sha1(usedforsecurity=False)

    def feed(part: object) -> None:
        if isinstance(part, np.ndarray):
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
