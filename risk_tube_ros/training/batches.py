"""Examples as batches of whole frames."""

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.training.examples import Examples

Batch = dict[str, Tensor]


class Batches:
    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self._starts = examples.frames.counts.cumsum() - examples.frames.counts

    def __call__(self, indices: list[int]) -> Batch:
        frames = self.examples.frames[indices]
        owners = np.arange(len(frames)).repeat(frames.counts)
        shifts = self._starts[indices] - (frames.counts.cumsum() - frames.counts)
        objects = self.examples.objects[np.arange(len(owners)) + shifts[owners]]
        arrays = {**vars(objects), **vars(frames), "frames": owners}
        return {name: _tensor(array) for name, array in arrays.items()}

    def loader(self, size: int, shuffle: bool) -> DataLoader[int]:
        indices = range(len(self.examples.frames))
        return DataLoader(indices, size, shuffle, collate_fn=self)  # type: ignore[arg-type]


def _tensor(array: Array) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor if array.dtype == np.int64 else tensor.float()
