"""Runs a model over labelled drives, and collects the outcomes."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from risk_tube_ros.drawing import palette, pen
from risk_tube_ros.drawing.overlay import annotated, scale_of
from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.evaluation.labels import Labeller
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import (
    WARM_UP,
    labelled_drive,
    labelled_windows,
    with_true_plan,
)
from risk_tube_ros.prediction.model import Model, RiskModel
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tubes.pipeline import Pipeline
from risk_tube_ros.tubes.result import Result

SPACING = 0.1  # s between the frames that a calibration is fitted to

model_named = cache(Model)


@dataclass(frozen=True)
class Miss:
    """A drive's worst miss: the most true steps outside a tube, weighted by nearness."""

    severity: float
    drive: str
    stamp: float
    distance: float
    truth: list[bool]
    states: list[int]
    jpeg: bytes = b""


def scored(settings: DriveSettings, path: Path) -> tuple[str, list[Outcomes]]:
    """A drive's origin, and the network's raw outcomes on it: without a plan and with one."""
    model = model_named(settings.model)
    drive = labelled_drive(path, settings, bool(model.encoder), hindsight=True)
    passes = [drive] if drive.origin == "generated" else [drive, with_true_plan(drive)]
    return drive.origin, [rows for each in passes if (rows := raw_outcomes(each, settings, model))]


def raw_outcomes(drive: Drive, settings: TubeSettings, model: RiskModel) -> Outcomes | None:
    labelled = labelled_windows(drive, settings, model.encoder, SPACING)
    parts = [Outcomes.of(drive.name, w.now, labels, model.predict(w)) for w, labels in labelled]
    return Outcomes.join(parts) if parts else None


def measured(
    settings: DriveSettings, plan: bool, path: Path
) -> tuple[Outcomes | None, Miss | None]:
    """What the whole pipeline publishes on a drive, and its worst miss."""
    model = model_named(settings.model)
    drive = labelled_drive(path, settings, bool(model.encoder), hindsight=False)
    return published_outcomes(with_true_plan(drive) if plan else drive, Pipeline(settings, model))


def published_outcomes(drive: Drive, pipeline: Pipeline) -> tuple[Outcomes | None, Miss | None]:
    assert drive.truth is not None
    labeller, settings, parts = Labeller(drive.truth(), WARM_UP), pipeline.settings, []
    worst: tuple[Miss, Frame, Result, Array] | None = None
    for frame in drive.frames():
        result, decision = pipeline.process(frame), pipeline.decision
        if not result or not decision or not labeller.covers(frame):
            continue
        now = decision.window.now
        labels = labeller.label(now)
        parts.append(rows := Outcomes.of(drive.name, now, labels, decision.prediction))
        rows.states[: len(decision.states)] = decision.states

        severity = (
            (rows.truth & (rows.states == 0)).sum(1) * rows.detected / (5 + np.abs(rows.ranges))
        )
        if np.nan_to_num(severity).max(initial=0) > (worst[0].severity if worst else 0):
            row = rows[at := np.nanargmax(severity)]
            miss = Miss(
                severity[at],
                drive.name,
                frame.stamp,
                float(row.ranges),
                row.truth.tolist(),
                row.states.tolist(),
            )
            worst = miss, frame, result, labels.boxes[at]
    return Outcomes.join(parts) if parts else None, _pictured(*worst, settings) if worst else None


def _pictured(miss: Miss, frame: Frame, result: Result, box: Array, settings: TubeSettings) -> Miss:
    assert frame.camera is not None
    picture = annotated(frame, result, settings)
    pen.rectangle(picture, box * scale_of(frame.camera), palette.TEXT, 3)
    return replace(miss, jpeg=cv2.imencode(".jpg", picture)[1].tobytes())
