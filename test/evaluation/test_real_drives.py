"""With the real detector and real boxes. These need RISK_TUBE_DATA."""

import json
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
from scenes import run

from benchmarks.clips import CLIPS
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import detector_for, open_drive
from risk_tube_ros.tubes.pipeline import Pipeline

SLOW_AND_WIDE = {"fps": 3, "fov": 100}
STRIDES = {"highway.mp4": 5, "kitti_stop_behind_car": 2}  # to 5 frames a second


@cache
def detections(path):
    """The detector's, which are the same whatever the camera and the model."""
    settings = DriveSettings()
    return [detector_for(settings).detect(frame.image()) for frame in frames_of(path, settings)]


def frames_of(path, settings):
    return islice(open_drive(path, settings).frames(), 0, None, STRIDES.get(path.name))


@pytest.mark.parametrize(
    ("name", "changes", "share"),
    [
        ("kitti_stop_behind_car", {}, 1),
        ("carla_collision", {}, 1),
        ("carla_collision", SLOW_AND_WIDE, 1),
        ("carla_collision", {"model": "visual"}, 1),
        ("carla_interactive", {}, 0.6),
        ("carla_interactive", SLOW_AND_WIDE, 0.6),
        ("highway.mp4", {}, 0.8),
    ],
)
def test_each_clip_has_the_tubes_that_it_should(data, name, changes, share):
    path, settings = data / "clips" / name, DriveSettings(**CLIPS[name].settings, **changes)
    pairs = zip(frames_of(path, settings), detections(path), strict=True)
    records = run(Pipeline(settings), (replace(frame, detections=found) for frame, found in pairs))
    assert np.mean(CLIPS[name].verdicts(records)) >= share


def test_the_promise_holds_on_kitti(cli, data, tmp_path):
    cli("evaluate", data / "kitti_tracking/det/yolox", "-o", tmp_path / "kitti")
    figures = {
        name: each["value"]
        for name, each in json.loads((tmp_path / "kitti.json").read_text())["overall"].items()
    }
    assert figures["coverage"] >= 0.89
    assert (
        min(
            figures["vehicle_coverage"],
            figures["vulnerable_coverage"],
            figures["held_out_coverage"],
        )
        >= 0.87
    )
    assert figures["volume"] < 3.7
    assert figures["risk_precision"] >= 0.75 and figures["risk_recall"] >= 0.35
