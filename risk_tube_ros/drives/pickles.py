"""Pickles that may hold plain data alone. Anything else in one could run code."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from risk_tube_ros.support.errors import InputError

MAX_BYTES = 16 << 20
HEADER_READERS = {1: npy.read_array_header_1_0, 2: npy.read_array_header_2_0}  # by version
ALLOWED = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("numpy.core.multiarray", "_reconstruct"): np.zeros(0).__reduce__()[0],
    ("numpy.core.multiarray", "scalar"): np.float64().__reduce__()[0],
    ("numpy.core.numeric", "_frombuffer"): np.zeros(1).__reduce_ex__(5)[0],
    ("_codecs", "encode"): str.encode,  # how protocol 2 spells bytes
}


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (allowed := ALLOWED.get((module.replace("numpy._core", "numpy.core"), name))) is None:
            raise pickle.UnpicklingError(f"it holds a {module}.{name}, and only plain data is read")
        return allowed


def read_plain_pickle(path: Path) -> Any:
    """The object in a pickle, or the one that np.save has pickled into a .npy file."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for one pickle")
    try:
        with path.open("rb") as file:
            if path.suffix != ".npy":
                return _PlainUnpickler(file).load()
            HEADER_READERS[npy.read_magic(file)[0]](file)
            return _PlainUnpickler(file).load().item()
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"{path} is refused: {error}") from None
