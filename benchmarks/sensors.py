"""What is lost with a turned camera, and with other sources of ego motion than odometry.

python -m benchmarks.sensors mounting [--drives 60]
python -m benchmarks.sensors motion kitti/det/yolox

Each frame goes through messages and the assembler, as from a bag.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import radians
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, open_drive
from risk_tube_ros.evaluation.metrics import object_ratios, values
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import model_named, published_outcomes
from risk_tube_ros.geometry.boxes import match
from risk_tube_ros.geometry.mounting import Mounting
from risk_tube_ros.health.status import Reason
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.assembler import Assembler
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.simulation.generate import random_scenario
from risk_tube_ros.simulation.sensor import Sensor, random_camera
from risk_tube_ros.simulation.world import World
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.tubes.pipeline import Pipeline

SEED, BASE = 310, "base_link"
SETTINGS = DriveSettings(publish_all=True)
TURNS = [(0, 0), (0, 180), *((yaw, roll) for yaw in (0, 45, 90, -90) for roll in (0, 10, -10))]
DOUBTS = Reason.WRONG_MOUNTING | Reason.MISFIT_BOXES | Reason.ODOMETRY_MISMATCH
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


def position_errors(yaw: float, roll: float, index: int) -> tuple[Array, Array]:
    """Rows of error and range for each detected object in each frame; and each frame's reasons."""
    rng = np.random.default_rng([SEED, index])
    world = World(random_scenario(rng, 0.05))
    camera = replace(random_camera(rng), ahead=1.0, yaw=radians(yaw), roll=radians(roll))
    sensor, assembler = Sensor(rng, world, camera), Assembler(SETTINGS)
    pipeline, rows, reasons = Pipeline(SETTINGS, model_named(SETTINGS.model)), [], []
    while world.time < 10:
        if world.tick % 2 == 0:
            frame, boxes, _ = sensor.look()
            result = pipeline.process(assembled(assembler, odometry, frame))
            assert result and result.tubes is not None and frame.detections is not None
            tubes, shown = result.tubes[~result.tubes.phantom], np.isfinite(boxes[:, 0])
            own = match(boxes[shown], tubes.box, 0.3)
            kept = (match(boxes[shown], frame.detections.boxes, 0.5) >= 0) & (own >= 0)
            true = world.ego.to_local(world.scenario.actors.centres[shown, world.tick])[kept]
            rows.append(np.abs([tubes.position[own[kept]] - camera.ahead - true, true]).T)
            reasons.append(result.reasons)
        world.step(world.drivers_speed())
    return np.vstack(rows), np.array(reasons)


def mounting(drives: int) -> None:
    lines, forward = [], None
    for yaw, roll in dict.fromkeys(TURNS):
        results = list(in_parallel(partial(position_errors, yaw, roll), range(drives), "driving"))
        rows, reasons = (np.concatenate(each) for each in zip(*results, strict=True))
        errors = np.array([np.median(rows[:, 0]), np.median(rows[:, 0] / rows[:, 1])])
        forward = errors if forward is None else forward
        doubted = (reasons & DOUBTS > 0).mean()
        lines.append([yaw, roll, len(rows), *np.c_[errors, errors / forward].ravel(), doubted])
    heads = "yaw", "roll", "pairs", "median m", "ratio", "of the range", "ratio", "frames doubted"
    print(tabulate(lines, heads, "github", floatfmt=".3f"))


def outcomes(motion: Messages, path: Path) -> Outcomes | None:
    drive = open_drive(path, SETTINGS).mapped(partial(assembled, Assembler(SETTINGS), motion))
    return published_outcomes(drive, Pipeline(SETTINGS, model_named(SETTINGS.model)))[0]


def motion(folder: Path) -> None:
    lines, paths = [], find_drives([folder], "test")
    for source in odometry, twist_and_imu, tf_alone:
        parts = in_parallel(partial(outcomes, source), paths, source.__name__)
        rows = Outcomes.join(list(filter(None, parts)))
        figures = values(object_ratios(rows))
        lines.append([source.__name__, figures["coverage"], figures["volume"]])
    print(tabulate(lines, ("", "coverage", "volume"), "github", floatfmt=".3f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["mounting", "motion"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--drives", type=int, default=60)
    options = parser.parse_args()
    if options.what == "mounting":
        mounting(options.drives)
    else:
        motion(options.folder)


if __name__ == "__main__":
    main()
