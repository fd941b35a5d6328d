"""XML, streamed: that keeps memory low, and gives each point its line."""

import re
from itertools import islice
from xml.parsers import expat

from ..errors import SplineToolsError
from .track import MAX_POINTS, error_at, too_many_points

_ROOT = re.compile(r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)\s*)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL)


def root_tag(text: str) -> str:
    """Empty if the XML is too broken to tell."""
    match = _ROOT.match(text)
    return match[1] if match else ""


def limit_points(point: re.Pattern[str], text: str, name: str) -> None:
    """Counts what looks like a point, far faster than it could be read."""
    if next(islice(point.finditer(text), MAX_POINTS, None), None):
        raise too_many_points(name)


class XmlReader:
    """A subclass hears of each element, by its name without a prefix."""

    root = ""

    def __init__(self, name: str) -> None:
        self.name = name
        self.open: list[str] = []
        """The elements round the one that starts or ends."""
        self.prefixes: list[str] = []
        """Those of `open`, and last that of the element itself."""
        self._text: list[str] = []
        self._skipped_lines = 0
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler, self._expat.EndElementHandler = self._start, self._end
        self._expat.CharacterDataHandler = self._text.append
        self._expat.EntityDeclHandler = self._refuse_entity

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def end(self, tag: str, text: str) -> None:
        raise NotImplementedError

    def parse(self, text: str) -> None:
        start = text.index("<")
        self._skipped_lines = text.count("\n", 0, start)
        try:
            self._expat.Parse(text[start:], True)
        except expat.ExpatError as error:
            problem = (
                f"the XML is broken or cut short ({expat.ErrorString(error.code)}). Mend or export it again."
            )
            raise error_at(self.name, error.lineno + self._skipped_lines, problem) from None

    def line(self) -> int:
        return self._expat.CurrentLineNumber + self._skipped_lines

    def _refuse_entity(self, *_: object) -> None:
        raise error_at(self.name, self.line(), "the XML defines entities, which no track needs. Remove them.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        prefix, _, tag = tag.rpartition(":")
        if not self.open and tag != self.root:
            raise SplineToolsError(
                f"{self.name} is XML, but not GPX or KML: it starts with <{tag[:40]}>. Convert it."
            )
        self.prefixes.append(prefix)
        self.start(tag, attributes)
        self.open.append(tag)
        self._text.clear()

    def _end(self, _: str) -> None:
        self.end(self.open.pop(), "".join(self._text))
        self.prefixes.pop()
        self._text.clear()
