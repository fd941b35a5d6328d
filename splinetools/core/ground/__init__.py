"""Terrain: its height, paths that lie on it, and the earthworks that fit it to a road."""
