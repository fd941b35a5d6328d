"""`add_object`: a stand-in body, a solid or an empty."""

from bpy.types import Object

from ...blender import objects
from ...core.arrays import Triple
from ...engine.settings import Unit, choice, number, object_name
from ...samples.bodies import BODIES
from ...samples.building import add_sample
from .fields import color
from .placing import Placement
from .table import step


class AddObject(Placement):
    name: str | None = object_name("object")
    kind: str = choice(
        "CAR", "What it looks like", {**{key: label for key, (label, _) in BODIES.items()}, "EMPTY": "Empty"}
    )
    size: float | None = number(None, "Its longest side", unit=Unit.LENGTH, above=0)
    color: Triple | None = color(None, "Its colour")


@step(AddObject)
def add_object(settings: AddObject) -> Object:
    """Add a stand-in body, a simple solid or an empty."""
    name = settings.name or settings.kind.title()
    if settings.kind == "EMPTY":
        return settings.apply(objects.new_empty(name, (0, 0, 0), (settings.size or 1.0) / 2))
    return settings.apply(add_sample(settings.kind, name, settings.size, settings.color))
