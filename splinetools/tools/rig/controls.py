"""From the bone that the user picks to the bone that carries the skin.

A generated rig has several bones at each joint: controls, mechanisms, and one that deforms. They are
*pinned* to each other by constraints that copy a place, so turning one of them may move nothing.
"""

from collections.abc import Iterator, Sequence

from bpy.types import Bone, Object

from ...blender.dependencies import animation_of, place_of
from ...blender.skeleton import data_of, pose_bones
from ...blender.types import Struct
from .bones import share_joint
from .dependence import Place, moves_with
from .wiring import own_constraints


def pins_of(armature: Object, bone: Bone) -> list[Struct]:
    """The constraints that hold it in place, whatever its parent does."""
    return [
        each
        for each in own_constraints(pose_bones(armature)[bone.name])
        if each.type in ("COPY_TRANSFORMS", "COPY_LOCATION")
        and each.target
        and each.owner_space in ("WORLD", "POSE")
    ]


def _pinned_to(armature: Object, bone: Bone) -> list[Bone]:
    """The other bones at its joint that it copies."""
    bones = data_of(armature).bones
    sources = (each.subtarget for each in pins_of(armature, bone) if each.target == armature)
    return [bones[name] for name in sources if name in bones and share_joint(bones[name], bone)]


def _is_pinned_for_good(armature: Object, bone: Bone) -> bool:
    """And not by a switch or a blend, as between FK and IK."""
    pins, curves = pins_of(armature, bone), animation_of(place_of(armature, bone.name)).curves
    if len(pins) != 1 or any(each.data_path.startswith(pins[0].path_from_id()) for each in curves):
        return False
    return bool(pins[0].enabled and pins[0].influence == 1)


def carrier_of(armature: Object, bone: Bone) -> Bone:
    """The bone that this one only repeats: a control, or the bone in which the controls are blended."""
    carrier, seen = bone, set()
    while bone not in seen:
        seen.add(bone)
        if sources := _pinned_to(armature, bone):
            if not _is_pinned_for_good(armature, bone):
                return bone
            carrier = bone = sources[0]
        elif len(seen) > 1 and bone.parent and share_joint(bone, bone.parent):  # A tweak on a mechanism.
            bone = bone.parent
    return carrier


def deformer_at(armature: Object, bone: Bone) -> Bone:
    """For a control, the deforming bone at its joint. Any other bone is its own."""
    deformers = [each for each in data_of(armature).bones if each.use_deform]
    return _stood_for(bone, deformers) or _led_by_its_branch(bone, deformers) or bone


def _stood_for(bone: Bone, deformers: Sequence[Bone]) -> Bone | None:
    line = {bone, *bone.parent_recursive}
    others = (each for each in deformers if share_joint(each, bone))
    for other in (each for each in others if each not in line and bone not in each.parent_recursive):
        theirs = {other, *other.parent_recursive}
        # An exported control claims to deform, but hangs on a small branch of its own, beside the body.
        if not bone.use_deform or 2 * _size(line - theirs) < _size(theirs - line):
            return other
    return None


def _led_by_its_branch(bone: Bone, deformers: Sequence[Bone]) -> Bone | None:
    """The controls of a foot hang together on the root, and some lie at no joint: at its heel or its tip."""
    for top in [bone, *bone.parent_recursive][-2:]:
        branch = set(_branch(top))
        if any(each.use_deform != bone.use_deform for each in branch):
            continue
        ends = [each for each in deformers if each not in branch and len(each.parent_recursive) > 2]
        for control in sorted(
            branch, key=lambda each: ((each.head_local - bone.head_local).length, each.name)
        ):
            if end := _stood_for(control, ends):
                return end
    return None


def _size(line: set[Bone]) -> int:
    """The number of bones in the branch that this line of parents and children begins."""
    top = next(each for each in line if each.parent not in line)
    return sum(1 for _ in _branch(top))


def _branch(top: Bone) -> Iterator[Bone]:
    bones = [top]
    for bone in bones:  # The list grows as it is walked.
        bones += bone.children
        yield bone


def left_behind(armature: Object, limb: Sequence[Bone], turned: list[str]) -> list[Bone]:
    """The bones that pins would keep from going along with the limb, such as its hand and its toes."""
    branch = list(_branch(limb[0]))
    names = {each.name for each in branch}

    def stays(bone: Bone) -> bool:
        if bone in limb:
            return bool(pins_of(armature, bone))
        sources = [each.name for each in _pinned_to(armature, bone)]
        if not sources or not names.isdisjoint(sources):
            return False
        return not any(moves_with(Place(armature, name), armature, turned) for name in sources)

    return [bone for bone in branch if bone.name not in turned and stays(bone)]
