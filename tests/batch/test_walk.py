import bpy
import pytest

from tests.tools.walk.walkers import feet_of


def test_a_job_walks_a_character_and_reports_its_slide_and_sinking(job, cli):
    file = job(
        {"tool": "add_object", "kind": "CHARACTER", "name": "Hero"},
        {"tool": "build_path", "waypoints": [[0, 0, 0], [2, 1, 0], [4, 0, 0]], "name": "Way"},
        {"tool": "bake_walk", "armature": "Hero", "path": "Way", "cycle": "Hero Walk", "holds": [0, 9, 0]},
    )
    outcome = cli("run", file, "--out", "walk.blend", "--report", "report.json")
    assert outcome.status == 0, outcome.err
    (found,) = (each["figures"] for each in outcome.report["runs"][0]["steps"] if each["tool"] == "bake_walk")
    assert (found["slide"], found["sinking"]) == pytest.approx((0, 0), abs=1e-4)
    assert found["frame_end"] == bpy.context.scene.frame_end
    feet_of(bpy.data.objects["Hero"]).check()
