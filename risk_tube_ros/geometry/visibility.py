"""What a camera can see of objects that stand behind one another."""

from math import cos

import numpy as np

from risk_tube_ros.geometry.boxes import iog
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.road_users import VULNERABLE
from risk_tube_ros.support.arrays import Array

CORNER_NUMBERS, NEXT = np.arange(4), [1, 2, 3, 0]
FARTHEST = 150.0  # m
HIDDEN = 0.3  # visible share below which an object counts as hidden
OPACITY = np.where(VULNERABLE, 0.7, 0.97)  # of a box, by Kind


def in_sight(outlines: Array, boxes: Array, camera: Camera) -> Array:
    """Which footprints (ego frame), with these boxes clipped to the image, are in the picture."""
    ahead = camera.to_view(outlines).real.max(1)
    return (ahead > 0.5) & (ahead < FARTHEST) & (boxes[:, 2:] - boxes[:, :2] > 2).all(1)


def visible_shares(boxes: Array, distances: Array, kinds: Array) -> Array:
    """The share of each box that nearer ones leave visible."""
    nearer = distances[:, None] > distances
    return (1 - iog(boxes[:, None], boxes) * nearer * OPACITY[kinds]).prod(1)


def visible_parts(boxes: Array, distances: Array, kinds: Array) -> tuple[Array, Array]:
    """Each box's visible share, and the box less a covered side."""
    nearer, shares = distances[:, None] > distances, visible_shares(boxes, distances, kinds)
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


def visible_outlines(outlines: Array, camera: Camera) -> tuple[Array, Array, Array]:
    """Clip (N, 4) footprints in the ego frame to the side of the picture that they reach over.

    Returns the rows that are cut; (rows, 8) places on their outlines, counted in corners, among
    which are all corners of the visible part; and how the depth of each of those points
    follows the footprint's motion, as the conjugate of d/dx + i d/dy in `Camera.to_view`.
    """
    points = camera.to_view(outlines)
    on_left = points.imag.sum(1, keepdims=True) > 0
    border = 1 - 1j * np.where(on_left, camera.view[0], camera.view[2]) * cos(camera.pitch)
    outward = (points / border).imag * np.where(on_left, 1, -1)
    rows = np.flatnonzero((outward.max(1) > 0) & (outward.min(1) < 0))
    if not len(rows):
        return rows, outward, outward
    points, border, start = points[rows], border[rows], outward[rows]
    end, normals = start[:, NEXT], 1j * (points[:, NEXT] - points)
    crossing = CORNER_NUMBERS + start / np.where(start == end, 1, start - end)
    places = np.hstack([np.where(start > 0, crossing, CORNER_NUMBERS), crossing])
    crosses = np.tile((start > 0) != (end > 0), 2)
    slides = crosses & np.hstack([start > 0, np.ones(start.shape, bool)])
    facing = (normals.conj() * border).real
    sliding = np.tile(normals.conj() / np.where(np.abs(facing) > 1e-3, facing, np.inf), 2)
    visible = slides | np.hstack([start <= 0, np.zeros(start.shape, bool)])
    places = np.where(visible, places, start.argmin(1)[:, None])
    return rows, places, np.where(slides, sliding, 1)


def between(corners: Array, places: Array) -> Array:
    """The points at (N, K) places on outlines with (N, 4) or (4,) corners."""
    weights = 1 - np.abs((places[..., None] - CORNER_NUMBERS + 2) % 4 - 2)
    return (np.maximum(weights, 0) * corners[..., None, :]).sum(-1)
