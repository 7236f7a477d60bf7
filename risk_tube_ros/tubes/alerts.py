"""Collision alerts: this object will be hit unless somebody acts now.

Two estimates must agree before an alert begins. The tracker's knows the path and the sizes of
things. The box's own holds where the camera or the ego's speed is only assumed.
"""

from typing import NamedTuple

import numpy as np

from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array, lookup
from risk_tube_ros.tubes import tuning
from risk_tube_ros.tubes.looming import Approach, Looming


class Alerts:
    def __init__(self) -> None:
        self._looming, self._alerted = Looming(), np.zeros(0, int)

    def update(self, now: Scene, scores: Array, states: Array) -> Array:
        """Which tracks have one. It lasts while the tracker expects the impact, since a near
        object's box is cut off, and no longer grows."""
        box, course = self._looming.update(now), Course.of(now)
        alerts = (course.gaps < course.closing * course.lead) & (course.closing > tuning.SLOWEST)
        alerts &= states.any(1) & ~now.tracks.phantom
        if alerts.any():
            near = np.abs(now.frenet.left + course.drift) < course.reach + tuning.OVERLAP
            lasts = lookup(now.tracks.ids, self._alerted)[1] & near
            likely = scores.max(1) > tuning.LEAST_SCORE
            alerts &= lasts | (likely & _box_agrees(now, course, box) & ~_braked_for(now, course))
        self._alerted = now.tracks.ids[alerts]
        return alerts


class Course(NamedTuple):
    """What the tracker expects of each object."""

    gaps: Array  # m
    closing: Array  # m/s
    lead: Array  # s before an impact at which its alert is due
    reach: Array  # m beside the path, within which its centre is hit
    drift: Array  # m that it moves to the left until then

    @classmethod
    def of(cls, now: Scene) -> "Course":
        at, settings = now.frenet, now.settings
        gaps = np.maximum(at.near_end - settings.camera_to_bumper, 0)
        closing = np.maximum(now.closing_speeds, 1e-3)
        reach = settings.vehicle_width / 2 + at.half_across - tuning.OVERLAP
        # The time within which, after a moment to act, the hardest braking is no longer enough.
        lead = (tuning.ACTING + closing / (2 * settings.braking)).clip(*tuning.LEAD)
        # Cross traffic passes a standing ego, and shows wrongly to one whose motion is unknown.
        drives = now.motion.measured and now.ego.speed > tuning.SLOWEST
        crossing = np.minimum(lead, tuning.CROSSING_LEAD * drives)
        lead = np.where(np.abs(at.left) < reach, lead, crossing)
        return cls(gaps, closing, lead, reach, at.path_velocities.imag * gaps / closing)


def _box_agrees(now: Scene, course: Course, box: Approach) -> Array:
    """Whether the box surely grows as fast, and with the tracker puts the object in the way."""
    at, tracks = now.frenet, now.tracks
    growth, heights = np.maximum(-box.velocities.real, 1e-3), at.sizes[:, 2]
    way = box.places.real * course.gaps / np.maximum(at.near_end, 0.1)  # from the bumper
    drift = box.velocities.imag * heights * way / growth
    looms = way < (growth - tuning.SURE * box.velocity_sds) * tuning.SLACK * course.lead
    hits = np.abs(at.left + (course.drift + drift) / 2) < course.reach
    own = (growth * heights < tuning.PLAUSIBLE * course.closing) & (tracks.age > 0)
    return looms & hits & own & (course.gaps > 0) & (tracks.time_since_update < tuning.UNSEEN)


def _braked_for(now: Scene, course: Course) -> Array:
    """Whether the ego brakes already, and gentle braking is enough."""
    braking = tuning.HARD * (now.motion.acceleration < -tuning.BRAKING)
    return course.closing**2 < 2 * braking * course.gaps
