"""Which action is an armature's cycle, and what that says of its gait."""

import re
from contextlib import suppress

from bpy.types import Action, Object

from ...blender import keys
from ...core.errors import SplineToolsError, suggest
from ...core.walk.gait import Corrections, Gait, Span, find_gait
from ...core.walk.legs import NoSteps
from .action import former_action, rest_of
from .puppet import Puppet
from .settings import BakeWalk
from .targets import read_cycle

_WORDS = ("walk", "jog|run|trot")
_IDLE = re.compile(r"(^|\|)idle", re.IGNORECASE)
_MAX_TRIED = 6


def own_cycle(armature: Object) -> Action:
    """Its action, or else the likeliest in its NLA."""
    found = former_action(armature) or next(iter(_stashed(armature)), None)
    if found is None:
        raise SplineToolsError(f'"{armature.name}" has no action to walk with. Give it a walk cycle.')
    return found


def likely_cycle(armature: Object) -> Action | None:
    """An importer leaves whichever clip comes first on the armature, and stashes the others."""
    own, puppet = former_action(armature), Puppet(armature, rest_of(armature))
    named = [each for each in _stashed(armature) if _rank(each) < len(_WORDS)]
    for action in [*filter(None, [own]), *named[:_MAX_TRIED]]:
        with suppress(NoSteps):
            find_gait(puppet, read_cycle(puppet, action), Corrections())
            return action
    return None


def likely_idle(armature: Object) -> Action | None:
    """The plainest whose name starts with "idle". A "Crouch Idle" or a "Swim Idle" would not fit."""
    actions = dict.fromkeys(filter(None, [former_action(armature), *_stashed(armature)]))
    named = (each for each in actions if _IDLE.search(each.name) and keys.fcurves_for(armature, each))
    return min(named, key=lambda each: (len(each.name), each.name), default=None)


def _rank(action: Action) -> int:
    return next(
        (n for n, word in enumerate(_WORDS) if re.search(word, action.name, re.IGNORECASE)), len(_WORDS)
    )


def _stashed(armature: Object) -> list[Action]:
    """Strips that play come first, and then walks by their names, the plainest first."""
    playing = [strip.action for strip in keys.strips_of(armature)]
    actions = dict.fromkeys(strip.action for strip in keys.strips_of(armature, muted=True) if strip.action)
    return sorted(actions, key=lambda each: (_rank(each), each not in playing, len(each.name), each.name))


def gait_of(puppet: Puppet, cycle: Action, settings: BakeWalk) -> Gait:
    clip = read_cycle(puppet, cycle)
    puppet.keyed = {track.node for track in clip.samples}
    try:
        if all(len(values) == 1 for values in clip.samples.values()):
            raise NoSteps(f'it moves nothing of "{puppet.armature.name}"')
        return find_gait(puppet, clip, _corrections(puppet, settings))
    except NoSteps as reason:
        others = [each for each in _stashed(puppet.armature) if each != cycle and _rank(each) < len(_WORDS)]
        mend = f'Choose another cycle, such as "{others[0].name}"' if others else "Choose a walk or a run"
        raise SplineToolsError(f'"{cycle.name}" has no steps: {reason}. {mend}.') from None


def _corrections(puppet: Puppet, settings: BakeWalk) -> Corrections:
    feet = settings.feet or ()
    blank = [None] * len(feet)
    contacts: dict[int, list[Span]] = {}
    for name, lands, lifts in zip(feet, settings.lands or blank, settings.lifts or blank, strict=True):
        if not name:
            continue
        if name not in puppet.numbers:
            raise SplineToolsError(f'feet: there is no bone "{name}". {suggest(name, puppet.numbers)}')
        contacts.setdefault(puppet.numbers[name], []).append((lands, lifts))
    if len(contacts) == 1:
        raise SplineToolsError("feet has only one foot. Give all of them, or none.")
    return Corrections(contacts, settings.stride)
