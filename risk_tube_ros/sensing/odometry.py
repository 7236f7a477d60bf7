"""The vehicle's pose at any recent stamp, from odometry at any rate."""

from dataclasses import replace
from math import remainder, tau
from typing import Any

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.convert import TOP_SPEED, ego_of, stamp_of
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.sensing.history import History


class Odometry:
    def __init__(self) -> None:
        self.frame_id, self.child_frame_id = "", "base_link"
        self._history: History[Ego] = History(1000)
        self._reported: Ego | None = None

    def add(self, message: Any) -> None:
        if (ego := ego_of(message)) is None:
            return
        stamp, before, self._reported = stamp_of(message), self._reported, ego
        self.frame_id = message.header.frame_id
        self.child_frame_id = message.child_frame_id or "base_link"
        # Some sources fill in only the twist, and some only the pose.
        if before and not any((ego.position, ego.yaw, before.position, before.yaw)):
            ego = self._integrated(stamp, ego)
        elif not ego.speed and not ego.yaw_rate:
            ego = self._differentiated(stamp, ego)
        self._history.add(stamp, ego)

    def at(self, stamp: int) -> Ego | None:
        entry = self._history.at(stamp)
        if entry and self._history.stamps[-1] - stamp > tuning.LOOPED:
            return None
        if entry and -tuning.TOO_NEW < (age := (stamp - entry[0]) / NANO) < tuning.TOO_OLD:
            return entry[1].after(age)
        return None

    def lead(self, stamp: int) -> float:
        """How far, in s, the newest odometry is ahead of `stamp`: a clock that bags have too."""
        ahead = self._history.stamps[-1] - stamp if self._history.stamps else 0
        return ahead / NANO if 0 < ahead <= tuning.LOOPED else 0.0

    def is_due(self, stamp: int) -> bool:
        return self._history.is_due(stamp)

    def _integrated(self, stamp: int, ego: Ego) -> Ego:
        moved = self.at(stamp) or ego
        return replace(ego, position=moved.position, yaw=moved.yaw)

    def _differentiated(self, stamp: int, ego: Ego) -> Ego:
        entry = self._history.at(stamp - tuning.BASELINE)
        if not entry or not 0 < (seconds := (stamp - entry[0]) / NANO) < 1:
            return ego
        speed = ((ego.position - entry[1].position) / ego.heading).real / seconds
        if not tuning.CREEPING < abs(speed) < TOP_SPEED:
            return ego
        return replace(ego, speed=speed, yaw_rate=remainder(ego.yaw - entry[1].yaw, tau) / seconds)
