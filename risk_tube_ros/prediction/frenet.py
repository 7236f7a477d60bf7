"""Tracks in the ego frame, and in the Frenet frame of its path: along it and across it."""

from dataclasses import dataclass

import numpy as np

from risk_tube_ros.geometry.ground import Ego, half_extents
from risk_tube_ros.geometry.path import Path
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.tracking.tracks import SIZE, YAW, Tracks, centres_of, velocities_of


@dataclass(frozen=True)
class FrenetTracks(Rows):
    centres: Array  # complex, in the ego frame
    velocities: Array  # complex, over the ground, along the ego frame's axes
    axes: Array  # complex unit vectors along each body
    sizes: Array  # (N, 3)
    along: Array  # m along the path, of the centre
    left: Array  # m to the left of the path, of the centre
    tangents: Array  # the path's direction there
    path_velocities: Array  # complex: along the path, and to its left
    half_along: Array  # half the footprint's extent along the path
    half_across: Array

    @classmethod
    def of(cls, tracks: Tracks, ego: Ego, path: Path) -> "FrenetTracks":
        states = tracks.states
        centres, sizes = ego.to_local(centres_of(states)), states[:, SIZE]
        axes = np.exp(1j * (states[:, YAW] - ego.yaw))
        along, left, tangents = path.locate(centres)
        velocities = velocities_of(states) / ego.heading
        extents = half_extents(axes / tangents, sizes[:, 0], sizes[:, 1])
        return cls(
            centres, velocities, axes, sizes, along, left, tangents, velocities / tangents, *extents
        )

    @property
    def near_end(self) -> Array:
        """Distance along the path to each footprint."""
        return self.along - self.half_along

    @property
    def near_side(self) -> Array:
        """Distance from the path to each footprint; negative if the path crosses it."""
        return np.abs(self.left) - self.half_across

    @property
    def sight_lines(self) -> Array:
        """Complex unit vectors from the camera to each centre."""
        return np.exp(1j * np.angle(self.centres))
