"""Times each tool beside Blender's own way of doing the same work, and prints a Markdown table.

Run it with a Python that has bpy. The cases are the `CASES` of the modules in `benchmarks/`. Each side
of each case runs in a fresh process, at the usual size and at ten times that. A time is the best of
several runs. Memory is how far the process's peak rose over that of an empty scene.
The exit status is 1 if a case misses what it must reach.
"""

import argparse
import gc
import importlib
import json
import math
import pkgutil
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SCRIPTS = Path(__file__).resolve().parent
sys.path.insert(1, str(SCRIPTS.parent))

import bpy  # noqa: E402
from benchmarks.case import Case, Setup  # noqa: E402

import splinetools  # noqa: E402

SCALES = (1, 10)
MOST_GROWTH = 15
"""Ten times the work may cost this many times the time, and the memory."""

_FEWEST_RUNS, _MOST_RUNS, _SECONDS = 3, 200, 3.0
_MEMORY_NOISE = 10.0  # Megabytes. A smaller peak says more about the allocator than about the work.
_ANSWER = "MEASURED "


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Row(NamedTuple):
    case: Case
    scale: int
    ours: Cost
    blenders: Cost

    @property
    def ratio(self) -> float:
        return self.ours.seconds / self.blenders.seconds


def all_cases() -> dict[str, Case]:
    names = (each.name for each in pkgutil.iter_modules([str(SCRIPTS / "benchmarks")]))
    modules = (importlib.import_module(f"benchmarks.{name}") for name in names)
    return {case.name: case for module in modules for case in getattr(module, "CASES", ())}


def peak_megabytes() -> float:
    """Not a number where the system does not tell."""
    if sys.platform == "linux":  # There, `getrusage` starts from the parent's peak.
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return float("nan")


def measure_here(set_up: Setup, size: int, repeatable: bool) -> Cost:
    splinetools.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    empty = peak_megabytes()
    work, times, started = set_up(size), [], time.perf_counter()
    while True:
        gc.collect()
        before = time.perf_counter()
        work()
        times.append(time.perf_counter() - before)
        if len(times) == 1:
            megabytes = peak_megabytes() - empty
        if len(times) >= (_FEWEST_RUNS if time.perf_counter() - started > _SECONDS else _MOST_RUNS):
            return Cost(min(times), megabytes)
        if not repeatable:
            bpy.ops.wm.read_homefile(use_empty=True)
            work = set_up(size)


def measure_apart(case: Case, side: str, size: int) -> Cost:
    command = [sys.executable, __file__, "--measure", case.name, side, str(size)]
    done = subprocess.run(command, capture_output=True, text=True)
    if _ANSWER not in done.stdout:
        sys.exit(f'"{case.name}" failed on the side "{side}" at size {size}:\n{done.stderr}')
    return Cost(*json.loads(done.stdout.partition(_ANSWER)[2].splitlines()[0]))


def compare(case: Case, scale: int, rounds: int) -> Row:
    """The two sides take turns, so that a busy spell of the machine does not fall on one alone."""
    costs = [
        [measure_apart(case, side, case.size * scale) for side in ("ours", "blenders")] for _ in range(rounds)
    ]
    return Row(case, scale, *(min(side) for side in zip(*costs, strict=True)))


def misses(row: Row, usual: Row) -> Iterator[str]:
    if row is usual and row.ratio > row.case.must:
        yield "too slow"
    if row.ours.seconds > MOST_GROWTH * usual.ours.seconds:
        yield "time grows too fast"
    if row.ours.megabytes > MOST_GROWTH * max(usual.ours.megabytes, _MEMORY_NOISE):
        yield "memory grows too fast"


def cells(row: Row, usual: Row) -> list[str]:
    case = row.case
    costs = [f"{1000 * cost.seconds:,.2f} ms, {cost.megabytes:,.0f} MB" for cost in (row.ours, row.blenders)]
    if row is usual:
        names = [case.name, case.beside]
        limits = [f"{limit:.3g}" if limit < math.inf else "" for limit in (case.must, case.goal)]
        verdict = "" if case.must == math.inf else "goal met" if row.ratio <= case.goal else "met"
    else:
        names, limits = [f"... {row.scale} times that", ""], ["", ""]
        verdict = f"{row.ours.seconds / usual.ours.seconds:.1f} times the time"
    return [*names, *costs, f"{row.ratio:.2f}", *limits, ", ".join(misses(row, usual)).upper() or verdict]


def print_table(cases: list[Case], scales: tuple[int, ...], rounds: int) -> bool:
    """Row by row, as they are measured. Gives whether every case reached what it must."""

    def show(texts: list[str]) -> None:
        print(f"| {' | '.join(texts)} |", flush=True)

    print(f"Blender {bpy.app.version_string}\n")
    show(["Work", "Beside", "Ours", "Blender's", "Ratio", "Must reach", "Goal", "Result"])
    show(["---"] * 8)
    all_met = True
    for case in cases:
        rows: list[Row] = []
        for scale in scales:
            rows.append(compare(case, scale, rounds))
            show(cells(rows[-1], rows[0]))
            all_met &= not any(misses(rows[-1], rows[0]))
    return all_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="run only the cases whose names hold one of these")
    parser.add_argument("--quick", action="store_true", help="leave out the runs at ten times the size")
    parser.add_argument("--rounds", type=int, default=1, help="processes for each side; the best counts")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    given, cases = parser.parse_args(), all_cases()
    if given.measure:
        name, side, size = given.measure
        cost = measure_here(getattr(cases[name], side), int(size), cases[name].repeatable)
        print(f"{_ANSWER}{json.dumps(cost)}", flush=True)
        return 0
    words = [word.casefold() for word in given.words or [""]]
    chosen = [case for name, case in cases.items() if any(word in name.casefold() for word in words)]
    if not chosen:
        parser.error(f"no case has such a name. There are: {'; '.join(cases)}")
    return 0 if print_table(chosen, SCALES[:1] if given.quick else SCALES, max(given.rounds, 1)) else 1


if __name__ == "__main__":
    sys.exit(main())
