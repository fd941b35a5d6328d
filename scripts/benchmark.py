"""Times each tool beside Blender's own way of doing the same work, and prints a Markdown table.

Run it with a Python that has bpy. The cases are the `CASES` of the modules in `benchmarks/`, and
docs/speed.md gives the method. The exit status is 1 if a case misses what it must reach.
"""

import argparse
import gc
import importlib
import json
import math
import pkgutil
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

SCRIPTS = Path(__file__).resolve().parent
sys.path.insert(1, str(SCRIPTS.parent))

import bpy  # noqa: E402
from benchmarks.case import Case, Setup  # noqa: E402

import splinetools  # noqa: E402

SCALES = (1, 10)
MAX_GROWTH = 15
"""Ten times the work may cost this many times the time, and the memory."""

_FEWEST_TURNS, _TURN_SECONDS = 7, 0.25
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


def timed(work: Callable[[], object]) -> float:
    before = time.perf_counter()
    work()
    return time.perf_counter() - before


def serve(set_up: Setup, size: int, repeatable: bool) -> None:
    """Takes a turn for each line that comes in, and answers with its cost."""
    splinetools.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    empty, work = peak_megabytes(), None
    for _ in sys.stdin:
        if work and not repeatable:
            bpy.ops.wm.read_homefile(use_empty=True)
        if not (work and repeatable):
            work = set_up(size)
            bpy.data.scenes[0].view_layers[0].update()  # Or the work would pay for evaluating the set-up.
        gc.collect()
        times = [timed(work)]
        megabytes = peak_megabytes() - empty
        while repeatable and sum(times) < _TURN_SECONDS:  # Drags and frames come one after another.
            times.append(timed(work))
        cost = Cost(statistics.median(times), megabytes)
        print(f"{_ANSWER}{json.dumps(cost)}", flush=True)


@contextmanager
def worker(case: Case, side: str, size: int) -> Iterator[Callable[[], Cost]]:
    command = [sys.executable, __file__, "--serve", case.name, side, str(size)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run() -> Cost:
            assert process.stdout
            print(file=process.stdin, flush=True)
            for line in process.stdout:
                if _ANSWER in line:
                    return Cost(*json.loads(line.partition(_ANSWER)[2]))
            sys.exit(f'"{case.name}" failed on the side "{side}" at size {size}.')

        yield run


def compare(case: Case, scales: tuple[int, ...], seconds: float) -> list[Row]:
    """All take turns, run by run, so that a busy spell of the machine does not fall on one alone."""
    with ExitStack() as stack:
        runs = [
            stack.enter_context(worker(case, side, case.size * scale))
            for scale in scales
            for side in ("ours", "blenders")
        ]
        firsts = [run() for run in runs]
        turns: list[list[float]] = []
        started = time.perf_counter()
        while len(turns) < _FEWEST_TURNS or time.perf_counter() - started < seconds:
            turns.append([run().seconds for run in runs])
    costs = [
        Cost(statistics.median(times), first.megabytes)
        for first, times in zip(firsts, zip(*turns, strict=True), strict=True)
    ]
    return [Row(case, scale, *costs[2 * row : 2 * row + 2]) for row, scale in enumerate(scales)]


def compare_in_rounds(case: Case, scales: tuple[int, ...], seconds: float, rounds: int) -> list[Row]:
    """Each round has new processes. One may be lucky with its memory for as long as it lives."""

    def middle(costs: Iterable[Cost]) -> Cost:
        return Cost(*map(statistics.median, zip(*costs, strict=True)))

    found = zip(*(compare(case, scales, seconds) for _ in range(rounds)), strict=True)
    return [
        same[0]._replace(ours=middle(row.ours for row in same), blenders=middle(row.blenders for row in same))
        for same in found
    ]


def misses(row: Row, usual: Row) -> Iterator[str]:
    if row is usual and row.ratio > row.case.must:
        yield "too slow"
    if row.case.is_beside_release and row.ours.megabytes > row.case.must * row.blenders.megabytes:
        yield "too much memory"
    if row.ours.seconds > MAX_GROWTH * usual.ours.seconds:
        yield "time grows too fast"
    if row.ours.megabytes > MAX_GROWTH * max(usual.ours.megabytes, _MEMORY_NOISE):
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


def print_table(cases: list[Case], scales: tuple[int, ...], seconds: float, rounds: int) -> bool:
    """Case by case, as they are measured. Gives whether every case reached what it must."""

    def show(texts: list[str]) -> None:
        print(f"| {' | '.join(texts)} |", flush=True)

    print(f"Blender {bpy.app.version_string}\n")
    show(["Work", "Beside", "Ours", "Blender's", "Ratio", "Must reach", "Goal", "Result"])
    show(["---"] * 8)
    all_met = True
    for case in cases:
        rows = compare_in_rounds(case, scales[:1] if case.is_beside_release else scales, seconds, rounds)
        for row in rows:
            show(cells(row, rows[0]))
            all_met &= not any(misses(row, rows[0]))
    return all_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="run only the cases whose names hold one of these")
    parser.add_argument("--quick", action="store_true", help="leave out the runs at ten times the size")
    parser.add_argument("--seconds", type=float, default=10, help="the least time to spend on each case")
    parser.add_argument(
        "--rounds", type=int, default=1, help="take the median of this many sets of processes"
    )
    parser.add_argument("--serve", nargs=3, help=argparse.SUPPRESS)
    given, cases = parser.parse_args(), all_cases()
    if given.serve:
        name, side, size = given.serve
        serve(getattr(cases[name], side), int(size), cases[name].repeatable)
        return 0
    words = [word.casefold() for word in given.words or [""]]
    chosen = [case for name, case in cases.items() if any(word in name.casefold() for word in words)]
    if not chosen:
        parser.error(f"no case has such a name. There are: {'; '.join(cases)}")
    return 0 if print_table(chosen, SCALES[:1] if given.quick else SCALES, given.seconds, given.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
