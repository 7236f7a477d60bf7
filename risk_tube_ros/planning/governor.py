"""From tubes to a speed limit: the speed from which the ego can still stop within every gap."""

from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple

import numpy as np

from risk_tube_ros.geometry.path import Path
from risk_tube_ros.geometry.risk import State
from risk_tube_ros.health.status import Status
from risk_tube_ros.planning import tuning
from risk_tube_ros.settings import GovernorSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tubes.result import Tubes


class Hazard(NamedTuple):
    """What the governor needs of a tube; see RiskTube.msg."""

    track_id: int
    label: str
    phantom: bool
    states: Array
    gap: float
    closing_speed: float
    width: float
    region_centres: Array  # complex


def hazards_of(tubes: Tubes) -> Iterable[Hazard]:
    """For those who call the pipeline from Python."""
    names = tubes.track_id, tubes.label, tubes.phantom, tubes.states
    return map(
        Hazard, *names, tubes.gap, tubes.closing_speed, tubes.size[:, 1], tubes.region_centres
    )


class Limit(NamedTuple):
    speed: float
    reason: str
    track_id: int = 0


def stopping_speed(room: float, braking: float, delay: float) -> float:
    """The speed v at which v * delay + v^2 / (2 * braking) is `room`."""
    return sqrt((braking * delay) ** 2 + 2 * braking * max(room, 0)) - braking * delay


class Governor:
    def __init__(self, settings: GovernorSettings) -> None:
        self.settings = settings
        self.limit = Limit(0.0, "no tubes yet")

    def stop(self, reason: str) -> Limit:
        self.limit = Limit(0.0, reason)
        return self.limit

    def update(
        self,
        status: Status,
        ego_speed: float,
        corridor: Array,
        hazards: Iterable[Hazard],
        dt: float,
    ) -> Limit:
        """The limit falls at once, and rises slowly."""
        settings, last = self.settings, self.limit
        if status is Status.STALE:
            return self.stop("stale")
        limits = [Limit(settings.max_speed, "clear road")]
        if status is Status.DEGRADED:
            limits.append(Limit(settings.degraded_speed, "degraded"))
        path = Path(corridor if len(corridor) > 1 else np.array([0j, 1]))
        limits += [self._for(each, ego_speed, path) for each in hazards if each.states.any()]

        limit = min(limits)
        if limit.speed < tuning.CREEP * (1 + (last.speed == 0)) and limit.track_id:
            limit = limit._replace(speed=0.0)
        released = last.speed + settings.release * dt
        self.limit = limit if limit.speed <= released else last._replace(speed=released)
        return self.limit

    def _for(self, hazard: Hazard, ego_speed: float, path: Path) -> Limit:
        settings, name = self.settings, f"{hazard.label} {hazard.track_id}"
        own_speed = ego_speed - hazard.closing_speed
        own_stop = own_speed * abs(own_speed) / (2 * tuning.EMERGENCY_BRAKING)
        room = hazard.gap - settings.standoff + own_stop
        if np.isnan(room):
            return Limit(0.0, f"{name} has no valid gap", hazard.track_id)
        offsets = path.locate(hazard.region_centres[hazard.states > State.CLEAR])[1]
        reach = tuning.ELBOW_ROOM + hazard.width / 2
        beside = offsets.min() > reach or offsets.max() < -reach

        if (hazard.states == State.RISK).any() and not hazard.phantom:
            speed = stopping_speed(room, settings.planned_braking, (settings.reaction_time or 0.5))
            return Limit(
                max(speed, tuning.PASSING_SPEED * beside), f"{name} is a risk", hazard.track_id
            )
        # What only may get in the way is not also taken to come at the ego.
        room = max(room, hazard.gap - settings.standoff)
        speed = stopping_speed(room, tuning.EMERGENCY_BRAKING, (settings.reaction_time or 0.5))
        if beside or hazard.phantom:
            speed = max(speed, tuning.AMBIGUOUS_SPEED, ego_speed - tuning.EASING)
        hidden = f"a hidden {hazard.label} could come out"
        reason = hidden if hazard.phantom else f"{name} may become a risk"
        return Limit(speed, reason, hazard.track_id)
