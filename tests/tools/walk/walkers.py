"""Characters, paths and grounds for walks, and what Blender shows of their feet."""

import math
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

import splinetools as st
from splinetools.blender import keys
from splinetools.blender.keys import Keys
from splinetools.engine.recipe import recipes_of
from splinetools.samples.building import add_sample
from tests.support import add_object, evaluated

STRIDE, FRAMES = 1.15, 26
"""Those that the sample character's cycle was made with, at 24 frames a second."""
LEG = 0.9
FEET = ("Foot.L", "Foot.R")


def character(name="Hero"):
    return add_sample("CHARACTER", name)


def cycle_of(rig):
    return rig.animation_data.nla_tracks[0].strips[0].action


def figures(rig):
    (recipe,) = (each for each in recipes_of(rig) if "walk" in each.tool.name)
    return recipe.tool.figures(recipe)


def problem(rig):
    return recipes_of(rig)[0].problem


def key(rig, name, frames, channels):
    """A new action on the rig, from rows of values for each data path."""
    keys.assign_action(rig, action := bpy.data.actions.new(name))
    for path, rows in channels.items():
        for index, column in enumerate(np.array(rows, float).reshape(len(frames), -1).T):
            keys.set_keys(rig, path, index, Keys.through(np.array(frames, float), column))
    return action


def channels_of(rig, action, frames):
    found = {}
    for fcurve in keys.fcurves_for(rig, action):
        found.setdefault(fcurve.data_path, []).append([fcurve.evaluate(each) for each in frames])
    return {path: np.array(columns).T for path, columns in found.items()}


def stepping(phases, stride, duty, lift):
    """How far ahead a foot is, and how high, in a cycle that stays in place."""
    air = np.maximum(phases % 1 - duty, 0) / (1 - duty)
    return stride * (duty / 2 - phases % 1 + air * air * (3 - 2 * air)), lift * np.sin(np.pi * air)


