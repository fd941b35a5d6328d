"""Updating the add-on rebuilds nothing, and loses nothing."""

import subprocess
import sys

import bpy
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.keys import fcurves_of
from splinetools.engine.recipe import recipes_of
from splinetools.engine.settings import number
from splinetools.engine.store import FORMAT_VERSION
from splinetools.tools.extrude.extrusion import EXTRUDE
from splinetools.tools.extrude.settings import Extrude
from splinetools.tools.follow import FOLLOW
from tests.engine.scenes import builds, lap, problems, reopen, save
from tests.faults.state import orphans
from tests.support import ROOT, positions, update, vertices

FIRST_RELEASE = ROOT / "tests/released/format_1.blend"


def edited_without_the_add_on(script, tmp_path):
    """The first release's file, still in its format, after the script has run on it."""
    file = tmp_path / "edited.blend"
    program = (
        f"import bpy\nbpy.ops.wm.open_mainfile(filepath={str(FIRST_RELEASE)!r})\nobjects = bpy.data.objects\n"
        "def fcurves(each):\n"
        "    action = each.animation_data.action\n"
        "    return getattr(action, 'fcurves', None) or action.layers[0].strips[0].channelbags[0].fcurves\n"
        f"{script}\nbpy.ops.wm.save_as_mainfile(filepath={str(file)!r})"
    )
    subprocess.run([sys.executable, "-I", "-c", program], capture_output=True, timeout=120)
    return file


@pytest.mark.parametrize("file", [FIRST_RELEASE, ROOT / "demo.blend"], ids=lambda file: file.stem)
def test_opening_rebuilds_nothing_and_marks_nothing(file, tmp_path):
    with builds() as built:
        reopen(file)
        reopen(save(tmp_path / "again.blend"))
    assert (built, problems()) == ([], {})
    assert {item.version for each in bpy.data.objects for item in each.splinetools} == {FORMAT_VERSION}


def test_a_stored_timetable_is_neither_shifted_nor_scaled(tmp_path):
    script = (
        "follow = objects['Car']['splinetools'][0]['bake_follow']\n"
        "follow['timing'], follow['speed_up'], follow['duration'] = 2, 3.0, 9.0\n"
        "follow['timetable'] = [{'arrival': each} for each in (10, 20, 30, 40, 50, 60)]"
    )
    if bpy.app.version >= (5, 0):
        pytest.skip("Blender 5 does not show an add-on's properties while that is off")
    reopen(edited_without_the_add_on(script, tmp_path))
    st.rebuild(car := bpy.data.objects["Car"])
    assert FOLLOW.figures(recipes_of(car)[0])["frame_start"] == 10
    assert (
        st.settings_of(car).items()
        >= {"duration": None, "speed_up": 1, "arrivals": (10, 20, 30, 40, 50, 60)}.items()
    )


def test_a_new_setting_rebuilds_nothing(tmp_path, monkeypatch):
    class Later(Extrude):
        novelty: float = number(3.0, "What a later release adds")

    lap()
    file = save(tmp_path / "shot.blend")
    st.unregister()
    try:
        monkeypatch.setattr(EXTRUDE, "settings", Later)
        st.register()
        with builds() as built:
            assert st.settings_of(reopen(file)["Road"])["novelty"] == 3
        assert (built, problems()) == ([], {})
    finally:
        st.unregister()


def test_edits_by_hand_in_an_old_file_stay_and_are_still_known_as_such(tmp_path):
    script = (
        "objects['Road'].data.vertices[0].co.z = 30\n"
        "for key in (key for fcurve in fcurves(objects['Trailer']) for key in fcurve.keyframe_points):\n"
        "    key.co.x += 100\n"
        "objects['Sea'].modifiers[0].node_group.interface.items_tree['Height'].name = 'Swell'\n"
        "objects['Road'].data.materials[0].diffuse_color = (1, 0, 0, 1)"
    )
    objects = reopen(edited_without_the_add_on(script, tmp_path))
    assert problems() == {}
    assert st.settings_of(objects["Sea"])["height"] == pytest.approx(0.4)
    objects["Point 0"].location.z = 5
    update()
    assert problems().keys() == {"Road", "Car"}
    assert vertices(objects["Road"])[0, 2] == 30
    st.remove(objects["Car"])
    assert fcurves_of(objects["Trailer"]) == []
    st.remove(objects["Road"])
    assert "Road" in bpy.data.materials
    assert "Kerb" not in bpy.data.materials


def test_an_old_file_whose_path_was_edited_without_the_add_on_catches_up(tmp_path):
    objects = reopen(edited_without_the_add_on("objects['Point 0'].location.z = 40", tmp_path))
    assert vertices(objects["Road"])[:, 2].max() == pytest.approx(40, abs=1)
    assert_allclose(positions(objects["Car"], [1])[0, 2], 40, atol=1e-3)


def test_removing_all_results_from_an_old_file_leaves_nothing_behind():
    objects = reopen(FIRST_RELEASE)
    before = orphans()
    while holder := next((each for each in objects if recipes_of(each) and each.type != "CURVE"), None):
        st.remove(holder)
    assert orphans() <= before
    assert [*bpy.data.node_groups, *bpy.data.materials] == []
    # Blender 5 would keep the old file's recipes as custom properties, beside its own copy.
    assert [each.name for each in objects if each.type != "CURVE" and "splinetools" in each] == []
