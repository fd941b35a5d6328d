"""The tools. They work on the objects that they are given and never read the selection."""

from .shutdown import release_bpy_at_exit

release_bpy_at_exit()
