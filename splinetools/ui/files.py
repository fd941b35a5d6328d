"""Operators that ask for a file."""

from typing import Any

from ..blender.host import RELATIVE_PATH_OPTIONS
from ..engine.settings import props


def file_properties(*extensions: str) -> dict[str, Any]:
    """By the names under which Blender's file browser knows the file and its filter."""
    return {
        "filepath": props.StringProperty(
            description="The file that was chosen or dropped",
            subtype="FILE_PATH",
            options={"SKIP_SAVE", "HIDDEN", *RELATIVE_PATH_OPTIONS},
        ),
        "filter_glob": props.StringProperty(
            default=";".join(f"*{each}" for each in extensions),
            description="The files that are offered",
            options={"HIDDEN"},
        ),
    }


def browse(operator: Any, context: Any) -> Any:
    context.window_manager.fileselect_add(operator)
    return {"RUNNING_MODAL"}
