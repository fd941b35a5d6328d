"""The Follow panel."""

import bpy
from bpy.types import Object

from ...blender import context
from ...blender.types import Context, Layout
from ...engine.recipe import AnyRecipe, recipes_of
from ...tools.follow import FOLLOW, bake_follow, shots
from ...tools.follow.finding import find_wheels, is_trailer, loose_parts
from ...tools.follow.group import LEADER
from .. import text
from ..lists import draw_object_list
from ..operators import Arguments
from ..panels import ToolPanel, main_buttons, result_panel
from ..recipes import RecipeOperator, SelectObject
from ..selection import Selection
from .along import AlongPath, draw_along_path
from .shots import ShotPanel, draw_add_mark
from .switches import draw_switches
from .timing import draw_edit_timing, draw_timetable, timed_by

_OF_TIMINGS = [
    name for name, each in FOLLOW.settings.declared.items() if "timing" in each.when and not each.group
]
_MOST_SEARCHED = 50
_OF_CAMERAS = ("shake", "seed", "lens", "focus")


class BakeFollow(AlongPath, calls=bake_follow):
    bl_label = "Follow Path"
    icon = "CON_FOLLOWPATH"
    needs = "Select a path and the object that is to travel along it"
    first = (
        "frame_start",
        "timing",
        *_OF_TIMINGS,
        "laps",
        "offset_side",
        "wheelbase",
        "start",
        "end",
        "rotation",
        "target",
        "target_bone",
    )

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """Several objects travel as a group, in the order of their names."""
        riders, path = cls.riders_in(selection), cls.path_in(selection)
        ground = selection.ground_under([path]) if len(riders) > 1 else None
        leader, *group = (each for each in riders if each != ground)
        is_shot = leader.type == "CAMERA" and shots.has_marks(path)
        return [
            {
                "object": leader,
                "group": group or None,
                "path": path,
                **({"ground": ground} if ground else {}),
                **({"rotation": "WAYPOINTS"} if is_shot else {}),
            }
        ]

    def calls(self, context: Context) -> list[Arguments]:
        return [each if "wheels" in each else _as_vehicle(each) for each in super().calls(context)]


def _as_vehicle(arguments: Arguments) -> Arguments:
    """Of a model in loose parts, the largest is the body. One that has a hitch is a trailer."""
    first = arguments["object"]
    chosen = [bpy.data.objects[first] if isinstance(first, str) else first, *(arguments["group"] or ())]
    wheels: dict[Object, list[Object]] = {}
    taken: set[Object] = set()
    for each in sorted(chosen, key=lambda each: -each.dimensions.length)[:_MOST_SEARCHED]:
        if each not in taken:
            wheels[each] = [wheel for wheel in find_wheels(each) if wheel not in taken]
            taken |= {*wheels[each], *loose_parts(each, wheels[each], ())}
    bodies = [each for each in chosen if each not in taken]
    if not any(wheels.values()) or arguments.get("rotation", "PATH") != "PATH":
        return arguments
    trailers = [each for each in bodies if is_trailer(each, wheels.get(each, ()))]
    if not (bodies := [each for each in bodies if each not in trailers]):
        return arguments
    place = bodies[0].matrix_world.translation
    trailers.sort(key=lambda each: (each.matrix_world.translation - place).length)
    rolling = [wheel for each in wheels.values() for wheel in each]
    return arguments | {
        "object": bodies[0],
        "group": bodies[1:] or None,
        "wheels": rolling,
        "trailers": trailers or None,
    }


class ExtendRange(RecipeOperator):
    """These keys go past the scene's frame range. Extend it, so that they all play and render"""

    bl_idname = "splinetools.extend_range"
    bl_label = "Extend Scene's Frame Range"
    icon = "PREVIEW_RANGE"

    def change(self, recipe: AnyRecipe) -> None:
        context.scene().frame_start, context.scene().frame_end = _range_to_play(recipe)


