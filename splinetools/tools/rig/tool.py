"""What gaze and IK share: how a rig is built from its plan, kept current, frozen and taken off."""

from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar

import bpy
import numpy as np
from bpy.types import Object

from ...blender import drivers, keys, rollback
from ...blender.dependencies import Part, place_of
from ...blender.pose_keys import freeze_poses
from ...core.errors import SplineToolsError, warn
from ...engine.inputs import Input, Live, Measured
from ...engine.recipe import AnyRecipe, Recipe, recipes_of
from ...engine.settings import Bone, Settings
from ...engine.tool import Tool
from . import bones, empties, wiring
from .bones import pose_bones, rest_bones
from .channels import bone_path, disturbed
from .dependence import NAMES, Place, independent, require_no_solver
from .plan import Plan, own_constraints

# The roles of the helper that a rig's main bone copies: one to aim, and one to turn about that line after.
AIM, SWIVEL = "aim", "swivel"
PIVOT = "pivot"

AXES = {
    f"{sign}{axis}": f"{sign}{axis}: The bone's own {sign}{axis} axis" for sign in ("", "-") for axis in "XYZ"
}


def axis_vector(name: str) -> Any:
    return np.eye(3)["XYZ".index(name[-1])] * (-1 if name[0] == "-" else 1)


class RigSettings(Settings):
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


R = TypeVar("R", bound=RigSettings)


def rigs_of(armature: Object) -> list[AnyRecipe]:
    return [recipe for recipe in recipes_of(armature) if isinstance(recipe.tool, RigTool)]


def helpers(recipe: AnyRecipe) -> dict[str, str]:
    return bones.helpers_of(recipe.owner, recipe.recall("rig", 0))


def constraints(recipe: AnyRecipe) -> list[tuple[Any, Any]]:
    """The real bones that the rig turns, each with its constraint."""
    rig, label = recipe.recall("rig"), _label(recipe)
    return [
        (bone, each)
        for bone in pose_bones(recipe.owner)
        for each in bone.constraints
        if (each.name == label or (wiring.helper_read_by(each) or [0])[0] == rig)
        and not bones.tag_of(bone.bone)
    ]


def leading_constraint(recipe: AnyRecipe) -> Any:
    """The one whose influence is the rig's. None before the first build."""
    roles = ((each, wiring.helper_read_by(each)) for _, each in constraints(recipe))
    return next((each for each, tag in roles if tag and tag[1] in (AIM, SWIVEL)), None)


def _label(recipe: AnyRecipe) -> str:
    return f"Spline Tools {recipe.tool.label} {recipe.key}"


