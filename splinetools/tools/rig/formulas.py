"""A rig's formulas, in as few drivers as hold them. Each driver costs time on every frame."""

from collections import Counter
from collections.abc import Hashable

from bpy.types import Object

from ...blender import drivers
from ...blender.data_paths import subscript
from ...core.expr import Expr, Scalar, Variable, write
from .wiring import Wiring

_DRIVER_COST = 4  # It takes about as long as this many of its variables.

_Channel = tuple[str, int]


class Formulas:
    def __init__(self, holder: Object) -> None:
        self._holder = holder
        self._values: dict[_Channel, Scalar] = {}
        self._steps: dict[str, Variable] = {}

    def drive(self, path: str, index: int, value: Scalar) -> None:
        self._values[path, index] = value

    def keep(self, name: str, value: Scalar) -> Scalar:
        """A step goes into a custom property of the holder, whose path Blender finds sooner than a bone's."""
        if not isinstance(value, Expr) or isinstance(value, Variable):
            return value
        path = subscript(name)
        self.drive(path, 0, value)
        self._steps[name] = step = drivers.prop(self._holder, path)
        return step

    def write_into(self, wiring: Wiring) -> None:
        """A step gets no driver if the formulas that read it have room for it, and that is quicker."""
        values, inlined = dict(self._values), dict[Hashable, Scalar]()
        reads = {channel: write(value)[1] for channel, value in values.items()}
        counts = Counter(source for sources in reads.values() for source in sources)
        # Those with one reader go first: they add nothing to it, and it may have no room once it is inlined.
        latest_first = list(self._steps.items())[::-1]
        for name, step in sorted(latest_first, key=lambda each: counts[each[1].source] > 1):
            own = subscript(name), 0
            readers = [channel for channel in values if step.source in reads[channel]]
            tried = {each: write(values[each], inlined | {step.source: values[own]}) for each in readers}
            added = sum(len(names) - len(reads[each]) for each, (_, names) in tried.items())
            fits = all(len(text) <= drivers.LONGEST_EXPRESSION for text, _ in tried.values())
            if fits and added < _DRIVER_COST + len(reads[own]):
                inlined[step.source] = values.pop(own)
                reads |= {each: names for each, (_, names) in tried.items()}
            else:
                wiring.steps.insert(0, name)
        wiring.formulas = [(*channel, drivers.Formula.of(each, inlined)) for channel, each in values.items()]
