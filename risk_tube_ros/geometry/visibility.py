"""What a camera can see of objects that stand behind one another."""

import numpy as np

from risk_tube_ros.geometry.boxes import iog
from risk_tube_ros.geometry.road_users import VULNERABLE
from risk_tube_ros.support.arrays import Array

FARTHEST = 150.0  # m
HIDDEN = 0.3  # visible share below which an object counts as hidden
OPACITY = np.where(VULNERABLE, 0.7, 0.97)  # of a box, by Kind


def in_sight(outlines: Array, boxes: Array) -> Array:
    """Which footprints (ego frame), with these boxes clipped to the image, are in the picture."""
    ahead = outlines.real.max(1)
    return (ahead > 0.5) & (ahead < FARTHEST) & (boxes[:, 2:] - boxes[:, :2] > 2).all(1)


def visible_parts(boxes: Array, distances: Array, kinds: Array) -> tuple[Array, Array]:
    """The share of each box that nearer ones leave visible, and the box less a covered side."""
    nearer = distances[:, None] > distances
    shares = (1 - iog(boxes[:, None], boxes) * nearer * OPACITY[kinds]).prod(1)

    x1, y1, x2, y2 = boxes.T[..., None]
    slack = 0.2 * (y2 - y1)
    screens = nearer & (y1 + slack > y1.T) & (y2 - slack < y2.T)
    from_left = screens & (x1 >= x1.T) & (x2 > x2.T)
    from_right = screens & (x2 <= x2.T) & (x1 < x1.T)
    parts = boxes.copy()
    parts[:, 0] = np.maximum(np.where(from_left, x2.T, 0).max(1, initial=0), boxes[:, 0])
    parts[:, 2] = np.minimum(np.where(from_right, x1.T, np.inf).min(1, initial=np.inf), boxes[:, 2])
    parts[:, 2] = np.maximum(parts[:, 2], parts[:, 0])
    return shares, parts
