"""Image boxes, always (..., 4) as x1, y1, x2, y2."""

import cv2
import lap
import numpy as np

from risk_tube_ros.support.arrays import Array

OUTWARD = np.array([-1.0, -1, 1, 1])
LOWER, UPPER = np.array([[0, 1, 0, 1], [2, 3, 2, 3]])


def clip(boxes: Array, to: Array) -> Array:
    return np.minimum(np.maximum(boxes, to.take(LOWER, -1)), to.take(UPPER, -1))


def sides(boxes: Array) -> Array:
    return np.maximum(boxes.take(UPPER, -1) - boxes.take(LOWER, -1), 1e-3)


def area(boxes: Array) -> Array:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def shared_area(a: Array, b: Array) -> Array:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(a: Array, b: Array) -> Array:
    """Intersection over union. Pass `a[:, None]` for all pairs."""
    shared = shared_area(a, b)
    return shared / (area(a) + area(b) - shared + 1e-12)


def iog(truth: Array, boxes: Array) -> Array:
    """The share of each box of `truth` that `boxes` cover."""
    return shared_area(truth, boxes) / (area(truth) + 1e-12)


def corners_from_centres(centres: Array) -> Array:
    """Boxes from (..., 4) centre x, centre y, width, height."""
    half = centres[..., 2:] / 2
    return np.concatenate([centres[..., :2] - half, centres[..., :2] + half], axis=-1)


def turned(boxes: Array, quarters: int, width: int, height: int) -> Array:
    """The boxes of an image of this size, once it is turned clockwise by so many quarters."""
    for _ in range(quarters % 4):
        boxes = boxes[..., [3, 0, 1, 2]] * [-1, 1, -1, 1] + [height, 0, height, 0]
        width, height = height, width
    return boxes


def turned_picture(picture: Array, quarters: int) -> Array:
    turns = cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE
    return cv2.rotate(picture, turns[quarters % 4 - 1]) if quarters % 4 else picture


def assign(cost: Array, allowed: Array) -> tuple[Array, Array]:
    """The rows and columns of the allowed pairs in the cheapest one-to-one matching."""
    if not allowed.any():
        return np.zeros(0, int), np.zeros(0, int)
    if not np.isfinite(cost).all():  # the solver does not check, and could hang
        raise FloatingPointError("a matching cost is not finite")
    partners = lap.lapjv(cost, extend_cost=True, return_cost=False)[0].astype(int)
    rows = np.flatnonzero(partners >= 0)
    columns = partners[rows]
    kept = allowed[rows, columns]
    return rows[kept], columns[kept]


def match(truth: Array, boxes: Array, least_iou: float) -> Array:
    """For each true box, the index of its match in `boxes`, or -1."""
    overlap = iou(truth[:, None], boxes)
    rows, columns = assign(-overlap, overlap >= least_iou)
    matches = np.full(len(truth), -1)
    matches[rows] = columns
    return matches
