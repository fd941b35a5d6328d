"""Writing a scene as .glb or .fbx, for a game engine. The package is not called `export`: the function is.

1. `choosing` picks the objects, and `clip` the frames.
2. `capture` samples what Blender evaluates into a `model`, and knows no tool. `surfaces` does the meshes.
3. `stage` sets the model up, at rest, in a scratch scene, from which Blender's own exporter writes it.
4. `glb` and `fbx` add the motion to that file, as `tracks` works it out. Blender's exporters would
   sample every object on every frame, and cannot give morph targets the right normals.
"""

from .writing import FORMATS, Export, export, warn_of_stale_results, write

__all__ = ["FORMATS", "Export", "export", "warn_of_stale_results", "write"]
