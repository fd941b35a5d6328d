"""Copies of characters, also of those that look at each other or hold on to each other."""

import bpy
import pytest

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.support import add_object, select, update
from tests.tools.rig.rigs import armature, at, gaze_error, go_to, helpers, move, pose, rotate

PLACES = [(0, 0, 0), (0.3, -0.5, 0.1), (-0.4, -0.4, 0)]


def cast_of(count):
    rigs = [armature(name=name) for name in "ABC"[:count]]
    for rig, place in zip(rigs, PLACES, strict=False):
        rig.location, rig.rotation_euler.z = place, 5 * place[1]
        rotate(rig.pose.bones["neck"], (0.2, 0.1, place[0]))
    update()
    return rigs


def circle(rigs, **settings):
    for rig, seen in zip(rigs, [*rigs[1:], rigs[0]], strict=True):
        st.add_gaze(rig, "head", (seen, "head"), **settings)


def holding(rigs, bone="forearm.L", **settings):
    for rig, held in (rigs, rigs[::-1]):
        st.add_ik(rig, "hand.L", (held, bone), **settings)


def switching(rigs):
    for rig, seen in (rigs, rigs[::-1]):
        st.add_gaze(rig, "head", (seen, "hips"), chain=2)
        st.switch_target(rig, (seen, "head"), frame=2, blend=2, bone="head")


SCENES = {
    "pair": (2, lambda rigs: circle(rigs, chain=2)),
    "pair, the younger first": (2, lambda rigs: circle(rigs[::-1], chain=2)),
    "plain pair": (2, lambda rigs: circle(rigs, axis="Z")),
    "three": (3, lambda rigs: circle(rigs, chain=2)),
    "three, the youngest first": (3, lambda rigs: circle(rigs[::-1], chain=2)),
    "arms": (2, holding),
    "hands": (2, lambda rigs: holding(rigs, "hand.L", match_rotation=True)),
    "arms and heads": (2, lambda rigs: (holding(rigs[::-1]), circle(rigs, chain=3))),
    "switches": (2, switching),
}


def staged(name):
    count, rig_up = SCENES[name]
    rigs = cast_of(count)
    rig_up(rigs)
    go_to(9)
    return rigs, [pose(each) for each in rigs]


def duplicate(rigs, _folder=None, linked=False):
    select(*rigs)
    bpy.ops.object.duplicate(linked=linked)


def append(rigs, folder):
    file = str(folder / "cast.blend")
    bpy.ops.wm.save_as_mainfile(filepath=file, copy=True)
    bpy.ops.wm.append(directory=f"{file}/Object/", files=[{"name": each.name} for each in rigs])


WAYS = {
    "duplicate": duplicate,
    "linked": lambda rigs, _: duplicate(rigs, linked=True),
    "full copy": lambda *_: bpy.ops.scene.new(type="FULL_COPY"),
    "append": append,
}


def assert_posed(rigs, poses):
    update()
    for rig, expected in zip(rigs, poses, strict=True):
        assert {each.problem for each in recipes_of(rig)} == {""}
        assert len(helpers(rig)) == len(recipes_of(rig))
        assert pose(rig) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("scene", SCENES)
def test_copies_of_characters_that_aim_at_each_other_pose_as_those_do(scene, way, tmp_path, capfd):
    rigs, poses = staged(scene)
    WAYS[way](rigs, tmp_path)
    copies = [bpy.data.objects[f"{each.name}.001"] for each in rigs]
    assert_posed(copies, poses)
    owned = [helper.name for each in rigs + copies for helper in helpers(each)]
    assert sorted(owned) == sorted(each.name for each in bpy.data.objects if "Helper" in each.name)
    for number, each in enumerate(rigs):
        each.location.x += 1 + number
        rotate(each.pose.bones["neck"], (0.5, 0, 0))
    assert_posed(copies, poses)
    for each in copies:
        st.rebuild(each)
    assert_posed(copies, poses)
    assert "cycle" not in capfd.readouterr().out


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("settings", [{"chain": 2}, {"limit": 3.14}])
def test_a_copy_of_one_of_a_pair_looks_at_the_other(which, settings):
    rigs = cast_of(2)
    circle(rigs, **settings)
    poses = [pose(each) for each in rigs]
    duplicate([rigs[which]])
    copy = bpy.data.objects[f"{rigs[which].name}.001"]
    move(copy, copy.location * 3 - rigs[1 - which].location * 2)
    assert_posed(rigs, poses)
    assert gaze_error(copy, at(rigs[1 - which], "head")) < (1 if "chain" in settings else 0.01)
    assert not recipes_of(copy)[0].problem


def test_copies_that_were_made_and_renamed_without_the_addon_get_helpers_when_the_file_opens(tmp_path):
    rigs, poses = staged("pair")
    st.unregister()
    duplicate(rigs)
    for name in "AB":  # So that the file lists the copies first.
        bpy.data.objects[f"{name}.001"].name = f"0{name}"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "cast.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    st.register()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "cast.blend"))
    rigs, copies = ([bpy.data.objects[start + name] for name in "AB"] for start in ("", "0"))
    assert_posed(rigs + copies, poses * 2)
    rotate(rigs[0].pose.bones["neck"], (0.5, 0, 0))
    assert_posed(copies, poses)


def test_a_copy_whose_original_is_deleted_at_once_keeps_its_gaze():
    rig, target = armature(), add_object(location=(1, -2, 2))
    st.add_gaze(rig, "head", target, limit=3.0)
    copy = rig.copy()
    bpy.context.scene.collection.objects.link(copy)
    bpy.data.objects.remove(rig)
    move(copy, (0.5, 0, 0))
    assert gaze_error(copy, target.location) < 0.01


def test_copies_of_an_overridden_pair_pose_as_it_does(tmp_path):
    rigs, poses = staged("pair")
    cast = bpy.data.collections.new("Cast")
    for each in rigs:
        cast.objects.link(each)
    bpy.data.libraries.write(str(tmp_path / "cast.blend"), {cast})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "cast.blend"), link=True) as (_, wanted):
        wanted.collections = ["Cast"]
    scene = bpy.context.scene
    (cast,) = wanted.collections
    scene.collection.children.link(cast)
    cast.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    if cast in scene.collection.children[:]:
        scene.collection.children.unlink(cast)
    rigs = [scene.objects[name] for name in "AB"]
    assert_posed(rigs, poses)
    copies = [each.copy() for each in rigs]
    for copy, seen in zip(copies, copies[::-1], strict=True):
        scene.collection.objects.link(copy)
        recipes_of(copy)[0].stored.target = seen
    assert_posed(rigs + copies, poses * 2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    move(bpy.context.scene.objects["A"], (3, 0, 0))
    assert_posed([bpy.context.scene.objects[f"{name}.001"] for name in "AB"], poses)
