"""Evaluation runs: a model or the whole pipeline over a labelled drive."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from zlib import crc32

import numpy as np

from risk_tube_ros.conformal.calibration import open_model
from risk_tube_ros.conformal.hindsight import trusted
from risk_tube_ros.drawing.overlay import annotated
from risk_tube_ros.drives.drive import Drive, Truth
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive, with_detections
from risk_tube_ros.ego.motion import EgoEstimator
from risk_tube_ros.ego.mounting import MountingEstimator
from risk_tube_ros.evaluation.calibrate import Scored
from risk_tube_ros.evaluation.labels import Labeller, Labels
from risk_tube_ros.evaluation.misses import Miss, WorstMiss
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.geometry.risk import TICK, Sightings, Trajectory
from risk_tube_ros.health.status import Reason
from risk_tube_ros.prediction.appearance import Encoder
from risk_tube_ros.prediction.model import RiskModel
from risk_tube_ros.prediction.window import Window, WindowBuilder
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.sensing.validation import Validator, ValidFrame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.simulation.planners import PlanKind, Planner
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.tracking.tracker import Tracker
from risk_tube_ros.tubes.pipeline import Pipeline

TOO_SHORT = "no frame has both an object and 4 s of drive after it: name longer drives"
WARM_UP = 1.0  # s at a drive's start that are not measured, since the window is still filling
SPACING = 0.1  # s between the frames that a calibration is fitted to

model_of = cache(open_model)


def labelled_drive(
    path: Path, settings: DriveSettings, needs_images: bool, hindsight: bool
) -> Drive:
    """With detections and truth. With `hindsight`, a drive without labels gets its own."""
    drive = with_detections(open_drive(path, settings, needs_images), settings, remember=True)
    if drive.truth:
        return drive
    if not hindsight:
        raise InputError(
            f"{path} has no labels: name generated drives, KITTI, MCR, a CSV of tracks, "
            "or a bag with an ObjectArray topic"
        )
    truth = cache(partial(truth_in_hindsight, drive, settings))
    return replace(drive, truth=truth, origin="hindsight")


def with_plan(drive: Drive, kind: PlanKind) -> Drive:
    """As if a planner had published such plans, in the frames that have none."""
    assert drive.truth is not None
    if kind is PlanKind.NONE:
        return drive
    seed = crc32(drive.name.encode())
    planner = Planner.random(np.random.default_rng(seed), kind)
    return drive.mapped(planner.following(drive.truth().ego, seed))


def windows(
    frames: Iterable[Frame], settings: TubeSettings, encoder: Encoder | None = None
) -> Iterator[Window]:
    """The pipeline's stages before the risk model."""
    validator, ego, tracker = Validator(), EgoEstimator(), Tracker()
    builder, mounting = WindowBuilder(encoder), MountingEstimator()
    for frame in frames:
        if isinstance(valid := validator.validate(frame, settings, ego.speed), ValidFrame):
            valid = mounting.applied(valid)
            motion = ego.update(valid, settings)
            mounting.update(valid, motion, tracks := tracker.step(valid, motion, settings))
            yield builder.update(valid, motion, tracks, settings)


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
            boxes.append(now.frame.camera.to_source(tracks.boxes))
    if not stamps or stamps != sorted(stamps):
        raise InputError(
            f"{drive.name} has neither labels nor odometry with advancing stamps: "
            "record the odometry too"
        )
    sightings = Sightings.join(seen)
    hidden = np.zeros(len(sightings), bool)
    return Truth(Trajectory.of(stamps, egos), sightings, np.concatenate(boxes), hidden)


def scored(settings: DriveSettings, path: Path) -> list[Scored]:
    """The network's raw outcomes on a drive, with each kind of plan unless it is generated."""
    model = model_of(settings)
    drive = labelled_drive(path, settings, bool(model.encoder), hindsight=True)
    plans = [PlanKind.NONE] if drive.origin == "generated" else PlanKind
    passes = {plan: raw_outcomes(with_plan(drive, plan), settings, model) for plan in plans}
    return [Scored(drive.origin, path.parent, plan, rows) for plan, rows in passes.items() if rows]


def raw_outcomes(drive: Drive, settings: TubeSettings, model: RiskModel) -> Outcomes | None:
    labelled = labelled_windows(drive, settings, model.encoder, SPACING)
    parts = [Outcomes.of(drive.name, w.now, labels, model.predict(w)) for w, labels in labelled]
    return Outcomes.join(parts) if parts else None


def measured(
    settings: DriveSettings, plan: PlanKind, path: Path
) -> tuple[Outcomes | None, Miss | None]:
    """What the whole pipeline publishes on a drive, and its worst miss."""
    model = model_of(settings)
    drive = labelled_drive(path, settings, bool(model.encoder), hindsight=False)
    return published_outcomes(with_plan(drive, plan), Pipeline(settings, model))


def published_outcomes(drive: Drive, pipeline: Pipeline) -> tuple[Outcomes | None, Miss | None]:
    assert drive.truth is not None
    labeller, settings, parts = Labeller(drive.truth(), WARM_UP), pipeline.settings, []
    worst = WorstMiss(drive.name)
    for frame in drive.frames():
        result, decision = pipeline.process(frame), pipeline.decision
        if result and result.reasons & Reason.FAILURE:
            raise InputError(
                f"{drive.name} cannot be measured, since its frame at {frame.stamp:.3f} s "
                f"could not be processed: {result.detail}"
            )
        if not result or not decision or not labeller.covers(frame):
            continue
        now = decision.window.now
        labels = labeller.label(now)
        parts.append(rows := Outcomes.of(drive.name, now, labels, decision.prediction))
        if result.tubes is not None:  # a STALE frame publishes none
            rows.states[: len(decision.states)] = decision.states
        worst.add(frame, rows, labels.boxes, partial(annotated, frame, result, settings))
    return Outcomes.join(parts) if parts else None, worst.pictured()
