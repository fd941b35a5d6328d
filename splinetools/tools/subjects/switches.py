"""The settings that list a result's switches."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy
from bpy.types import Object

from ...blender import objects
from ...blender.keys import FIRST_FRAME, LAST_FRAME
from ...core.errors import SplineToolsError, suggest
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from ...engine.settings import REQUIRED, Bone, Reference, Settings, Unit, Values, Whole, column

SWITCHES = "switches"
MAX_SWITCHES = 200
USUAL_BLEND = 12


class Switch(NamedTuple):
    frame: int
    target: Object | None
    bone: str | None
    blend: int


COLUMNS = tuple(f"switch_{name}s" for name in Switch._fields)


class Aiming(Settings):
    def __post_init__(self) -> None:
        """A pose bone, or an (armature, bone) pair, stands for an object and its bone."""
        for name in self.declared.keys() & {"target", "pole"}:
            given = getattr(self, name)
            if isinstance(given, bpy.types.PoseBone):
                given = given.id_data, given.name
            if isinstance(given, tuple | list) and len(given) == 2:
                object.__setattr__(self, name, given[0])
                object.__setattr__(self, f"{name}_bone", given[1])
        super().__post_init__()


class Switching(Aiming):
    switch_frames: Sequence[int] | None = column(
        None,
        "The frame from which it goes over to another target",
        Whole(REQUIRED, "", name="frame", unit=Unit.FRAMES, min=FIRST_FRAME, max=LAST_FRAME),
        table=SWITCHES,
    )
    switch_targets: Sequence[Object | None] | None = column(
        None,
        "The target that it goes over to. With none, it lets go",
        Reference(None, "", name="target"),
        table=SWITCHES,
    )
    switch_bones: Sequence[str | None] | None = column(
        None,
        "The bone, if that target is an armature",
        Bone(None, "", name="bone", of="target"),
        table=SWITCHES,
    )
    switch_blends: Sequence[int] | None = column(
        None,
        "How many frames it takes to go over. 0 is a cut",
        Whole(USUAL_BLEND, "", name="blend", unit=Unit.FRAMES, min=0, max=LAST_FRAME),
        table=SWITCHES,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        count = len(self.switch_frames or ())
        if count > MAX_SWITCHES:
            raise SplineToolsError(
                f"{count:,} switches are past the limit of {MAX_SWITCHES}. Key one target to move instead."
            )
        for name in COLUMNS:
            if (given := getattr(self, name)) and len(given) != count:
                raise SplineToolsError(
                    f"{name} has {len(given)} entries, for {count} switch_frames. Give one for each."
                )

    @property
    def listed_switches(self) -> list[Switch]:
        return switches_in(self.values())

    @property
    def switches(self) -> list[Switch]:
        """In the order in which they happen."""
        return sorted(self.listed_switches, key=lambda each: each.frame)


def switches_in(values: Values) -> list[Switch]:
    """A bone that is left over from an earlier target does not count."""
    count = len(values["switch_frames"] or ())
    blanks = (0, None, None, USUAL_BLEND)
    columns = (values[name] or [blank] * count for name, blank in zip(COLUMNS, blanks, strict=True))
    listed = (Switch(*row) for row in zip(*columns, strict=True))
    return [each._replace(bone=bone_of(each.target, each.bone)) for each in listed]


def bone_of(target: Object | None, bone: str | None) -> str | None:
    return bone if target and target.type == "ARMATURE" else None


def columns_of(switches: Iterable[Switch]) -> Values:
    columns = list(zip(*switches, strict=True))
    return dict(zip(COLUMNS, columns, strict=True)) if columns else dict.fromkeys(COLUMNS)


def require_bone(target: Object | None, bone: str | None) -> None:
    if bone and not (target and target.pose):
        raise SplineToolsError("target_bone needs an armature as the target. Give one.")
    if bone and target and target.pose and bone not in target.pose.bones:
        raise SplineToolsError(
            f'"{target.name}" has no bone "{bone[:80]}". {suggest(bone, target.pose.bones.keys())}'
        )


class Aimed(Memory):
    aimed_rows: Sequence[int] = ()
    """The switches that had a target at the last build. A tool clears this when it writes its settings."""


def require_targets(recipe: AnyRecipe) -> None:
    """For a build. A target that was deleted must not pass for letting go."""
    switches, aimed = switches_in(recipe.values), Aimed.of(recipe)
    deleted = objects.deleted_among(each.target for each in switches if each.target)
    had = aimed.aimed_rows if recipe.item.fingerprint else ()  # An edit in the panel clears that.
    for row, each in enumerate(switches):
        if each.target in deleted or (row in had and not each.target):
            raise SplineToolsError(
                f"The target of its switch on frame {each.frame} was deleted. Choose another, or undo."
            )
    if (rows := [row for row, each in enumerate(switches) if each.target]) != list(aimed.aimed_rows):
        aimed.aimed_rows = rows


def forget_targets(recipe: AnyRecipe) -> None:
    if Aimed.of(recipe).aimed_rows:
        Aimed.of(recipe).aimed_rows = []


def targets_state(recipe: AnyRecipe) -> object:
    """For a fingerprint: it changes when one is deleted."""
    targets = [each for each in recipe.values["switch_targets"] or () if each]
    return len(objects.deleted_among(targets)) or None
