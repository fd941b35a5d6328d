"""The ocean's settings and presets."""

import math
from collections.abc import Mapping
from typing import Any

from bpy.types import ID, Object

from ...core.errors import SplineToolsError
from ...engine.settings import (
    Settings,
    Unit,
    choice,
    flag,
    number,
    object_name,
    object_or_collection,
    owner,
    reference,
    text,
    whole,
)  # fmt: skip

MAX_SUBDIVISIONS = 8

_SEA: Mapping[str, tuple[object, ...]] = {"mode": ("SEA",)}


class _PresetFloat(float):
    """A default that gives way to the preset, as the same number does not when it is asked for."""


class _PresetInt(int):
    """The same, for a count."""


class _UsualPreset(str):
    """A default that gives way to the river's."""


class Ocean(Settings):
    """What is not `stored` in the recipe is, but for the name, an input of the modifier."""

    object: Object | None = owner("The mesh to turn into water; a new grid if not given", ("MESH",), None)
    mode: str = choice(
        "SEA",
        "How the surface moves",
        {
            "SEA": "Sea: A sum of deep-water waves in world space, with sharp crests and foam",
            "CLASSIC": "Classic: One sine wave and noise, in the object's own space",
        },
        stored=False,
    )
    size: float = number(
        50.0, "Length of a side of the grid", unit=Unit.LENGTH, above=0, max=1e6, group="Grid"
    )
    resolution: int = whole(256, "Vertices along a side of the grid", min=2, max=2048, group="Grid")
    noise_strength: float = number(
        _PresetFloat(0.15), "Height of the noise that breaks up the pattern; 0 is fastest",
        unit=Unit.LENGTH, min=0, soft_max=2, label="Strength", group="Noise", stored=False,
    )  # fmt: skip
    noise_walk: float = number(
        0.0, "Slides the noise along X", unit=Unit.LENGTH, label="Walk", group="Noise", stored=False
    )
    height: float = number(
        _PresetFloat(0.4),
        "How far a crest rises above still water: the root of the waves' summed squared amplitudes",
        unit=Unit.LENGTH, min=0, max=1e6, soft_max=10, stored=False,
    )  # fmt: skip
    speed: float = number(
        1.0, "Sea: times the speed of real waves in deep water. Classic: radians a second",
        min=-1000, max=1000, stored=False,
    )  # fmt: skip
    direction: float = number(
        0.0,
        "Where the waves travel: 0 is towards +X, anticlockwise from above",
        unit=Unit.ANGLE,
        stored=False,
    )
    frequency: float = number(
        1.0, "Radians of the wave for each unit along Y", when={"mode": ("CLASSIC",)}, stored=False
    )
    waves: int = whole(
        _PresetInt(16), "How many waves are summed", min=1, max=32, when=_SEA, group="Shape", stored=False
    )
    wavelength: float = number(
        _PresetFloat(12.0), "From crest to crest of the main wave",
        unit=Unit.LENGTH, min=1e-4, max=1e6, soft_max=200, when=_SEA, stored=False,
    )  # fmt: skip
    choppiness: float = number(
        _PresetFloat(0.8), "Sharpens the crests and widens the troughs",
        unit=Unit.FACTOR, min=0, max=1, when=_SEA, stored=False,
    )  # fmt: skip
    loop: int = whole(
        0, "Frames after which the sea repeats exactly; 0 for never",
        unit=Unit.FRAMES, min=0, max=1_000_000, soft_max=1000, when=_SEA, stored=False,
    )  # fmt: skip
    spread: float = number(
        _PresetFloat(math.radians(55)), "How far to each side of the direction the lesser waves may travel",
        unit=Unit.ANGLE, min=0, max=math.pi, when=_SEA, group="Shape", stored=False,
    )  # fmt: skip
    seed: int = whole(
        0, "Picks another sea of the same kind", min=0, max=1_000_000, when=_SEA, group="Shape", stored=False
    )
    foam: float = number(
        _PresetFloat(0.35), "How far down from the highest crests the foam reaches",
        unit=Unit.FACTOR, min=0, max=1, when=_SEA, group="Shape", stored=False,
    )  # fmt: skip
    noise_size: float = number(
        _PresetFloat(2.5), "Width of a bump of the noise",
        unit=Unit.LENGTH, min=1e-4, soft_max=50, label="Size", when=_SEA, group="Noise", stored=False,
    )  # fmt: skip
    shore: str | None = text(
        None, "A vertex group that calms the water: still where its weight is 1", group="Grid", stored=False
    )
    subdivisions: int | None = whole(
        None, "Times that the faces are cut in four. If not given, only a bare outline is cut",
        min=0, max=MAX_SUBDIVISIONS, unset=-1, group="Grid", stored=False,
    )  # fmt: skip
    preset: str = choice(
        _UsualPreset("BREEZE"),
        "Sets the waves, the noise and the foam to a kind of water. With a flow, River if not given",
        {
            "POND": "Pond: Small, slow ripples",
            "LAKE": "Lake: Short, low waves",
            "BREEZE": "Breeze: Open sea with a few whitecaps",
            "SWELL": "Swell: Long, smooth waves from far away",
            "STORM": "Storm: High, steep waves with much foam",
            "RIVER": "River: Short, low waves, for water with a flow",
        },
        when=_SEA,
    )
    name: str | None = object_name("new grid")
    tileable: bool = flag(
        False, "The waves repeat over the size, in X and Y, so that copies join up", when=_SEA, group="Grid"
    )
    horizon: bool = flag(False, "Reaches the horizon, and is finest near the scene's camera", when=_SEA)
    ground: ID | None = object_or_collection(
        None, "The sea bed and the beach, over which waves slow down, turn and break",
        types=("MESH",), when=_SEA, group="Ground and Flow",
    )  # fmt: skip
    flow: Object | None = reference(
        None, "A path that the water runs along, from its start to its end",
        types=("CURVE",), when=_SEA, group="Ground and Flow",
    )  # fmt: skip
    current: float = number(
        1.5, "Metres a second at which it flows, on the level and at its usual width",
        min=0, max=1000, soft_max=10, when=_SEA, group="Ground and Flow",
    )  # fmt: skip
    irregularity: float = number(
        1.0, "Bends each wave's crests in its own way, so that no pattern shows from above",
        unit=Unit.FACTOR, min=0, max=1, when=_SEA, group="Shape",
    )  # fmt: skip
    foam_trail: float = number(
        0.8, "How far towards the next crest the foam lingers",
        unit=Unit.FACTOR, min=0, max=1, when=_SEA, group="Shape",
    )  # fmt: skip

    def check(self) -> None:
        chosen = [name for name in ("horizon", "flow", "tileable") if getattr(self, name)]
        if len(chosen) > 1:
            raise SplineToolsError(f"Water cannot have both {chosen[0]} and {chosen[1]}. Switch one off.")
        if self.object and self.ground == self.object:
            raise SplineToolsError(f'"{self.object.name}" cannot be its own ground. Choose the sea bed.')

    def __post_init__(self) -> None:
        if isinstance(self.preset, _UsualPreset):
            object.__setattr__(self, "preset", "RIVER" if self.flow else "BREEZE")
        for name, value in PRESETS[self.declared["preset"].checked(self.preset)].items():
            if isinstance(getattr(self, name), _PresetFloat | _PresetInt):
                object.__setattr__(self, name, value)
        super().__post_init__()


