"""The tables that detectors give: how to tell them apart, and how to read each.

A row holds four numbers for a box, then its scores, then perhaps a mask's coefficients.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import accumulate

import numpy as np

from risk_tube_ros.detection.framing import Size
from risk_tube_ros.detection.preprocessing import IMAGENET, RT_DETR, YOLO, YOLOX, Preprocessing
from risk_tube_ros.geometry.boxes import corners_from_centres
from risk_tube_ros.sensing.labels import COCO, COCO91
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

STRIDES = 8, 16, 32, 64  # of the grids of a YOLO, which has the first three or all four
V5_ANCHORS = 3  # for each cell
LARGEST_SHARE = 2  # boxes whose numbers all stay below it are shares of the input
LARGEST_LOG_SIZE = 10  # of a YOLOX box, in cells; more would only overflow


class Boxes(Enum):
    CORNERS = auto()  # x1, y1, x2, y2
    CENTRES = auto()  # centre x and y, width, height
    OFFSETS = auto()  # from the row's grid cell, and the size's logarithm, both in cells


class Scores(Enum):
    BEST = auto()  # a score, and its class's index
    CLASSES = auto()  # a score for each class
    OBJECTNESS = auto()  # a factor, then a score for each class
    SIGMOID = auto()  # a logit for each class
    SOFTMAX = auto()  # a logit for each class, and a last for "no object"


@dataclass(frozen=True)
class Layout:
    name: str
    boxes: Boxes
    scores: Scores
    preprocessings: tuple[Preprocessing, ...]  # that such files use, the likeliest first
    columns: int  # of the box and the scores
    normalised: bool = False
    transposed: bool = False

    @property
    def class_count(self) -> int | None:
        """None for a table that gives each box's class as an index."""
        if self.scores is Scores.BEST:
            return None
        return self.columns - 4 - (self.scores in (Scores.OBJECTNESS, Scores.SOFTMAX))

    def decode(self, output: Array, size: Size, min_score: float) -> tuple[Array, Array, Array]:
        """(N, 4) corners in the pixels of an input of `size`, their scores and class indices."""
        table = _table(output)
        table = (table.T if self.transposed else table)[:, : self.columns]
        rows = np.arange(len(table))
        if self.scores in (Scores.BEST, Scores.OBJECTNESS):  # which spares most of the work
            rows = rows[table[:, 4] >= min_score]
            table = table[rows]
        if self.scores is Scores.BEST:
            return self._corners(table, rows, size), table[:, 4], table[:, 5].astype(int)
        scores = self._class_scores(table[:, 4:])
        best = scores.max(1, initial=0)
        if best.max(initial=0) > 1.001:
            raise _unknown_shape(output)
        kept = best >= min_score
        return self._corners(table[kept], rows[kept], size), best[kept], scores[kept].argmax(1)

    def _class_scores(self, values: Array) -> Array:
        match self.scores:
            case Scores.OBJECTNESS:
                return values[:, 1:] * values[:, :1]
            case Scores.SIGMOID:
                return (1 + np.tanh(values / 2)) / 2
            case Scores.SOFTMAX:
                return np.exp(values - np.logaddexp.reduce(values, 1, keepdims=True))[:, :-1]
        return values

    def _corners(self, table: Array, rows: Array, size: Size) -> Array:
        boxes = table[:, :4] * np.tile(size, 2) if self.normalised else table[:, :4]
        if self.boxes is Boxes.OFFSETS:
            cells = _cells(size)[rows]
            sides = np.exp(np.minimum(boxes[:, 2:], LARGEST_LOG_SIZE))
            boxes = np.hstack([boxes[:, :2] + cells[:, :2], sides]) * cells[:, 2:]
        return boxes if self.boxes is Boxes.CORNERS else corners_from_centres(boxes)


def layout_of_logits(output: Array) -> Layout:
    """The layout of a DETR's boxes and logits, side by side."""
    table = _table(output)
    columns = table.shape[1]
    if not len(table) or columns < 5:
        raise _unknown_shape(output)
    # Most queries find nothing. Only the first DETRs say so with a class of its own.
    if columns > 5 and ((table[:, -1] > 0) & (table[:, -1] > table[:, 4:-1].max(1))).mean() > 0.5:
        return Layout("DETR", Boxes.CENTRES, Scores.SOFTMAX, (IMAGENET,), columns, True)
    # RT-DETR and D-FINE score COCO's 80, and the DETRs that normalise their input score 91.
    likely = (IMAGENET, RT_DETR) if columns - 4 == len(COCO91) else (RT_DETR, IMAGENET)
    return Layout("DETR with sigmoids", Boxes.CENTRES, Scores.SIGMOID, likely, columns, True)


