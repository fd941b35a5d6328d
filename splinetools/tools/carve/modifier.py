"""The nodes that put a patch in place of some of a terrain's faces."""

from ...blender.nodes import Boolean, Float, Geometry, Integer, Object, Tree
from ...blender.nodes import maths as m

SEAM, SPARE, MASK, FACES = "carve_seam", "carve_spare", "carve_mask", "carve_faces"
"""On the patch's vertices: those to weld, and those to drop; a bit for each of the terrain's faces that is
replaced, and the number of faces that the terrain must have."""
MASK_BITS = 16
PATCHES = ("Patch", "Render Patch")


def replace_faces(tree: Tree) -> None:
    tree.group.is_modifier = True
    terrain = tree.input(Geometry, "Geometry")
    count = tree.node("GeometryNodeAttributeDomainSize", terrain).out(Integer, "face_count")
    first, second = (
        tree.node("GeometryNodeObjectInfo", tree.input(Object, name, hide_in_modifier=True)).out(
            Geometry, "geometry"
        )
        for name in PATCHES
    )

    def fits(patch: Geometry) -> Float:
        return abs(m.sample(patch, tree.attribute(Integer, FACES), 0) - count) < 0.5

    patch, index = m.switch(fits(first), first, second), tree.index()
    bits = m.sample(patch, tree.attribute(Float, MASK), m.floor(index / MASK_BITS))
    is_replaced = m.floor(bits / m.rounded(2 ** (index % MASK_BITS))) % 2
    marked, replaced = m.capture(terrain, is_replaced, "FACE")
    marked = m.store(marked, SEAM, replaced > 0)
    rest = tree.node("GeometryNodeDeleteGeometry", marked, replaced > 0.5, domain="FACE").out(Geometry)
    faces = tree.node("GeometryNodeDeleteGeometry", patch, tree.attribute(Boolean, SPARE)).out(Geometry)
    joined = tree.node("GeometryNodeJoinGeometry", [rest, faces]).out(Geometry)
    weld = tree.input(Float, "Weld", 1e-5, hide_in_modifier=True, force_non_field=True)
    carved = tree.node(
        "GeometryNodeMergeByDistance", joined, tree.attribute(Boolean, SEAM), distance=weld
    ).out(Geometry)
    for name in (SEAM, SPARE, MASK, FACES):
        carved = tree.node("GeometryNodeRemoveAttribute", carved, name=name).out(Geometry)
    # A terrain that was remodelled without the add-on is left as it is.
    tree.output("Geometry", m.switch(fits(patch), carved, terrain))
