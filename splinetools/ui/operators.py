"""Operators generated from commands: each setting becomes a property, and a field of the redo panel."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from bpy.types import ID, Object

from ..blender.types import Context, Layout, Operator, Properties
from ..core.errors import SplineToolsError, collected_warnings
from ..engine.commands import COMMANDS, Command, changing_scene
from ..engine.settings import REQUIRED, Reference, Setting, Values, props
from .auto import flip, is_optional
from .fields import Drawer, Fields
from .first_values import first_value
from .selection import Selection, select_only
from .viewport import busy_pointer

Arguments = Values
Consequence = Callable[[Properties], None]

_SWITCH = "auto_button"


class ReportingOperator(Operator):
    """One undo step, all or nothing, with errors and warnings as reports."""

    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        try:
            with busy_pointer(context), collected_warnings() as warnings:
                self.run(context)
        except SplineToolsError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}


class CommandOperator(ReportingOperator):
    """A subclass names its command: `class Extrude(CommandOperator, calls=extrude)`."""

    command: ClassVar[Command]
    icon: ClassVar[str] = "NONE"
    first: ClassVar[tuple[str, ...]] = ()
    """Settings that are drawn before the others."""
    selects_result: ClassVar[bool] = False

    def __init_subclass__(cls, calls: Callable[..., object] | None = None) -> None:
        if calls is None:
            return
        cls.command = COMMANDS[calls.__name__]
        cls.bl_idname = f"splinetools.{cls.command.name}"
        cls.bl_label = vars(cls).get("bl_label", cls.command.name.replace("_", " ").title())
        cls.bl_description = cls.command.summary.removesuffix(".")
        cls.__annotations__ = dict(vars(cls).get("__annotations__", {}))
        for setting in cls.command.settings.declared.values():
            cls.__annotations__ |= cls._properties_for(setting)
        cls.__annotations__ |= cls._auto_buttons()

    @classmethod
    def _properties_for(cls, setting: Setting) -> dict[str, object]:
        consequence = cls.consequence_of(setting)

        def update(holder: Properties, context: Context) -> None:
            redone = context.active_operator  # A script's keywords are taken as they are.
            if consequence and redone and redone.properties.as_pointer() == holder.as_pointer():
                consequence(holder)

        # Setting a property that has a callback asks for a redraw, so a button that did would never rest.
        callback = {"update": update} if consequence else {}
        # Nothing is remembered from the last use, so that a button always does the same.
        return setting.operator_properties(options={"SKIP_SAVE"}, **callback)

    @classmethod
    def _auto_buttons(cls) -> dict[str, object]:
        """Only a property makes the redo panel redo, so each button is a choice of one that springs back."""
        optional = {name: each for name, each in cls.command.settings.declared.items() if is_optional(each)}

        def pressed(holder: Properties, context: Context) -> None:
            setting = optional.get(getattr(holder, _SWITCH))
            holder.property_unset(_SWITCH)
            if setting:
                result = next(reversed(Selection(context).recipes(cls.command.name)), None)
                flip(setting, holder, lambda: first_value(setting, result))

        items = [(name, each.title, each.description) for name, each in optional.items()]
        buttons = props.EnumProperty(
            name="Auto",
            description="Switch between the tool's choice and a value of your own",
            items=[("NONE", "None", ""), *items],
            options={"HIDDEN", "SKIP_SAVE"},
            update=pressed,
        )
        return {_SWITCH: buttons} if optional else {}

    @classmethod
    def consequence_of(cls, setting: Setting) -> Consequence | None:
        """What a change of this setting in the redo panel does to the others."""
        return partial(setting.displace, cls.command.settings) if setting.instead_of else None

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """What the selection gives to each call. If it will not do, the error says what to select."""
        return [{}]

    @classmethod
    def obstacle(cls, selection: Selection) -> str:
        """Why the button is greyed out; empty if it is not."""
        if selection.context.mode not in ("OBJECT", "POSE"):
            return "Switch to Object Mode"
        try:
            cls.gather(selection)
        except SplineToolsError as error:
            return str(error)
        return ""

    @classmethod
    def poll(cls, context: Context) -> bool:
        obstacle = cls.obstacle(Selection(context))
        if obstacle:
            cls.poll_message_set(obstacle)
        # Blender polls before it undoes for the redo panel, when the selection is already the result.
        return not obstacle or isinstance(context.active_operator, cls)

    @classmethod
    def button(cls, layout: Layout, text: str | None = None, icon: str = "", **values: object) -> None:
        text = cls.bl_label if text is None else text
        properties = layout.operator(cls.bl_idname, text=text, icon=icon or cls.icon)
        for name, value in values.items():
            setattr(properties, name, value)

    def run(self, context: Context) -> None:
        calls = self.calls(context)
        with changing_scene():
            results = [self.command.function(**arguments) for arguments in calls]
        if self.selects_result and isinstance(results[-1], Object):
            select_only(context, results[-1])

    def calls(self, context: Context) -> list[Arguments]:
        """A property that was set goes before the selection."""
        calls: list[Arguments] = []
        given, declared = self._given(), self.command.settings.declared
        names = {name: value for name, value in given.items() if isinstance(declared[name], Reference)}
        for gathered in self.gather(Selection(context, names)):
            if gathered | given not in calls:
                calls.append(gathered | given)
        if len(calls) == 1:
            self._show(calls[0], calls[0].keys() - given.keys())
        return calls

    def _given(self) -> Arguments:
        is_set = self.properties.is_property_set
        return {
            name: setting.read(self)
            for name, setting in self.command.settings.declared.items()
            if any(map(is_set, setting.operator_properties()))
        }

    def _show(self, arguments: Arguments, gathered: set[str]) -> None:
        """Puts what the selection gave for optional settings into the redo panel."""
        for name in gathered:
            setting = self.command.settings.declared[name]
            if setting.default is not REQUIRED and setting.operator_properties():
                setting.write(_ByName(self), arguments[name])

    def unused(self, selection: Selection) -> set[str]:
        """Settings that the redo panel leaves out."""
        return {name for name, each in self.command.settings.declared.items() if each.default is REQUIRED}

    def drawers(self, selection: Selection) -> dict[str, Drawer]:
        """For the settings whose fields depend on the selection."""
        return {}

    def draw(self, context: Context) -> None:
        selection, settings = Selection(context), self.command.settings
        names = settings.declared.keys() - self.unused(selection)
        fields = Fields(settings, self, self._switch, names, self.first, self.drawers(selection))
        fields.draw(self.layout, self.bl_idname)

    def _switch(self, layout: Layout, setting: Setting, is_auto: bool, **look: object) -> None:
        layout.prop_enum(self, _SWITCH, setting.name, **look)


class _ByName:
    """Operators cannot hold data-blocks, so what is written through this goes by its name."""

    def __init__(self, operator: Operator) -> None:
        vars(self)["operator"] = operator

    def __getattr__(self, name: str) -> object:
        return getattr(vars(self)["operator"], name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(
            vars(self)["operator"],
            name,
            value.name if isinstance(value, ID) else "" if value is None else value,
        )
