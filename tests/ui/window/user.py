"""A user's hand on the mouse and the keys. This runs inside the Blender program, not under pytest.

Each action is a generator, which yields to let Blender handle its events and draw.
"""

import os
import sys
import time
import traceback

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

TAB = "Spline Tools"


def play(script):
    """Runs the generator from a timer, and quits when it ends."""

    def tick():
        try:
            next(script)
        except StopIteration:
            print("REACHED THE END")
        except BaseException:
            traceback.print_exc()
        else:
            return 0.0
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)

    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.view.show_tooltips = False
    bpy.context.preferences.view.smooth_view = 0
    bpy.app.timers.register(tick, first_interval=0.5, persistent=True)


def window():
    return bpy.context.window_manager.windows[0]


def view():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind):
    return next(each for each in view().regions if each.type == kind)


def within(kind="WINDOW"):
    return bpy.context.temp_override(window=window(), area=view(), region=region(kind))


def settle(ticks=4):
    for _ in range(ticks):
        yield


def until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting until {what}"
        yield
    yield from settle()


def move(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=int(x), y=int(y))
    yield from settle(2)


def press(key, x, y, **modifiers):
    yield from move(x + 1, y)
    yield from move(x, y)
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=int(x), y=int(y), **modifiers)
        yield from settle(2)
    yield from settle()


def press_in_view(key, **modifiers):
    yield from press(
        key, region("WINDOW").x + 200, region("WINDOW").y + region("WINDOW").height / 2, **modifiers
    )


def on_screen(point):
    spot = location_3d_to_region_2d(region("WINDOW"), view().spaces.active.region_3d, point)
    return region("WINDOW").x + spot.x, region("WINDOW").y + spot.y


def grab(start, end):
    """G, a move of the mouse, and a click."""
    yield from press("G", *start)
    for step in range(1, 9):
        yield from move(*(a + (b - a) * step / 8 for a, b in zip(start, end, strict=True)))
    yield from press("LEFTMOUSE", *end)


def open_tab():
    view().spaces.active.show_region_ui = True

    def is_open():
        try:
            region("UI").active_panel_category = TAB
        except (AttributeError, TypeError):  # The tabs exist once the sidebar has been drawn.
            return False
        return True

    yield from until(is_open, "the sidebar has the tab")
    yield from redraw()


def redraw():
    view().tag_redraw()
    yield from settle()


def under_pointer(kind):
    """What Blender's own Copy Python Command, or else Copy Data Path, says of the button."""
    with within(kind):
        for copy in (bpy.ops.ui.copy_python_command_button, bpy.ops.ui.copy_data_path_button):
            if copy.poll():
                copy()
                return bpy.context.window_manager.clipboard
    return ""


def find(name, kind="UI", across=(0.3, 0.7)):
    """Runs the pointer down the region until it is on a button whose command or data path has this in it."""
    yield from redraw()
    panel = region(kind)
    seen = set()
    for share in across:
        x = panel.x + share * panel.width
        for y in range(panel.y + panel.height - 8, panel.y, -14):
            yield from move(x, y)
            seen.add(found := under_pointer(kind))
            if name in found:
                return x, y
    raise AssertionError(f"No button for {name} among {sorted(seen)}")


def click(name, kind="UI", across=(0.3, 0.7)):
    print("Clicking", name, flush=True)
    yield from press("LEFTMOUSE", *(yield from find(name, kind, across)))


def choose_file(file):
    """In the file browser, which has a window of its own."""
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) == 2, "the file browser opens")
    (area,) = windows[1].screen.areas
    yield from until(lambda: area.spaces.active.params, "the file browser is drawn")
    area.spaces.active.params.directory = os.fsencode(file.parent)
    yield from settle()
    area.spaces.active.params.filename = file.name
    with bpy.context.temp_override(window=windows[1], area=area):
        bpy.ops.file.execute()
    yield from until(lambda: len(windows) == 1, "the file browser closes")


def select(*objects):
    """As clicks in the Outliner would. The last becomes active."""
    with within():
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        bpy.context.view_layer.update()
        for each in bpy.context.view_layer.objects:
            each.select_set(each in objects)
        bpy.context.view_layer.objects.active = objects[-1] if objects else None
        bpy.ops.ed.undo_push(message="Select")
    yield from redraw()
