"""An export leaves the scene as it was, and its file is whole or absent."""

import subprocess
import sys

import bpy
import pytest

import splinetools as st
from splinetools.exporting import stage, surfaces
from splinetools.samples.building import add_sample
from tests.engine.scenes import builds
from tests.export.reader import Glb
from tests.export.scenes import P, box, formats, key
from tests.support import ROOT, add_object, select, snapshot, update


def state():
    window, layer = bpy.context.window, bpy.context.view_layer
    blocks = (
        getattr(bpy.data, each.identifier) for each in bpy.data.bl_rna.properties if each.type == "COLLECTION"
    )
    return (
        snapshot(),
        [sorted((each.name, each.users) for each in some) for some in blocks],
        [(each.mode, each.select_get(), each.hide_get(), each.hide_viewport) for each in layer.objects],
        [bone.matrix_basis.copy() for each in layer.objects if each.pose for bone in each.pose.bones],
        (window.scene, window.view_layer, layer.objects.active, bpy.context.scene.frame_current_final),
    )


def busy_scene(mode):
    path, tree = st.build_path(P), box("Tree")
    road = st.extrude(path, "ROAD")
    st.place(tree, path)
    tree.hide_viewport = True
    key(box("Door"), "hide_viewport", f1=True, f3=False)
    st.add_float(box("Boat"), st.add_ocean(resolution=8, size=8))
    hero = add_sample("CHARACTER", "Hero", None, None)
    st.add_gaze(hero, "Head", add_object("Goal", location=(1, -2, 2)))
    car = st.bake_follow(box("Car"), path)
    key(hero.pose.bones["Hips"], "location", f1=(0, 0, 0), f9=(0, 1, 0))
    target = car.driver_add("scale", 2).driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", bpy.context.scene, "frame_current"
    bpy.context.scene.frame_end = 9
    bpy.context.scene.frame_set(5, subframe=0.5)
    select(road, hero if mode == "POSE" else car)
    bpy.ops.object.mode_set(mode=mode)
    car.location.z = hero.pose.bones["Hips"].location.x = 7  # Neither is keyed yet.
    update()


@formats
@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
def test_nothing_changes(tmp_path, suffix, mode):
    busy_scene(mode)
    before = state()
    with builds() as built:
        st.export(tmp_path / f"a{suffix}", collision=True, paths=True)
        assert state() == before
    assert built == []


@formats
def test_nor_after_a_failure_which_keeps_the_earlier_file(tmp_path, suffix, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    busy_scene("POSE")
    before, file = state(), tmp_path / f"a{suffix}"
    file.write_text("earlier")
    monkeypatch.setattr(stage.Stage, "named", fail)
    with pytest.raises(st.SplineToolsError, match="No space left"):
        st.export(file)
    assert state() == before
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_nor_after_an_interrupt_between_two_frames(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    busy_scene("POSE")
    before = state()
    monkeypatch.setattr(surfaces.Morphed, "add", interrupt)
    with pytest.raises(KeyboardInterrupt):
        st.export(tmp_path / "a.glb")
    assert state() == before
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("a.obj", {}, r"\.glb or \.fbx"),
        ("a.glb", {"frame_start": 9, "frame_end": 3}, "before the first"),
        ("a.glb", {"frame_end": 900_000}, "past the limit"),
        ("a.glb", {"objects": []}, "nothing to export"),
        ("a.glb", {"objects": ["Bx"]}, 'Did you mean "Box"'),
        ("a.glb", {"collision": "yes"}, "true or false"),
        ("file/a.glb", {}, "cannot be written"),
        ("folder.glb", {}, "cannot be written"),
    ],
)
def test_bad_input_is_refused(tmp_path, name, settings, words):
    box()
    (tmp_path / "file").touch()
    (tmp_path / "folder.glb").mkdir()
    with pytest.raises(st.SplineToolsError, match=words):
        st.export(tmp_path / name, **settings)
    assert len(list(tmp_path.iterdir())) == 2


def test_the_operator_exports_the_selection_over_the_frames_given(tmp_path):
    box("Other")
    select(st.bake_follow(box("Car"), st.build_path(P)))
    bpy.ops.splinetools.export(filepath=str(tmp_path / "a.glb"), selected_only=True, frame_end=11)
    glb = Glb(tmp_path / "a.glb")
    assert (list(glb.index), glb.last_frame) == (["Car"], 10)


@pytest.mark.parametrize("first", ["splinetools.exporting.writing", "splinetools.batch.worker"])
def test_the_name_is_the_function_whatever_was_imported_first(first):
    program = f"import bpy, {first}; from splinetools import export; print(export.__name__, callable(export))"
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert "export True" in done.stdout, done.stderr
