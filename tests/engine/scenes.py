"""Scenes in which results rest on each other."""

from contextlib import contextmanager

import bpy
import numpy as np

import splinetools as st
from splinetools.engine.recipe import Recipe
from tests.faults.stage import add_mesh
from tests.support import add_object, matrices

P = [(0, 0, 0), (20, 15, 0), (40, 0, 3), (60, -15, 0), (80, 0, 0)]


def lap():
    """P, with a road and a car that takes 49 frames."""
    path = st.build_path(P, name="P")
    road, car = st.extrude(path, "ROAD", width=4, name="Road"), add_mesh("Car")
    st.bake_follow(car, path, duration=2)
    return path, road, car


def camera_on(target, name="Camera"):
    camera = add_object(name, bpy.data.cameras.new(name))
    dolly = st.build_path([(-3, -5, 2), (3, -5, 2)], name=f"{name} Dolly")
    return st.bake_follow(camera, dolly, duration=1, rotation="TARGET", target=target)


def aim_error(camera, target, frames=(1, 7, 13, 19, 25)):
    """The worst, in degrees."""
    ours, theirs = matrices(camera, frames), matrices(target, frames)
    sight = theirs[:, :3, 3] - ours[:, :3, 3]
    sine = np.linalg.norm(np.cross(ours[:, :3, 2], sight), axis=1)
    return np.degrees(np.arctan2(sine, -(ours[:, :3, 2] * sight).sum(axis=1))).max()


def problems():
    return {each.name: item.problem for each in bpy.data.objects for item in each.splinetools if item.problem}


def save(file):
    bpy.ops.wm.save_as_mainfile(filepath=str(file))
    return file


def reopen(file):
    bpy.ops.wm.open_mainfile(filepath=str(file))
    return bpy.data.objects


@contextmanager
def builds():
    """Lists the owners of the results that are built meanwhile."""
    built, make = [], Recipe.make

    def counting(recipe):
        built.append(recipe.owner.name)
        make(recipe)

    Recipe.make = counting
    try:
        yield built
    finally:
        Recipe.make = make
