"""A road over real hills, with a hairpin, bridges, a tunnel, a guard rail, lamps and a fence."""

import json

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.batch.running import run_job
from splinetools.batch.saving import save_job
from splinetools.engine.recipe import recipes_of
from splinetools.samples.building import add_sample
from tests.export.reader import errors_in, has_validator
from tests.export.scenes import worst_gap
from tests.support import add_empties, select, shared_file, update, vertices
from tests.tools.carve.land import along, heights, tree_of
from tests.tools.extrude.helpers import instances

ROUTE = [
    (30, 330), (90, 250), (130, 190), (200, 165), (270, 160), (340, 175),
    (420, 200), (462, 170), (440, 135), (380, 118), (320, 95), (270, 50),
]  # fmt: skip
FIELD = [(50, 270, 60), (20, 230, 60), (60, 180, 60), (90, 190, 60)]
FENCE = {"at": "WAYPOINTS", "spacing": 2.5}
pytestmark = pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")


@pytest.fixture
def hills(tmp_path):
    rows = np.loadtxt(shared_file("terrain/bijou_gully.asc"), skiprows=5)[::-1] - 1670
    lines = [f"v {4.9887 * x} {z} {-4.9887 * y}" for (y, x), z in np.ndenumerate(rows)]
    firsts = (np.arange(76)[:, None] * 105 + np.arange(1, 105)).ravel()
    lines += [f"f {each} {each + 1} {each + 106} {each + 105}" for each in firsts]
    (tmp_path / "hills.obj").write_text("\n".join(["o Hills", *lines]))
    return tmp_path / "hills.obj"


def assert_sound():
    named = bpy.data.objects
    land, road = named["Hills"], named["Road"]
    assert not [each.problem for owner in named for each in recipes_of(owner) if each.problem]
    path, tree = st.read_path(st.settings_of(road)["path"]), tree_of(land)
    frames = path.frames(np.linspace(0.1, path.length - 0.1, 1500))
    for sideways in (-3.4, -1, 2, 3.4):  # Nothing stands on the lanes, in the tunnel too.
        points = frames.position + sideways * frames.right + (0, 0, 0.02)
        for start, step in zip(points.tolist(), np.diff(points, axis=0), strict=False):
            assert tree.ray_cast(start, step.tolist(), np.linalg.norm(step))[0] is None
    for name in ("Lamp Copies", "Post Copies", "Pillars"):
        feet = instances(named[name])[1][:, :3, 3]
        assert len(feet) > 10
        assert feet[:, 2] == pytest.approx(heights(land, feet), abs=0.01)
    assert len(vertices(named["Tunnels"]))
    covered = heights(land, along(path)) > along(path)[:, 2]
    assert 0 < covered.mean() < 0.1


def test_from_the_sidebar_and_on_to_an_engine_and_a_saved_job(hills, tmp_path):
    bpy.ops.wm.obj_import(filepath=str(hills))
    land, click = bpy.data.objects["Hills"], bpy.ops.splinetools
    select(land, *add_empties([(x, y, 60) for x, y in ROUTE]))
    click.build_path(max_grade=0.06, tangents="CENTRIPETAL")
    path = bpy.context.object
    click.extrude(profile="ROAD", width=7)
    road = bpy.context.object
    select(road, land)
    click.carve(bridge_height=5, tunnel_depth=7)
    with bpy.context.temp_override(splinetools_owner=land):
        click.add_pillars(key="1")
        click.line_tunnels(key="1")
    select(path)
    click.extrude(
        profile="SQUARE", width=0.1, offset=(3.6, 0.6), material=bpy.data.materials.new("Steel").name
    )
    select(land, road, add_sample("LAMP", "Lamp"))
    click.place(spacing=20, offset=(4.4, 0, 0))
    select(land, *add_empties(FIELD, "Corner"))
    click.build_path(kind="LINEAR", closed=True)
    field = bpy.context.object
    for kind, mode in (("POST", "INSTANCES"), ("FENCE", "SPANS")):
        select(field, add_sample(kind, kind.title()), land)
        click.place(mode=mode, **FENCE)
    assert_sound()
    st.waypoints_of(path)[4].location.y += 12
    update()
    assert_sound()

    assert worst_gap(tmp_path / "hills.glb", frames=(1,)) < 1e-3
    assert not has_validator() or errors_in(tmp_path / "hills.glb") == []
    carved = vertices(land)
    save_job(tmp_path / "saved.toml")
    bpy.ops.wm.read_homefile(use_empty=True)
    run_job(tmp_path / "saved.toml")
    assert_sound()
    assert vertices(bpy.data.objects["Hills"]) == pytest.approx(carved, abs=1e-3)
    assert bpy.data.objects["Extrusion"].data.materials[0].name == "Steel"


def test_from_a_job(hills, tmp_path):
    def step(tool, **values):
        return {"tool": tool, **values}

    on_hills = {"ground": "Hills", "upright": True}
    on_bridges = {"ground": "Hills", "stretch": True, "only": "BRIDGES"}
    steps = [
        step("import_model", file=hills.name, name="Model"),
        step("build_path", waypoints=[(*each, 60) for each in ROUTE], ground="Hills", max_grade=0.06),
        step("extrude", path="Path", profile="ROAD", width=7),
        step("carve", ground="Hills", road="Road", bridge_height=5, tunnel_depth=7),
        *(step("add_object", kind=kind) for kind in ("PILLAR", "LAMP", "POST", "FENCE")),
        step("place", object="Pillar", path="Path", name="Pillars", spacing=12, **on_bridges),
        step("extrude", path="Path", profile="TUNNEL", only="TUNNELS", name="Tunnels"),
        step("extrude", path="Path", profile="SQUARE", width=0.1, offset=[3.6, 0.6]),
        step("place", object="Lamp", path="Path", spacing=20, offset=[4.4, 0, 0], only="GROUND", **on_hills),
        step("build_path", waypoints=FIELD, kind="LINEAR", closed=True, name="Field"),
        step("place", object="Post", path="Field", **FENCE, **on_hills),
        step("place", object="Fence", path="Field", mode="SPANS", **FENCE, **on_hills),
    ]  # fmt: skip
    (tmp_path / "job.json").write_text(json.dumps({"version": 2, "step": steps}))
    run_job(tmp_path / "job.json")
    assert_sound()
