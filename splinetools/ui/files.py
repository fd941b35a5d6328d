"""Operators that ask for a file."""

from ..blender.host import RELATIVE_PATH_OPTIONS
from ..blender.types import Context, Properties
from ..engine.settings import props


def file_properties(*extensions: str) -> dict[str, object]:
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


def browse(operator: Properties, context: Context) -> set[str]:
    context.window_manager.fileselect_add(operator)
    return {"RUNNING_MODAL"}
