"""Tables whose columns are arrays with one row per object."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
RowsT = TypeVar("RowsT", bound="Rows")


@dataclass(frozen=True)
class Rows:
    """Base of dataclasses whose fields all have the same first dimension."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self: RowsT, index: Any) -> RowsT:
        table = vars(self)
        if not isinstance(index, np.ndarray):
            return self._of({name: column[index] for name, column in table.items()})
        rows = index.nonzero()[0] if index.dtype == bool else index
        return self._of({name: column.take(rows, 0) for name, column in table.items()})

    def copy(self: RowsT) -> RowsT:
        return self._of({name: column.copy() for name, column in vars(self).items()})

    @classmethod
    def join(cls: type[RowsT], parts: Sequence[RowsT]) -> RowsT:
        tables = [vars(part) for part in parts]
        return cls._of({name: np.concatenate([t[name] for t in tables]) for name in tables[0]})

    @classmethod
    def _of(cls: type[RowsT], table: dict[str, Array]) -> RowsT:
        """A frozen dataclass's own __init__ takes longer than slicing its columns."""
        rows = object.__new__(cls)
        vars(rows).update(table)
        return rows


def clamp(value: float, low: float, high: float) -> float:
    """For one number, on which np.clip takes fifty times as long."""
    return min(max(value, low), high)


def columns(*arrays: Any) -> Array:
    """Broadcast the arrays, and stack them along a new last axis. Faster than np.stack."""
    shapes = {getattr(array, "shape", ()) for array in arrays} - {()}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    table = np.empty((*shape, len(arrays)))
    for index, array in enumerate(arrays):
        table[..., index] = array
    return table


def lookup(keys: Array, among: Array) -> tuple[Array, Array]:
    """For each key, its index in the sorted array `among`, and whether it is there at all."""
    if not len(among):
        return np.zeros(len(keys), int), np.zeros(len(keys), bool)
    index = np.minimum(among.searchsorted(keys), len(among) - 1)
    return index, among[index] == keys
