"""A camera on a vehicle: pixels, rays, and the boxes that upright cuboids make.

A *ray box* is a box in undistorted, normalised image coordinates (x / z, y / z). The pipeline works
with `Camera.upright`, whose roll is less than an eighth of a turn.
"""

from cmath import rect
from dataclasses import dataclass, replace
from functools import cached_property
from math import atan, cos, pi, radians, sin, tan

import numpy as np

from risk_tube_ros.geometry.boxes import OUTWARD, clip, sides, turned
from risk_tube_ros.geometry.lens import Lens
from risk_tube_ros.geometry.mounting import Mounting, quarter_turns
from risk_tube_ros.settings import VehicleSettings
from risk_tube_ros.support.arrays import Array, columns

NEAR_PLANE = 0.3  # m; corners behind it are pushed onto it, which takes them out of the image
ASSUMED_FOV = 70.0  # degrees
CORNER_IS_TOP = np.repeat([0.0, 1.0], 4)


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # OpenCV's coefficients
    fisheye: bool = False
    assumed: bool = False  # the focal length is a guess
    above_ground: float = 1.6  # these six are its Mounting
    pitch: float = 0.0
    left: float = 0.0
    ahead: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0
    guessed: tuple[str, ...] = ()  # those of them that neither the settings nor TF give
    bonnet: float = 0.0  # the bottom share of the image that shows the vehicle itself
    cropped: tuple[float, float] = (0.0, 0.0)  # shares of the width and height that go undetected
    turns: int = 0  # quarter turns, clockwise, that have made the source image into this one

    @classmethod
    def from_fov(cls, width: int, height: int, fov: float | None) -> "Camera":
        focal = width / 2 / tan(radians(fov or ASSUMED_FOV) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2, assumed=fov is None)

    @property
    def mounting(self) -> Mounting:
        return Mounting(*(getattr(self, name) for name in Mounting._fields))

    def mounted(self, vehicle: VehicleSettings, known: Mounting | None = None) -> "Camera":
        """Where the settings say, and otherwise as `known`, or as it is."""
        return replace(self, **(known or self.mounting).overridden(vehicle)._asdict())

    def resized(self, width: int, height: int) -> "Camera":
        x, y = width / self.width, height / self.height
        lens = {"fx": self.fx * x, "fy": self.fy * y, "cx": self.cx * x, "cy": self.cy * y}
        return replace(self, width=width, height=height, **lens)  # type: ignore[arg-type]

    @cached_property
    def upright(self) -> "Camera":
        """With its image turned by quarters, so that the sky is at the top."""
        quarters, camera = quarter_turns(self.roll), self
        for _ in range(quarters % 4):
            c = camera
            lens = {"fx": c.fy, "fy": c.fx, "cx": c.height - c.cy, "cy": c.cx}
            camera = replace(c, width=c.height, height=c.width, cropped=c.cropped[::-1], **lens)  # type: ignore[arg-type]
        return replace(camera, roll=self.roll - quarters * pi / 2, turns=quarters % 4)

    def to_source(self, boxes: Array) -> Array:
        """An upright camera's pixel boxes, in the image as it was taken."""
        return turned(boxes, -self.turns, self.width, self.height)

    @cached_property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @cached_property
    def bounds(self) -> Array:
        """The whole image as a pixel box."""
        return np.array([0.0, 0.0, self.width, self.height])

    @cached_property
    def unmasked(self) -> Array:
        """The part of it that the detector sees, above the bonnet."""
        box = self.bounds - OUTWARD * sides(self.bounds) * (self.cropped * 2) / 2
        return clip(box, self.bounds * [1, 1, 1, 1 - self.bonnet])

    @cached_property
    def view(self) -> Array:
        """The same as a ray box."""
        return self.to_rays(self.unmasked[None])[0]

    @property
    def fov(self) -> float:
        """Horizontal field of view in rad."""
        return atan(self.view[2]) - atan(self.view[0])

    @cached_property
    def heading(self) -> complex:
        """The direction on the ground in which it looks, in the ego frame."""
        return rect(1, self.yaw)

    def to_rays(self, boxes: Array) -> Array:
        rays = (boxes - self._centre) / self._focal
        if not self.distortion or not len(boxes):
            return rays
        return _box_through(self.undistort(_edge_middles(rays)))

    def to_pixels(self, rays: Array) -> Array:
        if self.distortion and len(rays):
            rays = _box_through(self.distort(_edge_middles(clip(rays, self.view))))
        return rays * self._focal + self._centre

    def distort(self, rays: Array) -> Array:
        """The inverse of `undistort`."""
        if not self.distortion:
            return rays
        return self._lens.distort(rays / 1j**self.turns) * 1j**self.turns

    def undistort(self, points: Array) -> Array:
        """The rays of points in normalised image coordinates, both complex."""
        if not self.distortion:
            return points
        return self._lens.undistort(points / 1j**self.turns) * 1j**self.turns

    def levelled(self, rays: Array, cut: Array | bool = False) -> Array:
        """The ray boxes that upright rectangles with these boxes would have without the roll.

        Edges that are `cut` are the picture's own, and are only turned.
        """
        if not self.roll:
            return rays
        centres = (rays[:, :2] + rays[:, 2:]) @ [0.5, 0.5j] * rect(1, self.roll)
        (wide, high), c, s = sides(rays)[:, :2].T, cos(self.roll), abs(sin(self.roll))
        width = ((wide * c - high * s) / max(c * c - s * s, 0.1)).clip(0.3 * wide, wide)
        height = np.maximum((high - width * s) / c, 0.3 * high)
        size = np.where(cut, sides(rays), columns(width, height, width, height))
        return np.column_stack([centres, centres]).view(float) + OUTWARD * size / 2

    def to_view(self, ground: Array) -> Array:
        """Points of the ego frame as seen from above the camera: ahead of it, and to its left."""
        return (ground - 1j * self.left) * self.heading.conjugate()

    def project(self, ground: Array, height: Array | float) -> tuple[Array, Array, Array]:
        """Ray x, ray y and depth of points in the ego frame."""
        ground, drop = self.to_view(ground), self.above_ground - height
        depth = np.maximum(ground.real * cos(self.pitch) + drop * sin(self.pitch), NEAR_PLANE)
        down = drop * cos(self.pitch) - ground.real * sin(self.pitch)
        x, y = -ground.imag / depth, down / depth
        if self.roll:
            c, s = cos(self.roll), sin(self.roll)
            x, y = c * x + s * y, c * y - s * x
        return x, y, depth

    def cuboid_boxes(self, outline: Array, height: Array, floor: Array | float = 0.0) -> Array:
        """Ray boxes of cuboids with the (..., 4) `outline` on a `floor` above the ego's ground."""
        levels = np.asarray(floor)[..., None] + height[..., None] * CORNER_IS_TOP
        x, y, _ = self.project(np.concatenate([outline, outline], axis=-1), levels)
        return columns(x.min(-1), y.min(-1), x.max(-1), y.max(-1))

    @cached_property
    def _focal(self) -> Array:
        return np.array([self.fx, self.fy] * 2)

    @cached_property
    def _centre(self) -> Array:
        return np.array([self.cx, self.cy] * 2)

    @cached_property
    def _lens(self) -> Lens:
        return Lens(self.distortion, self.fisheye)


def _edge_middles(boxes: Array) -> Array:
    x1, y1, x2, y2 = boxes.T
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    return columns(x1, y, x, y1, x2, y, x, y2).view(complex)


def _box_through(edge_middles: Array) -> Array:
    return edge_middles.view(float)[:, [0, 3, 4, 7]]
