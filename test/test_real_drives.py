"""With the real detector and real boxes. These need RISK_TUBE_DATA."""

import json

import numpy as np
import pytest
from scenes import lines

from benchmarks.clips import CLIPS

SLOW_AND_WIDE = ["--fps=3", "--fov=100"]


@pytest.mark.parametrize(
    ("name", "flags", "share"),
    [
        ("kitti_stop_behind_car", [], 1),
        ("carla_collision", [], 1),
        ("carla_collision", SLOW_AND_WIDE, 1),
        ("carla_collision", ["--model=visual"], 1),
        ("carla_interactive", [], 0.6),
        ("carla_interactive", SLOW_AND_WIDE, 0.6),
        ("highway.mp4", [], 0.8),
    ],
)
def test_each_clip_has_the_tubes_that_it_should(cli, data, name, flags, share):
    own = [f"--{key.replace('_', '-')}={value}" for key, value in CLIPS[name].settings.items()]
    records = lines(cli("run", data / "clips" / name, *own, *flags))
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
