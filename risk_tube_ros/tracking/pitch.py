"""The camera's pitch against the road, estimated from the road users that stand on it."""

from risk_tube_ros.geometry.road_users import VULNERABLE, Kind
from risk_tube_ros.support.arrays import Array, clamp
from risk_tube_ros.tracking import tuning
from risk_tube_ros.tracking.box_model import BoxEdges
from risk_tube_ros.tracking.tracks import TILT


class PitchEstimator:
    def __init__(self) -> None:
        self.tilt = 0.0  # rad by which the camera looks down more than its mounting says
        self._resting = 0.0
        self._watched = 0.0  # s with objects in view
        self._of_vehicles, self._vehicles_watched = 0.0, 0.0  # their mean tilt, and for how long

    @property
    def variance(self) -> float:
        return (
            tuning.SETTLED_PITCH_ERROR**2 + tuning.FIRST_PITCH_ERROR**2 / (1 + self._watched) ** 2
        )

    def bounce(self, edges: BoxEdges, covariances: Array) -> float:
        """Update by, and return, the innovation in pitch that all boxes share."""
        whole = edges.jacobian[:, 1::2, TILT].prod(1)  # 0 if the top or bottom is cut off
        weights = 4 * whole / covariances[:, 1::2, 1::2].sum((1, 2))
        jumps = (-edges.innovation[:, 1::2].sum(1) / 2).clip(-0.02, 0.02)
        return self._turn(float(weights @ jumps / (weights.sum() + tuning.BOUNCE**-2)))

    def settle(self, tilts: Array, kinds: Array, dt: float) -> float:
        """Update by, and return, part of the mean tilt of the seen tracks."""
        known = tilts[kinds != Kind.UNKNOWN.value]
        self._resting += (
            (self.tilt - self._resting) * dt / min(self._watched + 1, tuning.MOUNTING_MEMORY)
        )
        if not len(known):
            self._turn((self._resting - self.tilt) * min(dt / tuning.PITCH_SETTLING, 1))
            return 0.0
        self._watched += dt
        share = min(dt / min(self._watched + 0.2, tuning.PITCH_SETTLING), 1)
        return self._turn(share * float(known.sum()) / (len(known) + 1))

    def by_others(self, tilts: Array, kinds: Array, dt: float) -> tuple[Array, Array]:
        """For each seen track, the pitch and its variance without that track's own say.

        A lone child who is taken for an adult would otherwise be put down to the pitch.
        """
        totals, known = self.tilt + tilts, kinds != Kind.UNKNOWN.value
        if (vehicles := known & ~VULNERABLE[kinds]).any():
            self._vehicles_watched = min(self._vehicles_watched + dt, tuning.MOUNTING_MEMORY)
            change = totals[vehicles].mean() - self._of_vehicles
            self._of_vehicles += change * dt / (self._vehicles_watched + 1)
        count = 1 + known.sum() - known
        variance = tuning.STATED_PITCH_ERROR**2 / (count + self._vehicles_watched / 5)
        return (self._of_vehicles + totals @ known - totals * known) / count, variance

    def _turn(self, angle: float) -> float:
        before, self.tilt = (
            self.tilt,
            clamp(self.tilt + angle, -tuning.PITCH_LIMIT, tuning.PITCH_LIMIT),
        )
        return self.tilt - before
