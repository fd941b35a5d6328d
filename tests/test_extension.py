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


AFTER_ANOTHER_ADD_ON = """
import bpy, splinetools
splinetools.register()
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_basic_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.preferences.addon_disable(module="rigify")
"""


@pytest.mark.parametrize(
    "script", ["import splinetools.api", "import splinetools; splinetools.register()", AFTER_ANOTHER_ADD_ON]
)
def test_python_exits_cleanly_after_using_the_package(script):
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, timeout=120).returncode == 0
