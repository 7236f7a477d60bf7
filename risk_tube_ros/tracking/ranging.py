"""Finds each box's object among the points of a lidar or a depth camera.

Within a box lie the object, what is in front of it, the background and the ground. The points
above the ground are clustered by range. The object's cluster fills the box, ends where the box
does, and lies at a range at which one of its kind's bodies would make that box.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from risk_tube_ros.geometry.boxes import OUTWARD, iog, sides
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.road_users import USUAL_SIZE
from risk_tube_ros.sensing.frame import Scan
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.tracking import tuning
from risk_tube_ros.tracking.bodies import HEIGHT_ERRORS, probabilities, weigh
from risk_tube_ros.tracking.box_model import cut_edges

CELLS = 256  # along each side of the grid in which the ground is looked for


@dataclass(frozen=True)
class Ranges(Rows):
    """One row for each box; NaN where its object was not found."""

    nearest: Array  # m from the camera to its nearest point, along `directions`
    directions: Array  # complex unit vectors in the ego frame
    variances: Array
    ages: Array  # s by which the scan was taken before the image

    @classmethod
    def of(
        cls, scan: Scan, rays: Array, kinds: Array, camera: Camera, pitch: tuple[float, float]
    ) -> "Ranges":
        """`pitch` is the estimated error of the mounting's, and its variance."""
        ground, x, y, depth = _above_the_ground(scan.points, camera)
        priors, cut = _Priors(rays, kinds, camera, pitch), cut_edges(rays, camera)
        size = sides(rays)
        cores, rings = (rays + OUTWARD * size * each for each in (tuning.CORE, tuning.RING))
        covering = iog(rays[:, None], rays) * (rays[:, 3] > rays[:, 3:] + 0.05 * size[:, 1:2])
        nearest, directions = np.full(len(rays), np.nan), np.ones(len(rays), complex)
        for row in np.argsort(-rays[:, 3])[: tuning.RANGED_BOXES]:
            near = np.flatnonzero(_within(x, y, rings[row]))
            near = near[:: len(near) // tuning.POINTS_PER_BOX + 1]
            for other in np.flatnonzero(covering[row] > 0.05):
                near = near[~_within(x[near], y[near], rays[other])]
            near = near[depth[near].argsort()]
            own = near[_within(x[near], y[near], cores[row])]
            beyond = x[near] < rays[row, 0], x[near] > rays[row, 2], y[near] < rays[row, 1]
            around = [depth[near[side]] for side in beyond]
            chosen = own[_cluster(depth[own], x[own] / size[row, 0], around, partial(priors, row))]
            if len(chosen):
                points = ground[chosen] - 1j * camera.left
                directions[row] = np.exp(1j * np.angle(points.sum()))
                along = np.sort((points / directions[row]).real)
                along = along[along > along[len(along) // 2] - USUAL_SIZE[kinds[row], 0]]
                nearest[row] = along[int(len(along) * tuning.NEAREST_SHARE)]
        hidden = np.minimum(covering.max(1, initial=0) + 0.5 * cut[:, ::2].any(1), 1)
        variances = (
            tuning.RANGE_NOISE**2
            + (tuning.STEREO_NOISE * nearest**2 * scan.stereo) ** 2
            + (tuning.HIDDEN_RANGE_NOISE * hidden * USUAL_SIZE[kinds, 0]) ** 2
        )
        return cls(nearest, directions, variances, np.full(len(rays), scan.age))

    @property
    def found(self) -> Array:
        return np.isfinite(self.nearest)


class _Priors:
    """How well a range suits each box, by the camera alone."""

    def __init__(
        self, rays: Array, kinds: Array, camera: Camera, pitch: tuple[float, float]
    ) -> None:
        evidence, self._nearness = weigh(rays, camera, *np.full((len(rays), 2), pitch).T)
        cut = cut_edges(rays, camera)
        shares = probabilities(evidence * ~cut.any(1, keepdims=True), kinds)
        self._weights = (shares / shares.max(1, keepdims=True, initial=0)) ** tuning.OPEN_MINDED
        self._cut = cut[:, 1] | cut[:, 3]

    def __call__(self, row: int, depths: Array) -> Array:
        errors = np.log(depths[:, None] * self._nearness[row])
        if self._cut[row]:  # it is nearer than its box says
            errors = np.maximum(errors, errors / 4)
        variances = HEIGHT_ERRORS + tuning.PRIOR_RANGE_NOISE**2
        return (self._weights[row] * np.exp(-(errors**2) / variances / 2)).max(1)


def _cluster(
    depths: Array, across: Array, around: list[Array], prior: Callable[[Array], Array]
) -> slice:
    """The object's among the sorted `depths` in a box, whose places in box widths are `across`.

    `around` are the sorted depths to the left of the box, to its right and above it.
    """
    if len(depths) < tuning.FEWEST_POINTS:
        return slice(0)
    gaps = np.diff(depths) > tuning.CLUSTER_GAP[0] + tuning.CLUSTER_GAP[1] * depths[1:]
    starts = np.flatnonzero(np.append(True, gaps))
    ends = np.append(starts[1:], len(depths))
    counts = ends - starts
    first, last = depths[starts + counts // 10], depths[ends - 1 - counts // 10]
    slack = tuning.CLUSTER_GAP[0] + tuning.RING[0] * (last - first)
    left, right, above = (
        (each.searchsorted(last + slack) - each.searchsorted(first - slack)) / counts
        for each in around
    )
    widths = np.maximum.reduceat(across, starts) - np.minimum.reduceat(across, starts)
    scores = np.sqrt(counts / len(depths)) * prior(first) / (1 + left + right + above) ** 2
    scores *= np.maximum(1 - np.minimum(left, right) / tuning.GOES_ON, 0)  # as a wall does
    scores *= (counts >= tuning.FEWEST_POINTS) * np.minimum(widths / tuning.FILLED_WIDTH, 1) ** 3
    best = scores.argmax()
    return slice(starts[best], ends[best]) if scores[best] > tuning.LEAST_SCORE else slice(0)


def _above_the_ground(points: Array, camera: Camera) -> tuple[Array, ...]:
    """Those in the picture: their places on the ground, their rays' x and y, and their depths."""
    ground, heights = points[:2].T.copy().view(f"c{2 * points.itemsize}")[:, 0], points[2]
    x, y, depth = camera.project(ground, heights)
    shown = np.flatnonzero(_within(x, y, camera.view) & (depth > tuning.NEAREST_POINT))
    ground, heights = ground[shown], heights[shown]
    cells = (ground.view(heights.dtype) // tuning.GROUND_CELL).astype(int) % CELLS
    cells = cells[::2] * CELLS + cells[1::2]
    lowest = np.full(CELLS**2, np.inf, heights.dtype)
    np.minimum.at(lowest, cells, heights)
    highest_ground = tuning.GROUND_HEIGHT[0] + tuning.GROUND_HEIGHT[1] * depth[shown]
    above = (heights > lowest[cells] + tuning.GROUND_THICKNESS) | (heights > highest_ground)
    return ground[above], *(each[shown[above]] for each in (x, y, depth))


def _within(x: Array, y: Array, box: Array) -> Array:
    x1, y1, x2, y2 = box.tolist()
    return (x > x1) & (x < x2) & (y > y1) & (y < y2)
