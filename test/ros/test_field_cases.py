"""The same faults through both interfaces: the live nodes, and `risk-tube run`."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from detectors import colour_detector
from pictures import COLOUR_FORMS, PICTURE, raw
from scenes import CROSSING, STOPPED, TOPICS, bag_of, drive, lines, real_tubes
from vision_msgs.msg import Detection2DArray

from benchmarks.soak import FAULTS, LASTING, cases, soak
from risk_tube_msgs.msg import RiskTubeArray
from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.health.status import Status
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.convert import detections_of, stamp_of
from risk_tube_ros.sensing.frame import NANO

FRAMES, SHARE = 800, 0.15
NUMPY_1 = Path(sys.prefix) / "numpy1"


@pytest.mark.slow
def test_no_fault_on_the_topics_gives_a_false_ok():
    assert {case.fault for case in cases(FRAMES, SHARE)} == {None, *FAULTS, *LASTING}
    counts = soak(FRAMES, SHARE)
    assert (counts["false ok"], counts["unanswered"]) == (0, 0)
    assert counts["ok"] > FRAMES / 2


def test_no_fault_in_a_bag_gives_a_false_ok(cli, tmp_path):
    stream = list(cases(FRAMES, SHARE))
    recorded = ((n * NANO, each) for n, case in enumerate(stream, 1) for each in case.messages)
    write_bag(tmp_path / "bag", recorded, TOPICS)
    records = lines(cli("run", tmp_path / "bag"))
    assert sum(record["status"] == "ok" for record in records) > FRAMES / 2
    for case in stream:
        if case.fault == "late" and records[0]["stamp"] != case.stamp / NANO:
            continue
        record = records.pop(0)
        positions = [complex(*t["position"]) for t in real_tubes(record) if t["start"] == 0]
        assert record["stamp"] == case.stamp / NANO
        assert not case.false_ok(Status[record["status"].upper()], positions)


def stamped(images):
    for number, image in enumerate(images, 1):
        head = compose.header(number * NANO, "camera")
        yield number * NANO, compose.serialised("image", replace(image, header=head))


@pytest.mark.parametrize("compressed", [False, True])
def test_every_colour_form_gives_the_same_box_and_a_bad_image_none(cli, link, tmp_path, compressed):
    jpeg = compose.image(0, PICTURE, 95)
    png = replace(jpeg, format="png", data=cv2.imencode(".png", PICTURE)[1].ravel())
    if compressed:
        good, bad = [jpeg, png], [replace(jpeg, data=jpeg.data[:20])]
    else:
        good = [raw(pixels, name, padding=6) for name, pixels in COLOUR_FORMS.items()]
        bad = [replace(good[0], encoding="yuv411"), replace(good[0], height=97)]
    messages = list(stamped([good[0], *bad, *good]))
    detector = colour_detector(tmp_path / "detector.onnx")
    blue, _, red = (PICTURE.mean((0, 1)) * 0.75 + 114 * 0.25) / 255  # with the letterbox's grey
    box = np.array([100 + 200 * blue, 120, 200 + 300 * red + 200 * blue, 220 + 300 * red]) / 5

    write_bag(tmp_path / "bag", iter(messages), TOPICS)
    records = lines(cli("run", tmp_path / "bag", "--detector", detector, "--all"))
    assert [record["status"] for record in records[1 : len(bad) + 1]] == ["stale"] * len(bad)
    for record in records[len(bad) + 1 :]:
        assert real_tubes(record)[0]["box"] == pytest.approx(box, abs=0.3)

    link.start("detector_node", detector=detector)
    heard = link.collect("detections", Detection2DArray)
    link.until(lambda: link.send([messages[0][1]]) or link.pause(0.1) or heard)
    for _, message in messages[1:]:
        link.send([message])
        link.pause(0.15)
    link.until(lambda: stamp_of(heard[-1]) == messages[-1][0])
    assert not any(stamp in map(stamp_of, heard) for stamp, _ in messages[1 : len(bad) + 1])
    for each in heard:
        assert detections_of(each).boxes[0] == pytest.approx(box, abs=0.3)


def test_two_instances_run_side_by_side_in_namespaces(link, tubes):
    other = link.neighbour()
    others = other.collect("risk_tubes", RiskTubeArray)
    link.start("risk_tube_node")
    other.start("risk_tube_node", coverage=0.8)
    link.warm_up(drive()[0], tubes)
    other.warm_up(drive()[0], others)
    for walking, standing in zip(drive(CROSSING)[20:], drive(STOPPED)[20:], strict=True):
        left, right = link.answer(walking, tubes), other.answer(standing, others)
    assert ([t.label for t in left.tubes], round(left.target_coverage, 2)) == (["person"], 0.9)
    assert ([t.label for t in right.tubes], round(right.target_coverage, 2)) == (["car"], 0.8)


@pytest.mark.skipif(not NUMPY_1.exists(), reason="`make test` installs NumPy 1")
def test_numpy_1_gives_the_same_tubes(cli, link, tubes, tmp_path, monkeypatch):
    frames = drive(CROSSING, STOPPED._replace(start=30 - 3j), seconds=7)
    bag = bag_of(tmp_path / "bag", frames)
    expected = [[tube["states"] for tube in each["tubes"]] for each in lines(cli("run", bag))]
    monkeypatch.setenv("PYTHONPATH", str(NUMPY_1), prepend=os.pathsep)
    assert "NumPy 1." in cli("doctor")
    records = lines(cli("run", bag))
    assert [[tube["states"] for tube in each["tubes"]] for each in records] == expected

    link.start("risk_tube_node")
    link.warm_up(drive()[0], tubes)
    assert [len(link.answer(frame, tubes).tubes) for frame in frames] == list(map(len, expected))


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_the_earlier_output_and_no_process(tmp_path, blow):
    output = tmp_path / "tubes.jsonl"
    output.write_text("earlier")
    command = [sys.executable, "-m", "risk_tube_ros.cli.main", "run", "sample", "-o", output]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # background jobs ignore it
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)
    while process.poll() is None and not list(tmp_path.glob(".tubes*/*")):
        time.sleep(0.02)
    process.send_signal(blow)
    assert "Traceback" not in process.communicate(timeout=15)[1]  # ends when its child has too
    assert process.returncode != 0
    assert output.read_text() == "earlier"
