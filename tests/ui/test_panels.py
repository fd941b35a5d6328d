import blf
import bpy
import pytest

import splinetools as st
from splinetools import ui
from splinetools.engine.settings import Column, Flag
from splinetools.engine.tool import TOOLS
from splinetools.ui import menus
from splinetools.ui.operators import CommandOperator
from splinetools.ui.panels import ToolPanel
from splinetools.ui.tools.extrude import ExtrudePanel
from splinetools.ui.tools.follow import FollowPanel
from splinetools.ui.tools.ocean import OceanPanel
from splinetools.ui.tools.path import PathPanel
from splinetools.ui.tools.rig import RigPanel
from tests.support import select, snapshot, update
from tests.ui import scenes
from tests.ui.layouts import buttons, drawn, fields, words


def draw_in_every_situation():
    for situation in scenes.situations():
        assert drawn(), situation


def test_panels_draw_on_any_selection_in_any_mode_and_change_nothing():
    scenes.everything(st)
    before = snapshot()
    draw_in_every_situation()
    assert snapshot() == before


def test_panels_draw_on_linked_data(tmp_path):
    scenes.everything(st)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (library, wanted):
        wanted.objects = library.objects
    for each in wanted.objects:
        bpy.context.scene.collection.objects.link(each)
    update()
    draw_in_every_situation()
    select(bpy.data.objects["Road"])
    assert "linked from another file" in words(drawn(ExtrudePanel))


def test_panels_draw_after_inputs_were_deleted():
    scenes.everything(st)
    bpy.data.objects["Sea"].modifiers.clear()
    bpy.data.objects["Rig"].pose.bones["head"].constraints.remove(
        bpy.data.objects["Rig"].pose.bones["head"].constraints[0]
    )
    bpy.data.batch_remove(
        [bpy.data.objects[name] for name in ("Mark.1", "Mark.2", "Mark.9", "Reach", "Post")]
    )
    assert drawn()  # Before the handler has seen it, and after.
    update()
    draw_in_every_situation()


def test_a_waypoint_shows_its_path_and_its_own_row():
    marks = scenes.empties()
    path = st.build_path(marks, name="Track", rolls=[0, 0, 0.5, 0])
    select(marks[2])
    calls = drawn(PathPanel)
    assert "Track" in words(calls)
    assert [given["data"].roll for _, given in calls if given.get("property") == "roll"] == [0.5]
    assert bpy.context.window_manager.splinetools_waypoint == 2

    select(path)
    bpy.context.window_manager.splinetools_waypoint = 1
    assert bpy.context.selected_objects == [marks[1]]


def test_only_the_settings_that_apply_are_shown():
    select(road := st.extrude(st.add_path(), "ROAD"))
    assert "kerbs" in fields(drawn(ExtrudePanel))
    assert "sides" not in fields(drawn(ExtrudePanel))
    st.edit(road, profile="CIRCLE")
    assert "sides" in fields(drawn(ExtrudePanel))


def test_a_timings_own_fields_come_straight_after_it():
    st.bake_follow(car := scenes.cube(), st.add_path(), timing="COAST")
    select(car)
    shown = fields(drawn(FollowPanel))
    assert shown[shown.index("timing") :][:3] == ["timing", "friction", "rotation"]


def test_sub_panels_keep_their_order_in_every_mode():
    select(made := st.extrude(st.add_path()))
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.1)
    orders = []
    for profile in ("ROAD", bpy.context.object):
        st.edit(made, profile=profile)
        select(made)
        orders.append([given["idname"] for function, given in drawn(ExtrudePanel) if function == "panel"])
    assert len(orders[0]) == 5
    assert orders[0] == orders[1]


def test_the_picked_bones_rig_is_listed_first():
    select(rig := scenes.character())
    st.add_ik(rig, "hand")
    st.add_gaze(rig, "head", axis="Z")
    for bone, first, second in (("head", "Gaze: head", "IK: hand"), ("hand", "IK: hand", "Gaze: head")):
        rig.data.bones.active = rig.data.bones[bone]
        shown = words(drawn(RigPanel))
        assert shown.index(first) < shown.index(second)


def test_an_empty_scene_offers_a_first_click_for_paths_rigs_and_water():
    for panel, name in ((PathPanel, "add_path"), (RigPanel, "add_character"), (OceanPanel, "add_ocean")):
        names = [each.removeprefix("splinetools.") for each in buttons(drawn(panel))]
        assert next(each for each in names if getattr(bpy.ops.splinetools, each).poll()) == name
    assert buttons(drawn(PathPanel))[0] == "splinetools.add_path"


