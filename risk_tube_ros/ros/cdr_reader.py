"""Reads a serialised message field by field, in either byte order."""

from functools import cache
from struct import Struct, calcsize
from typing import Any

from risk_tube_ros.support.errors import InputError

BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}  # by the first two of the four leading bytes
MOST_PADDING = 3  # bytes after the last field


class CdrReader:
    def __init__(self, data: bytes) -> None:
        if data[:2] not in BYTE_ORDERS:
            raise _refusal("is not plain CDR")
        self._order, self._body, self._at = BYTE_ORDERS[data[:2]], data[4:], 0

    def numbers(self, codes: str) -> tuple[Any, ...]:
        """By a `struct` format that needs no padding after its first number."""
        layout, alignment = _layout(self._order, codes)
        start = self._at + -self._at % alignment
        self._at = start + layout.size
        if self._at > len(self._body):
            raise _refusal("ends too early")
        return layout.unpack_from(self._body, start)

    def length(self) -> int:
        """Of a sequence."""
        return self.numbers("I")[0]

    def string(self) -> str:
        (size,), start = self.numbers("I"), self._at
        self._at += size
        return self._body[start : self._at].partition(b"\0")[0].decode(errors="replace")

    def finish(self) -> None:
        """A wrong length must not hide the rest of the message."""
        if not 0 <= (left := len(self._body) - self._at) <= MOST_PADDING:
            raise _refusal("ends too early" if left < 0 else f"has {left} bytes too many")


@cache
def _layout(order: str, codes: str) -> tuple[Struct, int]:
    return Struct(order + codes), calcsize(order + codes[0])


def _refusal(fault: str) -> InputError:
    return InputError(f"the message {fault}: check that its publisher has the same definition")
