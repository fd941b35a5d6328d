"""Renders the pictures in docs/images: all, or those named. It needs ffmpeg, gifsicle and bpy."""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(1, str(ROOT))

import bpy  # noqa: E402

import splinetools as st  # noqa: E402
from splinetools.batch import DEMO  # noqa: E402
from splinetools.batch.running import run_job  # noqa: E402
from splinetools.batch.steps import STEPS  # noqa: E402
from splinetools.blender import context  # noqa: E402
from splinetools.blender.types import Struct  # noqa: E402
from splinetools.samples.paint import trim_material  # noqa: E402
from splinetools.samples.solids import LAND  # noqa: E402

RED, BLUE, YELLOW, PINK, SLATE, TEAL = "#e5352b", "#1f78e0", "#ffc020", "#ff3d7f", "#39465a", "#18a8b8"
Edit = Callable[[float], None]
"""What a user does to the scene before each frame of a GIF, by the angle of one turn."""


def do(step: str, **values: Any) -> Any:
    return STEPS[step].function(**values)


def daylight(frames: int, fps: float, floor: bool = True) -> None:
    do("set_scene", frame_end=frames, fps=fps, sky="#86b4e6", horizon="#d8ecf5", view_transform="STANDARD")
    do("add_sun", elevation="50 deg", direction="-130 deg", strength=2.6, color="#ffe4bc")
    if floor:
        do("add_object", kind="PLANE", size=400, color="#e9e4d8")


def label(text: str, location: tuple[float, float, float], size: float, tilt: float = 0.0) -> None:
    letters: Any = bpy.data.curves.new(text, "FONT")
    letters.body, letters.size, letters.align_x, letters.offset = text, size, "CENTER", size / 90
    sign = bpy.data.objects.new(text, letters)
    sign.visible_shadow = False
    context.scene().collection.objects.link(sign)
    do("set_object", object=sign, location=location, rotation=(tilt, 0, 0), color=SLATE)


def circling(moved: Any, frames: int, place: Callable[[float], tuple[float, float, float]]) -> None:
    """Keys a loop. `place` gives the location at each angle of one turn."""
    locations = [place(math.tau * frame / frames) for frame in range(frames + 1)]
    do("add_keys", object=moved, frames=range(1, frames + 2), locations=locations, smooth=False)


def demo() -> None:
    run_job(DEMO)
    context.scene().frame_set(1)


def follow() -> None:
    daylight(frames=45, fps=12.5)
    car, caravan = do("add_object", kind="JEEP", color=YELLOW), do("add_object", kind="CARAVAN", color=TEAL)
    caravan.location = (0, 2.3, 0.5)
    wheels = [
        do("add_object", kind="WHEEL", size=0.8, parent=body, location=(side * x, y, z))
        for body, x, y, z in ((car, 0.84, -1.25, 0.4), (car, 0.84, 1.25, 0.4), (caravan, 0.92, 2.7, -0.1))
        for side in (-1, 1)
    ]
    heights = (0.3, 0.9, 1.9, 1.2, 0.3, 0.3, 0.9, 0.3)
    ring = [
        (8.5 * math.cos(a * math.tau / 8), 6 * math.sin(a * math.tau / 8), z) for a, z in enumerate(heights)
    ]
    path = st.build_path(ring, closed=True)
    road = st.extrude(path, "ROAD", width=4.2, kerb_width=0.3)
    st.bake_follow(
        car, path, wheels=wheels, trailers=[caravan], ground=road, suspension=0.4, duration=3.6, repeat=True
    )
    do("add_camera", location=(5, -27, 17), look_at=(0, -0.9, 0.7), lens=46)


def walk() -> None:
    daylight(frames=1, fps=24)
    steps = bpy.data.collections.new("Steps")
    for level in range(5):
        size = (3.6 - 0.6 * level, 1.6, 0.17)
        block = do("add_object", kind="CUBE", size=1, scale=size, color="#b9b4a6")
        block.location.z += 0.17 * level + 0.085 - (block.bound_box[0][2] + 0.5) * 0.17
        steps.objects.link(block)
    steps.objects.link(next(each for each in bpy.data.objects if each.dimensions.x > 100))
    path = st.build_path([(-4, 0, 0), (4, 0, 0)])
    for head_start, color in ((26, YELLOW), (82, RED), (140, BLUE), (212, PINK), (400, SLATE)):
        st.bake_walk(
            do("add_object", kind="CHARACTER", color=color), path, ground=steps, frame_start=-head_start
        )
    do("add_camera", location=(1.5, -12, 3), look_at=(0.3, 0, 1.2), lens=48)


