"""A walk cycle carried along a path, with its feet planted on the ground."""
