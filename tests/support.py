"""What many tests share. Import it as `from tests.support import ...`."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent


def shared_file(name):
    """A real file that is not ours to ship, such as "circuits/Monza.csv"."""
    file = ROOT.parent / "shared" / "data" / name
    if not file.exists():
        pytest.skip(f"{name} is not in shared/data beside the checkout")
    return file


def add_object(name="Body", data=None, location=(0, 0, 0)):
    made = bpy.data.objects.new(name, data)
    made.location = location
    bpy.context.scene.collection.objects.link(made)
    return made


def add_empties(points, name="Point"):
    return [add_object(f"{name}.{index}", location=point) for index, point in enumerate(points)]


def update():
    bpy.context.view_layer.update()


def select(*objects):
    """The last one becomes active."""
    update()
    for each in bpy.context.view_layer.objects:
        each.select_set(each in objects)
    bpy.context.view_layer.objects.active = objects[-1] if objects else None


def evaluated(object):
    return object.evaluated_get(bpy.context.evaluated_depsgraph_get())


def matrices(object, frames):
    """The world matrices that Blender evaluates on these frames, which may be fractions."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=float(frame % 1))
        found.append(np.array(evaluated(object).matrix_world))
    return np.array(found)


def positions(object, frames):
    return matrices(object, frames)[:, :3, 3]


def vertices(object):
    """The evaluated vertices, in world space."""
    result = evaluated(object)
    mesh = result.to_mesh()
    points = np.empty(len(mesh.vertices) * 3, np.float32)
    mesh.vertices.foreach_get("co", points)
    result.to_mesh_clear()
    matrix = np.array(result.matrix_world)
    return points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def snapshot():
    """What must be the same after a failure or a removal: data-blocks, transforms, stacks and keys."""
    from splinetools.blender.keys import Keys, fcurves_of

    update()
    kinds = ("objects", "meshes", "curves", "actions", "materials", "node_groups", "collections", "scenes")
    state = {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}
    for each in bpy.data.objects:
        animation = each.animation_data
        state["object", each.name] = (
            np.round(each.matrix_basis, 5).tolist(),
            each.rotation_mode,
            each.parent and each.parent.name,
            [part.name for part in (*each.modifiers, *each.constraints)],
            sorted(each.keys()),
            len(each.splinetools),
            animation and (animation.action and animation.action.name, len(animation.drivers)),
            {(f.data_path, f.array_index): Keys.of(f).rows.tolist() for f in fcurves_of(each)},
        )
    return state


def run_without_addon(file, script):
    """Opens the file, scripts off, in a Blender that never saw the add-on; returns the script's `result`."""
    import json

    program = (
        "import bpy, json, sys, numpy as np\n"
        "bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)\n"
        f"{script}\n"
        "print('RESULT', json.dumps(np.asarray(result).tolist()))\n"
    )
    done = subprocess.run(
        [sys.executable, "-I", "-c", program, str(file)], capture_output=True, text=True, timeout=120
    )
    assert "RESULT " in done.stdout, done.stderr
    return np.array(json.loads(done.stdout.split("RESULT ")[1].splitlines()[0]))
