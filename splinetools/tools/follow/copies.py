"""Members of a group that are linked copies of its leader."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import context, keys, objects, rollback
from ...blender.types import Struct
from ...core.errors import SplineToolsError
from ...engine.recipe import AnyRecipe, Recipe, recipes_of
from . import bending
from .group import COPY, led_by
from .journey import Journey
from .layers import layers_of
from .progress import CURVE
from .resting import family, matrix_at_rest, space_at_rest
from .settings import BakeFollow
from .vehicle import owner_of

MAX_POSES = 10_000_000


def require_room_for(moved: int, journey: Journey) -> None:
    frames = journey.timing.seconds * journey.rate
    if moved * frames > MAX_POSES:
        raise SplineToolsError(
            f"{moved:,} objects over {frames:,.0f} frames are past the limit of {MAX_POSES:,} poses. "
            "Use fewer copies, or lower the duration or the laps."
        )


def among(members: tuple[Object | None, ...] | None) -> list[Object]:
    return [each for each in members or () if each and each.get(COPY)]


def made_by(leader: AnyRecipe) -> list[Object]:
    """Its settings are no proof: those of a duplicate start with its original's copies."""
    return among(tuple(led_by(leader)))


def provide(recipe: Recipe[BakeFollow]) -> None:
    """Makes or deletes copies, until there are as many as the settings say."""
    settings = recipe.settings
    present = among(recipe.values["group"])
    if len(present) == settings.copies:
        return
    spare = [part for each in present[settings.copies :] for part in family(each)]
    group = [each for each in settings.bodies[1:] if each not in spare]
    wheels = [each for each in settings.rolling if each not in spare]
    parts = [each for each in settings.carried if each not in spare]
    own = family(recipe.owner)
    held = {part for each in (*settings.bodies, *settings.towed) for part in family(each)}
    loose = [
        each
        for each in (*settings.rolling, *settings.carried)
        if each not in held and owner_of(each, settings) == recipe.owner
    ]
    if (wanted := settings.copies - len(present)) > 0 and settings.timing != CURVE:
        each_brings = 1 + sum(each in own or each in loose for each in settings.rolling)
        require_room_for(len(settings.moved) + wanted * each_brings, Journey(settings))
    for _ in range(wanted):
        twins = _copied(recipe.owner, loose)
        group.append(twins[recipe.owner])
        wheels += [twins[each] for each in settings.rolling if each in own or each in loose]
    recipe.write(settings.changed(group=group, wheels=wheels, parts=parts))
    objects.delete(*spare)
    context.view_layer().update()


def _copied(leader: Object, loose: list[Object]) -> dict[Object, Object]:
    """As it was before it was keyed. Loose parts of the model hang on the copy."""
    originals = [part for each in (leader, *loose) for part in family(each) if not objects.is_helper(part)]
    twins: dict[Object, Struct] = {each: rollback.created(each.copy()) for each in originals}
    for original, twin in twins.items():
        objects.home_of(leader).objects.link(twin)
        twin.property_unset("splinetools")
        inverse = original.matrix_parent_inverse.copy()
        twin.parent = twins.get(original.parent or original, twin.parent) if original.parent else None
        if original in loose:
            twin.parent = twins[leader]
            inverse = Matrix((np.linalg.pinv(matrix_at_rest(leader)) @ space_at_rest(original)).tolist())
        twin.matrix_parent_inverse = inverse
        bending.strip(twin)
        for recipe in recipes_of(original):
            recipe.tool.update_copy(recipe, twin)
        for modifier in twin.modifiers:
            if getattr(modifier, "object", None) in twins:
                modifier.object = twins[modifier.object]
        for path, values in (
            item for layer in layers_of(original) for item in layer.rest.items() if "." not in item[0]
        ):
            for index in range(len(values)):
                keys.set_keys(twin, path, index, keys.Keys.none())
            setattr(twin, path, values)
    twins[leader][COPY] = True
    return twins


def remove(recipe: Recipe[BakeFollow]) -> None:
    objects.delete(*(part for each in among(recipe.values["group"]) for part in family(each)))
