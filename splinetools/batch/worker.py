"""One run, in this process: open the scene, do the steps, write the outputs."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy

from .. import exporting
from ..core.errors import SplineToolsError, collected_warnings
from ..core.outputs import Outputs, cannot_write, cause_of
from ..engine import live
from ..engine.recipe import AnyRecipe
from . import interrupts
from .binding import Scope
from .checking import check_files, check_steps, names_among
from .console import silenced
from .inputs import indirect_inputs, refuse_overwriting, require_linked_objects, warn_of_missing_files
from .job import Job, read_job
from .plan import Run
from .receipts import stamps, write_receipt
from .report import OK, RUNNING, RunRecord, StepRecord
from .running import Builder
from .viewports import aim_viewports, clear_file_browsers


class Worker:
    def __init__(
        self, run: Run, record: RunRecord, notify: Callable[[RunRecord], None], verbose: bool
    ) -> None:
        self.run, self.record, self.notify, self.verbose = run, record, notify, verbose
        self.results: list[tuple[StepRecord, AnyRecipe]] = []
        self.inputs = stamps(run.reads)

    def work(self) -> None:
        """Whatever goes wrong ends up in the record. Only an interrupt is raised again."""
        record, start = self.record, time.monotonic()
        record.status = RUNNING
        try:
            with Outputs() as outputs:
                self._build_and_write(outputs)
                interrupts.stop_if_asked()
                record.outputs = [str(file) for file in outputs.commit()]
            write_receipt(self.run, self.inputs)
            record.status = OK
        except KeyboardInterrupt:
            record.fail("Interrupted.")
            raise
        except SplineToolsError as error:
            record.fail(str(error))
        except Exception as error:
            if self.verbose:
                traceback.print_exc()
            record.fail(f"Unexpected {type(error).__name__}: {cause_of(error)}. --verbose shows where.")
        finally:
            record.seconds = round(time.monotonic() - start, 3)
            self.notify(record)

    def _build_and_write(self, outputs: Outputs) -> None:
        with self._doing("opening the scene"):
            _open(self.run.blend)
        with self._doing(""):
            scope = Scope(read_job(Path(self.run.job)), self.run.variables)
            check_steps(scope, names_among(bpy.data))
            check_files(scope)
            self._note_inputs()
            for each in self.run.writes:  # A folder that cannot be written shows now, not after the work.
                outputs.staged(Path(each))
        builder = Builder(scope, outputs.staged, fits_range=self.run.blend is None)
        for step in scope.job.steps:
            entry = StepRecord(step.number, step.tool)
            with self._doing(str(step), entry):
                if step.tool == "render":
                    require_linked_objects()
                made, recipes = builder.do(step)
                entry.made = [each.name for each in made]
                self.results += [(entry, recipe) for recipe in recipes]
                self._measure(self.results[len(self.results) - len(recipes) :])
        with self._doing("checking the results"):
            self._measure(self.results)  # A later step may have moved a target or a waypoint.
            exporting.warn_of_stale_results()
            warn_of_missing_files(self._note_inputs())  # Steps may have brought more.
        if self.run.blend is None:
            aim_viewports()
            clear_file_browsers()
        for file in map(Path, self.run.outs):
            with self._doing(f"writing {file.name}", StepRecord(None, "write", made=[str(file)])):
                _write(file, outputs.staged(file), scope.job)

    def _note_inputs(self) -> list[str]:
        """Gives those that are needed."""
        needed, optional = indirect_inputs(self.run)
        refuse_overwriting(self.run, needed + optional)
        self.inputs = stamps(needed + optional) | self.inputs
        return needed

    @contextmanager
    def _doing(self, what: str, entry: StepRecord | None = None) -> Iterator[None]:
        record, start = self.record, time.monotonic()
        record.doing = what
        record.steps += [entry] if entry else []
        self.notify(record)
        with collected_warnings() as warnings:
            try:
                with silenced(self.verbose):
                    yield
            finally:
                record.warnings += [f"{what}: {each}" if entry else each for each in warnings]
                if entry:
                    entry.warnings, entry.seconds = warnings, round(time.monotonic() - start, 3)
                interrupts.stop_if_asked()
        record.doing = ""
        if entry:
            entry.status = OK

    def _measure(self, results: list[tuple[StepRecord, AnyRecipe]]) -> None:
        for entry, recipe in results if self.run.wants_figures else ():
            if recipe.exists:
                with suppress(SplineToolsError):  # Its input is gone, which is warned of.
                    entry.figures |= recipe.tool.figures(recipe)


def _open(blend: str | None) -> None:
    if blend is None:
        # Unlike read_factory_settings, this leaves extensions enabled.
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True, load_ui=False)
        return
    try:
        bpy.ops.wm.open_mainfile(filepath=blend, load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise SplineToolsError(f"{cause_of(error)}. Give a .blend that this Blender can open.") from None
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    live.catch_up()


def _write(file: Path, staged: Path, job: Job) -> None:
    if file.suffix.lower() in exporting.FORMATS:
        require_linked_objects()
        settings = exporting.Export(str(file), collision=job.export_collision, paths=job.export_paths)
        exporting.write(settings, staged, job.export_step or 1)
        return
    try:
        with live.paused():
            bpy.ops.wm.save_as_mainfile(filepath=str(staged), copy=True, compress=True, relative_remap=True)
    except RuntimeError as error:
        raise cannot_write(file, error) from None
