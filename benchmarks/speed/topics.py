"""Through the topics: from a publish to a subscriber's callback."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from benchmarks.soak import resident_megabytes
from benchmarks.speed.common import Row, pictures, timed, traffic
from risk_tube_msgs.msg import RiskTubeArray
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.ros.player import player
from risk_tube_ros.ros.wiring import isolate, node_process
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.compose import Message, messages_of
from risk_tube_ros.sensing.convert import stamp_of
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.tubes.pipeline import Pipeline

CAMERA, RATE = Camera.from_fov(800, 600, 80), 20
Source = Callable[[int], list[Message]]  # the messages for a tick


def _stamp(tick: int) -> int:
    return 1000 * NANO + tick * NANO // RATE


def _measure(nodes: list[str], source: Source, seconds: int) -> tuple[float, float, int]:
    """The median and p99 latency in ms; and the first node's memory in MB."""
    latencies, heard, sent = [], [], dict[int, float]()

    def on_tubes(tubes: Any) -> None:
        heard.append(time.perf_counter())
        if tubes.status:
            latencies.append(1e3 * (heard[-1] - sent[stamp_of(tubes)]))

    with player({}, "base_link") as node, ExitStack() as stack:
        node.create_subscription(RiskTubeArray, "/risk_tubes", on_tubes, 10)
        first = stack.enter_context(node_process(nodes[0], {}, {}))
        node.wait(60, lambda: heard)
        for name in nodes[1:]:
            stack.enter_context(node_process(name, {}, {}))
            node.wait(60, lambda: node.count_publishers("/detections"))
        start = time.monotonic()
        for tick in range(RATE * seconds):
            node.wait(start + (tick - 0.2) / RATE - time.monotonic())
            stamp, messages = _stamp(tick), source(tick)  # late, so as not to delay the last answer
            node.wait(start + tick / RATE - time.monotonic())
            sent[stamp] = time.perf_counter()
            for message in messages:
                node.send(message)
        megabytes = resident_megabytes(first.pid)
    return *np.percentile(latencies[len(latencies) // 10 :], [50, 99]), megabytes


def _start_up() -> float:
    """Seconds until a subscriber hears the risk node, DDS's discovery included."""
    heard = list[Any]()
    with player({}, "base_link") as node:
        node.create_subscription(RiskTubeArray, "/risk_tubes", heard.append, 10)
        began = time.perf_counter()
        with node_process("risk_tube_node", {}, {}):
            node.wait(60, lambda: heard)
            return time.perf_counter() - began


def _camera() -> Source:
    images = [cv2.cvtColor(each, cv2.COLOR_BGR2BGRA) for each in pictures((800, 600), 1)]

    def source(tick: int) -> list[Message]:
        image = compose.image(_stamp(tick), images[tick // 2 % len(images)])
        image = replace(image, encoding="bgra8", step=4 * CAMERA.width)
        frame = Frame(_stamp(tick), CAMERA, None, Ego(8 * tick / RATE + 0j, 0, 8))
        return [*messages_of(frame), compose.serialised("image", image)]

    return source


def _boxes(objects: int, seconds: int) -> Row:
    """The 10 Hz traffic, played twice as fast, beside the same frames from Python."""
    frames = [
        replace(frame, stamp_ns=_stamp(tick), ego=replace(frame.ego, speed=16))
        for tick, frame in enumerate(traffic(objects, RATE * seconds))
    ]
    baseline = timed(Pipeline().process, frames)
    ready = [list(messages_of(frame)) for frame in frames]
    median, p99, _ = _measure(["risk_tube_node"], ready.__getitem__, seconds)
    against = f"{median / baseline:.2f}x the {baseline:.1f} ms from Python"
    return f"{objects} boxes to subscriber", _latency(median, p99), against


def _latency(median: float, p99: float) -> str:
    return f"median {median:.1f} ms, p99 {p99:.1f} ms"


def topics() -> Iterator[Row]:
    isolate()
    median, longest = np.percentile([_start_up() for _ in range(9)], [50, 100])
    yield "start-up of risk_tube_node", f"median {median:.1f} s, longest {longest:.1f} s", ""
    for objects in 1, 30, 300:
        yield _boxes(objects, 10)

    for name, nodes in {
        "two processes": ["risk_tube_node", "detector_node"],
        "one process": ["perception_node"],
    }.items():
        baseline = timed(Detector(DetectorSettings()).detect, pictures((800, 600), 3)) + 1e3 / RATE
        yield "the detector alone, plus one camera period", f"{baseline:.0f} ms", ""
        median, p99, megabytes = _measure(nodes, _camera(), 40)
        yield f"camera to subscriber, {name}", _latency(median, p99), f"p99 {p99 / baseline:.2f}x"
        yield f"memory of {nodes[0]}", f"{megabytes} MB", ""
