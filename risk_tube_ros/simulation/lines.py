"""Smooth lines on the ground, and the smooth noise that shapes them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.path import Path
from risk_tube_ros.support.arrays import Array


@dataclass(frozen=True)
class Line:
    distances: Array  # m along it, ascending
    points: Array  # complex
    yaws: Array  # unwrapped

    @classmethod
    def through(cls, distances: Array, points: Array) -> "Line":
        return cls(distances, points, np.unwrap(np.angle(np.gradient(points))))

    @classmethod
    def straight(cls, point: complex, yaw: float) -> "Line":
        distances = np.array([-500.0, 500.0])
        return cls(distances, point + distances * np.exp(1j * yaw), np.full(2, yaw))

    def yaw(self, along: Array | float) -> Array:
        return np.asarray(np.interp(along, self.distances, self.yaws))

    def at(self, along: Array | float, left: Array | float = 0.0) -> Array:
        """Points by their distance along the line, which runs on straight, and to its left."""
        beyond = along - np.clip(along, self.distances[0], self.distances[-1])
        point = np.interp(along, self.distances, self.points)
        return point + (beyond + 1j * left) * np.exp(1j * self.yaw(along))

    def locate(self, points: Array) -> tuple[Array, Array, Array]:
        """Like Path.locate."""
        change = np.abs(np.diff(self.yaws, prepend=self.yaws[0])).cumsum()
        stretch = (change / 0.06 + self.distances / 25).astype(int)
        kept = np.flatnonzero(np.diff(stretch, prepend=stretch[0] - 1))
        path = Path(self.points[kept])
        along, left, tangents = path.locate(points)
        along += np.interp(along, path.distances, self.distances[kept] - path.distances)
        return along, left, tangents


def waves(rng: Generator, over: Array, wavelength: float) -> Array:
    """Smooth noise of unit variance."""
    rates = 2 * np.pi / wavelength * np.exp(rng.normal(0, 0.5, 3))
    return np.sin(over[..., None] * rates + rng.uniform(0, 7, 3)).sum(-1) * 0.82


def ramp(over: Array, middle: float, length: float) -> Array:
    """A smooth step from 0 to 1."""
    share = ((over - middle) / length + 0.5).clip(0, 1)
    return share * share * (3 - 2 * share)
