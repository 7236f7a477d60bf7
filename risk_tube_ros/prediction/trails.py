"""Where each track has been. A moving one's trail shows the road, and a parked one has none."""

from dataclasses import dataclass

import numpy as np

from risk_tube_ros.prediction import tuning
from risk_tube_ros.support.arrays import Array, Rows, lookup
from risk_tube_ros.tracking.tracks import Tracks, centres_of, velocities_of


@dataclass(frozen=True)
class Trails(Rows):
    """Running means over each of tuning.TRAIL_MEMORIES, in the odometry's frame."""

    ids: Array
    centres: Array  # (N, memories) complex
    ages: Array  # (N, memories) s before now at which the track was about there
    velocities: Array  # (N, memories) complex

    @classmethod
    def of(cls, tracks: Tracks, last: "Trails | None", dt: float) -> "Trails":
        each = np.ones(len(tuning.TRAIL_MEMORIES))
        centres = centres_of(tracks.states)[:, None] * each
        velocities = velocities_of(tracks.states)[:, None] * each
        if not last:
            return cls(tracks.ids, centres, np.zeros(centres.shape), velocities)
        rows, known = lookup(tracks.ids, last.ids)
        # A young track's first places and speeds are the worst, so they fade sooner.
        memories = np.minimum(tuning.TRAIL_MEMORIES, tracks.age[:, None] / 2) + 1e-3
        kept = np.exp(-dt / memories) * known[:, None]
        centres += kept * (last.centres[rows] - centres)
        velocities += kept * (last.velocities[rows] - velocities)
        return cls(tracks.ids, centres, kept * (last.ages[rows] + dt), velocities)
