"""`{name}` in a job's text. It is only ever replaced, never evaluated; `{{name}}` stands for itself."""

import json
import re
from collections.abc import Iterator, Mapping

from ..core.errors import SplineToolsError, suggest

_FIELD = re.compile(r"\{(\{[^\W\d]\w*\})\}|\{([^\W\d]\w*)\}")
_LONGEST = 100_000
_DEEPEST = 50
_GIVEN_BY = {"file": "--each PATTERN", "stem": "--each PATTERN", "blend": "--blend FILE"}


class Variables(Mapping[str, object]):
    """A run's variables. A default is filled in when it is used, and a given value is left as it is."""

    def __init__(self, defaults: Mapping[str, object], given: Mapping[str, object]) -> None:
        self._defaults, self._given = defaults, given
        self._filled = dict(given)

    def __iter__(self) -> Iterator[str]:
        return iter({**self._defaults, **self._given})

    def __len__(self) -> int:
        return len({*self._defaults, *self._given})

    def __getitem__(self, name: str) -> object:
        if name not in self._filled:
            self._fill_default([name])
        return self._filled[name]

    def _fill_default(self, chain: list[str]) -> None:
        """Fills the last of a chain of defaults, each of which names the next."""
        default = self._defaults[chain[-1]]
        for name in names_in(default):
            if name in chain:
                ring = " -> ".join(f"{{{each[:40]}}}" for each in (*chain[chain.index(name) :], name))
                raise SplineToolsError(f"the variables {ring} form a ring. Give one of them a plain value.")
            if name in self._defaults and name not in self._filled:
                if len(chain) >= _DEEPEST:
                    raise SplineToolsError("its variables are nested too deeply. Flatten them.")
                self._fill_default([*chain, name])
        alias = sole_name(default)
        self._filled[chain[-1]] = _value_of(alias, self) if alias else fill(default, self, typed=False)

    def given_at_start(self, written: object) -> str | None:
        """The given variable that a text starts with, also by way of defaults. The text must be sound."""
        match = _FIELD.match(written) if isinstance(written, str) else None
        name = match[2] if match else None
        return name if name is None or name in self._given else self.given_at_start(self._defaults[name])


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
