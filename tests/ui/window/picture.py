"""Makes docs/images/sidebar.png: `python -m tests.ui.window.picture`. It needs ImageMagick.

Blender runs this same file, to set the scene and copy the screen.
"""

import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = (1280, 860)
FOLDER = Path(__file__).resolve().parent


def pose():
    import bpy
    import user
    from bl_ext.user_default import splinetools as st
    from mathutils import Euler

    bpy.data.batch_remove(list(bpy.data.objects))
    with user.within():
        points = [(-7, -3, 0), (-3, 4, 1.5), (2, 1, 0.5), (7, 3, 0), (5, -4, 0), (-1, -3, 0)]
        path = st.build_path(points, closed=True, rolls=[0, math.radians(20), 0, 0, 0, 0], name="Track")
        st.extrude(path, "ROAD", width=1.6, kerb_style="PLAIN")
        bpy.ops.screen.screen_full_area()
    yield from user.redraw()
    space = user.view().spaces.active
    space.show_region_toolbar = space.show_region_tool_header = space.show_gizmo_navigate = False
    space.shading.color_type = "TEXTURE"
    space.overlay.show_cursor = space.overlay.show_text = space.overlay.show_relationship_lines = False
    space.region_3d.view_rotation = Euler((math.radians(50), 0, 0)).to_quaternion()
    space.region_3d.view_location, space.region_3d.view_distance = (2.4, -0.5, 0), 17
    yield from user.open_tab()
    yield from user.select(st.waypoints_of(path)[1])
    yield from user.settle(30)
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / "screen.xwd")


def main():
    from tests.ui.window import program

    target = program.ROOT / "docs" / "images" / "sidebar.png"
    with tempfile.TemporaryDirectory() as folder:
        program.play(Path(__file__), Path(folder), SIZE)
        crop = ("-crop", f"{SIZE[0]}x760+0+52", "+repage", "-strip", "+dither", "-colors", "255")
        subprocess.run(["convert", Path(folder) / "screen.xwd", *crop, target], check=True)
    print(target)


if "bpy" in sys.modules:
    sys.path.append(str(FOLDER))
    import user

    user.play(pose())
else:
    main()
