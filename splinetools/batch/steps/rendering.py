"""`render`: a still, or a preview film."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...blender import context, host, rollback
from ...core.errors import SplineToolsError
from ...core.outputs import cause_of
from ...engine.settings import REQUIRED, Settings, Unit, choice, frame, reference, whole
from .fields import output_file
from .staging import AddCamera, AddSun, add_camera, add_sun, new_sky
from .table import step

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".mp4": "FFMPEG"}


class Render(Settings):
    file: str = output_file(
        REQUIRED, "A picture of one frame, or a film of them all", suffixes=tuple(_FORMATS)
    )
    frame: int | None = frame(None, "The frame of a picture; the scene's current one if not given", least=0)
    camera: Object | None = reference(
        None, "The scene's if not given, or else one that sees all", types=("CAMERA",)
    )
    width: int = whole(960, "In pixels", min=4, max=16384)
    height: int = whole(540, "In pixels", min=4, max=16384)
    engine: str = choice(
        "AUTO",
        "What renders it",
        {
            "AUTO": "Automatic: Cycles for a picture, Workbench for a film",
            "CYCLES": "Cycles: On the processor, with no need of graphics drivers",
            "WORKBENCH": "Workbench: Flat and quick",
            "EEVEE": "EEVEE",
        },
    )
    samples: int = whole(16, "More are slower and less noisy", min=1, max=65536)
    step: int = whole(
        1, "A film shows one frame in this many, and so plays faster", unit=Unit.FRAMES, min=1, max=100
    )

    @property
    def is_film(self) -> bool:
        return self.file.lower().endswith(".mp4")

    def check(self) -> None:
        if self.is_film and (self.width % 2 or self.height % 2):
            raise SplineToolsError("a film's width and height must be even. Change them by one.")
        if self.is_film and self.frame is not None:
            raise SplineToolsError(
                "a film shows the scene's whole range. Leave frame out, or render a picture."
            )


@step(Render)
def render(settings: Render) -> None:
    """Render a picture or a preview film. The scene's own settings stay as they are."""
    scene = context.scene()
    with rollback.trial():
        _set_up(scene, settings)
        _fill_in_camera_and_light(scene, settings)
        try:
            bpy.ops.render.render(animation=settings.is_film, write_still=not settings.is_film)
        except RuntimeError as error:
            raise SplineToolsError(f"The render failed: {cause_of(error)}.") from None


def _assign(holder: object, **values: object) -> None:
    for name, value in values.items():
        rollback.assign(holder, name, value)


def _set_up(scene: Any, settings: Render) -> None:
    output = scene.render
    engine = settings.engine if settings.engine != "AUTO" else "WORKBENCH" if settings.is_film else "CYCLES"
    _assign(output, engine={"WORKBENCH": "BLENDER_WORKBENCH", "EEVEE": host.EEVEE}.get(engine, engine))
    _assign(output, resolution_x=settings.width, resolution_y=settings.height, resolution_percentage=100)
    _assign(output, filepath=host.literal_output(settings.file), use_file_extension=False, use_overwrite=True)
    _assign(scene.eevee, taa_render_samples=settings.samples)
    if engine == "CYCLES":
        _assign(scene.cycles, samples=settings.samples, use_denoising=_can_denoise())
    image = output.image_settings
    _assign(image, color_mode=image.color_mode, color_depth=image.color_depth)  # A format resets them.
    if hasattr(image, "media_type"):
        _assign(image, file_format=image.file_format, media_type="VIDEO" if settings.is_film else "IMAGE")
    _assign(image, file_format=_FORMATS[Path(settings.file).suffix.lower()])
    if settings.is_film:
        _assign(output.ffmpeg, format="MPEG4", codec="H264")
        _assign(scene, frame_step=settings.step)
    elif settings.frame is not None:
        current = scene.frame_current
        rollback.on_failure(lambda: scene.frame_set(current))
        scene.frame_set(settings.frame)


def _can_denoise() -> bool:
    """Some Linux distributions build Blender without the denoiser."""
    import _cycles  # type: ignore[import-not-found]

    return bool(_cycles.with_openimagedenoise)


def _fill_in_camera_and_light(scene: Scene, settings: Render) -> None:
    if settings.camera:
        _assign(scene, camera=settings.camera)
    elif not scene.camera:
        add_camera(AddCamera())
    if not scene.world:
        _assign(scene, world=new_sky((0.35, 0.45, 0.6)))
        if not any(each.type == "LIGHT" for each in scene.objects):
            add_sun(AddSun())
