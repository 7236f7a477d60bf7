"""Text tables with spaces or commas between the columns, as KITTI has them."""

from collections.abc import Iterator
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import read_text


def rows(path: Path, width: int, text_column: int | None = None) -> Iterator[list[Any]]:
    """Lines of `width` finite numbers (or one more; 0 is any), with a word at `text_column`."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (fields := line.replace(",", " ").split()) or fields[0].startswith("#"):
            continue
        try:
            if width and len(fields) - width not in (0, 1):
                raise ValueError(f"it has {len(fields)} columns instead of {width}")
            values: list[Any] = [f if i == text_column else float(f) for i, f in enumerate(fields)]
            if not all(isinstance(value, str) or isfinite(value) for value in values):
                raise ValueError("a number is not finite")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}. Correct that line") from None
        yield values[: width or None]


def number_rows(path: Path, width: int) -> Array:
    return np.array(list(rows(path, width)), float).reshape(-1, width)


def named_rows(path: Path) -> dict[str, Array]:
    """Lines like `P2: 1 2 3`, by their name in lower case."""
    return {
        name.rstrip(":").lower(): np.array(values) for name, *values in rows(path, 0, text_column=0)
    }
