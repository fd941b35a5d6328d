"""A user's hand on the mouse and the keys. This runs inside the Blender program, not under pytest.

Each action is a generator, which yields to let Blender handle its events and draw.
"""

import os
import sys
import time
import traceback
from itertools import pairwise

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
    bpy.context.preferences.system.viewport_aa = "OFF"
    bpy.utils.register_class(Reader)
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
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting until {what}"
        yield
    yield from settle()


def pause(seconds):
    """Long enough for the add-on's own timer to have had a turn."""
    end = time.monotonic() + seconds
    yield from until(lambda: time.monotonic() > end, "the pause is over")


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


def drag(spots, steps=4, cancel=False):
    """With the button held, through these places on the screen."""
    yield from move(spots[0][0] + 1, spots[0][1])
    yield from move(*spots[0])
    window().event_simulate("LEFTMOUSE", "PRESS", x=int(spots[0][0]), y=int(spots[0][1]))
    yield from settle(2)
    for start, end in pairwise(spots):
        # A gizmo's drag counts from where it passed the threshold, so the first move is a short one.
        for share in (0.08, *(step / steps for step in range(1, steps + 1))):
            yield from move(*(a + (b - a) * share for a, b in zip(start, end, strict=True)))
    for key, value in (("ESC", "PRESS"), ("ESC", "RELEASE"), ("LEFTMOUSE", "RELEASE"))[0 if cancel else 2 :]:
        window().event_simulate(key, value, x=int(spots[-1][0]), y=int(spots[-1][1]))
        yield from settle(2)
    yield from settle()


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


def open_redo_panel():
    """It starts closed, and then stays as it was left."""
    yield from redraw()
    panel = region("HUD")
    if panel.height < 40:
        yield from press("LEFTMOUSE", panel.x + 40, panel.y + panel.height / 2)
        yield from until(lambda: region("HUD").height > 40, "the redo panel opens")


def click_in_redo_panel(row, share):
    """Its buttons have no data path, so they go by place: the row from 0, and a share of the width."""
    yield from open_redo_panel()
    panel = region("HUD")
    yield from press("LEFTMOUSE", panel.x + share * panel.width, panel.y + panel.height - 45 - 23 * row)
    yield from redraw()


def redraw():
    view().tag_redraw()
    yield from settle()


def redraws_at_rest():
    """Drawing must not ask for another redraw, or Blender would keep a core busy."""
    drawn = []
    handler = bpy.types.SpaceView3D.draw_handler_add(lambda: drawn.append(1), (), "WINDOW", "POST_PIXEL")
    yield from settle()
    bpy.types.SpaceView3D.draw_handler_remove(handler, "WINDOW")
    return len(drawn)


def under_pointer():
    """What Blender's own Copy Python Command, or else Copy Data Path, says of the sidebar's button."""
    with within("UI"):
        for copy in (bpy.ops.ui.copy_python_command_button, bpy.ops.ui.copy_data_path_button):
            if copy.poll():
                copy()
                return bpy.context.window_manager.clipboard
    return ""


class Reader(bpy.types.Operator):
    """Notes the button under the pointer at each F19. A whole sweep so needs only one slow redraw."""

    bl_idname = "wm.read_buttons"
    bl_label = "Read Buttons"
    spots = {}

    def invoke(self, context, event):
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context, event):
        if event.type != "F19":
            return {"PASS_THROUGH"}
        if event.value == "RELEASE":
            return {"FINISHED"}
        self.spots[event.mouse_x, event.mouse_y] = under_pointer()
        return {"RUNNING_MODAL"}


def find(name):
    """Sweeps the sidebar for the topmost button whose command or data path has this in it."""
    panel = region("UI")
    yield from move(panel.x - 100, panel.y + 100)  # Lets go of the last button.
    yield from redraw()
    Reader.spots.clear()
    with within():
        bpy.ops.wm.read_buttons("INVOKE_DEFAULT")
    for y in range(panel.y + panel.height - 8, panel.y, -9):
        for x in (int(panel.x + share * panel.width) for share in (0.3, 0.5, 0.7, 0.82)):
            # One move leaves the last button, and the next enters this one.
            window().event_simulate("MOUSEMOVE", "NOTHING", x=x + 1, y=y)
            window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
            window().event_simulate("F19", "PRESS", x=x, y=y)
    window().event_simulate("F19", "RELEASE", x=x, y=y)
    yield from until(lambda: "WM_OT_read_buttons" not in window().modal_operators, "the sweep ends")
    spots = [spot for spot, button in Reader.spots.items() if name in button]
    assert spots, f"No button for {name} among {sorted(set(Reader.spots.values()))}"
    return spots[0]


def click(name):
    print("Clicking", name, flush=True)
    yield from press("LEFTMOUSE", *(yield from find(name)))


def fill_in(name, text, share=0.65):
    """Types into a field of the sidebar."""
    _, y = yield from find(name)
    x = region("UI").x + share * region("UI").width  # Clear of the arrows at its ends.
    yield from press("LEFTMOUSE", x, y)
    yield from press("A", x, y, ctrl=True)
    for letter in text:
        window().event_simulate("A", "PRESS", unicode=letter, x=int(x), y=int(y))
        window().event_simulate("A", "RELEASE", x=int(x), y=int(y))
    yield from press("RET", x, y)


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
