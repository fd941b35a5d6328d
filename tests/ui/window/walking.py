"""Walk Path by its button and its panel, with undo. This runs inside the Blender program."""

import pathlib
import sys

import bpy
from bl_ext.user_default import splinetools as st

sys.path.append(str(pathlib.Path(__file__).parent))

import user


def hero():
    return bpy.data.objects["Character"]


def last_key():
    return hero().animation_data.action.frame_range[1]


def script():
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from user.open_tab()
    with user.within():
        bpy.ops.splinetools.add_character("EXEC_DEFAULT", True)
        bpy.ops.object.mode_set(mode="OBJECT")
        path = st.build_path([(0, 0, 0), (3, 1, 0), (6, 0, 0)])
    yield from user.select(path, hero().children[0])
    with user.within():
        bpy.ops.ed.undo_push(message="Selected")
    yield from user.click("bake_walk(")
    yield from user.until(lambda: hero().animation_data.action, "the walk")
    usual = last_key()

    yield from user.click('setting="speed"')
    yield from user.fill_in("bake_walk.speed", "1.5")
    yield from user.until(lambda: last_key() < 0.8 * usual, "the faster walk")
    yield from user.press_in_view("Z", ctrl=True)
    yield from user.until(lambda: abs(last_key() - usual) <= 1, "the undone speed")
    assert not hero().splinetools[0].problem

    yield from user.click("remove_recipe(")
    yield from user.until(lambda: not hero().animation_data.action, "the removal")
    assert bpy.data.actions.keys() == ["Character Walk"]
    yield from user.press_in_view("Z", ctrl=True)
    yield from user.until(lambda: hero().animation_data.action, "the undone removal")
    assert abs(last_key() - usual) <= 1


user.play(script())
