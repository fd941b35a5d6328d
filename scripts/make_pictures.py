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
from splinetools.blender.nodes import Color, Float, Shader, Tree  # noqa: E402
from splinetools.blender.types import Struct  # noqa: E402

RED, BLUE, YELLOW, PINK, SLATE = "#e5352b", "#1f78e0", "#ffc020", "#ff3d7f", "#39465a"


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


def follow() -> None:
    daylight(frames=60, fps=50 / 3)
    corners = [(-3.5, -5), (3, -4.5), (5.5, 1), (2.5, 5.8), (-0.8, 2), (-5.3, 0.3)]
    for kind, middle, color in (("LINEAR", -7.2, BLUE), ("CUBIC", 7.2, RED)):
        disc = {"kind": "CYLINDER", "scale": (1, 1, 0.16), "color": YELLOW}
        waypoints = [do("add_object", location=(middle + x, y, 0.03), **disc) for x, y in corners]
        path = st.build_path(waypoints, kind=kind, closed=True)
        do("set_object", object=st.extrude(path, width=0.2), color=SLATE)
        st.bake_follow(do("add_object", size=3.2, color=color), path, duration=3.6, start=0.1, offset_up=0.1)
        label(kind.title(), (middle, -8.6, 0.01), size=1.9)
    do("add_camera", location=(0, -30, 37), look_at=(0, -1.3, 0), lens=56)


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
    daylight(frames=36, fps=12.5, floor=False)
    sea = st.add_ocean(
        size=90, resolution=300, height=0.42, wavelength=13, direction=-2.4, foam=0.45, loop=36
    )
    st.add_float(
        do("add_object", kind="BOAT", size=6, location=(0, -20, 0), rotation=(0, 0, 1), color=RED), sea
    )
    do("add_camera", location=(0, -36, 9), look_at=(0, -19, 0.3), lens=40)


def ground() -> None:
    daylight(frames=1, fps=24, floor=False)
    bpy.ops.mesh.primitive_grid_add(size=600, x_subdivisions=200, y_subdivisions=200)
    land: Struct = bpy.context.object
    for each in land.data.vertices:
        x, y, _ = each.co
        each.co.z = 13 * math.sin(x / 17 + y / 60) * math.cos(y / 70) + 2 * math.sin(x / 7) * math.sin(y / 9)
    land.data.shade_smooth()
    land.data.materials.append(bpy.data.materials.new("Land"))
    with Tree.of_material(land.data.materials[0]) as tree:
        worked = tree.node("ShaderNodeAttribute", attribute_name="earthworks")
        colours = (0.12, 0.22, 0.04, 1), (0.3, 0.21, 0.11, 1)
        colour = tree.node("ShaderNodeMixRGB", worked.out(Float, "Fac"), *colours).out(Color)
        tree.node("ShaderNodeOutputMaterial", tree.node("ShaderNodeBsdfDiffuse", colour).out(Shader))
    route = [(-200, -40, 0), (-90, -20, 0), (-20, 5, 0), (50, 0, 0), (110, 30, 0), (200, 20, 0)]
    path = st.build_path(route, ground=land, max_grade=0.05)
    st.carve(land, st.extrude(path, "ROAD", width=7, kerb_style="PLAIN"), bridge_height=4, tunnel_depth=7)
    pillar, lamp = (
        do("add_object", kind=kind, color="#b0b0aa", location=(0, 0, -99)) for kind in ("PILLAR", "LAMP")
    )
    pillar.scale = (7, 7, 7)
    st.place(pillar, path, 11, offset=(0, 0, -0.1), ground=land, stretch=True, only="BRIDGES")
    st.place(lamp, path, 14, offset=(-4.4, 0, 0), ground=land, upright=True, only="GROUND")
    st.extrude(path, "TUNNEL", only="TUNNELS")
    for side in (-3.6, 3.6):
        st.extrude(path, "SQUARE", width=0.15, height=0.7, offset=(side, 0.35), only="BRIDGES")
    do("add_camera", location=(-62, -62, 34), look_at=(-8, 3, -3), lens=40)


def render(file: Path, width: int, samples: int, animation: bool = False) -> None:
    scene: Any = bpy.context.scene
    scene.render.engine, scene.render.filepath = "CYCLES", str(file)
    scene.render.resolution_x, scene.render.resolution_y = width, width * 9 // 16
    scene.render.use_persistent_data = True
    scene.cycles.use_light_tree = False
    scene.render.dither_intensity = 0  # Noise is what makes a GIF large.
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.filter_width = samples, 3, 1.2
    scene.cycles.denoising_quality, scene.cycles.denoising_prefilter = "FAST" if animation else "HIGH", "FAST"
    bpy.ops.render.render(animation=animation, write_still=not animation)


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-y", "-loglevel", "error", *map(str, arguments)], check=True)


def write_jpeg(file: Path, scratch: Path) -> None:
    render(scratch / "still.png", width=1600, samples=32)
    ffmpeg("-i", scratch / "still.png", "-pix_fmt", "yuvj444p", "-q:v", 3, "-bitexact", file)


def write_gif(file: Path, scratch: Path) -> None:
    render(scratch / "####", width=480, samples=8, animation=True)
    # Smoothing over time calms the pixels that flicker, each of which a GIF must store again.
    filters = "hqdn3d=0.1:0.1:4:4,split[a][b];[a]palettegen=128[p];[b][p]paletteuse=dither=none"
    ffmpeg("-framerate", context.frame_rate(), "-i", scratch / "%04d.png", "-lavfi", filters, file)
    subprocess.run(["gifsicle", "--batch", "--optimize=3", "--lossy=40", file], check=True)


PICTURES: dict[str, Callable[[], object]] = {
    "demo.jpg": lambda: run_job(DEMO),
    "follow.gif": follow,
    "walk.jpg": walk,
    "extrude.gif": extrude,
    "gaze-and-ik.gif": gaze_and_ik,
    "ocean.gif": ocean,
    "ground.jpg": ground,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PICTURES, default=PICTURES)
    folder = ROOT / "docs" / "images"
    folder.mkdir(exist_ok=True)
    st.register()
    for name in parser.parse_args().only:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        PICTURES[name]()
        with tempfile.TemporaryDirectory() as scratch:
            (write_gif if name.endswith(".gif") else write_jpeg)(folder / name, Path(scratch))


if __name__ == "__main__":
    main()
