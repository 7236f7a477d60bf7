"""Speed and yaw rate from video, against GPS and IMU.

    python -m benchmarks.video FOLDER

Each of KITTI's videos in the folder has a CSV with the true frame, speed and yaw rate.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_table, rounded
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive, with_detections
from risk_tube_ros.ego.visual_odometry import VisualOdometry
from risk_tube_ros.evaluation.runs import windows
from risk_tube_ros.sensing.frame import Detections, Frame
from risk_tube_ros.sensing.validation import Validator
from risk_tube_ros.support.arrays import Array

SETTINGS = DriveSettings(fov=81.5, camera_height=1.65)
WARM_UP = 15  # frames
HEADERS = "Video", "Speed error in %: median", "90%", "Yaw rate error in rad/s: 90%", "ms a frame"


def _without_boxes(path: Path) -> list[Frame]:
    return [replace(f, detections=Detections.of()) for f in open_drive(path, SETTINGS).frames()]


def motion_errors(path: Path, detected: bool = True) -> Array:
    """For each frame, the speed's error as a share, and the yaw rate's."""
    frames = (
        with_detections(open_drive(path, SETTINGS), SETTINGS).frames()
        if detected
        else _without_boxes(path)
    )
    found = np.array([(w.now.ego.speed, w.now.ego.yaw_rate) for w in windows(frames, SETTINGS)])
    true = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)[:, 1:]
    return np.abs(np.column_stack([found[:, 0] / true[:, 0] - 1, found[:, 1] - true[:, 1]]))[
        WARM_UP:
    ]


def _milliseconds(path: Path) -> float:
    """Of one core, from the decoded image on."""
    validator, odometry = Validator(), VisualOdometry()
    frames = [validator.validate(frame, SETTINGS) for frame in _without_boxes(path)]
    began = time.process_time()
    for frame in frames:
        odometry.update(frame)
    return (time.process_time() - began) / len(frames) * 1e3


def _row(name: str, errors: Array, milliseconds: float) -> list[str]:
    speeds = (rounded(each, 1) for each in np.percentile(errors[:, 0] * 100, [50, 90]))
    return [name, *speeds, rounded(np.percentile(errors[:, 1], 90), 4), rounded(milliseconds, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.mp4"))
    cv2.setNumThreads(1)
    errors, times = list(map(motion_errors, paths)), list(map(_milliseconds, paths))
    rows = map(_row, (path.stem for path in paths), errors, times)
    print_table(HEADERS, [*rows, _row("All", np.concatenate(errors), float(np.mean(times)))])


if __name__ == "__main__":
    main()
