"""Boxes in, tracks out: one extended Kalman filter per road user, in the odometry's frame."""

from dataclasses import replace
from math import exp

import numpy as np

from risk_tube_ros.core.arrays import Array
from risk_tube_ros.core.camera import Camera, clip
from risk_tube_ros.core.frames import Detections, Ego
from risk_tube_ros.core.labels import Kind
from risk_tube_ros.scene import bodies, lifetimes, motion
from risk_tube_ros.scene.association import associate
from risk_tube_ros.scene.bodies import TILT, VERTICAL, VX, VY
from risk_tube_ros.scene.horizon import Horizon
from risk_tube_ros.scene.tracks import NO_OCCLUDER, Tracks

VOTE_MEMORY = 2.0  # s
SURPRISE_MEMORY = 0.3  # s
SETTLING = 1.5  # s in which a long-unseen track comes to rest
SHAKE = Horizon.BOUNCE**2 * np.outer(VERTICAL, VERTICAL)
ONE_HOT = np.eye(len(Kind))


class Tracker:
    def __init__(self) -> None:
        self.horizon = Horizon()
        self._next_id = 1
        self._tracks: Tracks | None = None

    def reset(self) -> None:
        """Forget the tracks. Ids are never used twice."""
        self._tracks, self.horizon = None, Horizon()

    def move(self, old: Ego, new: Ego) -> None:
        """The odometry has jumped: keep the tracks where they are as seen from the vehicle."""
        if self._tracks is None:
            return
        turn = new.heading / old.heading
        rotation = np.eye(bodies.STATES)
        rotation[:2, :2] = rotation[2:4, 2:4] = [[turn.real, -turn.imag], [turn.imag, turn.real]]
        states = self._tracks.states @ rotation.T
        shift = new.position - old.position * turn
        gained = new.speed * new.heading - old.speed * new.heading
        states[:, :5] += [shift.real, shift.imag, gained.real, gained.imag, new.yaw - old.yaw]
        covariances = rotation @ self._tracks.covariances @ rotation.T
        self._tracks = replace(self._tracks, states=states, covariances=covariances)

    def update(
        self, found: Detections, seconds: float, ego: Ego, has_odometry: bool, camera: Camera
    ) -> Tracks:
        """Take the boxes of the frame that follows the last one by `seconds`."""
        rays, kinds = camera.to_rays(found.boxes), found.kinds
        unmatched = np.ones(len(found), bool)
        parts = []
        if self._tracks:
            tracks = self._predict(self._tracks, seconds, ego, has_odometry)
            tracks, matched = self._correct(
                tracks, found, rays, kinds, seconds, ego, has_odometry, camera
            )
            unmatched[matched] = False
            parts.append(self._survivors(tracks, ego, camera))
        if unmatched.any() or not parts:
            parts.append(self._start(found[unmatched], rays[unmatched], ego, camera))
        self._tracks = Tracks.join(parts) if len(parts) > 1 else parts[0]
        return self._tracks

    def _predict(self, tracks: Tracks, seconds: float, ego: Ego, has_odometry: bool) -> Tracks:
        states, covariances = motion.predict(
            tracks.states, tracks.covariances, tracks.kinds, seconds, ego, has_odometry
        )
        lost = (tracks.unseen > lifetimes.MISSED) & (tracks.occluders == NO_OCCLUDER)
        states[lost, VX : VY + 1] *= exp(-seconds / SETTLING)
        return replace(
            tracks,
            states=states,
            covariances=covariances,
            votes=tracks.votes * exp(-min(seconds / VOTE_MEMORY, 9)),
            age=tracks.age + seconds,
            unseen=tracks.unseen + seconds,
        )

    def _correct(
        self,
        tracks: Tracks,
        found: Detections,
        rays: Array,
        kinds: Array,
        seconds: float,
        ego: Ego,
        has_odometry: bool,
        camera: Camera,
    ) -> tuple[Tracks, Array]:
        """The tracks after their boxes, and the indices of the boxes that they took."""
        own_kinds = tracks.kinds
        whole, jacobian = bodies.expected_boxes(tracks.states, ego, camera, self.horizon.tilt)
        expected = clip(whole, camera.view)
        spread = jacobian @ tracks.covariances @ jacobian.transpose(0, 2, 1)
        noise = bodies.box_noise(expected, own_kinds, camera)
        spread += noise
        rows, taken = associate(tracks, expected, spread + SHAKE, rays, kinds, seconds)

        error, slopes = _innovation(rays[taken], whole[rows], jacobian[rows], camera)
        error += VERTICAL * self.horizon.bounce(error, slopes, spread[rows])
        noise = noise[rows] * min(max(bodies.NOISE_MEMORY / seconds, 1), 10)
        states, covariances = tracks.states, tracks.covariances
        states[rows], covariances[rows] = motion.correct(
            states[rows],
            covariances[rows],
            own_kinds[rows],
            (error, slopes, noise),
            seconds,
            has_odometry,
        )
        states[:, TILT] -= self.horizon.settle(states[rows, TILT], own_kinds[rows], seconds)

        tracks.unseen[rows] = 0
        tracks.votes[rows, kinds[taken]] += found.scores[taken] + 1e-3
        agreed = tracks.kinds[rows] == kinds[taken]
        expected[rows] = rays[taken]
        heights = (rays[taken, 3] - rays[taken, 1])[:, None]
        surprise = error / heights - tracks.surprises[rows]
        return replace(
            tracks,
            labels=_with(tracks.labels, rows[agreed], found.labels[taken[agreed]]),
            boxes=_with(camera.to_pixels(expected), rows, found.boxes[taken]),
            rays=expected,
            scores=_with(tracks.scores, rows, found.scores[taken]),
            surprises=_with(
                tracks.surprises,
                rows,
                tracks.surprises[rows] + surprise * (1 - exp(-seconds / SURPRISE_MEMORY)),
            ),
            hits=tracks.hits + (tracks.unseen == 0),
        ), taken

    @staticmethod
    def _survivors(tracks: Tracks, ego: Ego, camera: Camera) -> Tracks:
        if not tracks.unseen.any():
            return replace(tracks, occluders=np.full(len(tracks), NO_OCCLUDER))
        distance = np.abs(bodies.centres(tracks.states) - ego.position)
        tracks = replace(tracks, occluders=lifetimes.occluders(tracks, distance))
        alive = tracks.unseen <= lifetimes.lifetimes(tracks, ego, camera)
        return tracks if alive.all() else tracks[alive]

    def _start(self, found: Detections, rays: Array, ego: Ego, camera: Camera) -> Tracks:
        count, kinds, tilt = len(found), found.kinds, self.horizon.tilt
        states = bodies.first_guess(rays, kinds, ego, camera, tilt)
        covariances = motion.first_covariances(states, kinds, ego, self.horizon.variance)
        whole, jacobian = bodies.expected_boxes(states, ego, camera, tilt)
        boxes = *_innovation(rays, whole, jacobian, camera), bodies.box_noise(rays, kinds, camera)
        states, covariances = motion.correct(states, covariances, kinds, boxes, 0, False)
        self._next_id += count
        return Tracks(
            ids=np.arange(self._next_id - count, self._next_id),
            labels=found.labels,
            votes=ONE_HOT[kinds] * (found.scores[:, None] + 1e-3),
            states=states,
            covariances=covariances,
            boxes=found.boxes,
            rays=rays,
            scores=found.scores,
            surprises=np.zeros((count, 4)),
            hits=np.ones(count, int),
            age=np.zeros(count),
            unseen=np.zeros(count),
            occluders=np.full(count, NO_OCCLUDER),
        )


def _innovation(rays: Array, whole: Array, jacobian: Array, camera: Camera) -> tuple[Array, Array]:
    """The boxes' errors and Jacobians. A cut-off edge only says "at least this far"."""
    error = rays - whole
    silent = bodies.cut_edges(rays, camera) & (error * bodies.OUTWARD < 0)
    return error * ~silent, jacobian * ~silent[..., None]


def _with(column: Array, rows: Array, values: Array) -> Array:
    column = column.copy()
    column[rows] = values
    return column