class RigTool(Tool[R]):
    goals: ClassVar[tuple[str, ...]] = ("target",)
    """The settings that hold something to aim at. Each has another, with "_bone" after its name."""

    def read_bones(self, settings: R) -> list[Any]:
        """The rest bones whose pose the rig reads. Raises if they do not make a rig."""
        raise NotImplementedError

    def turned_bones(self, settings: R) -> list[str]:
        raise NotImplementedError

    def describe(self, recipe: Recipe[R], plan: Plan, goals: dict[str, Place | None]) -> None:
        raise NotImplementedError

    def start(self, settings: R) -> Recipe[R]:
        """The recipe for these settings, not yet built. It is the bone's old one, if it had one."""
        given: Any = settings
        bones.require_changeable(given.armature)
        self.read_bones(settings)
        for goal in self.goals:
            if getattr(given, f"{goal}_bone") and getattr(getattr(given, goal), "type", "") != "ARMATURE":
                raise SplineToolsError(f"{goal}_bone needs an armature as the {goal}. Give one.")
        for recipe in recipes_of(given.armature, self):
            self.sync(recipe)
            if recipe.stored.bone == given.bone:
                recipe.write(settings)
                return recipe
        return Recipe.add(given.armature, self, settings)

    def build(self, recipe: Recipe[R]) -> None:
        armature = recipe.owner
        bones.require_changeable(armature)
        self._require_free(recipe)
        old = _wiring_of(recipe)
        plan = self._plan(recipe, recipe.recall("rig") or bones.unused_number(armature))
        if not bones.are_in_place(armature, plan.helpers):
            if _shares_helpers(recipe):
                plan = self._plan(recipe, bones.unused_number(armature))
            bones.put_in_place(armature, plan.rig, plan.helpers)
        wiring.replace(armature, old, plan.wiring)
        recipe.remember(rig=plan.rig, names=self._bone_names(recipe), resting=recipe.stored.target is None)
        _delete_helpers(recipe, keeping=set(plan.helpers))

    def _plan(self, recipe: Recipe[R], rig: int) -> Plan:
        settings, names = recipe.settings, self._bone_names(recipe)
        read = [bone.name for bone in self.read_bones(settings)]
        plan = Plan(recipe.owner, rig, _label(recipe), read, self.turned_bones(settings))
        goals = self._goals(settings)
        self.describe(recipe, plan, goals)
        holders = {name: getattr(settings, self._bone_settings()[name].of) for name in names}
        plan.track_names({name: Place(holders[name], names[name]) for name in names if holders[name]})
        if goals["target"] is None:
            warn("It has no target, so it is switched off. Choose one, or remove it.")
        if goals["target"] is None or recipe.recall("resting"):
            for each in plan.wiring.constraints:
                if each.bone not in plan.wiring.modes:
                    each.settings["mute"] = goals["target"] is None
        return plan

    def _goals(self, settings: Any) -> dict[str, Place | None]:
        turned = self.turned_bones(settings)
        return {
            goal: independent(
                getattr(settings, goal), getattr(settings, f"{goal}_bone"), settings.armature, turned
            )
            for goal in self.goals
        }

    def _require_free(self, recipe: Recipe[R]) -> None:
        turned = self.turned_bones(recipe.settings)
        require_no_solver(recipe.owner, turned)
        for other in rigs_of(recipe.owner):
            for bone, _ in constraints(other) if other != recipe else ():
                if bone.name in turned:
                    raise SplineToolsError(
                        f'"{bone.name}" is already turned by the {other.tool.label} of '
                        f'"{other.stored.bone}". Remove that first, or choose other bones.'
                    )

    def inputs(self, recipe: Recipe[R]) -> Iterator[Input]:
        yield Measured(lambda: self._state(recipe), [recipe.owner.data, keys.action_of(recipe.owner)])
        yield Live([place_of(*place) for place in self._goals(recipe.settings).values() if place])

    def outputs(self, recipe: Recipe[R]) -> list[Part]:
        return [place_of(recipe.owner, name) for name in self.turned_bones(recipe.settings)]

    def _state(self, recipe: Recipe[R]) -> object:
        settings = recipe.settings
        read = self.read_bones(settings)
        posed = [pose_bones(recipe.owner)[bone.name] for bone in read]
        return (
            np.array([bone.matrix_local for bone in read]),
            [(bone.length, bone.parent.name if bone.parent else "") for bone in read],
            [getattr(bone, flag) for bone in read for flag in wiring.INHERITANCE],
            [(bone.rotation_mode, [_summary(each) for each in own_constraints(bone)]) for bone in posed],
            sorted(disturbed(recipe.owner, [bone.name for bone in read])),
            [place and place.bone for place in self._goals(settings).values()],
            sorted(helpers(recipe)),
        )

    def sync(self, recipe: Recipe[R]) -> None:
        """Follows bones that were renamed."""
        tracker = pose_bones(recipe.owner).get(helpers(recipe).get(NAMES, ""))
        built = recipe.recall("names", {})
        for each in tracker.constraints if tracker else ():
            if each.subtarget and each.subtarget != built.get(each.name) == getattr(
                recipe.stored, each.name, ""
            ):
                rollback.assign(recipe.stored, each.name, each.subtarget)
                recipe.remember(names=(built := {**built, each.name: each.subtarget}))

    def _bone_settings(self) -> dict[str, Bone]:
        return {name: each for name, each in self.settings.declared.items() if isinstance(each, Bone)}

    def _bone_names(self, recipe: Recipe[R]) -> dict[str, str]:
        return {name: bone for name in self._bone_settings() if (bone := getattr(recipe.stored, name))}

    def read(self, recipe: Recipe[R]) -> dict[str, Any]:
        """The influence lives on a constraint, where it can be keyed and plays without the add-on."""
        leader = leading_constraint(recipe)
        return {
            **super().read(recipe),
            "influence": leader.influence if leader else recipe.recall("influence", 1),
        }

    def write(self, recipe: Recipe[R], values: dict[str, Any]) -> None:
        super().write(recipe, values)
        recipe.remember(influence=values["influence"])
        if leader := leading_constraint(recipe):
            leader.influence = values["influence"]

    def remove(self, recipe: Recipe[R]) -> None:
        _remove(recipe)
        empties.delete_unused(recipe, keeping=())

    def freeze(self, recipe: Recipe[R], frames: range) -> None:
        """All the armature's rigs at once, since one may build on another. Their empties stay."""
        bones.require_changeable(recipe.owner)
        rigs = rigs_of(recipe.owner)
        turned = [bone.name for each in rigs for bone, _ in constraints(each)]
        freeze_poses(recipe.owner, turned, frames, own_constraints)
        for each in rigs:
            _remove(each)
            each.forget()


def _summary(constraint: Any) -> str:
    """Without the influence, which its copy follows, so that keys on that change nothing."""
    settings = {**wiring.settings_of(constraint), "influence": constraint.name}
    return str([getattr(value, "name", value) for value in settings.values()])


def _wiring_of(recipe: AnyRecipe) -> wiring.Wiring:
    return wiring.read(recipe.owner, list(helpers(recipe).values()), constraints(recipe))


def _remove(recipe: AnyRecipe) -> None:
    armature = recipe.owner
    bones.require_changeable(armature)
    old = _wiring_of(recipe)
    # Keys on the influence, and any that a bake of every bone put on the helpers, would point at nothing.
    gone = (*(each.path for each in old.constraints), *map(bone_path, old.modes))
    if stale := [
        (f.data_path, f.array_index) for f in keys.fcurves_of(armature) if f.data_path.startswith(gone)
    ]:
        for path, index in stale:
            keys.set_keys(armature, path, index, keys.Keys.none())
        keys.drop_empty_animation(armature)
    wiring.replace(armature, old, wiring.Wiring())
    rollback.on_success(lambda: drivers.undrive(armature, lambda path: path.startswith(gone)))
    _delete_helpers(recipe, keeping=set())


def _delete_helpers(recipe: AnyRecipe, keeping: set[str]) -> None:
    armature = recipe.owner
    names = [name for role, name in helpers(recipe).items() if role not in keeping]
    if names and not _shares_helpers(recipe):
        rollback.on_success(lambda: bones.delete(armature, names))


def _shares_helpers(recipe: AnyRecipe) -> bool:
    """A linked duplicate has constraints and drivers of its own, on the same bones."""
    armature, rig = recipe.owner, recipe.recall("rig")
    if rest_bones(armature).id_data.users == 1:
        return False
    others = (each for each in bpy.data.objects if each.data == armature.data and each != armature)
    return any(theirs.recall("rig") == rig for other in others for theirs in rigs_of(other))
