"""The bpy module has no window, and so no UILayout. This checks each call against Blender's own description
of that class and of the data, in every version. The test in a real window draws the same panels for real.
"""

from types import SimpleNamespace

import bpy

from splinetools import ui

_LAYOUT = bpy.types.UILayout.bl_rna
_ICONS = _LAYOUT.functions["label"].parameters["icon"].enum_items.keys()


class Layout:
    def __init__(self, calls):
        vars(self)["calls"] = calls

    def __setattr__(self, name, value):
        assert not _LAYOUT.properties[name].is_readonly
        self.calls.append(("set", {name: value}))

    def __getattr__(self, function):
        names = [each.identifier for each in _LAYOUT.functions[function].parameters if not each.is_output]

        def call(*positional, **keywords):
            assert keywords.keys() <= set(names)
            given = dict(zip(names, positional, strict=False)) | keywords
            assert given.get("icon", "NONE") in _ICONS
            if function == "prop_search":  # It also takes a collection, for its active item.
                assert hasattr(given["search_data"], given["search_property"])
            if isinstance(given.get("data"), bpy.types.bpy_prop_collection):
                assert hasattr(given["data"], given["property"])
            elif "property" in given:
                given["data"].path_resolve(given["property"])
            self.calls.append((function, given))
            if function == "operator":
                getattr(bpy.ops.splinetools, given["operator"].removeprefix("splinetools.")).poll()
                return SimpleNamespace()
            return (self, self) if function == "panel" else self

        return call


def drawn(*classes):
    """The calls that these panels or menus make, with every sub-panel open; all of ours if none is given."""
    calls = []
    for each in classes or [
        each for each in ui.CLASSES if issubclass(each, bpy.types.Panel | bpy.types.Menu)
    ]:
        each.draw(SimpleNamespace(layout=Layout(calls), fill=getattr(each, "fill", None)), bpy.context)
    return calls


def words(calls):
    return " ".join(given.get("text", "") for _, given in calls)


def fields(calls):
    return [given["property"] for _, given in calls if "property" in given]


def buttons(calls):
    return [given["operator"] for function, given in calls if function == "operator"]
