"""Validates a frame's stamp and boxes."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from risk_tube_ros.geometry.boxes import area, clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.frame import NANO, Detections, Frame
from risk_tube_ros.sensing.labels import OFF_THE_GROUND


class Rejection(Enum):
    NO_DETECTIONS = auto()
    NO_CAMERA = auto()
    LATE = auto()
    REPEATED = auto()
    STUCK = auto()


@dataclass(frozen=True)
class ValidFrame:
    source: Frame
    dt: float  # s since the last valid frame
    restarted: bool  # it begins a new drive, so each stage forgets the old one
    camera: Camera
    detections: Detections  # within the image, and of things on the ground
    bad_boxes: bool  # some were not finite, had no size or lay outside the image
    dropped_boxes: bool  # there were more than max_boxes


class Validator:
    def __init__(self) -> None:
        self.restart = False  # makes the next frame begin a new drive
        self._last: int | None = None
        self._refused = 0

    def validate(self, frame: Frame, max_boxes: int) -> ValidFrame | Rejection:
        if frame.detections is None:
            return Rejection.NO_DETECTIONS
        if frame.camera is None:
            return Rejection.NO_CAMERA
        dt = np.inf if self._last is None else (frame.stamp_ns - self._last) / NANO
        if -tuning.LATE_LIMIT <= dt <= 0:
            self._refused += 1
            if dt == 0:
                patient = self._refused < tuning.REFUSED_FRAMES and frame.stamp_ns != 0
                return Rejection.REPEATED if patient else Rejection.STUCK
            if self._refused < tuning.REFUSED_FRAMES:
                return Rejection.LATE
        follows = 0 < dt < tuning.PAUSE
        restarted, self.restart = self.restart or not follows, False
        self._last, self._refused = frame.stamp_ns, 0
        boxes = _usable_boxes(frame.detections, frame.camera, max_boxes)
        return ValidFrame(
            frame, dt if follows else tuning.FIRST_DT, restarted, frame.camera, *boxes
        )


def _usable_boxes(found: Detections, camera: Camera, at_most: int) -> tuple[Detections, bool, bool]:
    """The boxes within the image; whether any was bad; and whether any was dropped."""
    found = found.without(OFF_THE_GROUND)
    boxes = clip(found.boxes, camera.bounds)
    sound = np.isfinite(found.boxes).all(1) & (boxes[:, 2:] - boxes[:, :2] >= 0.5).all(1)
    scores = np.where(np.isfinite(found.scores), found.scores, 1.0).clip(0, 1)
    found = Detections(boxes, scores, found.labels)[sound]
    if dropped := len(found) > at_most:  # the lower a box's foot, the nearer it is
        found = found[np.sort(np.lexsort((-area(found.boxes), -found.boxes[:, 3]))[:at_most])]
    return found, not sound.all(), dropped
