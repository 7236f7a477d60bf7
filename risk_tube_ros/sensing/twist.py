"""The vehicle's pose by integrating a twist, with the yaw rate of an IMU where there is one."""

from bisect import bisect_right
from cmath import rect
from typing import Any

import numpy as np

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.convert import TOP_SPEED, TOP_YAW_RATE, stamp_of, vector_of
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.sensing.history import History
from risk_tube_ros.support.arrays import Array

GRAVITY = 7.0, 12.5  # m/s^2 between which an acceleration shows where up is


class Gyro:
    """An IMU's rate about the vertical, less the bias that it shows at a standstill."""

    def __init__(self) -> None:
        self.rates: History[float] = History(4000)
        self._bias, self._gravity = 0.0, np.zeros(3)

    def add(self, message: Any, pose: Array | None, standing: bool) -> None:
        """`pose` is the IMU's in the vehicle's frame. Without it, gravity says which axis is up."""
        force = vector_of(message.linear_acceleration)
        if GRAVITY[0] < np.linalg.norm(force) < GRAVITY[1]:
            self._gravity += force
        axis = np.abs(self._gravity).argmax()
        up = np.sign(self._gravity) * np.eye(3)[axis] if self._gravity.any() else np.eye(3)[2]
        rate = float((up if pose is None else pose[2, :3]) @ vector_of(message.angular_velocity))
        if message.angular_velocity_covariance[0] == -1 or not abs(rate) < TOP_YAW_RATE:
            return
        stamp = stamp_of(message)
        if standing and abs(rate) < tuning.LARGEST_BIAS and self.rates.stamps:
            dt = min(abs(stamp - self.rates.stamps[-1]) / NANO, 0.1)
            self._bias += (rate - self._bias) * dt / tuning.BIAS_MEMORY
        self.rates.add(stamp, rate - self._bias)

    def mean(self, start: int, end: int) -> float | None:
        """The mean rate between two stamps, or None if the IMU was silent then."""
        stamps, rates = self.rates.stamps, self.rates.values
        entry = self.rates.at(end)
        if not entry or not -tuning.TOO_NEW < (end - entry[0]) / NANO < tuning.TOO_OLD:
            return None
        ends = [a + share * (b - a) for a, b, share in map(self.rates.around, (start, end))]
        between = rates[bisect_right(stamps, start) : bisect_right(stamps, end - 1)]
        return (sum(ends) / 2 + sum(between)) / (1 + len(between))


class TwistOdometry:
    """It integrates only when it is asked, so the order in which the topics come does not count."""

    frame_id = ""  # its poses are in no frame that others know

    def __init__(self) -> None:
        self.gyro = Gyro()
        self.turns = False  # the twist has had a yaw rate of its own
        self._twists: History[tuple[complex, float]] = History(1000)
        self._poses: History[Ego] = History(1000)

    def add(self, message: Any, pose: Array | None, in_world: bool) -> None:
        """`pose` is that of the message's frame in the vehicle's, unless it is `in_world`."""
        twist = getattr(message.twist, "twist", message.twist)
        linear, angular = vector_of(twist.linear), vector_of(twist.angular)
        if in_world:
            linear = np.array([np.hypot(*linear[:2]), 0, 0])
        elif pose is not None:
            angular = pose[:3, :3] @ angular
            linear = pose[:3, :3] @ linear - np.cross(angular, pose[:3, 3])
        velocity, rate = complex(*linear[:2]), float(angular[2])
        if abs(velocity) < TOP_SPEED and abs(rate) < TOP_YAW_RATE:
            self.turns |= bool(rate)
            self._twists.add(stamp_of(message), (velocity, rate))

    @property
    def stamps(self) -> list[int]:
        return self._twists.stamps

    @property
    def standing(self) -> bool:
        return bool(self.stamps) and not any(self._twists.values[-1])

    def is_due(self, stamp: int) -> bool:
        return self._twists.is_due(stamp) or bool(self.stamps and self.gyro.rates.is_due(stamp))

    def at(self, stamp: int) -> Ego | None:
        entry = self._twists.at(stamp)
        if not entry or self.stamps[-1] - stamp > tuning.LOOPED:
            return None
        if not -tuning.TOO_NEW < (stamp - entry[0]) / NANO < tuning.TOO_OLD:
            return None
        if self.gyro.rates.stamps and not self.turns and self.gyro.mean(stamp, stamp) is None:
            return None  # the only source of the yaw rate has stopped
        if (
            not self._poses.stamps
            or not self.stamps[0] <= self._poses.stamps[-1] <= self.stamps[-1]
        ):
            self._poses = History(self._poses.length)
            self._poses.add(entry[0], Ego())
        for later in self.stamps[bisect_right(self.stamps, self._poses.stamps[-1]) :]:
            if later > stamp:
                break
            self._poses.add(later, self._carried(later))
        return self._carried(stamp)

    def _carried(self, stamp: int) -> Ego:
        """The pose at `stamp`, from the last one before it, by the trapezoidal rule."""
        start, ego = self._poses.at(stamp) or (stamp, Ego())
        (old, _), (new, rate) = self._motion(start, start), self._motion(stamp, stamp)
        dt = (stamp - start) / NANO
        turn = self._motion(start, stamp)[1] * dt
        moved = (old + new) / 2 * dt * rect(1, ego.yaw + turn / 2)
        return Ego(ego.position + moved, ego.yaw + turn, new.real, rate)

    def _motion(self, start: int, end: int) -> tuple[complex, float]:
        """The mean velocity and yaw rate between two stamps with no twist between them."""
        before, after, share = self._twists.around((start + end) // 2)
        velocity, own = (a + share * (b - a) for a, b in zip(before, after, strict=True))
        rate = self.gyro.mean(start, end)
        return velocity, own.real if rate is None else rate
