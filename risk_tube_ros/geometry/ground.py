"""Poses and footprints on the ground, where points are complex numbers x + iy.

The *ego frame* has its origin on the ground, on the vehicle's centre line and abreast of the
camera, with x forward and y left.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from risk_tube_ros.support.arrays import Array

CORNER_LENGTH = np.array([1, 1, -1, -1]) / 2
CORNER_WIDTH = np.array([1, -1, -1, 1]) / 2


def outlines(centre: Array, yaw: Array, length: Array, width: Array) -> Array:
    """The (..., 4) corners of footprints."""
    local = length[..., None] * CORNER_LENGTH + 1j * width[..., None] * CORNER_WIDTH
    return centre[..., None] + local * np.exp(1j * yaw)[..., None]


def half_extents(axes: Array, length: Array, width: Array) -> tuple[Array, Array]:
    """Half the extent in x and in y of footprints that point along the unit vectors `axes`."""
    x, y = np.abs(axes.real) / 2, np.abs(axes.imag) / 2
    return x * length + y * width, y * length + x * width


@dataclass(frozen=True)
class Ego:
    """Pose and motion of the ego frame in the odometry's frame."""

    position: complex = 0j
    yaw: float = 0.0
    speed: float = 0.0
    yaw_rate: float = 0.0

    @cached_property
    def heading(self) -> complex:
        return complex(np.cos(self.yaw), np.sin(self.yaw))

    def to_local(self, points: Array) -> Array:
        return (points - self.position) / self.heading

    def to_world(self, points: Array) -> Array:
        return points * self.heading + self.position

    def after(self, seconds: float) -> "Ego":
        turn = self.yaw_rate * seconds
        moved = self.speed * seconds * self.heading * complex(np.cos(turn / 2), np.sin(turn / 2))
        return Ego(self.position + moved, self.yaw + turn, self.speed, self.yaw_rate)