@pytest.mark.parametrize("name", ["build_path", "bake_follow", "place", "add_gaze", "add_float"])
def test_a_button_is_greyed_out_by_the_selection_and_not_only_by_its_poll(name):
    """A poll passes while the operator's redo panel is up."""
    select(st.add_path())
    calls = [given for _, given in drawn()]
    first = next(at for at, given in enumerate(calls) if given.get("operator") == f"splinetools.{name}")
    assert calls[first - 1] == {"enabled": False}


def test_search_finds_every_button_of_the_empty_sidebar():
    """It goes through the menus. Import and Export are in Blender's own."""
    panels = [each for each in ui.CLASSES if issubclass(each, bpy.types.Panel)]
    assert set(buttons(drawn(*panels))) - set(buttons(drawn(*menus.CLASSES))) == {
        "splinetools.import_path",
        "splinetools.export",
    }


def test_the_oceans_fields_are_its_modifiers_inputs():
    select(sea := st.add_ocean(resolution=32, height=1.25))
    (height,) = (given for _, given in drawn(OceanPanel) if given.get("text") == "Height")
    assert height["data"].path_resolve(height["property"]) == 1.25
    st.edit(sea, mode="CLASSIC")
    assert "Frequency" in words(drawn(OceanPanel))
    assert "Choppiness" not in words(drawn(OceanPanel))


def test_a_result_says_that_it_is_out_of_date_or_was_repaired():
    marks = scenes.empties()
    select(path := st.build_path(marks))
    road = st.extrude(path)
    assert "Out of date" not in words(drawn())
    marks[1].location = marks[0].location
    update()
    assert "repeating" in words(drawn(PathPanel))
    bpy.data.objects.remove(path)
    select(road)
    assert "Out of date" in words(drawn(ExtrudePanel))


def test_a_limbs_target_shows_its_distance_and_when_it_is_out_of_reach():
    select(target := st.add_ik(scenes.character(), "hand"))
    assert "Out of reach" not in words(drawn(RigPanel))
    target.location = (0.2, -3, 1.45)
    update()
    assert "To Target 3 m Out of reach" in " ".join(words(drawn(RigPanel)).split())


def declared_settings():
    commands = [each.command for each in ui.CLASSES if issubclass(each, CommandOperator)]
    for settings in {each.settings for each in (*commands, *TOOLS.values())}:
        for setting in settings.declared.values():
            if setting.shown or isinstance(setting, Column):
                yield setting.item if isinstance(setting, Column) else setting


def test_no_label_is_cut_off_at_the_default_width():
    """The room is that in a sub-panel of a sidebar 280 pixels wide, beside a field and beside a tick box."""
    blf.size(0, 11)
    too_long = {
        setting.title
        for setting in declared_settings()
        if blf.dimensions(0, setting.title)[0] > (110 if isinstance(setting, Flag) else 84)
    }
    assert not too_long


@pytest.mark.parametrize("operator", [each for each in ui.CLASSES if issubclass(each, bpy.types.Operator)])
def test_every_button_and_its_fields_have_tooltips(operator):
    described = getattr(bpy.ops.splinetools, operator.bl_idname.split(".")[1]).get_rna_type()
    assert described.description
    assert not [each.identifier for each in described.properties[1:] if not each.description]


def test_every_stored_setting_has_a_tooltip():
    recipe = bpy.types.Object.bl_rna.properties["splinetools"].fixed_type
    groups = [recipe.properties[name].fixed_type for name in TOOLS]
    groups += [each.fixed_type for group in groups for each in group.properties if each.type == "COLLECTION"]
    own = [
        each for group in groups for each in group.properties if each.is_runtime and each.type != "COLLECTION"
    ]
    assert len(own) > 50
    assert not [each.identifier for each in own if not each.description]


def shown_panels():
    panels = (each for each in ui.CLASSES if issubclass(each, ToolPanel))
    return [each.bl_label for each in panels if each.poll(bpy.context)]


def test_the_panel_that_fits_the_selection_comes_first_and_each_is_shown_once():
    scenes.everything(st)
    select()
    usual = shown_panels()
    for names, first in (
        (["Track"], "Path"),
        (["Road"], "Extrude"),
        (["Car"], "Follow"),
        (["Track", "Post"], "Follow"),
        (["Land"], "Ground"),
        (["Boat"], "Ocean"),
    ):
        select(*(bpy.data.objects[each] for each in names))
        assert shown_panels()[0] == first
        assert sorted(shown_panels()) == sorted(usual)


def test_a_waypoint_lists_what_is_on_its_path_and_its_deletion_keeps_the_list():
    scenes.everything(st)
    select(bpy.data.objects["Mark.9"])
    selecting = [
        given["text"] for _, given in drawn(PathPanel) if "select_object" in given.get("operator", "")
    ]
    assert selecting == ["Car", "Posts", "Road"]
    bpy.ops.object.delete()
    update()
    assert "template_list" in [call for call, _ in drawn(PathPanel)]
