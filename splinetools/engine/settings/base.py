"""What every kind of setting can do, and the class that holds a tool's settings."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, ParamSpec, Self, dataclass_transform

import bpy
from bpy.types import ID

from ...blender.types import Layout, Properties
from ...core.errors import SplineToolsError, suggest

P = ParamSpec("P")
Value = Any
"""A checked setting, which has the type that its declaration gives it."""
Values = dict[str, Value]
REQUIRED: Any = dataclasses.MISSING
props: Any = bpy.props  # The stubs say that these functions return nothing.


@dataclass(frozen=True)
class Setting:
    """One kind of value. `holder` is the property group, or the operator, that holds it in Blender."""

    default: Any
    description: str
    _: KW_ONLY
    label: str = ""
    group: str = ""
    """The title of the closed sub-panel that shows it; empty for the few that matter most."""
    when: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    """Shown only while these other settings have one of these values."""
    stored: bool = True
    """False for what only matters while a result is first made, or is stored by the tool itself."""
    shown: bool = True
    instead_of: str = ""
    """Another setting, which is cleared when the user changes this one to have a value."""
    name: str = ""

    @property
    def title(self) -> str:
        return self.label or self.name.replace("_", " ").title()

    def check(self, value: object) -> object:
        """The value in its plain form. Raises SplineToolsError, whose text follows the setting's name."""
        raise NotImplementedError

    def accepts(self) -> str:
        """What may be given, for the reference."""
        raise NotImplementedError

    def properties(self, **common: object) -> dict[str, object]:
        """The Blender properties that store it, by name. `common` goes to each."""
        raise NotImplementedError

    def operator_properties(self, **common: object) -> dict[str, object]:
        return self.properties(**common)

    def write(self, holder: Properties, value: Value) -> None:
        setattr(holder, self.name, value)

    def overwrite(self, holder: Properties, value: Value) -> None:
        """As `write`, for a holder that has a value already."""
        self.write(holder, value)

    def read(self, holder: Properties) -> object:
        return getattr(holder, self.name)

    def read_each(self, rows: Any) -> tuple[object, ...]:
        """Its value in each row of a table."""
        return tuple(map(self.read, rows))

    def draw(self, layout: Layout, holder: Properties) -> None:
        layout.prop(holder, self.name)

    def from_plain(self, value: object, find: Callable[[str, type[ID]], ID]) -> object:
        """The value for what a job file says. `find` turns a name into a data-block."""
        return value

    def to_plain(self, value: Value) -> object:
        """What a job file says for this value."""
        return value.name if isinstance(value, ID) else value

    def is_default(self, value: object) -> bool:
        return self.default is not REQUIRED and bool(value == self.default)

    def checked(self, value: object) -> Value:
        if value is None and self.default is None:
            return None
        try:
            return self.check(value)
        except SplineToolsError as error:
            raise SplineToolsError(f"{self.name}: {error}") from None

    def displace(self, settings: "type[Settings]", holder: Properties) -> None:
        """For the property's update callback."""
        other = settings.declared.get(self.instead_of)
        if other and self.read(holder) is not None and other.read(holder) is not None:
            other.write(holder, None)

    def is_shown(self, holder: Properties) -> bool:
        return self.shown and all(getattr(holder, name) in values for name, values in self.when.items())

    def _described(self, common: dict[str, object]) -> dict[str, object]:
        """The arguments that every Blender property takes. No option means that it cannot be keyed."""
        return {"name": self.title, "description": self.description, "options": set(), **common}


def declarer(kind: Callable[P, Setting]) -> Callable[P, Any]:
    """Makes the function that declares a field of this kind."""

    def declare(*args: P.args, **kwargs: P.kwargs) -> Any:
        setting = kind(*args, **kwargs)
        return field(default=setting.default, metadata={"setting": setting})

    return declare


@dataclass_transform(frozen_default=True)
class Settings:
    """A frozen dataclass of declared fields, whose values are checked when it is made."""

    declared: ClassVar[dict[str, Setting]]

    def __init_subclass__(cls) -> None:
        fields = dataclasses.fields(dataclass(frozen=True)(cls))  # type: ignore[arg-type]
        cls.declared = {f.name: dataclasses.replace(f.metadata["setting"], name=f.name) for f in fields}

    def __new__(cls, *_: object, **given: object) -> Self:
        for name in given.keys() - cls.declared.keys():
            raise SplineToolsError(f'There is no setting "{name}". {suggest(name, cls.declared)}')
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name, setting in self.declared.items():
            object.__setattr__(self, name, setting.checked(getattr(self, name)))
        self.check()

    def check(self) -> None:
        """Override it to refuse settings that do not go together."""

    def values(self) -> Values:
        return {name: getattr(self, name) for name in self.declared}

    def changed(self, **changes: object) -> Self:
        return type(self)(**{**self.values(), **changes})
