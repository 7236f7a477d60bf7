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
        return type(self)(*(column[index] for column in vars(self).values()))

    @classmethod
    def join(cls: type[RowsT], parts: Sequence[RowsT]) -> RowsT:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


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
