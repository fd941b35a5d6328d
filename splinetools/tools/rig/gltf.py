"""Keeps the helper bones of version 1 out of the files that Blender's glTF exporter writes."""

from ...blender import host
from ...blender.types import Struct
from .inner_helpers import tag_of


class WithoutHelperBones:
    """The exporter makes one for each export, and calls the methods that have the names of its hooks."""

    def gather_tree_filter_tag_hook(self, tree: Struct, settings: dict[str, Struct]) -> None:
        if _needs_every_bone(settings):
            return
        for node in tree.nodes.values():
            if node.blender_bone and tag_of(node.blender_bone.bone):
                node.keep_tag = False
                vars(tree.nodes[node.armature]).pop("root_bones_uuid", None)  # 4.2 may have cached them.


def _needs_every_bone(settings: dict[str, Struct]) -> bool:
    """With these options, the exporter fails on a bone that was left out."""
    writes_keys_as_they_are = (
        settings.get("gltf_animations")
        and not settings.get("gltf_force_sampling")
        and settings.get("gltf_animation_mode") != "SCENE"
    )
    return bool(
        writes_keys_as_they_are or (settings.get("gltf_leaf_bone") and host.GLTF_LEAVES_NEED_EVERY_BONE)
    )
