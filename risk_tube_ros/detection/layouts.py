"""The output layouts of detectors, each read into boxes, scores and class indices."""

from collections.abc import Sequence

import numpy as np

from risk_tube_ros.geometry.boxes import corners_from_centres
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

STRIDES = (8, 16, 32, 64)


def read_output(
    output: Array, size: Sequence[int], classes: int | None, min_score: float
) -> tuple[Array, Array, Array]:
    """Boxes in the pixels of the network's input, of width and height `size`.

    [1, N, 6]        x1, y1, x2, y2, score, class: NMS-free YOLO, and our own exports
    [1, N, 5 + C]    centre, size, objectness, class scores: YOLOv5
    [1, 4 + C, N]    centre, size, class scores: YOLOv8 and 11
    """
    refusal = InputError(
        f"the detector's output has the shape {list(output.shape)}: export it as [1, N, 6] "
        "(NMS-free), [1, N, 5 + classes] (YOLOv5) or [1, 4 + classes, N] (YOLOv8 and 11)"
    )
    if output.ndim != 3 or output.shape[0] != 1:
        raise refusal
    if not np.isfinite(output).all():
        raise InputError(
            "the detector's output is not finite: export it again, or try provider cpu"
        )
    table = output[0].astype(np.float32, copy=False)
    rows, width = table.shape
    if width == 6 and rows not in _anchor_counts(size) and (table[:, 5] % 1 == 0).all():
        table = table[table[:, 4] >= min_score]
        return table[:, :4], table[:, 4], table[:, 5].astype(int)
    if 5 <= rows < width:
        centres, scores = table[:4].T, table[4:].T
    elif 6 <= width < rows:
        table = table[table[:, 4] >= min_score]
        centres, scores = table[:, :4], table[:, 5:] * table[:, 4:5]
    else:
        raise refusal
    if (classes and scores.shape[1] != classes) or scores.max(initial=0) > 1.001:
        raise refusal
    kept = scores.max(1, initial=0) >= min_score
    centres, scores = centres[kept], scores[kept]
    return corners_from_centres(centres), scores.max(1, initial=0), scores.argmax(1)


def class_count(output: Array) -> int | None:
    """How many classes a raw YOLO output scores; None for a table that names each box's class."""
    rows, width = output.shape[-2:]
    return None if width == 6 and rows <= 1000 else rows - 4 if rows < width else width - 5


def _anchor_counts(size: Sequence[int]) -> set[int]:
    """A YOLOv5 with one class has six columns too, but one row for each anchor."""
    cells = np.cumsum([3 * (size[0] // stride) * (size[1] // stride) for stride in STRIDES])
    return set(cells[2:].tolist())
