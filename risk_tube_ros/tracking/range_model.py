"""The range measurement model: the distance from the camera to a track's nearest point."""

import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.tracking import kalman, tuning
from risk_tube_ros.tracking.ranging import Ranges
from risk_tube_ros.tracking.tracks import (
    LENGTH,
    SIZE,
    STATES,
    WIDTH,
    YAW,
    Tracks,
    centres_of,
    velocities_of,
)


class NearestPoint:
    """Ranges against the footprints, where those were when the scan was taken."""

    def __init__(self, ranges: Ranges, states: Array, ego: Ego, camera: Camera) -> None:
        sight = ranges.directions * ego.heading
        centres = centres_of(states) - velocities_of(states) * ranges.ages - _eye(ego, camera)
        axes = np.exp(1j * states[:, YAW]) / sight
        halves = np.abs(columns(axes.real, axes.imag)) / 2
        self.expected = (centres / sight).real - (halves * states[:, LENGTH : WIDTH + 1]).sum(1)
        self.innovation = (ranges.nearest - self.expected)[:, None]
        self.jacobian = np.zeros((len(states), 1, STATES))
        self.jacobian[:, 0, :YAW] = np.column_stack([sight, -sight * ranges.ages]).view(float)
        self.jacobian[:, 0, LENGTH : WIDTH + 1] = -halves
        self.noise = ranges.variances[:, None, None]


def update_by_range(tracks: Tracks, rows: Array, ranges: Ranges, ego: Ego, camera: Camera) -> None:
    """In place. A range outside a ranged track's gate is of something else, and is left out."""
    states, covariances = tracks.states[rows], tracks.covariances[rows]
    model = NearestPoint(ranges, states, ego, camera)
    spread = model.jacobian @ covariances @ model.jacobian.transpose(0, 2, 1) + model.noise
    far_off = model.innovation[:, 0] ** 2 > tuning.RANGE_GATE * spread[:, 0, 0]
    first = ~tracks.ranged[rows]

    # A first range sets the scale. That leaves the box as it is, which the filter's step would not.
    scale = np.where(first, ranges.nearest / np.maximum(model.expected, 0.5), 1).clip(0.3, 3)
    eye = _eye(ego, camera)
    centres_of(states)[:] = eye + (centres_of(states) - eye) * scale
    states[:, SIZE] *= scale[:, None]
    settled = tracks.age[rows] > tuning.SCALED_VELOCITY
    relative = velocities_of(states) - ego.speed * ego.heading
    velocities_of(states)[:] += relative * (scale - 1) * settled

    model, kept = NearestPoint(ranges, states, ego, camera), first | ~far_off
    states, covariances = kalman.update(states, covariances, tracks.bodies[rows], model)
    tracks.states[rows[kept]], tracks.covariances[rows[kept]] = states[kept], covariances[kept]
    tracks.time_since_range[rows[kept]] = 0


def _eye(ego: Ego, camera: Camera) -> complex:
    return ego.position + 1j * camera.left * ego.heading