def extrude() -> None:
    daylight(frames=36, fps=50 / 3)

    def swaying_path(y: float, phase: float) -> Any:
        pins = [
            do("add_object", kind="SPHERE", size=0.8, location=(x, y, 0.8), color=YELLOW)
            for x in (-9, -4.5, 0, 4.5, 9)
        ]
        circling(
            pins[1], 36, lambda a: (-4.5, y - 0.9 * math.sin(a + phase), 1.5 - 0.7 * math.cos(a + phase))
        )
        circling(pins[3], 36, lambda a: (4.5, y + 0.9 * math.sin(a + phase), 1.9 + 1.1 * math.cos(a + phase)))
        return st.build_path(pins)

    st.extrude(swaying_path(-5, 0), profile="ROAD", width=2.8, kerb_width=0.25, thickness=0.2, rings=60)
    track = swaying_path(0, 0.5)
    do("set_object", object=st.extrude(track, profile="TUBES", width=1.7, thickness=0.3, rings=60), color=RED)
    sleeper = do("add_object", kind="CUBE", scale=(2.1, 0.3, 0.15), color="#7a5230", hidden=True)
    st.place(sleeper, track, spacing=0.75, offset=(0, 0, -0.35))
    beam = st.extrude(
        swaying_path(4.5, 1), profile="SQUARE", width=1.2, twist=2 * math.tau, scale_end=0.3, rings=120
    )
    do("set_object", object=beam, color=BLUE)
    do("add_camera", location=(8, -27, 19), look_at=(0, -1.2, 0.9), lens=49)


def gaze_and_ik() -> None:
    daylight(frames=48, fps=50 / 3)
    ball = do("add_object", kind="SPHERE", size=0.17, color=PINK)
    circling(ball, 48, lambda a: (0.12 + 0.15 * math.sin(2 * a), -0.36, 1.22 + 0.55 * math.cos(a)))
    fly = do("add_object", kind="SPHERE", size=0.17, color=YELLOW)
    circling(fly, 48, lambda a: (-0.9 - 0.55 * math.cos(a), -0.55, 1.65 + 0.38 * math.sin(a)))

    watcher = do("add_object", kind="CHARACTER", location=(-0.85, 0, 0), color=RED)
    st.add_gaze(watcher, "Head", target=fly)
    reacher = do("add_object", kind="CHARACTER", location=(0.6, 0, 0), rotation=(0, 0, -0.5), color=BLUE)
    for foot in ("Foot.L", "Foot.R"):
        st.add_ik(reacher, foot, match_rotation=True)
    crouch = {
        "locations": [(0, 0, 0), (0, -0.33, -0.1), (0, 0, 0)],
        "rotations": [(0, 0, 0), (0.35, 0, 0), (0, 0, 0)],
    }
    do("add_keys", object=reacher, bone="Hips", frames=(1, 25, 49), **crouch)
    st.add_gaze(reacher, "Head", target=ball)
    st.add_ik(reacher, "Hand.R", target=ball, soft=0.05)
    label("Gaze", (-1.55, 0, 0.8), size=0.25, tilt=1.4)
    label("IK", (1.35, 0, 0.8), size=0.25, tilt=1.4)
    do("add_camera", location=(-0.15, -7.4, 2.7), look_at=(-0.15, 0, 0.97), lens=66)


def ocean() -> None:
    """In the time of the sea's loop, each boat takes the place of the one ahead."""
    daylight(frames=40, fps=10, floor=False)
    bed = do("add_object", kind="PLANE", size=160, location=(0, 0, -1.4), color="#dcc496")
    bed.rotation_euler = (0.12, 0, -0.2)
    sea = st.add_ocean(
        size=70, resolution=300, ground=bed, height=0.25, wavelength=11, direction=1.2, foam=0.15, loop=40
    )
    course = st.build_path([(-100, -14, 0), (110, -4, 0)])
    for number in range(4):
        boat = do("add_object", kind="BOAT", size=4.6, color=RED)
        st.bake_follow(boat, course, speed=7, frame_start=-110 - 40 * number)
        st.add_float(boat, sea)
        st.add_wake(boat, sea, strength=0.7)
    do("add_camera", location=(3, -30, 15), look_at=(0, -3, 0), lens=38)


