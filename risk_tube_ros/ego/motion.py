"""The ego's motion from frame to frame."""

from dataclasses import replace
from math import exp, remainder, tau

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.health.status import Reason
from risk_tube_ros.support.arrays import clamp

JUMP = 0.7  # m between two poses, beyond what the motion explains
JUMP_YAW = 0.1  # rad, likewise
SMOOTHING = 0.4  # s, of accelerations
REVERSING = -0.5  # m/s


class EgoMotion:
    """The ego's pose from odometry, or by dead reckoning while there is none."""

    def __init__(self) -> None:
        self.ego: Ego | None = None
        self.reasons = Reason.NONE
        self.acceleration = self.yaw_acceleration = 0.0

    def update(self, odometry: Ego | None, dt: float, speed: float | None) -> Ego | None:
        """Move on. If the pose has jumped, return where the ego was expected instead."""
        before, measured = self.ego, odometry is not None
        expected = before.after(dt) if before else Ego()
        if odometry is None:
            odometry = replace(
                expected, speed=expected.speed if speed is None else speed, yaw_rate=0
            )
        continuous = measured and not self.reasons & Reason.NO_ODOMETRY
        self.ego = odometry
        self.reasons = Reason.NONE if measured else Reason.NO_ODOMETRY
        if odometry.speed < REVERSING:
            self.reasons |= Reason.REVERSING
        if before is None:
            return None

        share = 1 - exp(-dt / SMOOTHING)
        speeding = clamp((odometry.speed - before.speed) / dt, -15, 15) * continuous
        turning = clamp((odometry.yaw_rate - before.yaw_rate) / dt, -3, 3) * continuous
        self.acceleration += share * (speeding - self.acceleration)
        self.yaw_acceleration += share * (turning - self.yaw_acceleration)

        slack = 1 + 10 * dt**2
        moved = abs(odometry.position - expected.position) > JUMP * slack
        turned = abs(remainder(odometry.yaw - expected.yaw, tau)) > JUMP_YAW * slack
        if not continuous:
            return expected if odometry != expected else None
        return replace(expected, speed=odometry.speed) if moved or turned else None
