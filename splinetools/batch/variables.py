"""`{name}` in a job's text. It is only ever replaced, never evaluated; `{{name}}` stands for itself."""

import json
import re
from collections.abc import Iterator, Mapping

from ..core.errors import SplineToolsError, suggest

_FIELD = re.compile(r"\{(\{[^\W\d]\w*\})\}|\{([^\W\d]\w*)\}")
_LONGEST = 100_000
_GIVEN_BY = {"file": "--each PATTERN", "stem": "--each PATTERN", "blend": "--blend FILE"}


def escaped(text: str) -> str:
    return re.sub(r"\{[^\W\d]\w*\}", r"{\g<0>}", text)


def names_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from filter(None, (match[2] for match in _FIELD.finditer(value)))
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from names_in(part)


def sole_name(value: object) -> str | None:
    """The variable, if the value is one and nothing else."""
    match = _FIELD.fullmatch(value) if isinstance(value, str) else None
    return match[2] if match else None


def fill_text(text: str, variables: Mapping[str, object]) -> str:
    length = 0

    def replacement(match: re.Match[str]) -> str:
        nonlocal length
        found = match[1] or str(_value_of(match[2], variables))
        length += len(found)
        if length > _LONGEST:
            raise SplineToolsError("its variables make the text too long. Shorten them.")
        return found

    return _FIELD.sub(replacement, text)


def fill(value: object, variables: Mapping[str, object], typed: bool) -> object:
    """A variable that stands alone keeps its type. If `typed`, text such as 12 or true from the command line
    gets one."""
    if isinstance(value, list):
        return [fill(part, variables, typed) for part in value]
    if isinstance(value, dict):
        return {key: fill(part, variables, typed) for key, part in value.items()}
    if typed and (name := sole_name(value)):
        found = _value_of(name, variables)
        try:
            return json.loads(found) if isinstance(found, str) else found
        except (ValueError, RecursionError):
            return found
    return fill_text(value, variables) if isinstance(value, str) else value


def _value_of(name: str, variables: Mapping[str, object]) -> object:
    if name in variables:
        return variables[name]
    nearest = suggest(name, variables)
    mend = nearest if nearest.endswith("?") and name not in _GIVEN_BY else ""
    how = _GIVEN_BY.get(name, f"--set {name[:40]}=VALUE")
    raise SplineToolsError(f"the variable {{{name[:40]}}} has no value. {mend or f'Give it one with {how}.'}")
