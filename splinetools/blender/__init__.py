"""Blender made easy. Every difference between its versions lives here, and nothing here knows of recipes."""

from .shutdown import release_bpy_at_exit

release_bpy_at_exit()
