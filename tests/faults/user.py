"""A user who does things at random, and what must hold after each of them.

For longer runs than the tests have time for: python -m tests.faults.user FIRST_SEED SEEDS STEPS
"""

import atexit
import random
import sys
import tempfile
import traceback
import warnings
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import bpy

import splinetools as st
from splinetools.blender.keys import fcurves_of
from splinetools.blender.motion import dependencies, is_animated
from splinetools.engine import live
from splinetools.engine.graph import in_order
from splinetools.engine.recipe import recipes_of
from splinetools.engine.settings import Choice, Flag, Number, Owner, Reference, Vector, Whole
from splinetools.tools.follow.layers import layers_of
from splinetools.tools.path import path_moves
from tests.faults.stage import add_mesh, add_truck, open_stage, small_horizon
from tests.faults.state import differences, orphans, played, stored
from tests.support import select, update

ODD_NAMES = ('a "b"', "c\\d", "é道", "x" * 63, 'e"]', "Path", "Ocean.001")
# Any setting of any tool is edited. These take values that keep the scene small, and the rest follow a rule.
VALUES = {"resolution": (8, 12), "sides": (5, 8), "speed": (3, 9), "top_speed": (9, 20), "spacing": (2, 5)}


class NothingToDo(Exception):
    """The scene has nothing that this action needs."""


@contextmanager
def disabled():
    st.unregister()
    try:
        yield
    finally:
        st.register()


class Click(bpy.types.Operator):
    bl_idname = "wm.test_click"
    bl_label = "Click"
    bl_options = {"UNDO"}
    edit = None

    def execute(self, context):
        try:
            with live.paused():  # An operator that is called from Python updates the scene.
                Click.edit()
        except Exception as error:
            Click.error = error
            return {"CANCELLED"}
        return {"FINISHED"}


def record_before_the_rebuild(edit):
    """The order in Blender's window. `undo_push`, called from Python, would update the scene first."""
    if not Click.is_registered:
        bpy.utils.register_class(Click)
        atexit.register(bpy.utils.unregister_class, Click)
    Click.edit = edit
    finished = bpy.ops.wm.test_click("EXEC_DEFAULT", True) == {"FINISHED"}
    bpy.context.scene.update_tag()
    update()
    if not finished:
        raise Click.error


def family_of(objects):
    """With all that they need, and all that their recipes move."""
    family = list(dict.fromkeys(objects))
    for each in family:
        links = (block for recipe in recipes_of(each) for _, block in recipe.links())
        named = (block for recipe in recipes_of(each) for block in recipe.references)
        needed = (*dependencies([each]), *links, *named)
        family += dict.fromkeys(o for o in needed if isinstance(o, bpy.types.Object) and o not in family)
    return family


