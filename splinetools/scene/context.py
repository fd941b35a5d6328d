"""The scene that the tools work in, and its measures."""

import bpy


def scene() -> bpy.types.Scene:
    current = bpy.context.scene
    assert current is not None
    return current


def view_layer() -> bpy.types.ViewLayer:
    current = bpy.context.view_layer
    assert current is not None
    return current


def frame_rate() -> float:
    render = scene().render
    # fps_base is a 32-bit float: rounding gives back the 1.001 that the user chose.
    return render.fps / round(render.fps_base, 6)


def metres_per_unit() -> float:
    return float(f"{scene().unit_settings.scale_length:.7g}")
