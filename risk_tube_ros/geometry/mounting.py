"""Where a camera sits on its vehicle: from the settings, or else from TF, or else the defaults."""

from math import asin, atan, atan2, cos, degrees, hypot, radians, remainder, sin, tan, tau
from typing import NamedTuple

import numpy as np

from risk_tube_ros.settings import ImageSettings
from risk_tube_ros.support.arrays import Array, clamp

BODY_AXES = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])  # forward, left and up, as optical ones
SETTINGS = "camera_x", "camera_y", "camera_height", "camera_yaw", "camera_pitch", "camera_roll"
SAME_PLACE, SAME_ANGLE = 0.1, radians(1)  # m and rad within which two mountings agree


class Mounting(NamedTuple):
    """In m and rad. The angles are those of REP 103."""

    ahead: float = 0.0  # of the vehicle's frame
    left: float = 0.0
    above_ground: float = 1.6
    yaw: float = 0.0  # to the left
    pitch: float = 0.0  # down
    roll: float = 0.0  # clockwise, seen from behind

    @classmethod
    def of(cls, position: Array, axes: Array) -> "Mounting":
        """From a rotation whose columns are the camera's forward, left and up."""
        yaw, roll = atan2(axes[1, 0], axes[0, 0]), atan2(axes[2, 1], axes[2, 2])
        pose = *position.tolist(), yaw, -asin(clamp(axes[2, 0], -1, 1)), roll
        return cls(*(round(value, 4) + 0.0 for value in pose))

    @property
    def axes(self) -> Array:
        """The rotation that `of` takes."""
        rotation = np.eye(3)
        for angle, (a, b) in zip(self[3:], [(0, 1), (2, 0), (1, 2)], strict=True):
            turn = np.eye(3)
            turn[[a, a, b, b], [a, b, a, b]] = cos(angle), -sin(angle), sin(angle), cos(angle)
            rotation = rotation @ turn
        return rotation

    @property
    def ray_ahead(self) -> complex:
        """The direction of travel in the picture, as x / z + iy / z without the roll."""
        return complex(tan(self.yaw) / cos(self.pitch), -tan(self.pitch))

    def overridden(self, settings: ImageSettings) -> "Mounting":
        """With the settings that were given. The detector's have only pitch and roll."""
        given = [getattr(settings, name, None) for name in SETTINGS]
        given[3:] = [angle and radians(angle) for angle in given[3:]]
        pairs = zip(given, self, strict=True)
        return Mounting(*(own if value is None else value for value, own in pairs))

    def as_settings(self) -> dict[str, float]:
        values = *self[:3], *map(degrees, self[3:])
        return {name: round(value, 2) for name, value in zip(SETTINGS, values, strict=True)}

    def differences(self, other: "Mounting", tolerance: float = 1.0) -> list[str]:
        """The settings in which they disagree, at `tolerance` times the usual limits."""
        gaps = [abs(a - b) / SAME_PLACE for a, b in zip(self[:3], other[:3], strict=True)]
        angles = zip(self[3:], other[3:], strict=True)
        gaps += [abs(remainder(a - b, tau)) / SAME_ANGLE for a, b in angles]
        return [name for name, gap in zip(SETTINGS, gaps, strict=True) if gap > tolerance]


def angles_of(ray_ahead: complex) -> tuple[float, float]:
    """The yaw and the pitch of a camera with this `Mounting.ray_ahead`."""
    return atan2(ray_ahead.real, hypot(1, ray_ahead.imag)), -atan(ray_ahead.imag)


def quarter_turns(roll: float) -> int:
    """How often the image of a camera with this roll must be turned clockwise to be upright."""
    return round(4 * roll / tau)
