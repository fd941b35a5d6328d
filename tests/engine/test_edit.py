"""`object` is both the result that `edit` changes and a setting of a placement."""

import json

import bpy
import pytest

import splinetools as st
from splinetools.batch.cli import main
from tests.faults.stage import add_mesh
from tests.support import snapshot, vertices
from tests.tools.extrude.helpers import box


@pytest.fixture
def rail():
    """Half a unit high, beside a wall that is three high."""
    box((1, 1, 3), "Wall")
    path = st.build_path([(0, 0, 0), (9, 0, 0)], name="Line")
    return st.place(add_mesh("Block"), path, mode="BEND", name="Rail")


def height_of(name):
    heights = vertices(bpy.data.objects[name])[:, 2]
    return heights.max() - heights.min()


def test_a_placement_takes_another_object(rail):
    st.edit(rail, object="Wall")
    assert height_of("Rail") == pytest.approx(3)


def test_the_result_may_be_given_by_keyword(rail):
    st.edit(object=rail, tool="place", count=3)
    assert st.settings_of(rail)["count"] == 3
    with pytest.raises(st.SplineToolsError, match="object: it is missing"):
        st.edit(count=3)


def test_a_result_is_not_moved_to_another_object(rail):
    car = st.bake_follow(add_mesh("Car"), "Line")
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match="cannot move to another object"):
        st.edit(car, object="Wall")
    assert snapshot() == before


def test_a_job_gives_a_placement_another_object(rail, tmp_path):
    job, before, after = (tmp_path / name for name in ("job.json", "before.blend", "after.blend"))
    job.write_text(json.dumps({"step": [{"tool": "edit", "object": "Rail", "settings": {"object": "Wall"}}]}))
    bpy.ops.wm.save_as_mainfile(filepath=str(before))
    assert main(["run", str(job), "--blend", str(before), "--out", str(after)]) == 0
    bpy.ops.wm.open_mainfile(filepath=str(after))
    assert height_of("Rail") == pytest.approx(3)
