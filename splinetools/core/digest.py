"""A short text that changes whenever some data does."""

import hashlib
from collections.abc import Iterator, Mapping

import numpy as np


def digest(*parts: object) -> str:
    """Takes arrays, plain values, and any nesting of lists, tuples, dicts and generators of them."""
    hasher = hashlib.sha1(usedforsecurity=False)

    def feed(part: object) -> None:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        elif isinstance(part, Mapping):
            feed(list(part.items()))
        elif isinstance(part, list | tuple | Iterator):
            hasher.update(b"[")
            for item in part:
                feed(item)
            hasher.update(b"]")
        else:
            hasher.update(f"{part},".encode(errors="replace"))

    feed(parts)
    return hasher.hexdigest()[:20]