def ground() -> Edit:
    """A waypoint is dragged to and fro."""
    daylight(frames=24, fps=8, floor=False)
    do("set_object", object="Sun", rotation=("58 deg", 0, "35 deg"))
    bpy.ops.mesh.primitive_grid_add(size=400, x_subdivisions=140, y_subdivisions=140)
    land: Struct = bpy.context.object
    for each in land.data.vertices:
        x, y, _ = each.co
        each.co.z = 30 + 11 * math.sin(x / 17 + y / 60) * math.cos(y / 70) + math.sin(x / 7) * math.sin(y / 9)
    land.data.shade_smooth()
    land.data.materials.append(trim_material(LAND))
    route = [(-160, -40, 30), (-85, -20, 30), (-20, 0, 30), (45, 0, 30), (160, 20, 30)]
    path = st.build_path(route, ground=land, max_grade=0.05, pinned=[False, True, True, True, False])
    st.carve(land, st.extrude(path, "ROAD", width=7, kerb_style="PLAIN"), bridge_height=4, tunnel_depth=7)
    pillar, lamp, railing = (
        do("add_object", kind=kind, size=size, color=color, hidden=True)
        for kind, size, color in (("PILLAR", 7, "#d8d2c4"), ("LAMP", 7, SLATE), ("RAILING", 3, RED))
    )
    st.place(pillar, path, 10, offset=(0, 0, -0.1), ground=land, stretch=True, only="BRIDGES")
    st.place(lamp, path, 12, offset=(-4.4, 0, 0), ground=land, upright=True, only="GROUND")
    st.extrude(path, "TUNNEL", only="TUNNELS")
    for side in (-3.6, 3.6):
        st.place(railing, path, mode="SPANS", offset=(side, 0, 0), only="BRIDGES")
    fir = do("add_object", kind="TREE", size=7, color="#2c7a48", hidden=True)
    wood = st.build_path([(-70, 30, 30), (-20, 42, 30), (30, 40, 30), (70, 45, 30)])
    st.place(fir, wood, count=80, ground=land, upright=True, random_offset=(9, 2, 0), random_scale=0.3)
    dragged = st.waypoints_of(path)[2]
    do("add_object", kind="SPHERE", size=3, color=YELLOW, parent=dragged, location=(0, 0, 1.5))
    do("add_camera", location=(-62, -60, 66), look_at=(-12, 3, 30), lens=40)

    def drag(angle: float) -> None:
        dragged.location = (-20, 13 * math.sin(angle), 29 + 3 * math.cos(angle))

    return drag


def render(file: Path, width: int, samples: int, quality: str) -> None:
    scene: Any = bpy.context.scene
    scene.render.engine, scene.render.filepath = "CYCLES", str(file)
    scene.render.resolution_x, scene.render.resolution_y = width, width * 9 // 16
    scene.render.use_persistent_data = True
    scene.cycles.use_light_tree = False
    scene.render.dither_intensity = 0  # Noise is what makes a GIF large.
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.filter_width = samples, 3, 1.2
    scene.cycles.denoising_quality, scene.cycles.denoising_prefilter = quality, "FAST"
    bpy.ops.render.render(write_still=True)


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-y", "-loglevel", "error", *map(str, arguments)], check=True)


def write_jpeg(file: Path, scratch: Path) -> None:
    render(scratch / "still.png", width=1440, samples=14, quality="HIGH")
    ffmpeg("-i", scratch / "still.png", "-pix_fmt", "yuvj444p", "-q:v", 3, "-bitexact", file)


def write_gif(file: Path, scratch: Path, edit: Edit | None) -> None:
    scene = context.scene()
    for frame in range(scene.frame_end):
        scene.frame_set(frame + 1)
        if edit:
            edit(math.tau * frame / scene.frame_end)
            context.view_layer().update()
        render(scratch / f"{frame:04}.png", width=480, samples=5, quality="FAST")
    # Smoothing over time calms the pixels that flicker, each of which a GIF must store again.
    filters = "hqdn3d=0.1:0.1:4:4,split[a][b];[a]palettegen=128[p];[b][p]paletteuse=dither=none"
    ffmpeg("-framerate", context.frame_rate(), "-i", scratch / "%04d.png", "-lavfi", filters, file)
    subprocess.run(["gifsicle", "--batch", "--optimize=3", "--lossy=40", file], check=True)


PICTURES: dict[str, Callable[[], Edit | None]] = {
    "demo.jpg": demo,
    "follow.gif": follow,
    "walk.jpg": walk,
    "extrude.gif": extrude,
    "gaze-and-ik.gif": gaze_and_ik,
    "ocean.gif": ocean,
    "ground.gif": ground,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PICTURES, default=PICTURES)
    folder = ROOT / "docs" / "images"
    folder.mkdir(exist_ok=True)
    st.register()
    for name in parser.parse_args().only:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        edit = PICTURES[name]()
        with tempfile.TemporaryDirectory() as scratch:
            if name.endswith(".gif"):
                write_gif(folder / name, Path(scratch), edit)
            else:
                write_jpeg(folder / name, Path(scratch))


if __name__ == "__main__":
    main()
