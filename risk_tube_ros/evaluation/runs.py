"""Evaluation runs: a drive's windows, with their labels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from risk_tube_ros.conformal.hindsight import trusted
from risk_tube_ros.drives.drive import Drive, Truth
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive, with_detections
from risk_tube_ros.ego.motion import EgoEstimator
from risk_tube_ros.evaluation.labels import Labeller, Labels
from risk_tube_ros.geometry.risk import TICK, Sightings, Trajectory
from risk_tube_ros.prediction.appearance import Encoder
from risk_tube_ros.prediction.window import Window, WindowBuilder
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.sensing.validation import Validator, ValidFrame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.tracking.tracker import Tracker

TOO_SHORT = "no frame has both an object and 4 s of drive after it: name longer drives"
WARM_UP = 1.0  # s at a drive's start that are not measured, since the window is still filling


def labelled_drive(
    path: Path, settings: DriveSettings, needs_images: bool, hindsight: bool
) -> Drive:
    """With detections and truth. With `hindsight`, a drive without labels gets its own."""
    drive = with_detections(open_drive(path, settings, needs_images), settings, remember=True)
    if drive.truth:
        return drive
    if not hindsight:
        raise InputError(
            f"{path} has no labels: name generated drives, KITTI, MCR, "
            "or a bag with an ObjectArray topic"
        )
    return replace(
        drive, truth=cache(lambda: truth_in_hindsight(drive, settings)), origin="hindsight"
    )


def with_true_plan(drive: Drive) -> Drive:
    """As if a planner had published the path that was really driven."""
    assert drive.truth is not None
    truth = drive.truth()
    return drive.mapped(lambda frame: replace(frame, plan=frame.plan or truth.plan_at(frame.stamp)))


def windows(
    frames: Iterable[Frame], settings: TubeSettings, encoder: Encoder | None = None
) -> Iterator[Window]:
    """The pipeline's stages before the risk model."""
    validator, ego, tracker, builder = (
        Validator(),
        EgoEstimator(),
        Tracker(),
        WindowBuilder(encoder),
    )
    for frame in frames:
        if isinstance(valid := validator.validate(frame, settings.max_boxes), ValidFrame):
            motion = ego.update(valid, settings)
            yield builder.update(valid, motion, tracker.step(valid, motion), settings)


def labelled_windows(
    drive: Drive,
    settings: TubeSettings,
    encoder: Encoder | None,
    spacing: float,
    warm_up: float = WARM_UP,
) -> Iterator[tuple[Window, Labels]]:
    assert drive.truth is not None
    labeller, last = Labeller(drive.truth(), warm_up), -np.inf
    for window in windows(drive.frames(), settings, encoder):
        if (now := window.now).stamp - last > spacing - TICK and labeller.covers(now.frame.source):
            last = now.stamp
            yield window, labeller.label(now)


def truth_in_hindsight(drive: Drive, settings: TubeSettings) -> Truth:
    stamps, egos, seen, boxes = list[float](), [], [], []
    for window in windows(drive.frames(), settings):
        if (now := window.now).motion.measured:
            tracks = now.tracks[trusted(now)]
            stamps.append(now.stamp)
            egos.append(now.ego)
            seen.append(tracks.sightings(now.stamp))
            boxes.append(tracks.boxes)
    if not stamps or stamps != sorted(stamps):
        raise InputError(
            f"{drive.name} has neither labels nor odometry with advancing stamps: "
            "record the odometry too"
        )
    sightings = Sightings.join(seen)
    return Truth(
        Trajectory.of(stamps, egos),
        sightings,
        np.concatenate(boxes),
        np.zeros(len(sightings), bool),
    )
