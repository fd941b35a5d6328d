"""What gaze and IK share: how a rig is built from its plan, kept current, frozen and taken off."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeVar

import bpy
import numpy as np
from bpy.types import Object

from ...blender import drivers, keys, objects, rollback
from ...blender.data_paths import bone_path
from ...blender.dependencies import Aspect, Part, animation_of, blocks_of, place_of
from ...blender.pose_keys import freeze_poses
from ...blender.skeleton import pose_bones
from ...blender.types import Struct
from ...core.arrays import Floats
from ...core.errors import SplineToolsError, warn
from ...engine.inputs import Input, Live, Measured
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, Recipe, recipes_of
from ...engine.settings import Bone, Values
from ...engine.tool import Tool
from ..subjects import switches
from ..subjects.switches import SWITCHES, Aiming, Switch
from . import bones, duplicates, empties, helper, holds, inner_helpers, trackers, wiring
from .channels import disturbed
from .dependence import Place, hangs_on_bones, independent, require_no_solver
from .helper import helper_of, helpers_of
from .holds import constraints, dial_name, label_of, leading_constraint
from .plan import Plan
from .switching import Targets
from .wiring import Wiring, is_ours, own_constraints

AXES = {
    f"{sign}{axis}": f"{sign}{axis}: The bone's own {sign}{axis} axis" for sign in ("", "-") for axis in "XYZ"
}


def axis_vector(name: str) -> Floats:
    return np.eye(3)[:, "XYZ".index(name[-1])] * (-1 if name[0] == "-" else 1)


class Built(Memory):
    names: dict[str, str] = field(default_factory=dict)
    """The bone that each setting named at the last build."""
    resting: bool = False
    """Whether its constraints were disabled for want of a target."""
    influence: float = 1.0
    """Until there is a constraint to hold it."""
    held: Sequence[str] = ()
    """The bones that had its constraints at the last build."""


class RigSettings(Aiming):
    if TYPE_CHECKING:
        armature: Object
        bone: str

        @property
        def switches(self) -> list[Switch]: ...


R = TypeVar("R", bound=RigSettings)


def rigs_of(armature: Object) -> list[AnyRecipe]:
    return [recipe for recipe in recipes_of(armature) if isinstance(recipe.tool, RigTool)]


def _is_animated(armature: Object, constraint: Struct) -> bool:
    return bool(animation_of(Part(armature, Aspect.PROPERTY, constraint.path_from_id("influence"))).curves)


class _BoneField(NamedTuple):
    """Where a bone's name is stored, and whose bone it is."""

    holder: Struct
    name: str
    of: Object


def _influence(recipe: AnyRecipe) -> float:
    if leader := leading_constraint(recipe):
        return float(leader.influence * math.prod(dial.influence for _, dial in holds.dials(recipe)))
    return Built.of(recipe).influence


def _has_target(recipe: AnyRecipe) -> bool:
    return bool(recipe.values["target"] or any(recipe.values["switch_targets"] or ()))


