"""Numbers that are left to the tool: the button in their place, and the value that it leads to."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.engine.recipe import recipes_of
from splinetools.engine.settings import Column
from splinetools.engine.tool import TOOLS
from splinetools.ui.auto import is_optional
from splinetools.ui.tools.extrude import ExtrudePanel
from tests.support import positions, select, update, vertices
from tests.tools.walk.walkers import FEET, character
from tests.ui import scenes
from tests.ui.layouts import drawn, fields

OPTIONAL = [
    (tool.name, name)
    for tool in TOOLS.values()
    for name, setting in tool.settings.declared.items()
    if setting.stored and is_optional(setting.item if isinstance(setting, Column) else setting)
]


def click(owner, setting, row=0, undo=False):
    with bpy.context.temp_override(splinetools_owner=owner):
        bpy.ops.splinetools.switch_auto("EXEC_DEFAULT", undo, key="1", setting=setting, row=row)
    update()


def test_no_panel_shows_the_number_that_stands_for_auto():
    scenes.everything(st)
    st.edit(bpy.data.objects["Car"], timing="DRIVE")
    seen = set()
    for _ in scenes.situations():
        for data, name in ((given["data"], given["property"]) for call, given in drawn() if call == "prop"):
            if type(data).__name__.startswith("SPLINETOOLS") and type(getattr(data, name)) in (int, float):
                assert getattr(data, name) >= data.bl_rna.properties[name].soft_min, name
                seen.add(name)
    assert seen >= {"count", "roll", "laps"}
    assert not seen & {"width", "grip", "start_speed", "time"}


def test_the_button_gives_way_to_a_field_and_comes_back():
    select(road := st.extrude(st.add_path(), "ROAD"))
    assert "width" not in fields(drawn(ExtrudePanel))
    click(road, "width")
    assert "width" in fields(drawn(ExtrudePanel))
    before = vertices(road)
    road.splinetools[0].extrude.width = 0.5
    update()
    assert np.ptp(vertices(road)[:, 1]) < np.ptp(before[:, 1]) - 0.4
    click(road, "width")
    assert st.settings_of(road)["width"] is None
    np.testing.assert_allclose(vertices(road), before, atol=1e-6)


@pytest.mark.parametrize(("tool", "name"), OPTIONAL)
def test_the_first_value_builds_and_no_drag_leads_back_to_auto(tool, name, tmp_path):
    (tmp_path / "lap.gpx").write_text(
        '<gpx><rte><rtept lat="0" lon="0"/><rtept lat="0" lon="0.001"/></rte></gpx>'
    )
    path, body = st.add_path(), scenes.cube()
    when = TOOLS[tool].settings.declared[name].when
    mode = {"timing": "WAYPOINTS"} if name == "arrivals" else {key: each[0] for key, each in when.items()}
    made = {
        "build_path": lambda: path,
        "import_path": lambda: st.import_path(tmp_path / "lap.gpx"),
        "bake_follow": lambda: (st.bake_follow(body, path, **mode), body)[1],
        "bake_walk": lambda: st.bake_walk(character(), path, feet=FEET, lands=[1, 14], lifts=[16, 3]),
        "extrude": lambda: st.extrude(path, **mode),
        "place": lambda: st.place(body, path),
        "carve": lambda: st.carve(scenes.land(), st.extrude(path, "ROAD")),
    }[tool]()
    if name == "frame_start":  # A new bake has the scene's first frame written in.
        st.edit(made, frame_start=None)
    if name in ("lands", "lifts"):
        st.edit(made, **{name: [st.settings_of(made)[name][0], None]})
    click(made, name, row=1)
    (recipe,) = recipes_of(made)
    assert recipe.problem == ""
    assert st.settings_of(made)[name] is not None

    setting, holder = recipe.tool.settings.declared[name], recipe.stored
    if isinstance(setting, Column):
        setting, holder = setting.item, getattr(holder, setting.table)[1]
    setattr(holder, setting.name, holder.bl_rna.properties[setting.name].soft_min)
    assert setting.read(holder) is not None


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("duration", {}),
        ("speed", {"duration": 2}),
        ("duration", {"speed": 4}),
        *((name, {"timing": "DRIVE"}) for name in ("top_speed", "grip", "acceleration", "braking")),
        *((name, {"timing": "DRIVE"}) for name in ("start_speed", "end_speed")),
        ("start_speed", {"timing": "COAST"}),
    ],
)
def test_a_follower_goes_on_as_it_did(name, given):
    bpy.context.scene.unit_settings.scale_length = 2
    st.bake_follow(car := scenes.cube(), st.add_path(), **given)
    before = positions(car, [10, 30, 45])
    click(car, name)
    assert st.settings_of(car)[name] is not None
    np.testing.assert_allclose(positions(car, [10, 30, 45]), before, atol=0.1)


@pytest.mark.parametrize("name", ["width", "thickness", "kerb_width", "kerb_height"])
def test_a_road_keeps_the_size_that_its_path_gave_it(name):
    road = st.extrude(st.build_path([(0, 0, 0), (50, 0, 0)], widths=[6, 6]), "ROAD")
    before = vertices(road)
    click(road, name)
    np.testing.assert_allclose(vertices(road), before, atol=1e-5)


def test_an_arrival_starts_at_the_frame_on_which_the_waypoint_is_passed():
    path = st.build_path([(0, 0, 0), (10, 0, 0), (20, 0, 0), (40, 0, 0)], kind="LINEAR")
    st.bake_follow(
        car := scenes.cube(), path, timing="WAYPOINTS", arrivals=[1, None, None, 51], holds=[0, 10, 0, 0]
    )
    passed = 1 + int(np.abs(positions(car, range(1, 52))[:, 0] - 20).argmin())
    click(car, "arrivals", row=2)
    assert list(st.settings_of(car)["arrivals"]) == [1, None, passed, 51]


def test_a_click_is_one_undo_step():
    st.extrude(st.add_path(), name="Pipe")
    solid = len(vertices(bpy.data.objects["Pipe"]))
    bpy.ops.ed.undo_push()
    click(bpy.data.objects["Pipe"], "thickness", undo=True)
    assert len(vertices(bpy.data.objects["Pipe"])) > solid
    bpy.ops.ed.undo()
    assert len(vertices(bpy.data.objects["Pipe"])) == solid


@pytest.mark.parametrize(("name", "row"), [("closed", 0), ("nothing", 0), ("widths", 4)])
def test_a_setting_without_auto_is_refused(name, row):
    with pytest.raises(RuntimeError, match="has no Auto"):
        click(st.add_path(), name, row)
