"""A camera's lens and focus: those that its marks give it, and its own."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...blender import context
from ...blender.dependencies import Aspect, Part, changes_over_time, place_of
from ...blender.sampling import evaluated_frames
from ...blender.types import Struct
from ...core.arrays import Floats
from ...core.follow.marks import Passage
from ...engine.inputs import Input, Measured, Sampled

LENS, FOCUS, F_STOP, USE_DOF = (
    f"data.{name}" for name in ("lens", "dof.focus_distance", "dof.aperture_fstop", "dof.use_dof")
)
OF_MARKS = (LENS, FOCUS, F_STOP)
Optics = dict[str, Floats]
"""By data path, the value on each frame."""

_FULL_FRAME = 36  # A sensor's width, in millimetres.
_USUAL_VIEW = _FULL_FRAME / 50  # The width of the picture at a distance of 1, for what has no lens.


def is_camera(body: Object | None) -> bool:
    return body is not None and body.type == "CAMERA"


def _parts(cameras: Sequence[Object], *names: str) -> list[Part]:
    return [Part(each.data, Aspect.PROPERTY, name) for each in cameras for name in names]


def _parts_of_marks(marks: Sequence[Struct]) -> list[Part]:
    cameras = list(filter(is_camera, marks))
    names = [*(path.removeprefix("data.") for path in (*OF_MARKS, USE_DOF)), "sensor_width"]
    focused = [each for each in cameras if each.data.dof.focus_object]
    subjects = (place_of(each.data.dof.focus_object, each.data.dof.focus_subtarget) for each in focused)
    return [*_parts(cameras, *names), *map(Part, focused), *subjects]


def mark_inputs(marks: Sequence[Object], body: Object) -> Iterator[Input]:
    yield Sampled([*_parts_of_marks(marks), *_parts([body], "sensor_width")], affects=Aspect.DATA)


def from_marks(marks: Sequence[Struct], body: Struct, frames: Floats, passage: Passage) -> Optics:
    """The lens is the one that frames the same on the body's own sensor."""
    if not (marks and is_camera(body)):
        return {}
    found = dict(zip(OF_MARKS, passage.values(table_of(marks, frames)).T, strict=True))
    found[LENS] = found[LENS] * body.data.sensor_width / _FULL_FRAME
    if any(each.data.dof.use_dof for each in marks if is_camera(each)):
        found[USE_DOF] = np.ones(len(frames))
    else:
        del found[F_STOP]
    return found


def table_of(marks: Sequence[Object], frames: Floats) -> Floats:
    """Shaped (frames or 1, marks, OF_MARKS). A mark that is no camera lies between those that are."""
    rows = [row for row, each in enumerate(marks) if is_camera(each)]
    cameras = [marks[row] for row in rows]
    if not changes_over_time(_parts_of_marks(cameras)):
        frames = frames[:1]
    with closing(evaluated_frames(cameras, frames.tolist())) as depsgraphs:
        known = np.array([[_read(each.evaluated_get(graph)) for each in cameras] for graph in depsgraphs])
    place = np.interp(np.arange(len(marks)), rows, np.arange(len(rows)))
    before, after = known[:, np.floor(place).astype(int)], known[:, np.ceil(place).astype(int)]
    return np.asarray(before + (after - before) * (place % 1)[:, None])


def _read(camera: Struct) -> tuple[float, float, float]:
    data, focus = camera.data, camera.data.dof.focus_distance
    if subject := data.dof.focus_object:
        bone = subject.pose and subject.pose.bones.get(data.dof.focus_subtarget)
        sight = subject.matrix_world @ (bone.head if bone else Vector()) - camera.matrix_world.translation
        focus = abs(sight @ camera.matrix_world.col[2].xyz.normalized())
    return data.lens * _FULL_FRAME / data.sensor_width, focus, data.dof.aperture_fstop


def picture_inputs(body: Struct, with_lens: bool) -> Iterator[Input]:
    yield Measured(_aspect, [context.scene()])
    if is_camera(body):
        names = ("sensor_width", "sensor_height", "sensor_fit", *["lens"] * with_lens)
        yield Sampled(_parts([body], *names), affects=Aspect.PLACE)


def _aspect() -> float:
    render = context.scene().render
    return render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)


def picture_sizes(body: Struct, frames: Floats, lenses: Floats | None) -> Floats:
    """The width and the height of what it sees at a distance of 1, on each frame."""
    aspect = _aspect()
    if not is_camera(body):
        return np.tile([_USUAL_VIEW, _USUAL_VIEW / aspect], (len(frames), 1))
    data = body.data
    if lenses is None and changes_over_time(_parts([body], "lens")):
        with closing(evaluated_frames([body], frames.tolist())) as depsgraphs:
            lenses = np.array([body.evaluated_get(each).data.lens for each in depsgraphs])
    widths = {"HORIZONTAL": data.sensor_width, "VERTICAL": data.sensor_height * aspect}
    width = widths.get(data.sensor_fit, data.sensor_width * min(aspect, 1))
    return np.outer(width / (np.full(len(frames), data.lens) if lenses is None else lenses), [1, 1 / aspect])
