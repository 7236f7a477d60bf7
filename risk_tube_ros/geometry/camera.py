"""A camera on a vehicle: pixels, rays, and the boxes that upright cuboids make.

A *ray box* is a box in undistorted, normalised image coordinates (x / z, y / z).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import atan, cos, radians, sin, tan

import cv2
import numpy as np

from risk_tube_ros.geometry.boxes import clip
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
    above_ground: float = 1.6  # m
    pitch: float = 0.0  # rad, down
    left: float = 0.0  # m from the centre line
    bonnet: float = 0.0  # the bottom share of the image that shows the vehicle itself

    @classmethod
    def from_fov(cls, width: int, height: int, fov: float | None) -> "Camera":
        focal = width / 2 / tan(radians(fov or ASSUMED_FOV) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2, assumed=fov is None)

    def mounted(self, vehicle: VehicleSettings) -> "Camera":
        pitch = radians(vehicle.camera_pitch)
        return replace(self, above_ground=vehicle.camera_height, pitch=pitch, left=vehicle.camera_y)

    def resized(self, width: int, height: int) -> "Camera":
        x, y = width / self.width, height / self.height
        lens = {"fx": self.fx * x, "fy": self.fy * y, "cx": self.cx * x, "cy": self.cy * y}
        return replace(self, width=width, height=height, **lens)  # type: ignore[arg-type]

    @cached_property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @cached_property
    def bounds(self) -> Array:
        """The whole image as a pixel box."""
        return np.array([0.0, 0.0, self.width, self.height])

    @cached_property
    def unmasked(self) -> Array:
        """The image above the bonnet as a pixel box."""
        return self.bounds * [1, 1, 1, 1 - self.bonnet]

    @cached_property
    def view(self) -> Array:
        """The same as a ray box."""
        return self.to_rays(self.unmasked[None])[0]

    @property
    def fov(self) -> float:
        """Horizontal field of view in rad."""
        return atan(self.view[2]) - atan(self.view[0])

    def to_rays(self, boxes: Array) -> Array:
        if not self.distortion and not self.fisheye:
            return (boxes - self._centre) / self._focal
        if not len(boxes):
            return boxes
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        points = undistort(_edge_middles(boxes), self.matrix, np.array(self.distortion))
        return _box_through(points).clip(-20, 20)

    def to_pixels(self, rays: Array) -> Array:
        if (self.distortion or self.fisheye) and len(rays):
            return _box_through(self._distort(_edge_middles(clip(rays, self.view))))
        return rays * self._focal + self._centre

    def project(self, ground: Array, height: Array | float) -> tuple[Array, Array, Array]:
        """Ray x, ray y and depth of points in the ego frame."""
        drop = self.above_ground - height
        depth = np.maximum(ground.real * cos(self.pitch) + drop * sin(self.pitch), NEAR_PLANE)
        down = drop * cos(self.pitch) - ground.real * sin(self.pitch)
        return (self.left - ground.imag) / depth, down / depth, depth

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

    def _distort(self, points: Array) -> Array:
        lens = self.matrix, np.array(self.distortion)
        if self.fisheye:
            return cv2.fisheye.distortPoints(points, *lens)
        still = np.zeros(3)
        return cv2.projectPoints(cv2.convertPointsToHomogeneous(points), still, still, *lens)[0]


def _edge_middles(boxes: Array) -> Array:
    x1, y1, x2, y2 = boxes.T
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    return columns(x1, y, x, y1, x2, y, x, y2).reshape(-1, 1, 2)


def _box_through(edge_middles: Array) -> Array:
    return edge_middles.reshape(-1, 8)[:, [0, 3, 4, 7]]
