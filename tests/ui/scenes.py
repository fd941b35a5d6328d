"""Scenes for the tests of the sidebar. The test in a real window uses them too, so this needs only bpy."""

import bpy

SKELETON = {
    "spine": (None, (0, 0, 1), (0, 0, 1.5)),
    "head": ("spine", (0, 0, 1.5), (0, 0, 1.8)),
    "arm": ("spine", (0.2, 0, 1.45), (0.5, 0.06, 1.4)),
    "forearm": ("arm", (0.5, 0.06, 1.4), (0.8, 0, 1.4)),
    "hand": ("forearm", (0.8, 0, 1.4), (0.9, 0, 1.4)),
}
POINTS = [(-6, -2, 0), (-2, 2, 0), (2, -2, 0), (6, 2, 0)]


def linked(name, data=None, location=(0, 0, 0)):
    made = bpy.data.objects.new(name, data)
    made.location = location
    bpy.context.scene.collection.objects.link(made)
    return made


def empties(names=("Mark.1", "Mark.2", "Mark.9", "Mark.10")):
    return [linked(name, None, point) for name, point in zip(names, POINTS, strict=True)]


def cube(name="Body"):
    bpy.ops.mesh.primitive_cube_add(size=1)
    bpy.context.object.name = name
    return bpy.context.object


def land():
    """With a hill and a hollow on the way of a path through `POINTS`."""
    bpy.ops.mesh.primitive_grid_add(size=20, x_subdivisions=10, y_subdivisions=10)
    made = bpy.context.object
    made.name = "Land"
    for each in made.data.vertices:
        each.co.z = {-4: 2, 4: -2}.get(round(each.co.x), -0.2)
    return made


def character(name="Rig", active="hand"):
    rig = linked(name, bpy.data.armatures.new(name))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (parent, head, tail) in SKELETON.items():
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones.get(parent or "")
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.data.bones.active = rig.data.bones[active]
    return rig


def everything(st):
    """A result of every tool, and some objects that have nothing to do with any."""
    path = st.build_path(empties(), name="Track", handles=["AUTO", "FREE", "CORNER", "AUTO"])
    st.carve(land(), st.extrude(path, "ROAD", name="Road"), bridge_height=1, tunnel_depth=1)
    st.place(cube("Post"), path, count=3, name="Posts")
    car, wheel = cube("Car"), cube("Wheel")
    wheel.parent = car
    st.bake_follow(
        car, path, timing="WAYPOINTS", arrivals=[1, None, 20, 40], group=[cube("Van")], wheels=[wheel]
    )
    st.bake(cube("Waiter"), st.lerp(car, path))
    sea = st.add_ocean(resolution=32, name="Sea")
    st.add_float(cube("Boat"), sea)
    bpy.ops.splinetools.add_character()
    bpy.ops.object.mode_set(mode="OBJECT")
    st.bake_walk(bpy.context.object, st.build_path([(0, 30, 0), (2, 30, 0)], name="Stroll")).name = "Walker"
    rig = character()
    st.add_gaze(rig, "head", axis="Z", name="Look")
    st.add_ik(rig, "hand", name="Reach")
    bpy.ops.curve.primitive_bezier_circle_add()
    linked("Empty Curve", bpy.data.curves.new("Empty Curve", "CURVE"))
    linked("No Bones", bpy.data.armatures.new("No Bones"))
    linked("Words", bpy.data.curves.new("Words", "FONT"))
    linked("Eye", bpy.data.cameras.new("Eye"))


def situations():
    """Puts the scene through every kind of selection and mode, and yields a description of each."""
    layer = bpy.context.view_layer
    names = [each.name for each in bpy.context.scene.objects if each.visible_get()]
    for chosen in [[], names, *([name] for name in names)]:
        for each in bpy.context.scene.objects:
            each.select_set(each.name in chosen)
        active = layer.objects.active = layer.objects[chosen[0]] if chosen else None
        yield f"{chosen[:2]} selected"
        modes = {"MESH": ["EDIT", "WEIGHT_PAINT"], "CURVE": ["EDIT"], "ARMATURE": ["EDIT", "POSE"]}
        for mode in modes.get(active.type, ()) if len(chosen) == 1 and not active.library else ():
            bpy.ops.object.mode_set(mode=mode)
            yield f"{chosen[0]} in {mode} mode"
            bpy.ops.object.mode_set(mode="OBJECT")
