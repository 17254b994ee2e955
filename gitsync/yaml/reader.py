"""Reads YAML or JSON as kubectl does, but refuses what kubectl would silently misread."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from gitsync.model.objects import Path
from gitsync.yaml.events import consume
from gitsync.yaml.lines import Place, places
from gitsync.yaml.values import Builder


@lru_cache(maxsize=256)
def _places(text: str) -> list[Place]:
    """Few documents ever have a finding, so lines come from a second parse, on demand."""
    return consume(text, places)


@dataclass(frozen=True, slots=True)
class Document:
    value: Any
    line: int
    _text: str = field(repr=False, compare=False)
    _index: int = field(repr=False, compare=False)

    def locate(self, path: Path, inner: int | None = None) -> int:
        """The line of the deepest key or item of `path` that exists.

        With `inner`, the line that holds that line of the string, if it is a literal block.
        """
        if not path and inner is None:
            return self.line
        return _places(self._text)[self._index].locate(path, inner)

    def written(self, path: Path) -> str:
        """The scalar at `path` before it got a type, such as `4.20` for the number 4.2."""
        place = _places(self._text)[self._index]
        for step in path:
            place = (place.children or {})[step][1]
        return place.text


def read_documents(text: str, *, lenient: bool = False) -> list[Document]:
    """The documents that are not empty. Raises InputError, and nothing else.

    `lenient` accepts what Go's YAML does: the last duplicate key wins, keys become strings, unknown tags
    are ignored, and a block that ends the text gets no line break that it lacks.
    """
    built = consume(text, lambda next_event: Builder(next_event, lenient).documents(), by_line=not lenient)
    return [Document(value, line, text, at) for at, (value, line) in enumerate(built) if value is not None]
