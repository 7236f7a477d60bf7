"""Lens distortion, on normalised image coordinates as complex numbers x + iy."""

from dataclasses import dataclass
from functools import cached_property
from math import radians

import cv2
import numpy as np

from risk_tube_ros.support.arrays import Array

WIDEST_RAY = radians(80)  # from the axis; a box further out has no usable projection


@dataclass(frozen=True)
class Lens:
    coefficients: tuple[float, ...]  # OpenCV's
    fisheye: bool

    def distort(self, rays: Array) -> Array:
        if self.fisheye:
            radius = np.interp(np.arctan(np.abs(rays)), *self._profile)
            return radius * np.exp(1j * np.angle(rays))
        points, still = cv2.convertPointsToHomogeneous(_pairs(rays)), np.zeros(3)
        points = cv2.projectPoints(points, still, still, np.eye(3), np.array(self.coefficients))[0]
        return points.view(complex).reshape(rays.shape)

    def undistort(self, points: Array) -> Array:
        if self.fisheye:  # OpenCV's own inverse fails past 90 degrees
            angle = np.interp(np.abs(points), *self._profile[::-1])
            return np.tan(angle) * np.exp(1j * np.angle(points))
        rays = cv2.undistortPoints(_pairs(points), np.eye(3), np.array(self.coefficients))
        return rays.clip(-20, 20).view(complex).reshape(points.shape)

    @cached_property
    def _profile(self) -> tuple[Array, Array]:
        """A fisheye's angles from the axis, and their radii, as far as those grow."""
        angles = np.linspace(0, WIDEST_RAY, 400)
        radii = angles * np.polyval([*self.coefficients[::-1], 1], angles**2)
        growing = np.logical_and.accumulate(np.diff(radii, prepend=-1) > 0)
        return angles[growing], radii[growing]


def _pairs(points: Array) -> Array:
    return np.ascontiguousarray(points, complex).view(float).reshape(-1, 1, 2)
