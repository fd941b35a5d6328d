"""What a walk reads of its armature, besides the clips: the legs, what moves them, and the skin."""

from collections.abc import Iterator

import numpy as np

from ...blender import keys
from ...blender.data_paths import subscript
from ...blender.dependencies import Part, blocks_of
from ...blender.drivers import drivers_of
from ...blender.meshes import positions_of
from ...blender.skeleton import data_of, pose_bones
from ...blender.states import own_state
from ...blender.transforms import rotation_path
from ...blender.types import Struct, mesh_of
from ...core.digest import digest
from ...core.walk.gait import Gait
from ...engine.inputs import Input, Measured
from ...engine.recipe import AnyRecipe
from .action import Taken
from .puppet import Puppet, own_constraints
from .renaming import Read
from .skins import holders_of, skins_of


def note_legs(recipe: AnyRecipe, puppet: Puppet, gait: Gait) -> None:
    bones = puppet.controls_of([bone for foot in gait.feet for bone in foot.leg.bones])
    Read.of(recipe).bones = sorted(puppet.names[bone] for bone in bones)


def inputs(recipe: AnyRecipe) -> Iterator[Input]:
    skins = skins_of(recipe.owner)
    meshes = [mesh_of(each) for each in skins]
    places = [Part(each) for skin in skins for each in holders_of(skin, recipe.owner)]
    watched = [block for each in places for block in blocks_of(each)]
    yield Measured(lambda: [own_state(each) for each in places], watched)
    yield Measured(lambda: digest(_state(recipe)), [recipe.owner.data])
    yield Measured(lambda: [np.abs(positions_of(each)).sum(axis=0) for each in meshes], meshes)


def _state(recipe: AnyRecipe) -> Iterator[object]:
    """The values that nothing animates count, since the walk was planned with them."""
    armature, posed = recipe.owner, pose_bones(recipe.owner)
    strips = (each for strip in keys.strips_of(armature) for each in keys.strip_fcurves(strip))
    curves = (*keys.fcurves_of(armature), *drivers_of(armature), *strips)
    animated = {*Taken.of(recipe).rest, *(each.data_path for each in curves)}
    holders: list[Struct] = [posed[name] for name in Read.of(recipe).bones if name in posed]
    yield [each.rotation_mode for each in posed], armature.delta_scale[:]
    for holder in (armature, *holders):
        for name in ("location", rotation_path(holder), "scale"):
            yield None if holder.path_from_id(name) in animated else getattr(holder, name)[:]
    for holder in holders:
        bone = data_of(armature).bones[holder.name]
        yield np.array(bone.matrix_local), bone.length, bone.use_connect, bone.use_deform
        yield [each.type for each in own_constraints(armature, holder)]
        for name, value in holder.items():
            path = holder.path_from_id() + subscript(name)
            if isinstance(value, int | float) and path not in animated and name not in tuple("wxyz"):
                yield value
