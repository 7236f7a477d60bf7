"""What is lost with a turned camera, and with other sources of ego motion than odometry.

python -m benchmarks.sensors mounting [--drives 30]
python -m benchmarks.sensors motion kitti/det/yolox [--drives 30]

Each frame goes through messages and the assembler, as from a bag.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import radians
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.tables import COVERAGE_HEADERS, coverage_cells, print_table, with_interval
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, open_drive
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import model_of, published_outcomes, windows
from risk_tube_ros.geometry.boxes import match
from risk_tube_ros.geometry.mounting import Mounting
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.assembler import Assembler
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.simulation.generate import random_scenario, record
from risk_tube_ros.simulation.sensor import Sensor, random_camera
from risk_tube_ros.simulation.world import Scenario, World
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.tubes.pipeline import Pipeline

SEED, BASE = 310, "base_link"
SETTINGS = DriveSettings()
TRACKING = DriveSettings(phantoms=False)
TURNS = [*((yaw, roll) for yaw in (0, 45, 90, -90) for roll in (0, 10)), (0, 180)]  # degrees
RESAMPLES = 200
Messages = Callable[[Frame], dict[str, Any]]


def odometry(frame: Frame) -> dict[str, Any]:
    assert frame.ego and frame.camera
    return {"odom": compose.odometry(frame.stamp_ns, frame.ego, BASE, frame.camera.ahead)}


def twist_and_imu(frame: Frame) -> dict[str, Any]:
    assert frame.ego
    return {
        "twist": compose.twist(frame.stamp_ns, replace(frame.ego, yaw_rate=0), BASE),
        "imu": compose.imu(frame.stamp_ns, frame.ego.yaw_rate, "imu"),
    }


def tf_alone(frame: Frame) -> dict[str, Any]:
    assert frame.ego
    position, axes = frame.ego.position, Mounting(yaw=frame.ego.yaw).axes
    link = "odom", BASE, np.array([position.real, position.imag, 0]), axes
    return {"tf": compose.transforms(frame.stamp_ns, link)}


MOTIONS = {"Odometry": odometry, "A twist and an IMU": twist_and_imu, "TF alone": tf_alone}


def assembled(assembler: Assembler, motion: Messages, frame: Frame) -> Frame:
    """The frame from its messages, with the mounting from TF alone."""
    assert frame.camera
    messages = {
        "tf_static": compose.mounting(0, frame.camera.mounting, BASE),
        "camera_info": compose.camera_info(frame.stamp_ns, frame.camera),
    }
    for role, message in (messages | motion(frame)).items():
        assembler.takers[role](message)
    return assembler.frame(frame.stamp_ns, frame.detections)


def position_errors(scenario: Scenario, index: int, yaw: float, roll: float) -> Array:
    """For each detected object in each frame, its track's error in m and in % of its range."""
    world, rng, rows = World(scenario), np.random.default_rng([SEED, index, 1]), []
    camera = replace(random_camera(rng), ahead=1.0, yaw=radians(yaw), roll=radians(roll))
    frames, truth = record(world, Sensor(rng, world, camera), stride=1)
    for window in windows(map(partial(assembled, Assembler(TRACKING), odometry), frames), TRACKING):
        now, present = window.now, truth.rows_at(window.now.stamp)
        shown, found = np.isfinite(truth.boxes[present, 0]), now.frame.source.detections
        assert found is not None
        boxes, centres = truth.boxes[present][shown], truth.sightings.centres[present][shown]
        own = match(boxes, now.frame.camera.to_source(now.tracks.boxes), 0.3)
        kept = (match(boxes, found.boxes, 0.5) >= 0) & (own >= 0)
        true = truth.ego_at(now.stamp).to_local(centres[kept])
        errors = np.abs(now.frenet.centres[own[kept]] - true)
        rows.append(np.c_[errors, 100 * errors / np.abs(true)])
    return np.vstack(rows)


def _at_each_turn(index: int) -> list[Array]:
    scenario = random_scenario(np.random.default_rng([SEED, index]), 0.1)
    return [position_errors(scenario, index, *turn) for turn in TURNS]


def _medians(drives: Sequence[Array]) -> list[str]:
    """Of each column, with its interval from resampling drives."""
    draws = np.random.default_rng(0).integers(len(drives), size=(RESAMPLES, len(drives)))
    samples = (np.vstack([drives[index] for index in draw]) for draw in draws)
    ends = np.quantile([np.median(each, 0) for each in samples if len(each)], [0.05, 0.95], 0)
    medians = np.median(np.vstack(drives), 0)
    return [with_interval(*each, digits=1) for each in zip(medians, *ends, strict=True)]


def mounting(drives: int) -> None:
    by_turn = zip(*in_parallel(_at_each_turn, range(drives), "driving"), strict=True)
    lines = [
        [f"{yaw}°", f"{roll}°", *_medians(errors)]
        for (yaw, roll), errors in zip(TURNS, by_turn, strict=True)
    ]
    errors = f"Median position error on {drives} drives, m", "in % of the range"
    print_table(["Yaw", "Roll", *errors], lines)


def outcomes(motion: Messages, path: Path) -> Outcomes | None:
    drive = open_drive(path, SETTINGS).mapped(partial(assembled, Assembler(SETTINGS), motion))
    return published_outcomes(drive, Pipeline(SETTINGS, model_of(SETTINGS)))[0]


def motion(folder: Path, drives: int) -> None:
    lines, paths = [], find_drives([folder], "test")[:drives]
    for name, source in MOTIONS.items():
        parts = in_parallel(partial(outcomes, source), paths, name)
        lines.append([name, *coverage_cells(Outcomes.join(list(filter(None, parts))))])
    print_table([f"Source, on {len(paths)} drives", *COVERAGE_HEADERS], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["mounting", "motion"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--drives", type=int, default=30, help="to generate, or to take at most")
    options = parser.parse_args()
    if options.what == "mounting":
        mounting(options.drives)
    elif options.folder:
        motion(options.folder, options.drives)
    else:
        parser.error("name a folder of labelled drives")


if __name__ == "__main__":
    main()
