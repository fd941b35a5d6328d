"""Between the world and the pixels of a 3D view."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bpy.types import Object
from bpy_extras import view3d_utils

from ..blender.types import Context, Struct
from ..core.arrays import Floats, Z, dot, norm

Pixel = tuple[float, float]

_LAYERS = 16  # Of surfaces to look through.
_EDGE_ON = 0.08


@dataclass(frozen=True)
class Spot:
    position: Floats
    surface: Object | None = None
    is_floor: bool = False


@dataclass(frozen=True)
class View:
    context: Context

    @property
    def ui_scale(self) -> float:
        return float(self.context.preferences.system.ui_scale or 1.0)

    @property
    def facing(self) -> Floats:
        return np.array(self.context.region_data.view_rotation.to_matrix())[:, 2]

    def pixels(self, points: Floats) -> Floats:
        """NaN for those behind the eye."""
        region, matrix = self.context.region, np.array(self.context.region_data.perspective_matrix)
        seen = points @ matrix[:, :3].T + matrix[:, 3]
        depth = np.where(seen[..., 3:] > 1e-9, seen[..., 3:], np.nan)
        return np.asarray((1 + seen[..., :2] / depth) * (region.width / 2, region.height / 2))

    def gaps(self, points: Floats, pixel: Pixel) -> Floats:
        """From each point to the pointer, in pixels of the interface."""
        return np.nan_to_num(norm(self.pixels(points) - pixel), nan=np.inf) / self.ui_scale

    def size_at(self, point: Floats) -> float:
        """Of one pixel of the interface there."""
        region, data = self.context.region, self.context.region_data
        depth = np.array(data.perspective_matrix[3]) @ np.append(point, 1)
        return float(abs(2 * depth / data.window_matrix[0][0] / region.width)) * self.ui_scale

    def ray(self, pixel: Pixel) -> tuple[Floats, Floats]:
        where = self.context.region, self.context.region_data, pixel
        origin = view3d_utils.region_2d_to_origin_3d(*where)
        return np.array(origin), np.array(view3d_utils.region_2d_to_vector_3d(*where))

    def on_plane(self, pixel: Pixel, through: Floats, normal: Floats = Z) -> Floats:
        """A plane that is seen edge on, or not at all there, gives way to one that faces the eye."""
        origin, direction = self.ray(pixel)
        slant, height = float(dot(direction, normal)), float(dot(through - origin, normal))
        if abs(slant) < _EDGE_ON or (slant * height < 0 and self.context.region_data.is_perspective):
            slant, height = float(dot(direction, self.facing)), float(dot(through - origin, self.facing))
        return origin + direction * height / slant

    def spot(self, pixel: Pixel, through: Floats, counts: Callable[[Object], bool]) -> Spot:
        """On the first surface under the pointer that counts, or else level with a point."""
        origin, direction = self.ray(pixel)
        scene: Struct = self.context.scene
        for _ in range(_LAYERS):
            is_hit, place, normal, _, surface, _ = scene.ray_cast(
                self.context.view_layer.depsgraph, origin.tolist(), direction.tolist()
            )
            if not is_hit:
                break
            if counts(surface.original) and surface.original.visible_get(viewport=self.context.space_data):
                return Spot(np.array(place), surface.original, abs(normal.z) > 0.2)
            origin = np.array(place) + direction * 1e-5 * max(place.length, 10)
        return Spot(self.on_plane(pixel, through))


def pixel_of(event: Struct) -> Pixel:
    return event.mouse_region_x, event.mouse_region_y