def layout_of_table(output: Array, size: Size, classes: int, masks: int) -> Layout:
    """The layout of a file's one table, from its shape and its numbers on a picture of a street.

    `classes` is how many are named, or 0. `masks` is how many columns may belong to masks.
    """
    table, cells = _table(output), _cell_counts(size)
    if table.shape[1] in (6, 6 + masks) and (layout := _with_class_indices(table, cells)):
        return layout

    # Boxes run along the longer side, though an RT-DETR may have more classes than boxes.
    rows, width = table.shape
    transposed = 5 <= rows < width and (width in cells or not _are_shares(table))
    if transposed:
        table, rows, width = table.T, width, rows
    expected = classes or len(COCO)
    columns = width if width - expected in (4, 5) or width < 5 + masks else width - masks
    shares = _are_shares(table[:, :4])

    if transposed or (rows in cells and columns - 4 == expected):
        return Layout("YOLOv8", Boxes.CENTRES, Scores.CLASSES, (YOLO,), columns, shares, transposed)
    if shares and columns >= 5 and rows not in cells and rows / V5_ANCHORS not in cells:
        return Layout("RT-DETR", Boxes.CENTRES, Scores.CLASSES, (RT_DETR, YOLO), columns, True)
    if not 6 <= columns < rows:
        raise _unknown_shape(output)
    if rows not in cells or (table[:, 4] == 1).all():  # YOLOv6's objectness is always 1
        return Layout("YOLOv5", Boxes.CENTRES, Scores.OBJECTNESS, (YOLO,), columns, shares)
    if table[:, :4].max() < min(size) / STRIDES[0]:  # too small for pixels
        return Layout("YOLOX", Boxes.OFFSETS, Scores.OBJECTNESS, (YOLOX,), columns)
    return Layout("decoded YOLOX", Boxes.CENTRES, Scores.OBJECTNESS, (YOLOX, YOLO), columns)


def _with_class_indices(table: Array, cells: set[int]) -> Layout | None:
    """None if the sixth column is a score, as in a YOLOv5 or YOLOX with one class."""
    boxes = table[:, :4]
    corners, shares = (boxes[:, 2:] >= boxes[:, :2]).all(), _are_shares(boxes)
    if (table[:, 5] % 1).any() or len(table) / V5_ANCHORS in cells:
        return None
    if len(table) in cells and not (corners and boxes.max() > LARGEST_LOG_SIZE):
        return None
    if shares and not corners:
        return Layout("RT-DETR", Boxes.CENTRES, Scores.BEST, (RT_DETR, YOLO), 6, True)
    return Layout("NMS-free", Boxes.CORNERS, Scores.BEST, (YOLO,), 6, shares)


def _table(output: Array) -> Array:
    if np.ndim(output) != 3 or output.shape[0] != 1:
        raise _unknown_shape(output)
    if not np.isfinite(output).all():
        raise InputError(
            "the detector's output is not finite: export it again, or try provider cpu"
        )
    return output[0].astype(np.float32, copy=False)


def _are_shares(numbers: Array) -> bool:
    return bool(0 < np.abs(numbers).max(initial=0) < LARGEST_SHARE)


@lru_cache(maxsize=4)
def _cells(size: Size) -> Array:
    """(N, 3): the column, row and stride of each cell of the grids, in the order of their rows."""
    width, height = size
    return np.array(
        [(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)]
    )


def _cell_counts(size: Size) -> set[int]:
    """With three grids, and with four."""
    return set([*accumulate((size[0] // stride) * (size[1] // stride) for stride in STRIDES)][2:])


def _unknown_shape(output: Array) -> InputError:
    return InputError(
        f"the detector's output has the shape {list(np.shape(output))}, and is in no known layout: "
        "export it as [1, N, 6] (NMS-free), [1, N, 5 + classes] (YOLOv5, YOLOX), "
        "[1, 4 + classes, N] (YOLOv8 and 11) or [1, N, 4 + classes] (RT-DETR)"
    )
