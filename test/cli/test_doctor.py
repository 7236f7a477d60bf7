"""What `doctor` and the last line of `run` say of a recording."""

import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from pictures import scenery
from rig import Rig, recorded
from scenes import Body

from risk_tube_ros.cli.main import main
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.convert import stamp_of
from risk_tube_ros.sensing.frame import Plan

RIG = Rig((Body("car", 40),), motion=("twist", "imu"))


@pytest.fixture
def said(capfd):
    def call(*arguments):
        with patch.object(sys, "argv", ["risk-tube", *map(str, arguments)]):
            try:
                main()
            except SystemExit as error:
                return error.code, capfd.readouterr()
        return 0, capfd.readouterr()

    return call


def test_doctor_says_what_it_found_and_assumed(said, tmp_path):
    frames = replace(RIG, ranging="points").drive(0.5)
    code, (text, _) = said("doctor", recorded(tmp_path / "bag", frames, {"twist": "/can/twist"}))
    assert code == 0
    for words in (
        "detector:=false detections:=/detections camera_info:=/camera_info twist:=/can/twist",
        "found    mounting: camera_x 1, camera_y 0, camera_height 1.6",
        "found    ego motion: a twist and an IMU",
        "found    range: 5 scans used",
        "assumed  camera_to_bumper: 1.5 m",
        "assumed  images: there are none",
    ):
        assert words in text


def test_doctor_fails_with_what_to_set(said, tmp_path):
    frames = replace(RIG, motion=()).drive(0.5)
    code, (text, _) = said("doctor", recorded(tmp_path / "bag", frames), "--camera-height", 1.2)
    assert "camera_height, ego motion" in code
    assert "problem  ego motion: there is none: give Odometry" in text


@pytest.mark.parametrize("silent", [range(10, 20), range(5, 15), range(10)])
def test_run_counts_the_input_for_which_there_are_no_detections(said, tmp_path, silent):
    frames = RIG.drive(2)
    for tick, messages in enumerate(frames):
        stamp = stamp_of(messages["camera_info"])
        messages["image"] = compose.image(stamp, scenery(160, 90, tick))
        if tick in silent:
            del messages["detections"]
    code, (_, text) = said("run", recorded(tmp_path / "bag", frames))
    assert code == 0
    assert "10 of 20 images have no detections" in text
    assert "/detections is silent for" in text


def test_run_names_dropped_frames_an_unused_plan_and_the_assumed_mounting(said, tmp_path):
    frames = RIG.drive(1)
    plan = compose.path(0, Plan(np.arange(30) + 0j, None))
    frames[0] = {"plan": plan} | {role: m for role, m in frames[0].items() if role != "tf_static"}
    frames[5]["detections"] = frames[3]["detections"]
    line = said("run", recorded(tmp_path / "bag", frames))[1].err.splitlines()[-1]
    assert "the camera is 1.6 m high" in line
    assert "plan: not used in 9 of 9 frames, since no recent TF connects its frame 'map'" in line
    assert "1 frames came out of order" in line
    assert "silent" not in line


def test_static_transforms_count_from_the_start_wherever_they_were_recorded(said, tmp_path):
    frames = replace(RIG, angles=(20, 0, 0)).drive(1)
    early = said("run", recorded(tmp_path / "early", frames), "--all")[1].out
    frames[-1]["tf_static"] = frames[0].pop("tf_static")
    assert said("run", recorded(tmp_path / "late", frames), "--all")[1].out == early != ""
