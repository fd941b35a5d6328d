"""What becomes of a result when its library is changed, or cannot be found."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.engine.scenes import P, aim_error, builds, camera_on, problems, reopen, save
from tests.engine.test_libraries import link, publish, shown
from tests.faults.stage import add_mesh
from tests.support import add_object, evaluated, matrices, positions, run_without_addon, update, vertices
from tests.tools.carve.land import terrain
from tests.tools.follow.shots import camera, optics
from tests.tools.follow.vehicles import car

TABLE = {"timing": "WAYPOINTS", "arrivals": [1, 30, 60, 80, 100], "holds": [0, 10, 0, 0, 0]}
LINKED_OR_NOT = pytest.mark.parametrize("override", [False, "EDITABLE"])


@contextmanager
def editing(library):
    """Saves the open file, has the library edited, and opens that file again."""
    shot = save(library.with_name("shot.blend"))
    reopen(library)
    yield shown()
    for each in list((root := bpy.context.scene.collection).objects):
        bpy.data.collections["Asset"].objects.link(each)
        root.objects.unlink(each)
    update()
    save(library)
    reopen(shot)


def assert_is_at(body, places):
    assert_allclose(positions(shown()[body], list(places)), list(places.values()), atol=1e-4)


@pytest.mark.parametrize("role", ["target", "parent", "constraint", "waypoint"])
@pytest.mark.parametrize("loss", ["renamed", "offline"])
def test_what_reads_a_missing_object_stays_as_it_is_until_that_is_back(tmp_path, role, loss):
    add_object("Thing", location=(20, 20, 4))
    library = publish(tmp_path / "library.blend")
    thing, subject = link(library)["Thing"], add_object("Subject", location=(1, 2, 0))
    subject.parent = thing if role == "parent" else None
    if role == "constraint":
        subject.constraints.new("COPY_LOCATION").target = thing
    if role == "waypoint":
        path = st.build_path([add_object("First"), thing, add_object("Last", location=(50, 20, 0))])
        st.extrude(path, name="Road")
        st.bake_follow(camera(), path, timing="WAYPOINTS", arrivals=[1, 13, 25])
    else:
        camera_on(thing if role == "target" else subject)

    def state():
        road = vertices(shown()["Road"]).ravel() if role == "waypoint" else []
        return np.append(matrices(shown()["Camera"], [1, 13, 25]), road)

    poses, shot = matrices(shown()["Camera"], [1, 13, 25]), save(tmp_path / "shot.blend")
    before, whole = state(), library.read_bytes()
    if loss == "renamed":
        reopen(library)["Thing"].name = "Other"
        save(library)
    else:
        library.unlink()
    with builds() as built:
        reopen(shot)
        assert_allclose(matrices(shown()["Camera"], [1, 13, 25]), poses)
        assert '"Thing"' in problems()["Camera"]
        assert ("that name again" if loss == "renamed" else "Put that file back") in problems()["Camera"]
        with pytest.raises(st.SplineToolsError, match='needs "Thing"'):
            st.rebuild(shown()["Camera"])
        save(shot)
        library.write_bytes(whole)
        reopen(shot)
    assert (built, problems()) == ([], {})
    assert_allclose(state(), before)


def test_a_missing_target_can_be_replaced_and_its_follower_removed(tmp_path):
    add_object("Thing", location=(20, 20, 4))
    library = publish(tmp_path / "library.blend")
    thing = link(library)["Thing"]
    camera_on(thing), camera_on(thing, "Second")
    with editing(library) as there:
        there["Thing"].name = "Other"
    st.edit(shown()["Camera"], target=shown()["Other"])
    st.remove(shown()["Second"])
    assert aim_error(shown()["Camera"], shown()["Other"]) < 0.01
    assert problems() == {}


def test_a_follower_names_the_missing_ground_of_its_path(tmp_path):
    terrain(lambda x, y: 5 * np.sin(x / 9)).name = "Hills"
    library = publish(tmp_path / "library.blend")
    st.bake_follow(add_mesh("Car"), st.build_path(P, name="P", ground=link(library)["Hills"]))
    before = positions(shown()["Car"], [9, 30])
    with editing(library) as there:
        there["Hills"].name = "Land"
    assert_allclose(positions(shown()["Car"], [9, 30]), before)
    assert all('needs "Hills"' in problems()[name] for name in ("P", "Car"))


def timetabled(tmp_path, override):
    st.build_path(P, name="P")
    library = publish(tmp_path / "library.blend")
    st.bake_follow(add_mesh("Car"), link(library, override)["P"], **TABLE)
    return library


@LINKED_OR_NOT
def test_a_waypoint_that_its_library_renames_keeps_its_arrival_and_hold(tmp_path, override):
    library = timetabled(tmp_path, override)
    with editing(library) as there:
        there["P 2"].name = "Stop"
    assert_is_at("Car", {30: P[1], 40: P[1], 60: P[2]})
    with editing(library) as there:
        there["Stop"].location.z = 5
        there["P 3"].name = "Bridge"
        there["P 5"].location.z = 2
        st.add_waypoints(there["P"], [(10, 10, 0)], index=0)
    assert_is_at("Car", {30: (20, 15, 5), 40: (20, 15, 5), 60: P[2], 80: P[3], 100: (80, 0, 2)})
    assert problems() == {}


@LINKED_OR_NOT
def test_a_waypoint_that_its_library_removes_is_got_past(tmp_path, override):
    with editing(timetabled(tmp_path, override)) as there:
        st.remove_waypoint(there["P"], 1)
        st.add_waypoints(there["P"], [(70, -5, 0)], index=2)
    assert st.settings_of(shown()["Car"])["arrivals"] == (1, 60, 80, None, 100)
    assert_is_at("Car", {60: P[2], 80: P[3], 100: P[4]})
    assert problems() == {}


@LINKED_OR_NOT
def test_a_waypoint_with_a_new_name_and_place_waits_for_the_user(tmp_path, override):
    with editing(timetabled(tmp_path, override)) as there:
        there["P 2"].location.z, there["P 2"].name = 5, "Stop"
    reopen(save(tmp_path / "shot.blend"))
    assert_is_at("Car", {30: P[1], 40: P[1]})
    assert 'unclear which waypoint was "P 2"' in problems()["Car"]
    recipes_of(shown()["Car"])[0].stored.timetable[4].arrival = 110
    update()
    assert_is_at("Car", {30: (20, 15, 5), 40: (20, 15, 5), 110: P[4]})
    assert problems() == {}


@pytest.mark.parametrize("kind", ["EDITABLE", "SYSTEM"])
def test_an_overrides_frames_stay_on_their_waypoints(tmp_path, kind):
    st.bake_follow(add_mesh("Car"), st.build_path(P, name="P"), **TABLE)
    library = publish(tmp_path / "library.blend")
    st.edit(link(library, kind)["Car"], arrivals=[1, 20, 60, 90, 100])
    with editing(library) as there:
        st.add_waypoints(there["P"], [(10, 10, 0)], index=0)
        st.edit(there["Car"], arrivals=[1, 12, 30, 65, 80, 120])
    assert_is_at("Car", {12: (10, 10, 0), 20: P[1], 30: P[1], 65: P[2], 90: P[3], 120: P[4]})
    with editing(library) as there:
        st.remove_waypoint(there["P"], 2)
        there["P 4"].name = "Bridge"
    assert_is_at("Car", {12: (10, 10, 0), 65: P[2], 90: P[3], 120: P[4]})
    with builds() as built:
        reopen(save(tmp_path / "shot.blend"))
    assert (built, problems()) == ([], {})


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_an_override_with_no_frames_of_its_own_takes_the_librarys(tmp_path, is_rebuilt):
    st.bake_follow(add_mesh("Car"), st.build_path(P, name="P"), **TABLE)
    library = publish(tmp_path / "library.blend")
    link(library, "EDITABLE")
    if is_rebuilt:
        st.edit(shown()["Car"], bank=0.1)
    for count in (1, 2):
        with editing(library) as there:
            st.add_waypoints(there["P"], [(10 / count, 10 / count, 0)], index=0)
        assert_is_at("Car", {30: P[1], 40: P[1], 60: P[2], 80: P[3], 100: P[4]})
        assert problems() == {}


def test_an_overridden_paths_rows_stay_with_their_waypoints(tmp_path):
    st.bake_follow(add_mesh("Car"), st.build_path(P, name="P"), **TABLE)
    library = publish(tmp_path / "library.blend")
    st.edit(link(library, "EDITABLE")["P"], rolls=[0, 0.5, 0, 0, 0])
    st.add_waypoints(shown()["P"], [add_object("Ours", location=(50, -9, 0))], index=2)
    with editing(library) as there:
        st.add_waypoints(there["P"], [add_object("Theirs", location=(10, 10, 0))], index=0)
        st.remove_waypoint(there["P"], 4)
    for _ in range(2):
        settings = st.settings_of(shown()["P"])
        places = [positions(each, [1])[0] for each in settings["waypoints"]]
        assert_allclose(places, [P[0], (10, 10, 0), P[1], P[2], (50, -9, 0), P[4]])
        assert settings["rolls"] == (0, 0, 0.5, 0, 0, 0)
        assert_is_at("Car", {30: P[1], 40: P[1], 60: P[2], 100: P[4]})
        assert problems() == {}
        reopen(save(tmp_path / "shot.blend"))


def switching(tmp_path, **settings):
    body = st.bake_follow(camera(), st.build_path(P, name="P"), **TABLE | settings)
    for name, frame, place in (("A", 50, (3, 40, 0)), ("B", 80, (50, -40, 9))):
        st.switch_target(body, add_object(name, location=place), frame, 0)
    library = publish(tmp_path / "library.blend")
    link(library, "EDITABLE")
    return library


def subjects(*frames):
    near = [each for each in shown() if each.type == "EMPTY"]
    return [
        next((each.name for each in near if aim_error(shown()["Camera"], each, [frame]) < 0.01), None)
        for frame in frames
    ]


def test_an_overrides_switches_stay_with_their_subjects(tmp_path):
    library = switching(tmp_path)
    st.edit(shown()["Camera"], switch_frames=[60, 80])
    st.switch_target(shown()["Camera"], add_object("Ours", location=(0, 0, 30)), 70, 0)
    with editing(library) as there:
        st.edit(there["Camera"], switch_frames=[50, 90])
        st.switch_target(there["Camera"], add_object("New", location=(-9, 0, 7)), 20, 0)
    assert subjects(20, 59, 60, 70, 89, 90) == ["New", "New", "A", "Ours", "Ours", "B"]
    assert problems() == {}


def test_a_switch_that_an_override_removed_stays_away(tmp_path):
    switching(tmp_path)
    st.edit(shown()["Camera"], switch_frames=[50], switch_targets=[shown()["A"]], switch_blends=[0])
    reopen(save(tmp_path / "shot.blend"))
    assert subjects(50, 90) == ["A", "A"]


def test_switches_that_the_library_has_scaled_are_not_scaled_again(tmp_path):
    library = switching(tmp_path, duration=99 / 24)
    st.edit(shown()["Camera"], bank=0.1)
    with editing(library) as there:
        st.edit(there["Camera"], duration=198 / 24)
    assert subjects(99, 158, 159) == ["A", "A", "B"]


@pytest.mark.parametrize("kind", ["EDITABLE", "SYSTEM"])
def test_a_camera_that_takes_its_marks_lens_goes_on_following_its_library(tmp_path, kind):
    camera()
    library = publish(tmp_path / "library.blend")
    marks = [camera("Wide", (0, -12, 3), lens=24), camera("Close", (5, -3, 1), lens=60)]
    st.bake_follow(link(library, kind)["Camera"], st.build_path(marks), duration=1)
    with editing(library) as there:
        there["Camera"].data.lens, there["Camera"].data.clip_end = 85, 5000
        there["Camera"].constraints.new("COPY_SCALE").target = add_object("New")  # Blender then resyncs.
    assert_allclose(optics(shown()["Camera"], [1, 25])[:, 0], (24, 60))
    assert evaluated(shown()["Camera"]).data.clip_end == 5000
    script = "bpy.context.scene.frame_set(1); result = bpy.context.scene.objects['Camera'].data.lens"
    assert run_without_addon(save(tmp_path / "shot.blend"), script) == pytest.approx(24)
    st.remove(shown()["Camera"])
    assert shown()["Camera"].data.library
    assert optics(shown()["Camera"], [1])[0, 0] == 85
    with editing(library) as there:
        there["Camera"].data.lens = 100
    assert optics(shown()["Camera"], [1])[0, 0] == 100


def test_what_the_user_set_on_a_linked_camera_outlasts_its_library_and_remove(tmp_path):
    camera()
    library = publish(tmp_path / "library.blend")
    marks = [camera("Wide", (0, -12, 3), lens=24), camera("Close", (5, -3, 1), lens=60)]
    st.bake_follow(link(library, "EDITABLE")["Camera"], st.build_path(marks)).data.clip_start = 2
    with editing(library) as there:
        there["Camera"].data.lens, there["Camera"].data.clip_start = 100, 1
    st.remove(shown()["Camera"])
    with editing(library) as there:
        there["Camera"].constraints.new("COPY_SCALE").target = add_object("New")
    assert (optics(shown()["Camera"], [1])[0, 0], shown()["Camera"].data.clip_start) == (100, 2)


def test_an_overridden_shot_keeps_its_zoom_when_its_library_gains_a_mark(tmp_path):
    marks = [camera(f"Mark{lens}", place, lens=lens) for lens, place in zip((24, 60, 35), P, strict=False)]
    st.bake_follow(camera(), st.build_path(marks, name="P"), timing="WAYPOINTS", arrivals=[1, 60, 160])
    library = publish(tmp_path / "library.blend")
    st.edit(link(library, "EDITABLE")["Camera"], arrivals=[1, 100, 200])
    with editing(library) as there:
        st.add_waypoints(there["P"], [camera("New", (10, 10, 0), lens=40)], index=0)
    assert_allclose(optics(shown()["Camera"], [1, 100, 200])[:, 0], (24, 60, 35))
    assert problems() == {}


@pytest.mark.parametrize("kind", ["X", "MIRRORED"])
@pytest.mark.parametrize("steer", [True, False])
def test_an_overridden_vehicles_wheels_go_where_its_library_puts_them(tmp_path, kind, steer):
    names = [each.name for each in car(kind)[1]]
    library = publish(tmp_path / "library.blend")
    link(library, "EDITABLE")
    road = st.build_path([(0, 0, 0), (40, 0, 0)])
    st.bake_follow(shown()["Car"], road, wheels=[shown()[name] for name in names], steer=steer)

    def lengthen():
        with editing(library) as there:
            for name in names[2:]:
                there[name].location.y += 0.5

    def wheelbase():
        return np.linalg.norm(np.subtract(*(positions(shown()[name], [30]) for name in names[::2])))

    lengthen()
    assert (wheelbase(), problems()) == (pytest.approx(3.1, abs=1e-4), {})
    st.remove(shown()["Car"])
    assert wheelbase() == pytest.approx(3.1, abs=1e-4)
    lengthen()
    assert wheelbase() == pytest.approx(3.6, abs=1e-4)
    with editing(library) as there:
        there[names[0]].matrix_basis @= Matrix.Rotation(0.3, 4, "Z")
        update()
        turned = matrices(there[names[0]], [1])
    assert_allclose(matrices(shown()[names[0]], [1]), turned, atol=1e-5)


def test_a_place_that_the_override_gave_comes_back_on_remove(tmp_path):
    add_mesh("Car"), add_mesh("Van")
    library = publish(tmp_path / "library.blend")
    link(library, "EDITABLE")["Car"].location.x = 7
    st.bake_follow(shown()["Car"], st.build_path(P), group=[shown()["Van"]])
    with editing(library) as there:
        there["Car"].location.x = there["Van"].location.x = 3
    st.remove(shown()["Car"])
    assert_is_at("Car", {9: (7, 0, 0)})
    assert_is_at("Van", {9: (3, 0, 0)})


@LINKED_OR_NOT
def test_a_timetable_outlasts_make_local(tmp_path, override):
    timetabled(tmp_path, override)
    bpy.ops.object.make_local(type="ALL")
    update()
    st.add_waypoints(shown()["P"], [(10, 10, 0)], index=0)
    assert_is_at("Car", {30: P[1], 40: P[1], 60: P[2]})


def test_a_camera_gets_its_librarys_own_keys_back(tmp_path):
    camera().data.keyframe_insert("lens", frame=9)
    library = publish(tmp_path / "library.blend")
    marks = [camera("Wide", (0, -12, 3), lens=24), camera("Close", (5, -3, 1), lens=60)]
    st.bake_follow(link(library, "EDITABLE")["Camera"], st.build_path(marks))
    reopen(save(tmp_path / "shot.blend"))
    st.remove(shown()["Camera"])
    with editing(library) as there:
        there["Camera"].data.lens = 100
        there["Camera"].data.keyframe_insert("lens", frame=9)
    assert optics(shown()["Camera"], [1])[0, 0] == 100


def test_a_librarys_zoom_stays_away_from_an_override_that_removed_it(tmp_path):
    marks = [camera("Wide", (0, -12, 3), lens=24), camera("Close", (5, -3, 1), lens=60)]
    st.bake_follow(camera(), st.build_path(marks), duration=1)
    st.remove(link(publish(tmp_path / "library.blend"), "EDITABLE")["Camera"])
    reopen(save(tmp_path / "shot.blend"))
    assert_allclose(optics(shown()["Camera"], [1, 25])[:, 0], 50)


def test_a_walkers_frames_stay_on_the_waypoints_that_a_library_numbers_anew(tmp_path):
    st.build_path([(0, 0, 0), (4, 0, 0), (8, 0, 0)], name="P")
    library = publish(tmp_path / "library.blend")
    path = link(library)["P"]
    bpy.ops.splinetools.add_character()
    bpy.ops.object.mode_set(mode="OBJECT")
    name = st.bake_walk(bpy.context.object, path, arrivals=[1, 110, 250], holds=[0, 30, 0]).name
    with editing(library) as there:
        st.add_waypoints(there["P"], [(2, 0, 0)], index=0)
    assert positions(shown()[name], [125])[0, 0] == pytest.approx(4, abs=0.05)
