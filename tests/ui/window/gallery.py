"""Pictures of every panel, with all sub-panels open: `python -m tests.ui.window.gallery FOLDER [PART]...`

They are for looking at after a change to the sidebar. It needs ImageMagick. Blender runs this same file.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = (900, 1500)
FOLDER = Path(__file__).resolve().parent


def named(name):
    return bpy.data.objects[name]


def shoot(name, kind="UI"):
    """Copies the screen. The file's name says which part of it to keep."""
    yield from user.move(user.view().x + 300, user.view().y + user.view().height - 300)
    yield from user.redraw()
    yield from user.settle(6)
    shown = user.region(kind)
    top = SIZE[1] - shown.y - shown.height
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / f"{name}@{shown.width}x{shown.height}+{shown.x}+{top}.xwd")


def only(*names):
    """Leaves these panels in the sidebar, or all."""
    for each in st.ui.CLASSES:
        if issubclass(each, bpy.types.Panel):
            if each.is_registered:
                bpy.utils.unregister_class(each)
            if not names or each.bl_idname.removeprefix("SPLINETOOLS_PT_").removesuffix("_leading") in names:
                bpy.utils.register_class(each)
    yield from user.open_tab()


def variants(title, name, **choices):
    yield from user.select(named(name))
    for setting, values in choices.items():
        for value in values:
            with user.within():
                st.edit(named(name), **{setting: value})
            yield from shoot(f"{title}-{str(getattr(value, 'name', value)).lower()}")


def start():
    yield from only()
    yield from user.select()
    yield from shoot("start")


def paths():
    yield from only("path")
    yield from user.select(named("Mark.2"))
    yield from shoot("path-cubic")
    with user.within():
        st.add_path(name="Other")
        (FOLDER / "Lap.csv").write_text("x,y\n0,0\n3,4\n3,4\n9,0\n")
        st.import_path(FOLDER / "Lap.csv")
    yield from variants("path", "Other", kind=("LINEAR", "BEZIER"))
    for title, name in (("imported", "Lap"), ("plain-curve", "BézierCircle")):
        yield from user.select(named(name))
        yield from shoot(f"path-{title}")
    st.waypoints_of(named("Other"))[1].location = st.waypoints_of(named("Other"))[0].location
    yield from variants("path-repaired", "Other", kind=("CUBIC",))


def following():
    yield from only("follow")
    with user.within():
        st.edit(named("Car"), target=named("Post"))
    yield from variants(
        "follow-timing", "Car", timing=("WAYPOINTS", "SEGMENTS", "DRIVE", "COAST", "CONSTANT")
    )
    yield from variants("follow-rotation", "Car", rotation=("WAYPOINTS", "KEEP", "TARGET"))
    with user.within():
        st.edit(named("Car"), duration=20, ping_pong=True, end=0.5, rotation="PATH")
    for title, name in (("long", "Car"), ("member", "Van"), ("script", "Waiter")):
        yield from user.select(named(name))
        yield from shoot(f"follow-{title}")


def extrusions():
    yield from only("extrude")
    profiles = ("CIRCLE", "SQUARE", "RIBBON", "RAILS", "TUBES", named("BézierCircle"), "ROAD")
    yield from variants("extrude", "Road", profile=profiles)
    yield from variants("place", "Posts", mode=("BEND", "SPANS", "INSTANCES"), start=(named("Mark.2"), "2 m"))
    named("Road").data.vertices[0].co.z += 1
    named("Mark.9").location.z += 1
    yield from user.select(named("Road"))
    yield from shoot("extrude-out-of-date")


def ground():
    yield from only("ground")
    yield from user.select(named("Land"))
    yield from shoot("ground")


def rigs():
    yield from only("rig")
    yield from user.select(named("Rig"))
    yield from shoot("rig-object-mode")
    with user.within():
        st.add_pole(named("Rig"), "hand")
    named("Reach").location.x += 2
    yield from user.select(named("Reach"))
    yield from shoot("rig-out-of-reach")


def water():
    yield from only("ocean", "export")
    yield from variants("ocean", "Sea", mode=("CLASSIC", "SEA"))
    with user.within():
        bpy.ops.mesh.primitive_plane_add(size=10)
    for title, name in (("floater", "Boat"), ("dry-mesh", "Plane")):
        yield from user.select(named(name))
        yield from shoot(f"ocean-{title}")
    with user.within():
        st.add_ocean(named("Plane"), subdivisions=4)
    yield from shoot("ocean-own-mesh")


def linked():
    yield from only("extrude")
    library = str(FOLDER / "library.blend")
    bpy.data.libraries.write(library, {named("Posts")})
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Posts"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    yield from user.select(wanted.objects[0])
    yield from shoot("linked")


def redo_panels():
    yield from only("jobs")
    with user.within():
        scenes.cube("Box"), scenes.character("Actor")
    for operator, names in (
        ("add_path", ()),
        ("build_path", ("Mark.1", "Mark.2", "Mark.9")),
        ("place", ("Track", "Box")),
        ("extrude", ("Track",)),
        ("bake_follow", ("Track", "Box")),
        ("add_ik", ("Actor",)),
        ("add_gaze", ("Actor",)),
        ("add_ocean", ()),
        ("add_float", ("Box", "Ocean")),
        ("freeze", ("Actor",)),
    ):
        yield from user.select(*map(named, names))
        named("Actor").data.bones.active = named("Actor").data.bones["hand" if "ik" in operator else "head"]
        with user.within():
            getattr(bpy.ops.splinetools, operator)("EXEC_DEFAULT", True)
        yield from user.open_redo_panel()
        yield from shoot(f"redo-{operator}", "HUD")


def walking():
    yield from only("walk")
    yield from variants("walk", "Walker", feet=[None, ("Foot.L", "Foot.R")])


def gallery():
    bpy.data.batch_remove(list(bpy.data.objects))
    st.ui.fields.sub_panel.__defaults__ = (False,)
    with user.within():
        scenes.everything(st)
        bpy.ops.screen.screen_full_area()
    yield from user.redraw()
    user.view().spaces.active.region_3d.view_location = (0, 0, 9000)  # An empty view is quick to draw.
    user.view().spaces.active.overlay.show_overlays = False
    wanted = os.environ["GALLERY_PARTS"].split()
    for part in (start, paths, following, walking, extrusions, ground, rigs, water, redo_panels, linked):
        if part.__name__ in wanted or not wanted:
            yield from part()


def main(target, *parts):
    from tests.ui.window import program

    os.environ["GALLERY_PARTS"] = " ".join(parts)
    Path(target).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        program.play(Path(__file__), Path(folder), SIZE)
        for screen in Path(folder).glob("*@*.xwd"):
            name, area = screen.stem.split("@")
            subprocess.run(["convert", screen, "-crop", area, "+repage", f"{target}/{name}.png"], check=True)


if "bpy" in sys.modules:
    sys.path.append(str(FOLDER))
    import bpy
    import scenes
    import user
    from bl_ext.user_default import splinetools as st

    user.play(gallery())
else:
    main(*sys.argv[1:])
