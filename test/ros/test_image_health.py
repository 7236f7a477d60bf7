"""Camera faults through the live nodes."""

import time
from dataclasses import replace

import numpy as np
import pytest
from detectors import constant_detector, table
from diagnostic_msgs.msg import DiagnosticArray
from pictures import scenery
from rosgraph_msgs.msg import Clock
from scenes import STOPPED, bag_of, drive, lines
from std_srvs.srv import Trigger

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.health.status import Reason
from risk_tube_ros.ros import demo
from risk_tube_ros.ros.outputs import header
from risk_tube_ros.ros.wiring import node_process
from risk_tube_ros.sensing.compose import messages_of
from risk_tube_ros.sensing.frame import NANO

CAMERA = Camera.from_fov(1280, 480, 80)
GOOD = [scenery(1280, 480, seed) for seed in range(6)]
BLACK = np.zeros_like(GOOD[0])


def filmed(pictures, *bodies):
    frames = drive(*bodies, seconds=len(pictures) / 10, camera=CAMERA)
    return [replace(frame, image=each.view) for frame, each in zip(frames, pictures, strict=True)]


def answer(link, frame, tubes):
    """A STALE answer has another stamp than its frame, and so has the watchdog's."""
    tubes.clear()
    link.send(messages_of(frame, jpeg_quality=80))
    return link.until(lambda: [m for m in tubes if not m.reasons & Reason.NO_DETECTIONS])[0]


def diagnosis(link, node, words):
    heard = link.collect("/diagnostics", DiagnosticArray)
    name = f"{link.namespace}/{node}"
    return link.until(
        lambda: [s for m in heard for s in m.status if s.name == name and words in s.message]
    )[0]


def test_the_risk_node_checks_the_images_behind_any_detector(link, tubes):
    link.start("risk_tube_node", stale_after=5)
    frames = filmed(GOOD + [BLACK] * 8, STOPPED)
    link.warm_up(frames[0], tubes, jpeg_quality=80)
    answers = [answer(link, frame, tubes) for frame in frames]
    assert [each.reasons for each in answers[:6]] == [0] * 6
    assert (answers[-1].status, answers[-1].tubes) == (answers[-1].STALE, [])
    values = {each.key: each.value for each in diagnosis(link, "risk_tube_node", "covered").values}
    assert values["CAMERA_COVERED"] == Reason.CAMERA_COVERED.text
    assert link.call("risk_tube_node/forget", Trigger).message == "remembered objects dropped: 0"


def test_the_detectors_reports_give_what_run_gives(link, tubes, cli, tmp_path):
    detector = constant_detector(tmp_path / "yolo.onnx", table("v8", 1, 0) * 0, names="['cone']")
    frames = [replace(each, detections=None) for each in filmed(GOOD + GOOD[-1:] * 10)]
    shared = {"__ns": link.namespace, "detections": "boxes"}
    with (
        node_process("detector_node", shared, {"detector": detector}),
        node_process("risk_tube_node", {**shared, "image": "none"}, {"stale_after": 5}),
    ):
        bag = bag_of(tmp_path / "bag", frames, jpeg_quality=80)
        records = lines(cli("run", bag, "--detector", detector))
        link.until(lambda: link.node.count_subscribers(f"{link.namespace}/boxes/report"))
        link.warm_up(frames[0], tubes, jpeg_quality=80)
        answers = [answer(link, frame, tubes) for frame in frames]
        assert diagnosis(link, "detector_node", "frozen").level == b"\x02"
    assert [each.reasons for each in answers] == [record["reasons"] for record in records]
    assert (answers[0].reasons, answers[-1].reasons) == (0, Reason.CAMERA_FROZEN)
    assert answers[0].valid_range == pytest.approx(records[0]["valid_range"], abs=0.1)


def test_boxes_are_late_by_the_nodes_clock_if_it_is_that_of_their_stamps(link, tubes):
    link.start("risk_tube_node", use_sim_time=True, stale_after=5)
    frames = drive(STOPPED, seconds=1.5)
    link.warm_up(frames[0], tubes)
    assert answer(link, frames[0], tubes).lateness == 0
    clock = link.publisher("/clock", Clock)
    for frame in frames[1:]:
        clock.publish(Clock(clock=header(frame.stamp_ns + NANO, "").stamp))
        link.pause(0.02)
        message = answer(link, frame, tubes)
    assert message.reasons & Reason.LATE_BOXES


@pytest.mark.slow
def test_the_demo_neither_stalls_nor_drops_frames_on_a_covered_clip(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "isolate", lambda: None)  # the tests have their own domain
    settings = DriveSettings(detector=constant_detector(tmp_path / "yolo.onnx", table("v8")))
    frames = [replace(each, detections=None) for each in filmed([BLACK] * 5)]
    clip, drawn = open_drive(bag_of(tmp_path / "bag", frames), settings), []
    answers = list(demo.through_the_nodes(clip, settings, lambda *_: drawn.append(time.time())))
    assert [bool(each.reasons & Reason.CAMERA_COVERED) for each in answers] == [True] * 5
    assert drawn[4] - drawn[0] < demo.ANSWER