INPUTS = {name: each for name, each in Ocean.declared.items() if not each.stored and name != "name"}

AS_RELEASED = {"irregularity": 0.0, "foam_trail": 0.0}
"""The values at which a sea looks as one did in format 1."""

# fmt: off
_COLUMNS =   ("height", "wavelength", "waves", "spread", "choppiness", "foam", "noise_strength", "noise_size")
_ROWS = {
    "POND":  (0.018,    2.0,          12,      2.6,      0.3,          0.0,    0.015,            1.0),
    "LAKE":  (0.1,      4.5,          12,      1.0,      0.7,          0.0,    0.05,             1.5),
    "SWELL": (0.7,      30.0,         12,      0.45,     0.7,          0.0,    0.12,             3.0),
    "STORM": (1.5,      26.0,         20,      1.0,      1.0,          0.65,   0.5,              3.0),
    "RIVER": (0.06,     3.0,          12,      1.0,      0.7,          0.25,   0.08,             1.0),
}
# fmt: on
PRESETS: dict[str, dict[str, Any]] = {
    "BREEZE": {name: Ocean.declared[name].check(Ocean.declared[name].default) for name in _COLUMNS},
    **{preset: dict(zip(_COLUMNS, row, strict=True)) for preset, row in _ROWS.items()},
}
