"""Reads a job file, TOML or JSON, into plain data."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import SplineToolsError, suggest
from ..core.textfile import read_text

FORMAT_VERSION = 2
MAX_BYTES = 10 * 10**6
_KEYS = ("version", "variables", "step", "export_step", "export_collision", "export_paths")
_OLD_DEFAULTS: dict[int, dict[str, dict[str, object]]] = {
    1: {
        "add_ocean": {"irregularity": 0, "foam_trail": 0},
        "bake_follow": {"frame_start": 1, "lens": False, "retime": False, "steer": False},
        "extrude": {"spline": 0},
        "place": {"spline": 0, "along_path": True},
    },
}
"""By format version, the defaults that the next one changed. A job that names its version keeps them."""
_DEEPEST = 8


@dataclass(frozen=True)
class Step:
    number: int
    """From 1."""
    tool: str
    values: dict[str, object]

    def __str__(self) -> str:
        return f"step {self.number} ({self.tool[:40]})"


@dataclass(frozen=True)
class Job:
    file: Path
    steps: list[Step]
    variables: dict[str, object]
    export_step: int | None
    """Frames from one sample of a moving mesh to the next, in an export."""
    export_collision: bool = False
    export_paths: bool = False


def read_job(file: Path) -> Job:
    text = read_text(file, MAX_BYTES)
    try:
        return _job(file.absolute(), _parse(text, file.suffix.lower() == ".json"))
    except SplineToolsError as error:
        raise SplineToolsError(f"{file.name}: {error}") from None


def _parse(text: str, is_json: bool) -> object:
    if not text.strip():
        raise SplineToolsError("it is empty, so it has no steps. Write some, or choose another file.")
    is_json = is_json or bool(re.match(r"\s*(\{|\[\s*\{)", text))
    try:
        data = json.loads(text, object_pairs_hook=_without_twins) if is_json else tomllib.loads(text)
    except RecursionError:
        raise SplineToolsError("its lists are nested too deeply. Flatten them.") from None
    except ValueError as error:
        place = re.search(r"line (\d+)", str(error))
        lines = text.split("\n")
        line = lines[min(int(place[1]), len(lines)) - 1] if place else ""
        raise SplineToolsError(
            f"this is not valid {'JSON' if is_json else 'TOML'}: {str(error)[:200]}. "
            f"{_likely_cause(line[:500])}"
        ) from None
    _require_plain(data)
    return data


def _without_twins(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table: dict[str, object] = {}
    for key, value in pairs:
        if key in table:
            raise SplineToolsError(f'the key "{key[:40]}" is given twice in one place. Delete one.')
        table[key] = value
    return table


_CAUSES = {
    "^```": "Delete the lines of backticks that were copied with it.",
    r"\\": "Write a path with / in place of each backslash.",
    "[\u201c\u201d\u2018\u2019]": "Use straight quotation marks.",
    "[\u00a0\u200b\u202f\ufeff]": "The line has an invisible or non-breaking space: type it again.",
    r"[=:]\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*-?\d+,\d+\s*$|=\s*-?\.\d": "Write decimals as in 0.5.",
    r"=\s*(?!true|false)([^\W\d]|[-\d.]+\s*[^\W\d_])": "Put text and units in quotation marks.",
    r"^\s*\[step\]": "Start each step with [[step]].",
    r"^\s*(//|/\*)": "JSON has no comments, and those of TOML start with #.",
    r"^\s*[\]}]|,\s*[\]}]": "Look for a comma too many.",
}


def _likely_cause(line: str) -> str:
    found = (mend for pattern, mend in _CAUSES.items() if re.search(pattern, line))
    return next(found, f"Mend this line: {line.strip()[:80]}" if line.strip() else "Mend it.")


def _require_plain(value: object, depth: int = 0) -> None:
    if depth > _DEEPEST:
        raise SplineToolsError("its lists are nested too deeply. Flatten them.")
    if isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            _require_plain(part, depth + 1)
    elif isinstance(value, str):
        if re.search("[\0\ud800-\udfff]", value):
            raise SplineToolsError(f"{value!a:.60} has an escape that is no character. Delete it.")
    elif not (value is None or isinstance(value, int | float)):
        raise SplineToolsError(
            f"{value} is a date or a time, which no setting takes. Put it in quotation marks."
        )


def _job(file: Path, data: object) -> Job:
    data = {"step": data} if isinstance(data, list) else data
    if not isinstance(data, dict):
        raise SplineToolsError('this is no job. Give a list of steps under the key "step".')
    data = _with_plain_keys(data)
    version = _count(data, "version", f"Give {FORMAT_VERSION}, or leave it out.") or FORMAT_VERSION
    if version > FORMAT_VERSION:
        raise SplineToolsError(
            f"it is of format version {version}, from a newer Spline Tools. Update this one."
        )
    if "steps" in data and "step" not in data:
        data["step"] = data.pop("steps")
    for key in data:
        if key not in _KEYS:
            mend = "Start each step with [[step]]." if key == "tool" else suggest(key, _KEYS)
            raise SplineToolsError(f'a job has no key "{key[:40]}". {mend}')
    steps, variables = data.get("step"), data.get("variables", {})
    steps = [steps] if isinstance(steps, dict) else steps
    if not isinstance(steps, list):
        raise SplineToolsError("it has no steps. Start each with [[step]], and name its tool.")
    if not isinstance(variables, dict):
        raise SplineToolsError("variables must be a table of names and values. Start it with [variables].")
    export_step = _count(data, "export_step", "Give a whole number of frames, from 1 to 1000.")
    steps = [_upgraded(_step(number, each), version) for number, each in enumerate(steps, 1)]
    return Job(
        file, steps, variables, export_step, _flag(data, "export_collision"), _flag(data, "export_paths")
    )


def _flag(data: dict[str, object], key: str) -> bool:
    if data.get(key) not in (None, True, False):
        raise SplineToolsError(f"{key} {data[key]!r:.40} cannot be used. Give true or false, without quotes.")
    return bool(data.get(key))


def _upgraded(step: Step, version: int) -> Step:
    for old in range(version, FORMAT_VERSION):
        for key, value in _OLD_DEFAULTS[old].get(step.tool, {}).items():
            if step.values.get(key) is None:
                step.values[key] = value
    is_breeze = step.tool == "add_ocean" and str(step.values.get("preset") or "BREEZE").upper() == "BREEZE"
    if version == 1 and is_breeze and step.values.get("waves") is None:
        step.values["waves"] = 8  # The other presets have kept theirs.
    return step


def _count(data: dict[str, object], key: str, mend: str) -> int | None:
    """From 1 to 1000. Programs that write JSON may spell 2 as 2.0 or "2"."""
    if data.get(key) is None:
        return None
    digits = str(data[key]).removesuffix(".0")
    if not re.fullmatch(r"[1-9][0-9]{0,2}|1000", digits):
        raise SplineToolsError(f"{key} {data[key]!r:.40} cannot be used. {mend}")
    return int(digits)


def _step(number: int, data: object) -> Step:
    values = _with_plain_keys(data) if isinstance(data, dict) else {}
    if not isinstance(tool := values.pop("tool", None), str):
        raise SplineToolsError(f'step {number} names no tool. Give it one, as in tool = "extrude".')
    if isinstance(of := values.get("of"), str) and "{" not in of:
        values["of"] = _plain_name(of)
    if isinstance(settings := values.get("settings"), dict):
        values["settings"] = _with_plain_keys(settings)
    return Step(number, _plain_name(tool), {key: value for key, value in values.items() if value is not None})


def _plain_name(written: str) -> str:
    """Tools and keys may be written in any case, and with spaces or hyphens: "Bake Follow"."""
    return "_".join(written.lower().replace("-", " ").split())


def _with_plain_keys(table: dict[str, object]) -> dict[str, object]:
    return _without_twins([(_plain_name(key), value) for key, value in table.items()])
