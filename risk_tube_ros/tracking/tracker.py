"""Boxes in, tracks out: one extended Kalman filter per road user, in the odometry's frame."""

from math import exp

import numpy as np

from risk_tube_ros.ego.motion import EgoMotion
from risk_tube_ros.geometry.boxes import clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.road_users import ON_WHEELS, ONE_HOT
from risk_tube_ros.sensing.validation import ValidFrame
from risk_tube_ros.support.arrays import Array, clamp
from risk_tube_ros.tracking import kalman, tuning
from risk_tube_ros.tracking.association import associate, reidentified
from risk_tube_ros.tracking.box_model import VERTICAL, BoxEdges, Boxes, expected_boxes, first_guess
from risk_tube_ros.tracking.constraints import NoSideSlip, UsualSize
from risk_tube_ros.tracking.management import survivors
from risk_tube_ros.tracking.pitch import PitchEstimator
from risk_tube_ros.tracking.tracks import NO_OCCLUDER, TILT, VX, VY, Tracks

SHAKE = tuning.BOUNCE**2 * np.outer(VERTICAL, VERTICAL)


class Tracker:
    def __init__(self) -> None:
        self._next_id = 1  # ids are never used twice
        self._tracks: Tracks | None = None
        self._pitch = PitchEstimator()

    def step(self, frame: ValidFrame, motion: EgoMotion) -> Tracks:
        self.predict(frame, motion)
        return self.update(frame, motion)

    def predict(self, frame: ValidFrame, motion: EgoMotion) -> None:
        """Move the tracks on to the frame's stamp. Those that were handed out stay as they are."""
        if frame.restarted:
            self._tracks, self._pitch = None, PitchEstimator()
        if not self._tracks:
            return
        tracks, dt = self._tracks.copy(), frame.dt
        belief = tracks.states, tracks.covariances
        if motion.jumped_from:
            belief = kalman.rebased(*belief, motion.jumped_from, motion.ego)
        belief = kalman.predict(*belief, tracks.kinds, dt, motion.ego, motion.noise)
        tracks.states[:], tracks.covariances[:] = belief
        lost = (tracks.time_since_update > tuning.MISSED) & (tracks.occluders == NO_OCCLUDER)
        tracks.states[lost, VX : VY + 1] *= exp(-dt / tuning.COMING_TO_REST)
        tracks.votes[:] *= exp(-dt / tuning.VOTE_MEMORY)
        tracks.age[:] += dt
        tracks.time_since_update[:] += dt
        tracks.occluders[:] = NO_OCCLUDER
        self._tracks = tracks

    def update(self, frame: ValidFrame, motion: EgoMotion) -> Tracks:
        """Update the tracks with the frame's boxes, start new ones and delete lost ones."""
        boxes = Boxes.of(frame.detections, frame.camera)
        if not (tracks := self._tracks):
            self._tracks = self._start(boxes, frame.camera, motion.ego)
            return self._tracks
        taken = self._update_matched(tracks, boxes, frame, motion)
        if len(taken) < len(boxes):
            free = boxes[np.bincount(taken, minlength=len(boxes)) == 0]
            tracks = _joined(tracks, self._start(free, frame.camera, motion.ego), frame.dt)
        self._tracks = survivors(tracks, motion.ego, frame.camera)
        return self._tracks

    def _update_matched(
        self, tracks: Tracks, boxes: Boxes, frame: ValidFrame, motion: EgoMotion
    ) -> Array:
        """Update `tracks` in place, and return the indices of the boxes that they took."""
        camera, dt, pitch = frame.camera, frame.dt, self._pitch
        expected, jacobian = expected_boxes(tracks.states, motion.ego, camera, pitch.tilt)
        tracks.rays[:] = clip(expected, camera.view)
        covariance = jacobian @ tracks.covariances @ jacobian.transpose(0, 2, 1)
        rows, taken = associate(tracks, covariance + SHAKE, boxes.rays, boxes.kinds, dt)
        own, kinds, states = boxes[taken], tracks.kinds[rows], tracks.states[rows]

        edges = BoxEdges(own, expected[rows], jacobian[rows], camera)
        edges.innovation += VERTICAL * pitch.bounce(edges, covariance[rows] + edges.noise)
        edges.noise = edges.noise * clamp(tuning.NOISE_MEMORY / dt, 1, 10)
        rolling = NoSideSlip(states, ON_WHEELS[kinds] & motion.measured, dt)
        models = edges, UsualSize(states, kinds, dt), rolling
        belief = kalman.update(states, tracks.covariances[rows], kinds, *models)
        tracks.states[rows], tracks.covariances[rows] = belief
        tracks.states[:, TILT] -= pitch.settle(belief[0][:, TILT], kinds, dt)

        tracks.boxes[:] = camera.to_pixels(tracks.rays)
        tracks.boxes[rows], tracks.rays[rows] = own.pixels, own.rays
        tracks.scores[rows], tracks.time_since_update[rows] = own.scores, 0
        tracks.hits[rows] += 1
        tracks.votes[rows, own.kinds] += own.scores
        agreed = tracks.kinds[rows] == own.kinds
        tracks.labels[rows[agreed]] = own.labels[agreed]
        change = edges.innovation / (own.rays[:, 3:] - own.rays[:, 1:2])
        change -= tracks.mean_innovations[rows]
        tracks.mean_innovations[rows] += change * (1 - exp(-dt / tuning.INNOVATION_MEMORY))
        return taken

    def _start(self, boxes: Boxes, camera: Camera, ego: Ego) -> Tracks:
        kinds, view = boxes.kinds, (ego, camera, self._pitch.tilt)
        states = first_guess(boxes.rays, kinds, *view)
        covariances = kalman.first_covariances(states, kinds, ego, self._pitch.variance)
        edges = BoxEdges(boxes, *expected_boxes(states, *view), camera)
        rules = UsualSize(states, kinds, 1e-6), NoSideSlip(states, np.zeros(len(kinds)), 1e-6)
        belief = kalman.update(states, covariances, kinds, edges, *rules)
        ids = self._next_id + np.arange(len(boxes))
        self._next_id += len(boxes)
        votes = ONE_HOT[kinds] * boxes.scores[:, None]
        return Tracks.new(ids, boxes.labels, votes, *belief, boxes.pixels, boxes.rays, boxes.scores)


def _joined(tracks: Tracks, new: Tracks, dt: float) -> Tracks:
    """Re-initialise a track from an unmatched box that overlaps it, and keep its id."""
    rows, successors = reidentified(tracks, new, dt)
    new.ids[successors] = tracks.ids[rows]
    everyone = Tracks.join([tracks, new])
    order = np.delete(np.arange(len(everyone)), rows)
    return everyone[order[everyone.ids[order].argsort()]] if len(rows) else everyone
