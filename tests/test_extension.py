"""The zip, as Blender sees it."""

import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import bpy
import pytest

from tests.support import ROOT

INSTALL = """
import sys, bpy
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
from bl_ext.user_default import splinetools as st
assert "splinetools" not in sys.modules
"""


def build_zip(folder):
    command = [sys.executable, ROOT / "scripts" / "build_extension.py", "--out", folder]
    return Path(subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip())


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return build_zip(tmp_path_factory.mktemp("dist"))


def run_installed(archive, folder, script):
    """Runs the script in a Blender with a new profile, into which the zip has been installed."""
    done = subprocess.run(
        [sys.executable, "-I", "-c", f"{INSTALL}{script}\nprint('REACHED THE END')", archive],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(folder)},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "REACHED THE END" in done.stdout, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert done.returncode == 0


def test_the_extension_and_the_package_have_one_version(archive):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert archive.name == f"splinetools-{version}.zip"


def test_the_zip_holds_the_whole_package_and_no_litter(archive):
    names = set(zipfile.ZipFile(archive).namelist())
    package = ROOT / "splinetools"
    sources = {
        file.relative_to(package).as_posix() for kind in ("*.py", "*.toml") for file in package.rglob(kind)
    }
    assert sources | {"blender_manifest.toml", "LICENSE"} <= names
    assert not [name for name in names if name.endswith(".pyc")]


def test_blender_validates_the_zip(archive):
    scripts = Path(bpy.utils.system_resource("SCRIPTS"))
    validator = scripts / "addons_core" / "bl_pkg" / "cli" / "blender_ext.py"
    done = subprocess.run([sys.executable, validator, "validate", archive], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Success" in done.stdout


def test_the_zip_installs_and_works(archive, tmp_path):
    script = """
rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
bpy.context.scene.collection.objects.link(rig)
bpy.context.view_layer.objects.active = rig
bpy.ops.object.mode_set(mode="EDIT")
rig.data.edit_bones.new("Head").tail = (0, 0, 1)
bpy.ops.object.mode_set(mode="OBJECT")
assert st.add_gaze(rig, "Head", axis="Z").type == "EMPTY"
"""
    run_installed(archive, tmp_path, script)


EXPORT_UNFROZEN = """
import itertools
from mathutils import Vector

def at(frame):
    bpy.context.scene.frame_set(frame)
    (rig,) = (each for each in bpy.context.scene.objects if each.type == "ARMATURE")
    bones = set(rig.data.bones.keys()) - {"Armature"}  # 4.2 makes a bone of any flattened armature.
    return sorted(bones), rig.matrix_world @ rig.pose.bones["hand"].head

# Each set of options, and whether the exporter can then do without the helpers.
OPTIONS = [
    ({}, True),
    ({"export_armature_object_remove": True}, True),
    ({"export_hierarchy_flatten_bones": True}, True),
    ({"export_force_sampling": False, "export_animation_mode": "SCENE"}, True),
    ({"export_force_sampling": False}, False),
    ({"export_leaf_bone": True}, False),
]
for (options, is_clean), helpers_are_keyed in itertools.product(OPTIONS, (True, False)):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    above = rig.data.edit_bones[0]
    tails = {"arm": (1, 0.1, 1), "forearm": (2, 0, 1), "hand": (2.2, 0, 1), "socket": (3, 0, 1)}
    for name, tail in tails.items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent, bone.use_deform = above.tail, tail, above, name != "socket"
        above = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    names = sorted(rig.data.bones.keys())
    st.add_ik(rig, "hand").location = (1, 1, 1)
    st.add_gaze(rig, "Bone", axis="Z", influence=0)  # On a root bone, its helpers are roots too.
    for frame in (1, 10):
        rig.pose.bones["Bone"].location.x = frame / 50
        for bone in rig.pose.bones:
            if helpers_are_keyed or bone.name in names:
                bone.keyframe_insert("location", frame=frame)
    bpy.ops.export_scene.gltf(filepath="rig.glb", **options)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath="rig.glb")
    bones, hand = at(5)
    assert set(names) <= set(bones), bones
    if is_clean:
        assert bones == names, (options, bones)
        assert (hand - Vector((1, 1, 1))).length < 1e-4, (options, hand)
"""


def test_a_gltf_export_leaves_out_the_helper_bones_of_a_rig_that_is_not_frozen(archive, tmp_path):
    run_installed(archive, tmp_path, EXPORT_UNFROZEN)


AFTER_ANOTHER_ADD_ON = """
import bpy, splinetools
splinetools.register()
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_basic_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.preferences.addon_disable(module="rigify")
"""


@pytest.mark.parametrize(
    "script",
    [
        "import splinetools.api",
        "import splinetools; splinetools.register()",
        "import bpy, splinetools; bpy.app.binary_path = '/opt/blender/blender'; splinetools.register()",
        AFTER_ANOTHER_ADD_ON,
    ],
)
def test_python_exits_cleanly_after_using_the_package(script):
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, timeout=120).returncode == 0
