"""The most that a trial file may hold. Each limit lies well above anything in the registry."""

import io
from itertools import accumulate
from typing import IO, Any

from ctdb.errors import CtdbError

MAX_RECORD_BYTES = 64 * 2**20
MAX_RECORD_VALUES = 3_000_000
MAX_NESTING = 100
MAX_LINE_CHARACTERS = 10_000
MAX_TEXT_CHARACTERS = 100_000
MAX_LIST_ITEMS = 20_000
MAX_PACKING = 4
MAX_EXPANSION = 200

TOO_LARGE = f"the record is larger than {MAX_RECORD_BYTES // 2**20} MB"
TOO_MANY_VALUES = f"the record has more than {MAX_RECORD_VALUES:,} values"
TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep"
TOO_PACKED = f"it unpacks to more than {MAX_EXPANSION} times its size; if that is right, unpack it first"

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = {**dict.fromkeys(b"[{", 1), **dict.fromkeys(b"]}", -1)}


def count_values(raw: bytes) -> int:
    """No fewer than the JSON values or XML tags in it. Parsed, each takes many times its bytes of memory."""
    return sum(map(raw.count, (b",", b"[", b"{", b"<")))


class StreamedRecord:
    """Follows JSON on its way to ijson, whose memory grows with a record's values and the square of its depth."""

    def __init__(self) -> None:
        self._bytes = self._values = self._depth = 0
        self._in_string = False
        self._open_escape = b""

    def begin_next(self) -> None:
        self._bytes = self._values = 0

    def check(self, chunk: bytes) -> None:
        self._bytes += len(chunk)
        self._values += count_values(chunk)
        if self._bytes > MAX_RECORD_BYTES:
            raise CtdbError(TOO_LARGE)
        if self._values > MAX_RECORD_VALUES:
            raise CtdbError(TOO_MANY_VALUES)
        depths = list(accumulate(map(_STEPS.__getitem__, self._brackets(chunk)), initial=self._depth))
        if max(depths) > MAX_NESTING:
            raise CtdbError(TOO_DEEP)
        self._depth = depths[-1]

    def _brackets(self, chunk: bytes) -> bytes:
        """Those outside strings."""
        plain = (self._open_escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if plain.endswith(b"\\") else b""
        parts = plain.split(b'"')
        outside = b"".join(parts[self._in_string :: 2])
        self._in_string ^= len(parts) % 2 == 0
        return outside.translate(None, _NOT_BRACKETS)


def most_unpacked(packed_bytes: float) -> float:
    return max(MAX_RECORD_BYTES, MAX_EXPANSION * packed_bytes)


class Unpacking(io.RawIOBase):
    """A stream out of an archive, which stops at the size that its packed bytes allow."""

    def __init__(self, stream: IO[bytes], packed_bytes: float) -> None:
        self._stream = stream
        self._left = most_unpacked(packed_bytes)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(len(buffer))
        self._left -= len(chunk)
        if self._left < 0:
            raise CtdbError(TOO_PACKED)
        buffer[: len(chunk)] = chunk
        return len(chunk)
