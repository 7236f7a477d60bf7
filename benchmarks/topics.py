"""Timings through the topics: from a camera's publish to a subscriber's callback."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.stages import Row, timed
from risk_tube_ros.core.camera import Camera
from risk_tube_ros.core.frames import Ego
from risk_tube_ros.core.settings import DetectorSettings
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import SAMPLE, open_drive
from risk_tube_ros.messages import compose
from risk_tube_ros.messages.convert import stamp_of
from risk_tube_ros.ros.launching import isolate, node_process

SIZE, RATE, SECONDS = (800, 600), 20, 20


def _latencies(nodes: list[str], pictures: list[np.ndarray]) -> tuple[np.ndarray, float, float]:
    """In ms; and the first node's s until its first message, and its MB at the end."""
    from risk_tube_msgs.msg import RiskTubeArray
    from risk_tube_ros.ros.player import player

    latencies, heard, camera = [], [], Camera.from_fov(*SIZE, 80)

    def on_tubes(tubes: RiskTubeArray) -> None:
        heard.append(time.perf_counter())
        if tubes.status:
            latencies.append((time.time_ns() - stamp_of(tubes)) / 1e6)

    with player({}, "base_link", 0) as node, ExitStack() as stack:
        node.create_subscription(RiskTubeArray, "/risk_tubes", on_tubes, 10)
        began, first = time.perf_counter(), stack.enter_context(node_process(nodes[0], {}, {}))
        node.wait(60, lambda: heard)
        for name in nodes[1:]:
            stack.enter_context(node_process(name, {}, {}))
        node.wait(60, lambda: node.count_publishers("/detections"))
        start = time.monotonic()
        for tick in range(RATE * (SECONDS + 2)):
            node.wait(start + tick / RATE - time.monotonic())
            stamp, pixels = time.time_ns(), pictures[tick // 2 % len(pictures)]
            image = replace(compose.image(stamp, pixels), encoding="bgra8", step=4 * SIZE[0])
            odometry = compose.odometry(
                stamp, Ego(8 * (time.monotonic() - start) + 0j, 0, 8), "base_link"
            )
            for each in (
                ("camera_info", compose.camera_info(stamp, camera)),
                ("odom", odometry),
                ("image", image),
            ):
                node.send(compose.serialised(*each))
        megabytes = int(Path(f"/proc/{first.pid}/statm").read_text().split()[1]) * 4096 / 1e6
    return np.array(latencies[len(latencies) // 10 :]), heard[0] - began, megabytes


def topics() -> Iterator[Row]:
    isolate()
    pictures = [
        cv2.resize(frame.image(), SIZE) for frame in open_drive(SAMPLE, DriveSettings()).frames()
    ]
    baseline = timed(Detector(DetectorSettings()).detect, pictures[::5]) + 1e3 / RATE
    yield "the detector alone, plus one camera period", f"{baseline:.0f} ms", ""
    pictures = [cv2.cvtColor(each, cv2.COLOR_BGR2BGRA) for each in pictures]
    for name, nodes in (
        ("two processes", ["risk_tube_node", "detector_node"]),
        ("one process", ["perception_node"]),
    ):
        latencies, start_up, megabytes = _latencies(nodes, pictures)
        median, p99 = np.percentile(latencies, [50, 99])
        yield (
            f"camera to subscriber, {name}",
            f"median {median:.0f} ms, p99 {p99:.0f} ms",
            f"p99 {p99 / baseline:.2f}x",
        )
        yield f"{nodes[0]}: start-up, memory", f"{start_up:.1f} s, {megabytes:.0f} MB", ""
