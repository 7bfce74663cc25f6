"""JSON whose shape is checked as it is read."""

from dataclasses import dataclass
from typing import TypeVar

from ctdb.errors import CtdbError
from ctdb.sources.limits import MAX_LIST_ITEMS

_T = TypeVar("_T")


@dataclass(slots=True)
class Node:
    """A JSON value and its path. A missing key reads as None; a wrong type raises an error that names the path."""

    value: object
    path: str = ""

    def __getitem__(self, key: str) -> "Node":
        members = self._checked(dict, "an object") or {}
        return Node(members.get(key), f"{self.path}.{key}")

    def each(self) -> list["Node"]:
        values = self._checked(list, "a list") or ()
        if len(values) > MAX_LIST_ITEMS:
            raise CtdbError(f"{self.path.lstrip('.')} has more than {MAX_LIST_ITEMS:,} items")
        return [Node(value, f"{self.path}[]") for value in values]

    def text(self) -> str | None:
        return self._checked(str, "text")

    def texts(self) -> list[str | None]:
        return [node.text() for node in self.each()]

    def flag(self) -> bool | None:
        return self._checked(bool, "true or false")

    def digits(self) -> str | None:
        """A number or a postcode, which tools write with or without quotes."""
        return str(self.value) if type(self.value) in (int, float) else self._checked(str, "a number")

    def _checked(self, expected: type[_T], name: str) -> _T | None:
        if self.value is None or isinstance(self.value, expected):
            return self.value
        raise CtdbError(f"{self.path.lstrip('.')} should be {name}")
