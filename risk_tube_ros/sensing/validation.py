"""Validates a frame's stamp and boxes."""

from enum import Enum, auto

import numpy as np

from risk_tube_ros.geometry.boxes import area, clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.health.status import Reason
from risk_tube_ros.sensing.frame import NANO, Detections
from risk_tube_ros.sensing.labels import OFF_THE_GROUND

LATE = 1.0  # s; a stamp further back than this starts a new drive
PAUSE = 5.0  # s; and so does one this far ahead
PATIENCE = 3  # frames in a row that may be late or repeat a stamp


class Timing(Enum):
    NEXT = auto()
    RESTART = auto()
    LATE = auto()
    REPEATED = auto()
    STUCK = auto()


class Timeline:
    """Sorts stamps into those that advance and those that do not."""

    def __init__(self) -> None:
        self.dt = 0.0  # between the last two accepted frames
        self._last: int | None = None
        self._refused = 0

    def judge(self, stamp_ns: int) -> Timing:
        dt = np.inf if self._last is None else (stamp_ns - self._last) / NANO
        if -LATE <= dt <= 0:
            self._refused += 1
            if dt == 0:
                patient = self._refused < PATIENCE and stamp_ns != 0
                return Timing.REPEATED if patient else Timing.STUCK
            if self._refused < PATIENCE:
                return Timing.LATE
        follows = 0 < dt < PAUSE
        self._last, self._refused, self.dt = stamp_ns, 0, dt if follows else 0.1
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