class RigTool(Tool[R]):
    is_live = True
    goals: ClassVar[tuple[str, ...]] = ("target",)
    """The settings that hold something to aim at. Each has another, with "_bone" after its name."""

    def read_bones(self, settings: R) -> list[bpy.types.Bone]:
        """The rest bones whose pose the rig reads. Raises if they do not make a rig."""
        raise NotImplementedError

    def turned_bones(self, settings: R) -> list[str]:
        raise NotImplementedError

    def leader(self, settings: R) -> str:
        """The bone for `Plan.lead`."""
        raise NotImplementedError

    def describe(self, recipe: Recipe[R], plan: Plan, targets: Targets, pole: Place | None) -> None:
        raise NotImplementedError

    def track_axis(self, recipe: Recipe[R]) -> str | None:
        """One of `AXES`, if the whole rig is the shortest turn of that axis of the leader to the target."""
        return None

    def start(self, settings: R) -> Recipe[R]:
        """The recipe for these settings, not yet built. It is the bone's old one, if it had one."""
        bones.require_changeable(settings.armature)
        self.read_bones(settings)
        for goal in self.goals:
            if (
                getattr(settings, f"{goal}_bone")
                and getattr(getattr(settings, goal), "type", "") != "ARMATURE"
            ):
                raise SplineToolsError(f"{goal}_bone needs an armature as the {goal}. Give one.")
        for recipe in recipes_of(settings.armature, self):
            self.sync(recipe)
            if recipe.stored.bone == settings.bone:
                recipe.write(settings)
                return recipe
        return Recipe.add(settings.armature, self, settings)

    def build(self, recipe: Recipe[R]) -> None:
        armature = recipe.owner
        bones.require_changeable(armature)
        if armature.override_library and inner_helpers.names_of(recipe):
            raise SplineToolsError(
                "An earlier release made it, with drivers that an override cannot drop. Rebuild it in the "
                "library's own file, or remove it here and add it again."
            )
        self._require_free(recipe)
        switches.require_targets(recipe)
        holds.restore_names(recipe)
        old, holder = _on_armature(recipe), helper_of(recipe)
        is_own = holder and objects.is_local(holder) and not helper.is_astray(recipe)
        plan = self._plan(recipe, holder) if holder and is_own else None
        if not (plan and helper.has_bones(plan.holder, plan.bones)):
            plan = self._plan(recipe, helper.new_helper(recipe))
            helper.install(recipe, plan.holder, plan.bones)
        _tidy_decoys(armature)
        wiring.replace(plan.holder, wiring.read(plan.holder, list(plan.bones)), plan.wiring)
        staying = {each.path for each in plan.on_real_bones}
        gone = (
            each.path
            for each in old.constraints
            if each.name == dial_name(recipe) and each.path not in staying
        )
        _drop_keys(armature, (*gone, *map(bone_path, old.modes)))
        wiring.replace(armature, old, Wiring(constraints=plan.on_real_bones))
        inner_helpers.delete(recipe)
        built = Built.of(recipe)
        names, fields = self._bone_names(recipe), self._bone_fields(recipe)
        trackers.replace(
            plan.holder, {name: Place(fields[name].of, names[name]) for name in names if fields[name].of}
        )
        built.update(names=names, resting=not _has_target(recipe), held=sorted(holds.held_bones(recipe)))

    def _plan(self, recipe: Recipe[R], holder: Object) -> Plan:
        settings = recipe.settings
        read = [bone.name for bone in self.read_bones(settings)]
        label = holds.name_for(recipe)
        # Only a driver can follow the influence of the library's constraint.
        axis = self.track_axis(recipe) if label == label_of(recipe) else None
        plan = Plan(recipe.owner, holder, label, read, self.turned_bones(settings))
        goals = self._goals(settings)
        plan.may_be_mutual = any(hangs_on_bones(each) for each in self._places(settings) if each)
        own = self._share_out_influence(recipe, plan)
        if axis:
            plan.track(pose_bones(recipe.owner)[self.leader(settings)].bone, axis, goals["target"])
        else:
            targets = Targets(plan, goals["target"], self._later(settings))
            self.describe(recipe, plan, targets, goals.get("pole"))
        plan.formulas.write_into(plan.wiring)
        is_resting = not _has_target(recipe)
        if is_resting:
            warn("It has no target, so it is switched off. Choose one, or remove it.")
        for each in (each for each in plan.on_real_bones if each.name == label):
            if each.bone == self.leader(settings):
                each.settings["influence"] = own
            if is_resting or Built.of(recipe).resting:
                each.settings["mute"] = is_resting
        return plan

    def _share_out_influence(self, recipe: Recipe[R], plan: Plan) -> float:
        """Gives the plan its dial, and returns the leader's influence. Keys that are on the leader stay."""
        settings, leader, dials = recipe.settings, leading_constraint(recipe), holds.dials(recipe)
        leading_bone = pose_bones(recipe.owner)[self.leader(settings)]
        theirs = leading_bone.constraints.get(label_of(recipe))
        if theirs and plan.label != theirs.name:  # On an override, the library's leader joins the dials.
            for bone, each in dict.fromkeys([*dials, (leading_bone, theirs)]):
                plan.dial(bone.name, each.name, each.influence, each.type)
            return float(leader.influence) if leader and leader != theirs else 1.0
        is_keyed = leader and _is_animated(recipe.owner, leader)
        if settings.bone == self.leader(settings) or (is_keyed and not dials):
            return float(recipe.values["influence"])
        plan.dial(
            settings.bone, dial_name(recipe), dials[0][1].influence if dials else recipe.values["influence"]
        )
        return float(leader.influence) if leader and dials else 1.0

    def _later(self, settings: R) -> list[tuple[Switch, Place | None]]:
        turned = self.turned_bones(settings) if settings.switches else []
        return [
            (each, independent(each.target, each.bone, settings.armature, turned))
            for each in settings.switches
        ]

    def _places(self, settings: R) -> list[Place | None]:
        return [*self._goals(settings).values(), *(place for _, place in self._later(settings))]

    def _goals(self, settings: R) -> dict[str, Place | None]:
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
        if bones.are_being_renamed(recipe.owner):
            yield Measured(lambda: "until Edit Mode ends", [recipe.owner.data])
            return
        yield Measured(lambda: self._state(recipe), [recipe.owner.data, *blocks_of(Part(recipe.owner))])
        yield Live([place_of(*place) for place in self._places(recipe.settings) if place])
        yield Measured(lambda: switches.targets_state(recipe))
        yield Measured(lambda: self._is_out_of_order(recipe) or None)

    def _is_out_of_order(self, recipe: Recipe[R]) -> bool:
        """Whether its helper or its constraints are no longer where a build puts them."""
        holder = helper_of(recipe)
        if not (holder and objects.is_local(holder) and objects.is_editable(recipe.owner)):
            return False
        if helper.is_astray(recipe) or self.edited_by_hand(recipe):
            return True
        # A bone that is duplicated, symmetrized or joined brings its constraints along.
        strays = holds.held_bones(recipe) - {recipe.settings.bone, *self.turned_bones(recipe.settings)}
        return bool(strays) and not recipe.owner.override_library

    def edited_by_hand(self, recipe: Recipe[R]) -> bool:
        """Whether a bone that is still there has lost its constraint, as to Bake Action."""
        if recipe.owner.override_library:  # Its library may take constraints away.
            return False
        before, now = Built.of(recipe).held, holds.held_bones(recipe)
        return len(now) < len(before) and any(name in pose_bones(recipe.owner) for name in set(before) - now)

    def outputs(self, recipe: Recipe[R]) -> list[Part]:
        if bones.are_being_renamed(recipe.owner):
            return []
        return [place_of(recipe.owner, name) for name in self.turned_bones(recipe.settings)]

    def _state(self, recipe: Recipe[R]) -> object:
        settings = recipe.settings
        read = self.read_bones(settings)
        posed = [pose_bones(recipe.owner)[bone.name] for bone in read]
        return (
            np.array([bone.matrix_local for bone in read]),
            [(bone.length, bone.parent.name if bone.parent else "") for bone in read],
            [getattr(bone, flag) for bone in read for flag in helper.INHERITANCE],
            [(bone.rotation_mode, [_summary(each) for each in own_constraints(bone)]) for bone in posed],
            [sum(not is_ours(each) for each in bone.constraints) for bone in posed],
            sorted(disturbed(recipe.owner, [bone.name for bone in read])),
            [place and _summary_of_goal(place) for place in self._places(settings)],
            sorted(helpers_of(recipe).names),
        )

    def sync(self, recipe: Recipe[R]) -> None:
        """Follows bones that were renamed."""
        built, fields = Built.of(recipe), self._bone_fields(recipe)
        for setting, name in trackers.names_in(helpers_of(recipe)).items():
            was, now = built.names.get(setting), fields.get(setting)
            if now and name and name != was == getattr(now.holder, now.name):
                rollback.assign(now.holder, now.name, name)
                built.names = {**built.names, setting: name}

    def _bone_fields(self, recipe: Recipe[R]) -> dict[str, _BoneField]:
        stored, declared = recipe.stored, self.settings.declared
        own = {
            name: _BoneField(stored, name, getattr(stored, each.of, recipe.owner))
            for name, each in declared.items()
            if isinstance(each, Bone)
        }
        rows = enumerate(getattr(stored, SWITCHES))
        return own | {f"switch {number}": _BoneField(row, "bone", row.target) for number, row in rows}

    def _bone_names(self, recipe: Recipe[R]) -> dict[str, str]:
        fields = self._bone_fields(recipe)
        return {name: bone for name, each in fields.items() if (bone := getattr(each.holder, each.name))}

    def read(self, recipe: Recipe[R]) -> Values:
        """The influence lives on a constraint, where it can be keyed and plays without the add-on."""
        return {**super().read(recipe), "influence": _influence(recipe)}

    def write(self, recipe: Recipe[R], values: Values) -> None:
        super().write(recipe, values)
        switches.forget_targets(recipe)
        Built.of(recipe).influence = values["influence"]
        if (leader := leading_constraint(recipe)) and values["influence"] != _influence(recipe):
            for each in (leader, *(dial for _, dial in holds.dials(recipe))):
                each.influence = 1.0
            holds.influence_holder(recipe).influence = values["influence"]

    def separate(self, recipe: Recipe[R], shared: list[str]) -> None:
        duplicates.separate(recipe)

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


