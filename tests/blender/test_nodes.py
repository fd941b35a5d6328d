import bpy
import numpy as np
import pytest

from splinetools.blender.nodes import Float, Geometry, Shader, Tree, shared_group
from splinetools.blender.nodes import maths as m
from splinetools.blender.nodes.modifiers import ModifierInput, add_modifier
from splinetools.blender.objects import delete

POINTS = np.array([(1.0, 2.0, 3.0), (-0.5, 0.25, 4.0)])


def modifier_of(build):
    """A modifier that moves POINTS to `build(tree)`."""
    with Tree.geometry("Test") as tree:
        mesh = tree.input(Geometry, "Geometry")
        tree.output("Geometry", m.set_position(mesh, build(tree)))
    data = bpy.data.meshes.new("Points")
    data.from_pydata(POINTS.tolist(), [], [])
    obj = bpy.data.objects.new("Points", data)
    bpy.context.scene.collection.objects.link(obj)
    return add_modifier(obj, 'A "quoted" \\ name', tree.group)


def evaluated(modifier):
    obj = modifier.id_data.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([vertex.co for vertex in obj.data.vertices])


def test_operators_compute_what_numpy_does():
    def build(tree):
        p = tree.position()
        return m.vector(1 - p.x / 2, m.sin(p.y) ** 2, -p.z % 3) + m.cross(p, (0, 0, 1)) * m.length(p) / 2

    x, y, z = POINTS.T
    turned = np.cross(POINTS, (0, 0, 1)) * np.linalg.norm(POINTS, axis=1)[:, None] / 2
    expected = np.stack([1 - x / 2, np.sin(y) ** 2, -z % 3], axis=1) + turned
    assert evaluated(modifier_of(build)) == pytest.approx(expected, abs=1e-5)


def test_a_repeat_zone_counts_from_zero():
    def build(tree):
        return tree.repeat(4, lambda i, p: (p + m.vector(i, 1, 0),), tree.position())[0]

    assert evaluated(modifier_of(build)) == pytest.approx(POINTS + np.array([6, 4, 0]))


def test_an_input_can_be_set_read_and_keyed():
    modifier = modifier_of(lambda tree: tree.position() * tree.input(Float, "Size", 2.0, subtype="DISTANCE"))
    size = ModifierInput(modifier, "Size")
    assert size.get() == 2
    for frame, value in (1, 3), (11, 5):
        size.set(value)
        modifier.id_data.keyframe_insert(size.data_path(), frame=frame)
    bpy.context.scene.frame_set(6)
    assert evaluated(modifier) == pytest.approx(4 * POINTS)


def test_a_menu_goes_by_its_labels():
    modifier = modifier_of(lambda tree: tree.position() * tree.menu("Mode", {"Off": "", "On": ""}))
    mode = ModifierInput(modifier, "Mode")
    assert mode.get() == "Off"
    mode.set("On")
    assert mode.get() == "On"
    assert evaluated(modifier) == pytest.approx(POINTS)


def test_a_shared_group_is_built_once_and_released_with_its_last_user():
    def double(tree):
        tree.output("Twice", tree.input(Float, "Value") * 2)

    def build(tree):
        x = tree.call(shared_group("Double", double), value=tree.position().x).out(Float)
        return m.vector(tree.call(shared_group("Double", double), x).out(Float, "twice"), 0, 0)

    before = len(bpy.data.node_groups)
    modifier = modifier_of(build)
    assert evaluated(modifier)[:, 0] == pytest.approx(4 * POINTS[:, 0])
    assert len(bpy.data.node_groups) == before + 2
    group = modifier.node_group
    modifier.id_data.modifiers.remove(modifier)
    delete(group)
    assert len(bpy.data.node_groups) == before


def test_a_mode_has_one_spelling_on_every_version():
    def build(tree):
        line = tree.node("GeometryNodeCurvePrimitiveLine", end=(0, 0, 2)).out(Geometry)
        cut = tree.node("GeometryNodeResampleCurve", line, mode="LENGTH", length=0.5).out(Geometry)
        cut, position = m.capture(cut, tree.position())
        return m.sample(cut, position, 1) + m.statistic(cut, position, "max")

    assert evaluated(modifier_of(build))[0] == pytest.approx((0, 0, 2.5))


def test_a_tree_that_fails_leaves_nothing_behind():
    before = len(bpy.data.node_groups)
    with pytest.raises(KeyError, match="ofset"), Tree.geometry("Broken") as tree:
        tree.node("GeometryNodeSetPosition", ofset=(0, 0, 1))
    assert len(bpy.data.node_groups) == before


def test_links_run_from_left_to_right():
    with Tree.of_material(bpy.data.materials.new("Test")) as tree:
        noise = tree.node("ShaderNodeTexNoise", scale=3).out(Float, "factor")
        surface = tree.node("ShaderNodeBsdfPrincipled", roughness=noise * noise + 0.1).out(Shader)
        tree.node("ShaderNodeOutputMaterial", surface=surface)
    assert len(tree.group.links) == 5
    assert all(link.from_node.location.x < link.to_node.location.x for link in tree.group.links)
