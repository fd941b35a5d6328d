"""Names in data paths, whatever characters they hold."""

import re

import bpy

_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')


def subscript(name: str) -> str:
    return f'["{bpy.utils.escape_identifier(name)}"]'


def bone_path(name: str) -> str:
    return f"pose.bones{subscript(name)}"


def split_bone(path: str) -> tuple[str, str]:
    """The name of the pose bone that the path starts with, or "", and the rest of the path."""
    found = _BONE.match(path)
    return (str(bpy.utils.unescape_identifier(found[1])), path[found.end() :]) if found else ("", path)