def _summary(constraint: Struct) -> str:
    """Without the influence, which its copy follows, so that keys on that change nothing."""
    settings = {**wiring.settings_of(constraint), "influence": constraint.name}
    return str([getattr(value, "name", value) for value in settings.values()])


def _summary_of_goal(place: Place) -> tuple[str, str, bool]:
    """Another rig's helper is replaced when its bones change, and then has another name."""
    return place.bone, place.object.name if objects.is_helper(place.object) else "", hangs_on_bones(place)


def _on_armature(recipe: AnyRecipe) -> Wiring:
    inner = list(inner_helpers.names_of(recipe).values())
    return wiring.read(recipe.owner, inner, dict.fromkeys([*constraints(recipe), *holds.dials(recipe)]))


def _tidy_decoys(armature: Object) -> None:
    """Once it is known which rigs there are."""
    rollback.on_success(
        lambda: wiring.place_decoys(armature, {helpers_of(each).armature for each in rigs_of(armature)})
    )


def _drop_keys(armature: Object, gone: tuple[str, ...]) -> None:
    """Keys on the influence, and any that a bake of every bone put on helpers, would point at nothing."""
    stale = [(f.data_path, f.array_index) for f in keys.fcurves_of(armature) if f.data_path.startswith(gone)]
    for path, index in stale:
        keys.set_keys(armature, path, index, keys.Keys.none())
    if stale:
        keys.drop_empty_animation(armature)


def _remove(recipe: AnyRecipe) -> None:
    armature = recipe.owner
    bones.require_changeable(armature)
    objects.unlock(armature)
    old = _on_armature(recipe)
    gone = (*(each.path for each in old.constraints), *map(bone_path, old.modes))
    _drop_keys(armature, gone)
    wiring.replace(armature, old, Wiring())
    rollback.on_success(lambda: drivers.undrive(armature, lambda path: path.startswith(gone)))
    _tidy_decoys(armature)
    inner_helpers.delete(recipe)
