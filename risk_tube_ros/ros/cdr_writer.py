"""Serialises a message straight from arrays, without a Python object for each nested message.

The layout is read from the message's class, and so from its .msg file. CDR aligns each number to
its size, as `struct` does in its native mode, so a whole message is one call of `pack`.
"""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from operator import iadd
from struct import Struct
from typing import Any

import numpy as np

from risk_tube_ros.ros.inputs import message_class

NATIVE = bytes([0, sys.byteorder == "little", 0, 0])  # what a message begins with
CODES = {
    "boolean": "?", "octet": "B", "float": "f", "double": "d",
    "int8": "b", "int16": "h", "int32": "i", "int64": "q",
    "uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q",
}  # fmt: skip
# As rclpy spells the types.
STRING = re.compile(r"string(<\d+>)?")
ARRAY = re.compile(r"(.+)\[(\d+)\]")
SEQUENCE = re.compile(r"sequence<(.+?)(, \d+)?>")

Part = tuple[str, Sequence[Any]]  # a `struct` format, and the values for it


def serialise(kind: str, fields: Mapping[str, Any]) -> bytes:
    """A message of a type such as std_msgs/Header. Keys that are not its fields are ignored.

    A nested message is a mapping too. Whatever holds only numbers may be a NumPy array, in the
    order of its definition: (8, 3) for a Point[8]. A list of messages may be a mapping of columns.
    """
    return packed([_part(kind, fields)])


def packed(parts: Iterable[Part]) -> bytes:
    codes, values = _joined(*zip(*parts, strict=True))
    return NATIVE + Struct(codes).pack(*values)


def string(text: str) -> Part:
    """Its length, which counts a closing zero, and its bytes."""
    data = text.encode()
    return f"I{len(data) + 1}s", (len(data) + 1, data)


def _part(kind: str, value: Any) -> Part:
    if kind in CODES:
        return CODES[kind], (value,)
    if isinstance(value, np.ndarray) and (codes := _numbers(kind)):
        return codes, value.ravel().tolist()
    if STRING.fullmatch(kind):
        return string(value)
    if sequence := SEQUENCE.fullmatch(kind):
        formats, rows = _rows(sequence[1], value)
        return _joined(["I", *formats], [(len(rows),), *rows])
    if array := ARRAY.fullmatch(kind):
        formats, rows = _rows(array[1], value)
        if len(rows) != int(array[2]):
            raise ValueError(f"a {kind} cannot hold {len(rows)} values")
        return _joined(formats, rows)
    parts = (_part(field, value[name]) for name, field in _fields(kind).items())
    return _joined(*zip(*parts, strict=True))


def _rows(kind: str, column: Any) -> tuple[Sequence[str], Sequence[Sequence[Any]]]:
    """Each row's format, and each row's values."""
    if isinstance(column, np.ndarray) and (codes := _numbers(kind)):
        return [codes] * len(column), column.reshape(len(column), len(codes)).tolist()
    if isinstance(column, Mapping):
        fields = (_rows(field, column[name]) for name, field in _fields(kind).items())
        formats, values = (zip(*each, strict=True) for each in zip(*fields, strict=True))
        parts = list(map(_joined, formats, values))
    else:
        parts = [_part(kind, value) for value in column]
    return [codes for codes, _ in parts], [values for _, values in parts]


def _joined(formats: Iterable[str], values: Iterable[Sequence[Any]]) -> Part:
    return "".join(formats), reduce(iadd, values, [])


@cache
def _numbers(kind: str) -> str:
    """The `struct` format of a type that is a fixed count of numbers. Empty for any other."""
    if array := ARRAY.fullmatch(kind):
        return _numbers(array[1]) * int(array[2])
    if "/" in kind and not SEQUENCE.fullmatch(kind):
        codes = list(map(_numbers, _fields(kind).values()))
        return "".join(codes) if all(codes) else ""
    return CODES.get(kind, "")


@cache
def _fields(kind: str) -> dict[str, str]:
    return message_class(kind.replace("/", "/msg/")).get_fields_and_field_types()
