"""With the real detector and real boxes. These need RISK_TUBE_DATA."""

import json

import numpy as np
import pytest
from scenes import lines, real_tubes


def has_tube(record, labels, at):
    x, y = at
    return any(
        t["label"] in labels and t["box"][0] < x < t["box"][2] and t["box"][1] < y < t["box"][3]
        for t in real_tubes(record)
    )


def test_the_car_ahead_has_a_tube_all_the_way_to_the_stop(cli, data):
    records = lines(
        cli("run", data / "clips/kitti_stop_behind_car", "--fov", 81, "--camera-height", 1.65)
    )
    assert all(has_tube(record, {"car"}, (630, 260)) for record in records)


@pytest.mark.parametrize("flags", [[], ["--fps", 3, "--fov", 100]])
def test_the_van_keeps_its_tube_up_to_the_impact(cli, data, flags):
    records = lines(cli("run", data / "clips/carla_collision", *flags))
    assert all(has_tube(record, {"car", "truck", "bus"}, (430, 110)) for record in records[14:])


@pytest.mark.parametrize("flags", [[], ["--fps", 3, "--fov", 100]])
def test_the_crossing_pedestrian_has_a_tube(cli, data, flags):
    records = lines(cli("run", data / "clips/carla_interactive", *flags))
    assert (
        sum(
            any(tube["label"] == "person" for tube in real_tubes(record))
            for record in records[9:25]
        )
        >= 10
    )


def test_a_free_motorway_lane_is_no_risk(cli, data):
    records = lines(cli("run", data / "clips/highway.mp4"))
    assert (
        np.mean(
            [not any("risk" in tube["states"] for tube in record["tubes"]) for record in records]
        )
        >= 0.8
    )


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
