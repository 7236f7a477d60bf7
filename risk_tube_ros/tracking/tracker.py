"""Boxes in, tracks out: one extended Kalman filter per road user, in the odometry's frame."""

from dataclasses import dataclass, replace
from math import exp

import numpy as np

from risk_tube_ros.geometry.boxes import OUTWARD, clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.road_users import ONE_HOT
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.tracking import kalman
from risk_tube_ros.tracking.association import associate, successors
from risk_tube_ros.tracking.box_model import (
    NOISE_MEMORY,
    VERTICAL,
    box_noise,
    cut_edges,
    expected_boxes,
    first_guess,
)
from risk_tube_ros.tracking.management import MISSED, survivors
from risk_tube_ros.tracking.pitch import PitchEstimator
from risk_tube_ros.tracking.tracks import NO_OCCLUDER, TILT, VX, VY, Tracks

VOTE_MEMORY = 2.0  # s
SURPRISE_MEMORY = 0.3  # s
SETTLING = 1.5  # s in which a long-unseen track comes to rest
SHAKE = PitchEstimator.BOUNCE**2 * np.outer(VERTICAL, VERTICAL)


@dataclass(frozen=True)
class Moment:
    dt: float  # since the last frame
    ego: Ego
    has_odometry: bool
    camera: Camera


@dataclass(frozen=True)
class Measurements(Rows):
    boxes: Array
    scores: Array
    labels: Array
    kinds: Array
    rays: Array
    noises: Array  # (N, 4, 4)

    @classmethod
    def of(cls, found: Detections, camera: Camera) -> "Measurements":
        rays, kinds = camera.to_rays(found.boxes), found.kinds
        noises = box_noise(rays, kinds, camera)
        return cls(found.boxes, found.scores + 1e-3, found.labels, kinds, rays, noises)

    def innovations(self, whole: Array, jacobians: Array, camera: Camera) -> tuple[Array, Array]:
        """Errors against the expected boxes. A cut-off edge only says "at least this far"."""
        errors = self.rays - whole
        telling = ~(cut_edges(self.rays, camera) & (errors * OUTWARD < 0))
        return errors * telling, jacobians * telling[..., None]


class Tracker:
    def __init__(self) -> None:
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        """Forget the tracks. Ids are never used twice."""
        self._tracks: Tracks | None = None
        self._horizon = PitchEstimator()

    def move(self, old: Ego, new: Ego) -> None:
        """The odometry has jumped: keep the tracks where they are as seen from the vehicle."""
        if tracks := self._tracks:
            states, covariances = kalman.rebased(tracks.states, tracks.covariances, old, new)
            self._tracks = replace(tracks, states=states, covariances=covariances)

    def update(self, found: Detections, now: Moment) -> Tracks:
        boxes = Measurements.of(found, now.camera)
        if not self._tracks:
            self._tracks = self._start(boxes, now)
            return self._tracks
        tracks = _predicted(self._tracks, now)
        taken = self._correct(tracks, boxes, now)
        if len(taken) < len(boxes):
            free = np.bincount(taken, minlength=len(boxes)) == 0
            tracks = _joined(tracks, self._start(boxes[free], now), now)
        self._tracks = survivors(tracks, now.ego, now.camera)
        return self._tracks

    def _correct(self, tracks: Tracks, boxes: Measurements, now: Moment) -> Array:
        """Change `tracks` in place by their boxes, and return the indices of those."""
        camera, kinds, horizon = now.camera, tracks.kinds, self._horizon
        whole, jacobians = expected_boxes(tracks.states, now.ego, camera, horizon.tilt)
        tracks.rays[:] = clip(whole, camera.view)
        spread = jacobians @ tracks.covariances @ jacobians.transpose(0, 2, 1)
        rows, taken = associate(tracks, spread + SHAKE, boxes.rays, boxes.kinds, now.dt)
        own, kinds = boxes[taken], kinds[rows]

        errors, slopes = own.innovations(whole[rows], jacobians[rows], camera)
        errors += VERTICAL * horizon.bounce(errors, slopes, spread[rows] + own.noises)
        noises = own.noises * min(max(NOISE_MEMORY / now.dt, 1), 10)
        before = tracks.states[rows], tracks.covariances[rows], kinds
        after = kalman.correct(*before, (errors, slopes, noises), now.dt, now.has_odometry)
        tracks.states[rows], tracks.covariances[rows] = after
        tracks.states[:, TILT] -= horizon.settle(after[0][:, TILT], kinds, now.dt)

        tracks.boxes[:] = camera.to_pixels(tracks.rays)
        tracks.boxes[rows], tracks.rays[rows], tracks.scores[rows] = own.boxes, own.rays, own.scores
        tracks.time_since_update[rows] = 0
        tracks.hits[rows] += 1
        tracks.votes[rows, own.kinds] += own.scores
        agreed = tracks.kinds[rows] == own.kinds
        tracks.labels[rows[agreed]] = own.labels[agreed]
        surprise = errors / (own.rays[:, 3:] - own.rays[:, 1:2]) - tracks.mean_innovations[rows]
        tracks.mean_innovations[rows] += surprise * (1 - exp(-now.dt / SURPRISE_MEMORY))
        return taken

    def _start(self, boxes: Measurements, now: Moment) -> Tracks:
        kinds, view = boxes.kinds, (now.ego, now.camera, self._horizon.tilt)
        states = first_guess(boxes.rays, kinds, *view)
        covariances = kalman.first_covariances(states, kinds, now.ego, self._horizon.variance)
        evidence = (
            *boxes.innovations(*expected_boxes(states, *view), now.camera),
            boxes.noises,
        )
        states, covariances = kalman.correct(states, covariances, kinds, evidence, 0, False)
        ids = self._next_id + np.arange(len(boxes))
        self._next_id += len(boxes)
        votes = ONE_HOT[kinds] * boxes.scores[:, None]
        return Tracks.new(
            ids, boxes.labels, votes, states, covariances, boxes.boxes, boxes.rays, boxes.scores
        )


def _predicted(before: Tracks, now: Moment) -> Tracks:
    """A copy, moved on to `now`."""
    tracks, dt = before.copy(), now.dt
    tracks.states[:], tracks.covariances[:] = kalman.predict(
        before.states, before.covariances, before.kinds, dt, now.ego, now.has_odometry
    )
    lost = (tracks.time_since_update > MISSED) & (tracks.occluders == NO_OCCLUDER)
    tracks.states[lost, VX : VY + 1] *= exp(-dt / SETTLING)
    tracks.votes[:] *= exp(-dt / VOTE_MEMORY)
    tracks.age[:] += dt
    tracks.time_since_update[:] += dt
    tracks.occluders[:] = NO_OCCLUDER
    return tracks


def _joined(tracks: Tracks, new: Tracks, now: Moment) -> Tracks:
    """A box that the filter could not explain starts it afresh, under the old track's id."""
    rows, heirs = successors(tracks, new, now.dt)
    new.ids[heirs] = tracks.ids[rows]
    everyone = Tracks.join([tracks, new])
    if not len(rows):
        return everyone
    order = np.delete(np.arange(len(everyone)), rows)
    return everyone[order[everyone.ids[order].argsort()]]
