"""What came of each step and each run. The JSON report is these records, as they are."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from ..core.outputs import Outputs, write_text
from .plan import Run

FORMAT_VERSION = 1
OK, FAILED, SKIPPED, RUNNING, NOT_RUN = "ok", "failed", "skipped", "running", "not run"


@dataclass
class StepRecord:
    step: int | None
    """None for opening the scene and for writing an output."""
    tool: str
    status: str = RUNNING
    seconds: float = 0.0
    made: list[str] = field(default_factory=list)
    figures: dict[str, object] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"step {self.step} ({self.tool})" if self.step else self.tool


@dataclass
class RunRecord:
    name: str
    blend: str | None
    variables: dict[str, str]
    status: str = NOT_RUN
    seconds: float = 0.0
    outputs: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    steps: list[StepRecord] = field(default_factory=list)
    doing: str = ""
    """For the progress bar, and to say where a crash happened."""

    @staticmethod
    def of(run: Run) -> "RunRecord":
        return RunRecord(run.name, run.blend, run.variables)

    def fail(self, message: str) -> None:
        """Fails the run, and the step that it is in."""
        self.status = FAILED
        for step in self.steps:
            if step.status == RUNNING:
                step.status = FAILED
                step.errors.append(message)
        self.errors += [f"{self.doing}: {line}" if self.doing else line for line in message.split("\n")]
        self.doing = ""

    def to_json(self) -> str:
        return json.dumps(_plain(asdict(self)))

    def update_from_json(self, text: str) -> None:
        fields = json.loads(text)
        vars(self).update(fields, steps=[StepRecord(**step) for step in fields["steps"]])


def count(records: list[RunRecord], status: str) -> int:
    return sum(record.status == status for record in records)


def write_report(file: Path, records: list[RunRecord], **facts: object) -> None:
    counts = {"succeeded": OK, "failed": FAILED, "skipped": SKIPPED, "not_run": NOT_RUN}
    report = {
        "version": FORMAT_VERSION,
        **facts,
        **{key: count(records, status) for key, status in counts.items()},
        "runs": [{key: value for key, value in asdict(each).items() if key != "doing"} for each in records],
    }
    with Outputs() as outputs:
        write_text(outputs, file, json.dumps(_plain(report), indent=2, ensure_ascii=False) + "\n")
        outputs.commit()


def holds_other_data(file: Path) -> bool:
    """Whether the file is there, and is neither empty nor a report."""
    if not file.is_file():
        return False
    try:
        with file.open("rb") as stream:
            start = stream.read(4096)
            if not start.lstrip().startswith(b"{"):  # A large scene is not read to its end.
                return bool(start.strip() or stream.read(1))
            return not json.loads(start + stream.read()).keys() >= {"version", "job", "exit_status", "runs"}
    except (OSError, ValueError, RecursionError):
        return True


def _plain(value: object) -> object:
    """Without numpy's types, and without NaN, which strict JSON readers refuse."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
