"""The file that `risk-tube generate` writes for each drive: NumPy arrays in a zip archive."""

from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from risk_tube_ros.drives.drive import Drive, Truth
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.geometry.road_users import LABELS
from risk_tube_ros.sensing.frame import Detections, Frame, Plan
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.support.errors import InputError

FORMAT = 1


def save_generated(drive: Drive, path: Path) -> None:
    assert drive.truth is not None
    frames, truth = list(drive.frames()), drive.truth()
    found = [frame.detections or Detections.of() for frame in frames]
    camera, boxes = frames[0].camera, Detections.join(found)
    assert camera is not None
    plans = [frame.plan for frame in frames if frame.plan]
    seen = np.isin(truth.sightings.ids, truth.sightings.ids[np.isfinite(truth.boxes[:, 0])])
    arrays = {
        "format": FORMAT,
        "camera": [*astuple(camera)[:6], camera.assumed, camera.above_ground, camera.pitch],
        "stamps": [frame.stamp_ns for frame in frames],
        "counts": [len(each) for each in found],
        "boxes": boxes.boxes.astype(np.float32),
        "scores": boxes.scores.astype(np.float32),
        "kinds": boxes.kinds,
        "odometry": np.array([astuple(frame.ego) for frame in frames if frame.ego], complex),
        "plan_points": np.array([plan.points for plan in plans], np.complex64),
        "plan_times": [plan.times for plan in plans if plan.times is not None],
        "turn_signals": [each.turn_signal for each in frames if each.turn_signal is not None],
        "true_boxes": truth.boxes[seen].astype(np.float32),
        "hidden": truth.hidden[seen],
        **_prefixed("ego", truth.ego),
        **_prefixed("seen", truth.sightings[seen]),
    }
    np.savez_compressed(path, **arrays)  # type: ignore[arg-type]


def read_generated(path: Path) -> Drive:
    try:
        with np.load(path) as archive:
            if archive["format"] > FORMAT:
                raise InputError(f"{path} comes from a newer release: upgrade risk_tube_ros")
            data = dict(archive)
        frames = list(_frames(data))
        ego, seen = Trajectory(*_columns("ego", data)), Sightings(*_columns("seen", data))
        truth = Truth(ego, seen, data["true_boxes"].astype(float), data["hidden"])
    except (BadZipFile, ZlibError, EOFError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is damaged or is no generated drive: generate it again") from None
    return Drive(path.stem, len(frames), lambda: iter(frames), lambda: truth, origin="generated")


def _frames(data: dict[str, Array]) -> Iterator[Frame]:
    width, height, fx, fy, cx, cy, assumed, above_ground, pitch = data["camera"].tolist()
    mounting = bool(assumed), above_ground, pitch
    camera = Camera(int(width), int(height), fx, fy, cx, cy, (), False, *mounting)
    found = Detections.of(data["boxes"], data["scores"], LABELS[data["kinds"]])
    bounds = np.append(0, data["counts"].cumsum())
    signals = map(int, data.get("turn_signals", ()))
    for index, stamp in enumerate(data["stamps"].tolist()):
        ego = plan = None
        if len(data["odometry"]):
            position, *motion = data["odometry"][index].tolist()
            ego = Ego(position, *(value.real for value in motion))
        if len(data["plan_points"]):
            times = data["plan_times"][index] if len(data["plan_times"]) else None
            plan = Plan(data["plan_points"][index].astype(complex), times)
        own = found[bounds[index] : bounds[index + 1]]
        yield Frame(stamp, camera, own, ego, plan, turn_signal=next(signals, None))


def _prefixed(prefix: str, rows: Rows) -> dict[str, Array]:
    return {f"{prefix}.{name}": column for name, column in vars(rows).items()}


def _columns(prefix: str, data: dict[str, Array]) -> list[Array]:
    return [column for name, column in data.items() if name.startswith(f"{prefix}.")]
