"""Cuttings, embankments and portals that fit a terrain to its roads, as a modifier."""

from .tool import CARVE, carve

__all__ = ["CARVE", "carve"]
