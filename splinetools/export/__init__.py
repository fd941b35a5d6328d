"""Writing a scene as .glb or .fbx, for a game engine."""
