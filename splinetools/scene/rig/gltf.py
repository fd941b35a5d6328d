"""Keeps helper bones out of the files that Blender's glTF exporter writes."""

from typing import Any

from .bones import tag_of


class WithoutHelperBones:
    """The exporter makes one for each export, and calls the methods that have the names of its hooks."""

    def gather_tree_filter_tag_hook(self, tree: Any, settings: dict[str, Any]) -> None:
        if settings.get("gltf_animations") and not settings.get("gltf_force_sampling"):
            return  # It then writes the keys as they are, and fails on any whose bone was left out.
        for node in tree.nodes.values():
            if node.blender_bone and tag_of(node.blender_bone.bone):
                node.keep_tag = False
