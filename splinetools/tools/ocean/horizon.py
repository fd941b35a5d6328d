"""A sea to the horizon: rings that follow the camera.

The camera's way is kept in a table. To read the camera itself would be a cycle as soon as it looks at a
floating boat, or rides on one.
"""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ...blender import context, nodes, objects, rollback
from ...blender.meshes import positions_of
from ...blender.nodes import Float, Geometry, Matrix, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.sockets import vector_math
from ...blender.types import Struct, mesh_of
from ...core.arrays import Floats
from ...core.errors import warn
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from .dry import dry_matrices, dry_period, dry_state
from .rings import EVEN_CELL, HALF, LIGHT_HALF, REACH
from .tables import Rows, Table, facts_of

RINGS, EYE = "Rings", "Eye"
_COARSEST = 1 / 10  # Of the wavelength: the inner cells of an export.
_FAR = 60_000.0  # Metres. From 100 m up, the edge is then a tenth of a degree under eye level.


def rings_round_camera(tree: Tree, to_world: Matrix, wavelength: Float) -> tuple[Geometry, Float, Vector]:
    """The mesh at rest, in the sea's own space; the size of its cells; and a point of it in the world."""
    material = tree.input(nodes.Material, "Material", hide_in_modifier=True)
    held = tree.input(
        Vector,
        "Held",
        description="If X is 1, the rings stay as on the frame Y. If Z is, they are an export's",
        hide_in_modifier=True,
    )
    table = Table(tree, EYE)
    first, length, repeats, finest, far, *own = table.facts(8)
    frame = m.switch(held.x > 0, held.y, tree.node("GeometryNodeInputSceneTime").out(Float, "frame")) - first
    (eye,) = table.between(m.switch(repeats > 0, frame % length, m.clamp(frame, 0, length)), "position")
    middle = to_world @ m.vector(*own)
    level = middle.z
    # From high up, the finest cells would be lost on the eye. Doubled, they stay on the same lattice.
    nearest = abs(eye.z - level) * 0.7
    # An export's rings stand still, so they lie under all of the camera's way, if they can still hold waves.
    is_light, half = held.z > 0, m.lerp(tree.constant(HALF), tree.constant(LIGHT_HALF), held.z)
    low, high = (m.statistic(table.mesh, tree.position(), each) for each in ("min", "max"))
    cover = m.minimum(m.length(high - low), wavelength * (_COARSEST * LIGHT_HALF / 1.5))
    eye, nearest = m.switch(is_light, (low + high) / 2, eye), m.switch(is_light, cover, nearest)
    nearest = m.maximum(nearest, finest * half / 1.5)
    doublings = m.log2(nearest / (finest * half / 1.5))
    scale = finest * 2 ** m.maximum(m.switch(is_light, doublings, m.floor(doublings)), 0)

    p = tree.position()
    cell = p.z * scale
    is_rim = m.maximum(abs(p.x), abs(p.y)) > REACH - 1
    place = (
        p * m.maximum(scale, is_rim * (far / REACH))
        + m.vector(m.rounded(eye.x / cell), m.rounded(eye.y / cell), 0) * cell
    )
    mesh = m.set_position(Table(tree, RINGS).mesh, to_world.inverted() @ m.vector(place.x, place.y, level))
    mesh = tree.node("GeometryNodeReplaceMaterial", mesh, new=material).out(Geometry)
    # By the distance, and not by the ring, so that no wave appears in one frame when a ring moves on.
    gap = vector_math("ABSOLUTE", to_world @ tree.position() - eye).out(Vector)
    distance = m.maximum(m.maximum(gap.x, gap.y), nearest)
    cells = distance * 1.5 / half * m.maximum(distance / (scale * half * (0.75 * EVEN_CELL)), 1)
    return *m.capture(mesh, cells), middle


def _cuts() -> list[tuple[int, Object]]:
    """From which frame on each camera is the scene's."""
    scene: Struct = context.scene()
    marked = sorted(((e.frame, e.camera) for e in scene.timeline_markers if e.camera), key=lambda e: e[0])
    return marked or ([(0, scene.camera)] if scene.camera else [])


def cameras() -> list[Object]:
    return list(dict.fromkeys(camera for _, camera in _cuts()))


def eye_state() -> Iterator[object]:
    yield [(frame, cameras().index(camera)) for frame, camera in _cuts()]
    yield dry_state(cameras())
    yield context.scene().frame_start, context.scene().frame_end


def eye_rows(finest: float, middle: Floats) -> Rows:
    """The rings are level with the sea's `middle`. With no camera, they lie round the world's origin."""
    cuts, shown = _cuts(), cameras()
    first, last, repeats = dry_period(shown)
    if len(shown) > 1:
        scene = context.scene()
        first, last = min(first, cuts[0][0], scene.frame_start), max(last, cuts[-1][0], scene.frame_end)
        repeats = False
    frames = range(first, last + 1)
    places: Floats = np.zeros((1, 3))
    if shown:
        cut = np.maximum(np.searchsorted([frame for frame, _ in cuts], frames, "right") - 1, 0)
        chosen = np.array([shown.index(camera) for _, camera in cuts])[cut]
        places = dry_matrices(shown, frames)[np.arange(len(frames)), chosen, :3, 3]
    far = _FAR / context.metres_per_unit()
    return Rows({"position": places}, [first, last - first, repeats, finest, far, *middle])


def stays_near(eye: Object, frames: range) -> bool:
    """Whether on these frames the camera keeps to the inner half of the finest ring of the first."""
    first, length, repeats, finest = facts_of(eye)[:4]
    rows = np.arange(frames.start, frames.stop) - int(first)
    places = positions_of(mesh_of(eye))[rows % max(int(length), 1) if repeats else rows.clip(0, int(length))]
    return bool(np.abs(places - places[0]).max() <= finest * HALF / 2)


class Sight(Memory):
    clip_ends: list[float] | None = None
    """What the cameras had, each linked as "Lens" and its number."""


def extend_sight(recipe: AnyRecipe) -> None:
    """A camera would clip the sea long before the horizon. One that the user sets back stays."""
    far, ends = 2 * _FAR / context.metres_per_unit(), Sight.of(recipe).clip_ends or []
    known = [recipe.linked(f"Lens {number}") for number in range(len(ends))]
    lenses: list[Struct] = [each.data for each in cameras() if each.type == "CAMERA"]
    for lens in dict.fromkeys(each for each in lenses if each.clip_end < far and each not in known):
        if not objects.is_local(lens):
            warn(f'The camera "{lens.name}" is linked, and clips the sea. Set its Clip End to {far:,.0f}.')
            continue
        recipe.link(f"Lens {len(ends)}", lens)
        Sight.of(recipe).clip_ends = ends = [*ends, lens.clip_end]
        rollback.assign(lens, "clip_end", far)


def restore_sight(recipe: AnyRecipe) -> None:
    for number, end in enumerate(Sight.of(recipe).clip_ends or []):
        lens = recipe.linked(f"Lens {number}")
        if lens and np.isclose(lens.clip_end, 2 * _FAR / context.metres_per_unit()):
            rollback.assign(lens, "clip_end", end)
        recipe.link(f"Lens {number}", None)
    if Sight.of(recipe).clip_ends:
        Sight.of(recipe).clip_ends = None
