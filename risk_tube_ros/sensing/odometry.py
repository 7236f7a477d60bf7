"""The vehicle's pose at any recent stamp, from odometry at any rate."""

from bisect import bisect_right
from dataclasses import replace
from math import remainder, tau
from typing import Any

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.convert import TOP_SPEED, ego_of, frame_of, stamp_of
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.sensing.history import History


class Odometry:
    """The poses of `child_frame_id` in `frame_id`."""

    def __init__(self) -> None:
        self.frame_id = self.child_frame_id = ""
        self.world_twist = False  # it has been found in the wrong frame, and turned
        self._history: History[Ego] = History(1000)
        self._reported: Ego | None = None

    def add(self, message: Any) -> None:
        if not (ego := ego_of(message)):
            return
        self.frame_id, self.child_frame_id = frame_of(message), message.child_frame_id.lstrip("/")
        stamp, velocity = stamp_of(message), complex(ego.speed, message.twist.twist.linear.y)
        # Some simulators give the twist in the odometry's frame. The poses show when that is so.
        if baseline := self._baseline(stamp):
            moving = (ego.position - baseline[0].position) / baseline[1]
            as_body, as_world = abs(velocity * ego.heading - moving), abs(velocity - moving)
            if min(as_body, abs(moving)) > tuning.WORLD_TWIST * as_world + tuning.CREEPING:
                self.world_twist, ego = True, replace(ego, speed=(velocity / ego.heading).real)
        self.add_pose(stamp, ego)

    def add_pose(self, stamp: int, ego: Ego) -> None:
        before, self._reported = self._reported, ego
        # Some sources fill in only the twist, and some only the pose.
        if before and not any((ego.position, ego.yaw, before.position, before.yaw)):
            ego = self._integrated(stamp, ego)
        elif not ego.speed and not ego.yaw_rate:
            ego = self._differentiated(stamp, ego)
        self._history.add(stamp, ego)

    @property
    def stamps(self) -> list[int]:
        return self._history.stamps

    def at(self, stamp: int) -> Ego | None:
        entry = self._history.at(stamp)
        if entry and self._history.stamps[-1] - stamp > tuning.LOOPED:
            return None
        if entry and -tuning.TOO_NEW < (age := (stamp - entry[0]) / NANO) < tuning.TOO_OLD:
            return entry[1].after(age)
        return None

    def has_speed(self, stamp: int) -> bool:
        """Whether poses alone give one at `stamp`. The first after a pause does not."""
        index = bisect_right(stamps := self.stamps, stamp)
        return index > 1 and stamps[index - 1] - stamps[index - 2] < NANO

    def is_due(self, stamp: int) -> bool:
        return self._history.is_due(stamp)

    def _integrated(self, stamp: int, ego: Ego) -> Ego:
        moved = self.at(stamp) or ego
        return replace(ego, position=moved.position, yaw=moved.yaw)

    def _differentiated(self, stamp: int, ego: Ego) -> Ego:
        if not (baseline := self._baseline(stamp)):
            return ego
        before, seconds = baseline
        speed = ((ego.position - before.position) / ego.heading).real / seconds
        if not tuning.CREEPING < abs(speed) < TOP_SPEED:
            return ego
        return replace(ego, speed=speed, yaw_rate=remainder(ego.yaw - before.yaw, tau) / seconds)

    def _baseline(self, stamp: int) -> tuple[Ego, float] | None:
        """An earlier pose to take a velocity from, unless there was a pause, and its age in s."""
        entries = filter(None, map(self._history.at, (stamp - tuning.BASELINE, stamp)))
        return next(
            ((ego, (stamp - at) / NANO) for at, ego in entries if 0 < stamp - at < NANO), None
        )
