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
        self._history: History[Ego] = History(1000)
        self._reported: Ego | None = None

    def add(self, message: Any) -> None:
        if ego := ego_of(message):
            self.frame_id, self.child_frame_id = (
                frame_of(message),
                message.child_frame_id.lstrip("/"),
            )
            self.add_pose(stamp_of(message), ego)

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
        entry = self._history.at(stamp - tuning.BASELINE)
        if entry and stamp - entry[0] >= NANO:  # from before a pause
            entry = self._history.at(stamp)
        if not entry or not 0 < (seconds := (stamp - entry[0]) / NANO) < 1:
            return ego
        speed = ((ego.position - entry[1].position) / ego.heading).real / seconds
        if not tuning.CREEPING < abs(speed) < TOP_SPEED:
            return ego
        return replace(ego, speed=speed, yaw_rate=remainder(ego.yaw - entry[1].yaw, tau) / seconds)
