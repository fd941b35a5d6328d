"""The sizes past which work is refused before it starts."""

from ..errors import SplineToolsError

MAX_VERTICES = 20_000_000
MAX_COPIES = 1_000_000


def refuse_too_many(vertices: float, mend: str) -> None:
    if vertices > MAX_VERTICES:
        raise SplineToolsError(
            f"That takes {vertices:,.0f} vertices, and the limit is {MAX_VERTICES:,}. {mend}"
        )
