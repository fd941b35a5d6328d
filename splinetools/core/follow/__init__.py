"""Travel along a path: the route, its timing, the poses on it, and the keys that hold them."""
