import resource
import shutil

import cv2
import pytest
from scenes import CROSSING, bag_of, drive, lines, real_tubes

from risk_tube_ros.cli import run
from risk_tube_ros.prediction.model import SHIPPED, Model
from risk_tube_ros.support.errors import InputError


@pytest.fixture
def bag(tmp_path):
    return bag_of(tmp_path / "bag", drive(CROSSING, seconds=1.5))


def test_run_writes_a_line_and_a_picture_for_each_frame_without_ros_or_torch(
    cli, bag, tmp_path, monkeypatch
):
    for name in "rclpy", "torch":
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    cli("run", bag, "-o", tmp_path / "tubes.jsonl", "--video", tmp_path / "tubes.webm")
    records = lines((tmp_path / "tubes.jsonl").read_text())
    assert [record["stamp"] for record in records] == [1000 + n / 10 for n in range(15)]
    assert records[-1]["tubes"][0]["label"] == "person"
    assert cv2.VideoCapture(str(tmp_path / "tubes.webm")).get(cv2.CAP_PROP_FRAME_COUNT) == 15
    assert lines(cli("run", bag)) == records


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.mcap"], "there is no missing.mcap"),
        (["tubes.txt"], "no bag, video"),
        (["bag", "--odom-topic", "/wheels"], "no odom topic /wheels"),
        (["bag", "--camera-height", "-1"], "camera_height"),
        (["bag", "--model", "broken"], "network.onnx is missing or damaged"),
        (["bag", "--video", "tubes.gif"], ".webm"),
        (["sample", "--detector", "tubes.txt"], "not a usable ONNX file"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_output_alone(cli, bag, tmp_path, arguments, words):
    shutil.copytree(SHIPPED / "kinematic", tmp_path / "broken")
    for name in "tubes.jsonl", "tubes.txt", "broken/network.onnx":
        (tmp_path / name).write_text("earlier")
    assert words in cli("run", *arguments, "-o", "tubes.jsonl", fails=True, cwd=tmp_path)
    assert (tmp_path / "tubes.jsonl").read_text() == "earlier"


def test_the_input_is_never_the_output(cli, bag):
    file = next(bag.glob("*.mcap"))
    assert "would overwrite" in cli("run", bag, "-o", file, fails=True)


@pytest.mark.parametrize(("flag", "name"), [("-o", "tubes.jsonl"), ("--video", "tubes.mp4")])
def test_a_full_disk_leaves_the_earlier_output(cli, bag, tmp_path, flag, name):
    (tmp_path / name).write_text("earlier")
    error = cli(
        "run",
        bag,
        flag,
        tmp_path / name,
        fails=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert "too large" in error or "free space" in error
    assert (tmp_path / name).read_text() == "earlier"


@pytest.mark.slow
def test_in_the_sample_drive_a_phantom_precedes_the_pedestrian_and_then_a_car_cuts_in(cli):
    records = lines(cli("run", "sample", "--end", 11.5))
    risks = [
        {tube["label"] for tube in real_tubes(record) if "risk" in tube["states"]}
        for record in records
    ]
    assert {record["status"] for record in records} == {"ok"}
    assert any(tube["phantom"] for record in records[24:33] for tube in record["tubes"])
    assert "person" in risks[42]
    assert risks[112] & {"car", "truck"}  # as it crosses into the lane
    assert all(real_tubes(record) for record in records[106:])
    overtaking = [tube for record in records[68:80] for tube in real_tubes(record)]
    assert not any("risk" in tube["states"] for tube in overtaking)


def test_doctor_passes_here_and_names_a_fault(cli):
    assert "FAIL" not in cli("doctor")
    assert "1 of 6 checks failed" in cli("doctor", "--detector", "missing.onnx", fails=True)


def test_a_frame_that_fails_ends_the_run_non_zero_and_loses_no_line(bag, tmp_path, monkeypatch):
    predict = Model.predict
    monkeypatch.setattr(
        Model, "predict", lambda *own: predict(*own) if own[1].now.stamp != 1001 else 1 / 0
    )
    output = tmp_path / "tubes.jsonl"
    with pytest.raises(InputError, match="1 frames could not be processed"):
        run.main(run.Options(input=bag, output=output, video=tmp_path / "tubes.avi"))
    assert [record["status"] for record in lines(output.read_text())].count("ok") == 14