def beast(hips, offsets, duty=0.7, stride=0.6, lift=0.08, toes=True, tail=0):
    """Faces -Y, on a pair of legs at each of the `hips`. Each leg has Blender's IK, to a keyed control."""
    rig = add_object("Beast", bpy.data.armatures.new("Beast"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones, names = rig.data.edit_bones, []

    def bone(name, head, tail, parent=None, deforms=True):
        made = bones.new(name)
        made.head, made.tail, made.parent, made.use_deform = head, tail, bones.get(parent or ""), deforms

    bone("Body", (0, hips[-1], 0.55), (0, hips[0] - 0.2, 0.55))
    for n in range(tail):
        ends = [(0, hips[-1] + 0.25 * each, 0.55 - 0.08 * each) for each in (n, n + 1)]
        bone(f"Tail {n}", *ends, f"Tail {n - 1}" if n else "Body")
    for y in hips:
        for x in (0.15, -0.15):
            names.append(name := str(len(names)))
            bone(f"Thigh {name}", (x, y, 0.55), (x, y - 0.14, 0.3), "Body")
            bone(f"Shin {name}", (x, y - 0.14, 0.3), (x, y, 0.04 * toes), f"Thigh {name}")
            bone(f"Goal {name}", (x, y, 0.04 * toes), (x, y + 0.1, 0.04 * toes), deforms=False)
            if toes:
                bone(f"Paw {name}", (x, y, 0.04), (x, y - 0.08, 0.02), f"Shin {name}")
    bpy.ops.object.mode_set(mode="OBJECT")
    frames, channels = np.arange(25), {}
    for name, offset in zip(names, offsets, strict=True):
        solver = rig.pose.bones[f"Shin {name}"].constraints.new("IK")
        solver.target, solver.subtarget, solver.chain_count = rig, f"Goal {name}", 2
        ahead, up = stepping(frames / 24 + offset, stride, duty, lift)
        channels[f'pose.bones["Goal {name}"].location'] = np.column_stack([0 * up, -ahead, up])
    key(rig, "Gait", frames, channels)
    return rig


def line(length=5.0, **settings):
    return st.build_path([(0, 0, 0), (length / 2, 0, 0), (length, 0, 0)], **settings)


def bends(leg=LEG):
    """A quarter of a circle to the left and one to the right, of a radius of three leg lengths."""
    r, angles = 3 * leg, np.linspace(0, np.pi / 2, 7)
    left = [(r * math.sin(a), r - r * math.cos(a), 0) for a in angles]
    return st.build_path(left + [(2 * r - r * math.cos(a), r + r * math.sin(a), 0) for a in angles[1:]])


def ground(profile, name="Ground"):
    """A strip along X through these (x, z), and its height under any points."""
    mesh = bpy.data.meshes.new(name)
    faces = [(n, n + 2, n + 3, n + 1) for n in range(0, 2 * len(profile) - 2, 2)]
    mesh.from_pydata([(x, y, z) for x, z in profile for y in (-3, 3)], [], faces)
    return add_object(name, mesh), lambda points: np.interp(points[..., 0], *np.array(profile, float).T)


def slope(length=12.0):
    """Up at 15 degrees, and down again."""
    low = -10 * math.tan(math.radians(15))
    return ground([(-10, low), (length / 2, -low * length / 20), (length + 10, low)])


def stairs():
    """Six steps of 17 by 30 cm up from x = 1.5, a landing, and six down, which end at x = 6.2."""
    up = [(1.5 + 0.3 * n, 0.17 * (n + top)) for n in range(6) for top in (0, 1)]
    return ground([(-5, 0), *up, *((7.7 - x, z) for x, z in reversed(up)), (15, 0)])


def level(points):
    return 0 * points[..., 0]


def played(rig, frames=None):
    """Each bone's matrix in the world on each frame, by name."""
    if frames is None:
        frames = range(figures(rig)["frame_start"], figures(rig)["frame_end"] + 1)
    rows, matrices = [], np.empty((len(rig.pose.bones), 4, 4), np.float32)
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=float(frame % 1))
        shown = evaluated(rig)
        shown.pose.bones.foreach_get("matrix", matrices.ravel())
        rows.append(np.array(shown.matrix_world) @ matrices.swapaxes(1, 2))
    return dict(zip(rig.pose.bones.keys(), np.array(rows).swapaxes(0, 1), strict=True))


def joints_of(rig, poses, foot):
    """The heads of the foot's bones. A foot of one bone has its tail too."""
    bone = rig.data.bones[foot]
    heads = [poses[each.name][:, :3, 3] for each in (bone, *bone.children_recursive) if each.use_deform]
    tails = [] if heads[1:] else [(poses[foot] @ np.array(Matrix.Translation((0, bone.length, 0))))[:, :3, 3]]
    return np.stack(heads + tails, axis=1)


@dataclass
class Feet:
    """As shares of a leg's length, but for `stillest`, which is one of the body's step."""

    slide: float
    sinking: float
    stillest: float
    steps: int

    def check(self, walks=True):
        assert self.steps > 3
        assert self.slide < 0.003
        assert self.sinking < 0.005
        assert self.stillest < 0.02 or not walks


def feet_of(rig, feet=FEET, height=level, leg=LEG, poses=None):
    """A foot counts as planted while one of its joints is about as low as that joint gets."""
    poses = poses or played(rig)
    slides, sinkings, stillest, steps, body = [], [], [], 0, 0
    for foot in feet:
        joints = joints_of(rig, poses, foot)
        above = joints[..., 2] - height(joints)
        # A runner's heel comes down only where it stands, which is too seldom for the quantile.
        lowest = np.minimum(np.quantile(above, 0.04, axis=0), above[0])
        is_low = (above - lowest).min(axis=1) < 0.005 * leg
        stays = is_low[1:] & is_low[:-1]
        moves = np.linalg.norm(np.diff(joints, axis=0), axis=2).min(axis=1)
        slides.append(np.bincount(np.cumsum(~stays), moves * stays).max())
        sinkings.append(-above.min())
        stillest.append(moves)
        steps += np.count_nonzero(np.diff(is_low.astype(int)) > 0)
        body += np.linalg.norm(np.diff(joints[:, 0], axis=0), axis=1).mean() / len(feet)
    return Feet(max(slides) / leg, max(sinkings) / leg, np.median(np.min(stillest, axis=0)) / body, steps)


def knee_angles(poses, thigh, shin, foot):
    upper, lower = np.diff([poses[each][:, :3, 3] for each in (thigh, shin, foot)], axis=0)
    cosines = (upper * lower).sum(axis=1) / np.linalg.norm(upper, axis=1) / np.linalg.norm(lower, axis=1)
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))
