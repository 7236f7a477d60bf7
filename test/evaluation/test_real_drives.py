"""With the real detector and real boxes. These need RISK_TUBE_DATA."""

from dataclasses import replace
from functools import cache
from itertools import islice, product

import numpy as np
import pytest
from scenes import run

from benchmarks.clips import CLIPS
from benchmarks.promise import held_out
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import detector_for, find_drives, open_drive
from risk_tube_ros.evaluation.calibrate import Scored
from risk_tube_ros.evaluation.metrics import object_ratios, values
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import model_of, raw_outcomes
from risk_tube_ros.evaluation.summary import judged
from risk_tube_ros.simulation.planners import PlanKind
from risk_tube_ros.tubes.pipeline import Pipeline

SLOW_AND_WIDE = {"fps": 3, "fov": 100}
STRIDES = {"highway.mp4": 7, "kitti_stop_behind_car": 3}  # to about 3.5 frames a second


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


def test_the_promise_holds_on_kitti_with_thresholds_from_other_drives(data):
    """They are fitted to both detectors, as the shipped ones are, and scored on YOLOX's boxes."""
    settings = DriveSettings()
    scored = {
        path: [Scored("recorded", path.parent, PlanKind.NONE, rows)]
        for path in find_drives(sorted(data.glob("kitti_tracking/det/*")), "test")
        if (rows := raw_outcomes(open_drive(path, settings), settings, model_of(settings)))
    }
    parts = [
        judged(own.rows, held_out(scored, path.name), settings.coverage)
        for path, (own,) in scored.items()
        if "yolox" in path.parts
    ]
    figures = values(object_ratios(Outcomes.join(parts)))
    assert min(figures["coverage"], figures["object_coverage"]) >= 0.89
    groups = product(["vehicle", "vulnerable"], ["coverage", "object_coverage"])
    assert min(figures[f"{group}_{name}"] for group, name in groups) >= 0.87
    assert figures["volume"] < 5.3
    assert figures["risk_precision"] >= 0.8 and figures["risk_recall"] >= 0.55
