"""The camera's pitch against the road, estimated from the road users that stand on it."""

from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.support.arrays import Array, clamp
from risk_tube_ros.tracking.tracks import TILT

FIRST_ERROR = 0.02  # rad in the mounting's pitch
SETTLED_ERROR = 0.005  # rad
SETTLING = 2.0  # s in which what all objects share is put down to the camera
MOUNTING = 30.0  # s over which hills average out, and the mounting's own error remains
LIMIT = 0.15  # rad


class PitchEstimator:
    BOUNCE = 0.004  # rad from one frame to the next

    def __init__(self) -> None:
        self.tilt = 0.0  # rad by which the camera looks down more than its mounting says
        self._resting = 0.0
        self._watched = 0.0  # s with objects in view

    @property
    def variance(self) -> float:
        return SETTLED_ERROR**2 + FIRST_ERROR**2 / (1 + self._watched) ** 2

    def bounce(self, errors: Array, jacobians: Array, covariances: Array) -> float:
        """Take in, and return, the pitch by which all boxes have jumped up together."""
        whole = jacobians[:, 1, TILT] * jacobians[:, 3, TILT]  # 0 if the top or bottom is cut off
        weights = 4 * whole / covariances[:, 1::2, 1::2].sum((1, 2))
        jumps = (-(errors[:, 1] + errors[:, 3]) / 2).clip(-0.02, 0.02)
        return self._turn(float(weights @ jumps / (weights.sum() + self.BOUNCE**-2)))

    def settle(self, tilts: Array, kinds: Array, dt: float) -> float:
        """Take over, and return, part of the tilt that the seen objects have in common."""
        known = tilts[kinds != Kind.UNKNOWN.value]
        self._resting += (self.tilt - self._resting) * dt / min(self._watched + 1, MOUNTING)
        if not len(known):
            self._turn((self._resting - self.tilt) * min(dt / SETTLING, 1))
            return 0.0
        self._watched += dt
        share = min(dt / min(self._watched + 0.2, SETTLING), 1)
        return self._turn(share * float(known.sum()) / (len(known) + 1))

    def _turn(self, angle: float) -> float:
        before, self.tilt = self.tilt, clamp(self.tilt + angle, -LIMIT, LIMIT)
        return self.tilt - before
