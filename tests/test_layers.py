"""Imports are relative and go one way: each layer uses only those before it."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "splinetools"
LAYERS = ("core", "blender", "engine", "tools", "exporting", "samples", "batch", "ui")
MAY_IMPORT = {layer: set(LAYERS[: index + 1]) for index, layer in enumerate(LAYERS)}
MAY_IMPORT["batch"] |= {"api", "register"}
BUILT_ON = {"ocean": {"extrude"}, "carve": {"extrude"}, "walk": {"follow"}}  # A river is water on a ribbon.


def imports(file):
    """Each as a dotted name, and whether it was written as a relative one."""
    package = file.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name.split("."), False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from (([*start, *module, alias.name], node.level > 0) for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    wrong = [
        f"{file.relative_to(ROOT)} imports {'.'.join(name)}"
        for file in (PACKAGE / layer).rglob("*.py")
        for name, is_relative in imports(file)
        if name[0] == "splinetools" and not (is_relative and name[1] in MAY_IMPORT[layer])
    ]
    assert wrong == []


def test_a_tool_uses_only_the_path_the_subjects_and_the_tools_that_it_is_built_on():
    wrong = [
        f"{file.relative_to(ROOT)} imports {'.'.join(name)}"
        for file in PACKAGE.glob("tools/*/*.py")
        for name, _ in imports(file)
        if name[:2] == ["splinetools", "tools"]
        and name[2] not in {"path", "subjects", file.parent.name, *BUILT_ON.get(file.parent.name, ())}
    ]
    assert wrong == []


def test_the_core_needs_no_blender():
    modules = [
        ".".join(file.relative_to(ROOT).with_suffix("").parts) for file in PACKAGE.glob("core/**/*.py")
    ]
    program = f"import sys, {', '.join(modules)}; print(sys.modules.keys() & {{'bpy', 'mathutils'}})"
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr


def test_the_tools_never_read_the_selection():
    readers = ("selected_objects", "active_object", "selected_pose_bones", "active_pose_bone")
    sources = {
        file: file.read_text(encoding="utf-8")
        for layer in LAYERS[:4]
        for file in (PACKAGE / layer).rglob("*.py")
    }
    assert [
        (name, word) for name, text in sources.items() for word in readers if f"context.{word}" in text
    ] == []
