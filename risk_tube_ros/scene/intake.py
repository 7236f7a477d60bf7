"""Checks on what comes in, before anything is believed: stamps, boxes and odometry."""

from dataclasses import replace
from enum import Enum, auto
from math import exp, remainder, tau

import numpy as np

from risk_tube_ros.core.arrays import clamp
from risk_tube_ros.core.boxes import area
from risk_tube_ros.core.camera import Camera, clip
from risk_tube_ros.core.frames import NANO, Detections, Ego
from risk_tube_ros.core.labels import OFF_THE_GROUND
from risk_tube_ros.core.status import Reason

LATE = 1.0  # s; a stamp further back than this starts a new drive
PAUSE = 5.0  # s; and so does one this far ahead
PATIENCE = 3  # frames in a row that may be late or repeat a stamp
JUMP = 0.7  # m between two poses, beyond what the motion explains
JUMP_YAW = 0.1  # rad, likewise
SMOOTHING = 0.4  # s, of accelerations
REVERSING = -0.5  # m/s


class Timing(Enum):
    NEXT = auto()
    RESTART = auto()
    LATE = auto()
    REPEATED = auto()
    STUCK = auto()


class Timeline:
    """Sorts stamps into those that advance and those that do not."""

    def __init__(self) -> None:
        self.seconds = 0.0  # between the last two accepted frames
        self._last: int | None = None
        self._refused = 0

    def judge(self, stamp_ns: int) -> Timing:
        seconds = np.inf if self._last is None else (stamp_ns - self._last) / NANO
        if -LATE <= seconds <= 0:
            self._refused += 1
            if seconds == 0:
                patient = self._refused < PATIENCE and stamp_ns != 0
                return Timing.REPEATED if patient else Timing.STUCK
            if self._refused < PATIENCE:
                return Timing.LATE
        follows = 0 < seconds < PAUSE
        self._last, self._refused, self.seconds = stamp_ns, 0, seconds if follows else 0.1
        return Timing.NEXT if follows else Timing.RESTART


def usable_boxes(found: Detections, camera: Camera, at_most: int) -> tuple[Detections, Reason]:
    """The boxes within the image. A box that is lost on the way is always owned up to."""
    if not len(found):
        return found, Reason.NONE
    found = found.without(OFF_THE_GROUND)
    boxes = clip(found.boxes, camera.bounds)
    sound = np.isfinite(found.boxes).all(1) & (boxes[:, 2:] - boxes[:, :2] >= 0.5).all(1)
    scores = np.where(np.isfinite(found.scores), found.scores, 1.0).clip(0, 1)
    found, reasons = Detections(boxes, scores, found.labels), Reason.NONE
    if not sound.all():
        found, reasons = found[sound], Reason.BAD_BOXES
    if len(found) > at_most:  # the lower a box's foot, the nearer it is
        nearest = np.lexsort((-area(found.boxes), -found.boxes[:, 3]))[:at_most]
        found, reasons = found[np.sort(nearest)], reasons | Reason.BOXES_DROPPED
    return found, reasons


class EgoMotion:
    """The ego's pose from odometry, or by dead reckoning while there is none."""

    def __init__(self) -> None:
        self.ego: Ego | None = None
        self.reasons = Reason.NONE
        self.acceleration = self.yaw_acceleration = 0.0

    def update(self, odometry: Ego | None, seconds: float, speed: float | None) -> Ego | None:
        """Move on. If the pose has jumped, return where the ego was expected instead."""
        before, measured = self.ego, odometry is not None
        expected = before.after(seconds) if before else Ego()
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

        share = 1 - exp(-seconds / SMOOTHING)
        speeding = clamp((odometry.speed - before.speed) / seconds, -15, 15) * continuous
        turning = clamp((odometry.yaw_rate - before.yaw_rate) / seconds, -3, 3) * continuous
        self.acceleration += share * (speeding - self.acceleration)
        self.yaw_acceleration += share * (turning - self.yaw_acceleration)

        slack = 1 + 10 * seconds**2
        moved = abs(odometry.position - expected.position) > JUMP * slack
        turned = abs(remainder(odometry.yaw - expected.yaw, tau)) > JUMP_YAW * slack
        if not continuous:
            return expected if odometry != expected else None
        return replace(expected, speed=odometry.speed) if moved or turned else None
