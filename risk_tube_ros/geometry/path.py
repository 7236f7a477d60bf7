"""A line on the ground, and coordinates along and across it."""

import numpy as np

from risk_tube_ros.support.arrays import Array

SPACING = 0.5  # m; closer points are a standing vehicle's jitter
ONWARD = 300.0  # m


class Path:
    """A polyline through complex points."""

    def __init__(self, points: Array) -> None:
        steps = points[1:] - points[:-1]
        self.points = points
        self._lengths = np.abs(steps)
        self._tangents = steps / self._lengths
        self.distances = np.concatenate([[0.0], self._lengths.cumsum()])

    @classmethod
    def through(cls, points: Array, headings: Array, at_most: int = 16) -> "Path":
        """The line through poses (headings are unit complex numbers), continued straight."""
        listed, kept = points.tolist(), [0]
        for index, point in enumerate(listed):
            if abs(point - listed[kept[-1]]) > SPACING:
                kept.append(index)
        kept = [*kept[: -1 : len(kept) // at_most + 1], kept[-1]]
        onward = listed[kept[-1]] + ONWARD * complex(headings[kept[-1]])
        return cls(np.array([*(listed[index] for index in kept), onward]))

    def locate(self, points: Array) -> tuple[Array, Array, Array]:
        """Distance along, offset to the left, and the path's direction, for each point.

        Points behind the start get negative distances.
        """
        local = (points.reshape(-1, 1) - self.points[:-1]) * self._tangents.conj()
        beyond = local.real - np.minimum(np.maximum(local.real, 0), self._lengths)
        segment = (beyond * beyond + local.imag * local.imag).argmin(1)
        nearest = local[np.arange(len(local)), segment].reshape(points.shape)
        segment = segment.reshape(points.shape)
        return self.distances[segment] + nearest.real, nearest.imag, self._tangents[segment]

    def near(self, points: Array, reach: Array) -> Array:
        """The indices of the points whose offset from the path is within their `reach`."""
        # Most points fail a first test against the strip that holds the whole path.
        start, chord = self.points[0], self.points[-1] - self.points[0]
        back = abs(chord) / chord
        strip = np.abs(((self.points - start) * back).imag).max()
        rows = np.flatnonzero(np.abs(((points - start) * back).imag) <= strip + reach)
        return rows[np.abs(self.locate(points[rows])[1]) <= reach[rows]]

    def at(self, distance: Array) -> tuple[Array, Array]:
        """The points at these distances along the path, and its direction there."""
        segment = self.distances[1:-1].searchsorted(distance)
        tangent = self._tangents[segment]
        return self.points[segment] + tangent * (distance - self.distances[segment]), tangent
