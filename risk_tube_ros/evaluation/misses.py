"""A drive's worst miss, as a picture for the report."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from risk_tube_ros.drawing import palette, pen
from risk_tube_ros.drawing.overlay import scale_of
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.support.arrays import Array

Draw = Callable[[], Array]  # gives a frame with its tubes, at the overlay's scale


@dataclass(frozen=True)
class Miss:
    """The worst has the most true steps outside a tube, weighted by nearness."""

    severity: float
    drive: str
    stamp: float
    distance: float
    truth: list[bool]
    states: list[int]
    jpeg: bytes = b""


class WorstMiss:
    def __init__(self, drive: str) -> None:
        self._drive = drive
        self._worst: tuple[Miss, Array, Draw] | None = None

    def add(self, frame: Frame, rows: Outcomes, boxes: Array, draw: Draw) -> None:
        """One frame's rows, and their true boxes."""
        assert frame.camera is not None
        missed = (rows.truth & (rows.states == 0)).sum(1)
        severity = np.nan_to_num(missed * rows.detected / (5 + np.abs(rows.ranges)))
        if severity.max(initial=0) > (self._worst[0].severity if self._worst else 0):
            row = rows[at := severity.argmax()]
            steps = row.truth.tolist(), row.states.tolist()
            miss = Miss(severity[at], self._drive, frame.stamp, float(row.ranges), *steps)
            self._worst = miss, boxes[at] * scale_of(frame.camera), draw

    def pictured(self) -> Miss | None:
        if not self._worst:
            return None
        miss, box, draw = self._worst
        pen.rectangle(picture := draw(), box, palette.TEXT, 3)
        return replace(miss, jpeg=cv2.imencode(".jpg", picture)[1].tobytes())