def _range_to_play(recipe: AnyRecipe) -> tuple[int, int]:
    """The scene's range, widened to hold the keys. It cannot start before frame 0."""
    scene, figures = context.scene(), recipe.tool.figures(recipe)
    first = max(0, min(scene.frame_start, figures.get("frame_start", scene.frame_start)))
    return first, max(scene.frame_end, figures.get("frame_end", 0))


def offer_range(layout: Layout, recipe: AnyRecipe) -> None:
    if _range_to_play(recipe) != (context.scene().frame_start, context.scene().frame_end):
        ExtendRange.button(layout, recipe)


def _retimed(selection: Selection) -> list[AnyRecipe]:
    return [each for each in timed_by(selection) if each.tool is FOLLOW]


class FollowPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_follow"
    bl_label = "Follow"
    shows = ("bake_follow", "bake")

    @classmethod
    def fits(cls, selection: Selection) -> bool:
        return super().fits(selection) or bool(_retimed(selection)) or not BakeFollow.obstacle(selection)

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        recipes = selection.recipes("bake_follow", "bake") or _retimed(selection)
        if recipes and (leader := recipes[0].linked(LEADER)) in selection.objects:
            recipes = recipes_of(leader, FOLLOW)  # It has the settings of its wheels and its group.
        main_buttons(layout, selection, BakeFollow, explain=not recipes)
        if (not recipes or recipes[0].owner.type == "CAMERA") and not ShotPanel.fits(selection):
            draw_add_mark(layout)
        for recipe in recipes:
            figures = recipe.tool.figures(recipe)
            title = f"Frames {figures.get('frame_start', '?')} to {figures.get('frame_end', '?')}"
            if body := result_panel(layout, recipe, title, BakeFollow.icon):
                offer_range(body, recipe)
                if recipe.tool is FOLLOW:
                    draw_edit_timing(body, recipe, selection)
                (_draw_follower if recipe.tool is FOLLOW else _draw_plain_keys)(body, recipe)


def _draw_follower(layout: Layout, recipe: AnyRecipe) -> None:
    figures = recipe.tool.figures(recipe)
    if "top_speed" in figures:  # The fields that are left on Auto do not say what came of them.
        seconds = (figures["frame_end"] - figures["frame_start"]) / context.frame_rate()
        length, speed = text.measure(figures["length"]), text.measure(figures["top_speed"], "VELOCITY")
        text.hint(layout, f"{length} in {seconds:.4g} s, at up to {speed}")
    extras = {
        "": lambda body: _draw_lists(body, recipe),
        "Vehicle": lambda body: _draw_vehicle(body, recipe),
        "Group": lambda body: draw_object_list(body, recipe, "group"),
    }
    if recipe.owner.type == "CAMERA":
        draw_along_path(layout, recipe, (*_OF_CAMERAS, *BakeFollow.first), extras)
    else:
        draw_along_path(layout, recipe, BakeFollow.first, extras, without=("lens", "focus"))


def _draw_vehicle(layout: Layout, recipe: AnyRecipe) -> None:
    for name in ("wheels", "trailers", *["parts"] * bool(recipe.stored.parts)):
        draw_object_list(layout, recipe, name)


def _draw_lists(layout: Layout, recipe: AnyRecipe) -> None:
    stored = recipe.stored
    if stored.timing == "WAYPOINTS":
        draw_timetable(layout, recipe)
    if stored.rotation != "KEEP" or stored.switches:
        draw_switches(layout, recipe)


def _draw_plain_keys(layout: Layout, recipe: AnyRecipe) -> None:
    if leader := recipe.linked(LEADER):
        text.hint(layout, f'It goes with "{leader.name}", which has the settings')
        SelectObject.button(layout, leader, "Select Leader")
    else:
        text.hint(layout, "A script made these keys")


CLASSES = (BakeFollow, ExtendRange, FollowPanel)