class User:
    def __init__(self, seed, folder):
        self.random, self.folder, self.log = random.Random(seed), folder, []
        self.track = open_stage().file
        self.clear_a_corner()
        self.saves = 0
        self.start_history()

    def clear_a_corner(self):
        """Among a few results and what they need, steps are quick, and more of them meet on one object."""
        tools = sorted({recipe.tool.name for each in bpy.data.objects for recipe in recipes_of(each)})
        chosen = [self.pick(having=tool) for tool in self.random.sample(tools, 3)]
        kept = family_of([*chosen, self.pick(having="bake_follow"), bpy.data.objects["Post"]])
        kept += [child for each in kept for child in each.children]
        with live.paused():
            bpy.data.batch_remove([each for each in bpy.data.objects if each not in kept])
        bpy.data.orphans_purge(do_recursive=True)
        update()

    def start_history(self):
        bpy.ops.ed.undo_push()
        self.undoable = self.redoable = 0

    def work(self, steps):
        actions = [getattr(self, name) for name in dir(self) if name.startswith("do_")]
        actions += [self.do_move, self.do_edit, self.do_edit, self.do_build] * 2
        for step in range(steps):
            action = self.random.choice(actions)
            self.log.append(action.__name__)
            try:
                self.perform(action, rebuild_last=step % 2)
            except (NothingToDo, st.SplineToolsError) as refusal:
                self.log.append(f"refused: {refusal}")
                continue
            self.check_helpers()
            if step % 10 == 9:
                self.perform(self.check_current)  # It rebuilds, which like any change needs an undo step.

    def perform(self, action, rebuild_last=False):
        """An action that returns something is no undo step."""
        if rebuild_last and action in (self.do_edit, self.do_move, self.do_delete, self.do_duplicate):
            record_before_the_rebuild(action)
        else:
            is_an_undo_step = action() is None
            update()
            if not is_an_undo_step:
                return
            bpy.ops.ed.undo_push()
        self.undoable, self.redoable = min(self.undoable + 1, 10), 0

    def check_helpers(self):
        holders = [each for each in bpy.data.objects if each.users_collection]
        claimed = {block for each in holders for recipe in recipes_of(each) for _, block in recipe.links()}
        helpers = {each for each in bpy.context.scene.objects if each.get("splinetools_helper")}
        helpers = {each for each in helpers if not (each.library or each.override_library)}
        assert not helpers - claimed, ("helpers of nothing", helpers - claimed)

    def check_current(self):
        """Whatever does not say that it is out of date is just what a rebuild gives."""
        before, unused = self.outlines(), orphans()
        recipes = [recipe for each in bpy.context.scene.objects for recipe in recipes_of(each)]
        for recipe in in_order(each for each in recipes if not each.owner.library):
            same = recipes_of(recipe.owner, recipe.tool)
            if recipe.tool.name != "bake" and not any(r.problem or r.tool.edited_by_hand(r) for r in same):
                with live.paused():  # What rests on it has its turn later.
                    st.rebuild(recipe.owner, recipe.tool.name)
        live.catch_up()
        assert not (stale := differences(before, self.outlines())), ("stale", stale)
        assert orphans() <= unused, ("orphans", orphans() - unused)

    def outlines(self):
        """Without the geometry that is laid out on the current frame, as it is from what is animated."""

        def moves(each):
            values = (value for recipe in recipes_of(each) for value in recipe.tool.read(recipe).values())
            inputs = (each, *values) if each.type == "CURVE" else (value for value in values if value != each)
            return any(
                path_moves(block) if block.type == "CURVE" else is_animated(block)
                for block in inputs
                if isinstance(block, bpy.types.Object)
            )

        objects = {each.name_full: each for each in bpy.context.scene.objects}
        return {
            key: each for key, each in played().items() if key[1] == "matrix" or not moves(objects[key[0]])
        }

    def pick(self, *types, having=None):
        found = [
            each
            for each in bpy.context.scene.objects
            if not each.get("splinetools_helper")
            and not each.library
            and (not types or each.type in types)
            and (having is None or any(having in ("", recipe.tool.name) for recipe in recipes_of(each)))
        ]
        if not found:
            raise NothingToDo
        chosen = self.random.choice(sorted(found, key=lambda each: each.name))
        self.log.append(f"  {chosen.name}")
        return chosen

    def pick_ground(self):
        return self.random.choice((partial(self.pick, "MESH"), partial(self.pick, having="carve")))()

    def point(self):
        return [self.random.uniform(-reach, reach) for reach in (15, 15, 2)]

    def use_tool(self, *tools):
        unused, tool = orphans(), self.random.choice(tools)
        tool()
        assert orphans() <= unused, ("orphans", orphans() - unused)

    def do_build(self):
        pick, choose = self.pick, self.random.choice
        self.use_tool(
            lambda: st.build_path([self.point() for _ in range(4)], closed=choose((True, False))),
            lambda: st.build_path([self.point(), pick("EMPTY"), self.point()]),
            lambda: st.import_path(self.track),
            lambda: st.bake_follow(pick("MESH", "EMPTY"), pick("CURVE"), choose((1, 13, 40)), duration=1),
            lambda: st.bake_follow(
                pick("EMPTY"), pick("CURVE"), duration=1, rotation="TARGET", target=pick(having="")
            ),
            lambda: st.build_path([self.point(), pick(having="bake_follow"), self.point()]),
            lambda: st.extrude(pick("CURVE"), choose(("CIRCLE", "ROAD")), sides=5),
            lambda: st.place(add_mesh("Thing"), pick("CURVE"), count=3, mode=choose(("INSTANCES", "BEND"))),
            lambda: st.add_gaze(pick("ARMATURE"), "head", choose((None, pick())), axis=choose(("AUTO", "Z"))),
            lambda: st.add_ik(pick("ARMATURE"), choose(("hand.L", "foot.R")), choose((None, pick()))),
            lambda: st.build_path(
                [self.point() for _ in range(3)], ground=pick(having="carve"), max_grade=0.1
            ),
            lambda: st.carve(self.pick_ground(), pick(having="extrude")),
            lambda: st.place(
                add_mesh("Thing"),
                pick("CURVE"),
                count=3,
                ground=pick(having="carve"),
                mode=choose(("INSTANCES", "SPANS")),
            ),
            lambda: st.add_ocean(resolution=12, size=12),
            lambda: st.add_float(pick("MESH"), pick(having="add_ocean")),
            lambda: st.add_wake(pick("MESH"), pick(having="add_ocean")),
            lambda: st.add_ocean(resolution=12, size=12, flow=pick("CURVE")),
            lambda: st.add_ocean(resolution=12, size=12, ground=self.pick_ground(), horizon=choose((0, 1))),
            lambda: st.bake_walk(
                pick(having="bake_walk"), pick("CURVE"), speed=3, ground=choose((None, self.pick_ground()))
            ),
            lambda: st.bake_follow(
                pick("CAMERA"), pick("CURVE"), duration=1, rotation="TARGET", target=pick("ARMATURE", "MESH")
            ),
            lambda: st.bake_follow(
                pick("MESH"), pick("CURVE"), duration=1, bend=choose((0, 1)), copies=2, spread=choose((0, 3))
            ),
            lambda: st.bake_follow(
                truck := add_truck(str),
                pick("CURVE"),
                duration=1,
                wheels=st.find_wheels(truck),
                ground=choose((None, self.pick_ground())),
                suspension=choose((0, 1)),
            ),
            lambda: st.edit(pick(having="bake_follow"), "bake_follow", trailers=[pick("MESH")]),
        )

    def do_export(self):
        chosen, before = self.pick(having=""), stored()
        file = self.folder / self.random.choice(("out.glb", "out.fbx"))
        st.export(file, [chosen], 1, 3, collision=True, paths=True)
        assert stored() == before, "exported"
        return file

    def do_edit(self):
        """As in a panel."""
        recipe = self.random.choice(recipes_of(self.pick(having="")))
        values = recipe.values
        shown = [
            each
            for name, each in recipe.tool.settings.declared.items()
            if name in values
            and each.shown
            and not isinstance(each, Owner)
            and all(values[mode] in some for mode, some in each.when.items())
        ]
        if not shown:
            raise NothingToDo
        setting = self.random.choice(shown)
        value = self.value_for(setting)
        self.log.append(f"  {recipe.tool.name}.{setting.name} = {value}")
        if recipe.tool.name == "add_ocean":  # Its settings are the modifier's inputs.
            st.edit(recipe.owner, "add_ocean", **{setting.name: value})
        else:
            setting.write(recipe.stored, value)

    def value_for(self, setting):
        choose = self.random.choice
        match setting:
            case Flag():
                return choose((True, False))
            case Choice():
                return choose(list(setting.options))
            case Vector():
                return [choose((0, 0.3)) for _ in range(setting.size)]
            case Number():
                usual = (0, 1, 2, 3) if isinstance(setting, Whole) else (0, 0.3, 1, 2)
                return setting.checked(choose(VALUES.get(setting.name, usual)))
            case Reference() if setting.id_type is bpy.types.Object:
                if setting.default is None and self.random.random() < 0.3:
                    return None
                return self.pick_ground() if setting.name == "ground" else self.pick(*setting.types)
        raise NothingToDo

    def do_direct(self):
        pick, choose = self.pick, self.random.choice
        self.use_tool(
            lambda: st.timing_curve(pick(having=choose(("bake_follow", "bake_walk")))),
            lambda: st.timing_curve(pick(having="bake_follow"), [1, 9, 20], [0, 1, self.random.random()]),
            lambda: st.switch_target(pick(having="bake_follow"), choose((None, pick())), choose((3, 9)), 5),
            lambda: st.switch_target(
                pick(having="add_gaze"), choose((None, pick())), choose((3, 9)), 5, "head"
            ),
        )

    def do_edit_waypoints(self):
        path = self.pick(having="build_path")
        self.use_tool(
            lambda: st.insert_waypoint(path, 0),
            lambda: st.remove_waypoint(path, 1),
            lambda: st.reverse_path(path),
            lambda: st.convert_curve(self.pick("CURVE")),
            lambda: st.sort_waypoints(path, "NEAREST"),
        )

    def do_remove(self):
        owner = self.pick(having="")
        self.use_tool(lambda: st.remove(owner), lambda: st.remove(owner), lambda: st.freeze(owner))

    def do_move(self, meanwhile=nullcontext):
        moved = self.pick()
        # A key before a bake would reshape its first handle, which a rebuild undoes.
        baked = [layer.span[0] for layer in layers_of(moved)]
        with meanwhile():
            moved.location = self.point()
            if self.random.random() < 0.2:
                moved.keyframe_insert("location", frame=self.random.choice(baked or (1, 15)))
            update()
            bpy.context.scene.frame_set(bpy.context.scene.frame_current)  # Where there are keys, they win.

    def do_apply_transform(self):
        changed = self.pick("MESH", "CURVE")
        if changed.data.users > 1 or changed.override_library or changed.data.library:
            raise NothingToDo  # Blender refuses those.
        changed.rotation_euler.z += self.random.uniform(-1, 1)
        select(changed)
        bpy.ops.object.transform_apply()

    def do_set_origin(self):
        changed = self.pick("MESH", "CURVE")
        if changed.override_library or changed.data.library:
            raise NothingToDo
        select(changed)
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")

    def do_move_keys(self):
        """As in the Dope Sheet. Half of the time the user thinks better of it, and rebuilds."""
        moved, by = self.pick(having="bake_follow"), self.random.choice((-7, 100))
        for fcurve in fcurves_of(moved):
            if not fcurve.id_data.library:
                for key in fcurve.keyframe_points:
                    key.co_ui.x += by
        update()
        if self.random.random() < 0.5:
            st.rebuild(moved, "bake_follow")

    def do_parent(self):
        """Which chains results, and may make a ring. The user stops short of one of Blender's own."""
        child, parent = self.pick("EMPTY"), self.pick(having="bake_follow")
        if child.override_library or child in dependencies([parent]):
            raise NothingToDo
        child.parent = parent

    def do_link(self):
        """A result and all that it needs, from a copy of this file. Half of the time they are overridden."""
        wanted, scene = self.pick(having=""), bpy.context.scene
        if bpy.data.libraries:  # Each would double the scene.
            raise NothingToDo
        asset = bpy.data.collections.new("Asset")
        for each in family_of([wanted]):
            if each.users_collection:
                asset.objects.link(each)
        file = str(self.folder / f"library {len(self.log)}.blend")
        bpy.data.libraries.write(file, {asset})
        bpy.data.collections.remove(asset)
        with bpy.data.libraries.load(file, link=True) as (_, loaded):
            loaded.collections = ["Asset"]
        scene.collection.children.link(linked := loaded.collections[0])
        if self.random.random() < 0.5:
            linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
            if linked in scene.collection.children[:]:
                scene.collection.children.unlink(linked)

    def do_scrub(self):
        bpy.context.scene.frame_set(self.random.randint(1, 30))

    def do_rename(self):
        self.pick().name = self.random.choice(ODD_NAMES)

    def do_hide(self):
        hidden = self.pick()
        hidden.hide_set(not hidden.hide_get())

    def do_duplicate(self):
        chosen = [self.pick() for _ in range(self.random.randint(1, 3))]
        if any(each.override_library for each in chosen):
            raise NothingToDo  # Blender deletes or resets such a duplicate when the file is opened.
        select(*chosen)
        bpy.ops.object.duplicate(linked=self.random.random() < 0.3)

    def do_delete(self):
        if self.random.random() < 0.5:
            select(self.pick())
            bpy.ops.object.delete()
        elif (chosen := self.pick()).override_library:
            raise NothingToDo  # Blender's Delete refuses those, since they come back with the file.
        else:
            bpy.data.objects.remove(chosen)

    def do_undo(self):
        if not self.undoable:
            raise NothingToDo
        self.undoable, self.redoable = self.undoable - 1, self.redoable + 1
        return bpy.ops.ed.undo()

    def do_redo(self):
        if not self.redoable:
            raise NothingToDo
        self.undoable, self.redoable = self.undoable + 1, self.redoable - 1
        return bpy.ops.ed.redo()

    def save(self, copy):
        self.saves += 1
        file = str(self.folder / f"{self.saves}.blend")
        bpy.ops.wm.save_as_mainfile(filepath=file, copy=copy)
        return file

    def do_reopen(self):
        before = played()
        bpy.ops.wm.open_mainfile(filepath=self.save(copy=False))
        assert not (changed := differences(before, played())), ("reopened", changed)
        self.start_history()

    def do_append(self):
        name = self.pick(having="").name
        bpy.ops.wm.append(directory=f"{self.save(copy=True)}/Object/", filename=name)

    def do_switch_scene(self):
        window = bpy.context.window
        if len(bpy.data.scenes) == 1:
            bpy.ops.scene.new(type=self.random.choice(("FULL_COPY", "LINK_COPY", "EMPTY")))
        else:
            window.scene = next(each for each in bpy.data.scenes if each != window.scene)

    def do_disable_and_enable(self):
        self.do_move(meanwhile=disabled)
        bpy.context.scene.update_tag()


def run(seed, steps, folder):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", st.SplineToolsWarning)
        user = User(seed, folder)
        try:
            user.work(steps)
        except Exception as error:
            error.add_note("\n".join([f"Seed {seed}, after:", *user.log]))
            raise


if __name__ == "__main__":
    first, count, steps = map(int, sys.argv[1:])
    st.register()
    failed = False
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder, small_horizon():
            try:
                run(seed, steps, Path(folder))
            except Exception:
                failed = True
                traceback.print_exc()
            else:
                print(f"Seed {seed} passed", flush=True)
    sys.exit(failed)
