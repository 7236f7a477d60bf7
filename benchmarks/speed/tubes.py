"""Boxes to tubes, from Python."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np

from benchmarks.speed.common import CAMERA, Row, pictures, timed, traffic
from risk_tube_ros.detection.extension import Extension, box_features, extended
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.assembler import Assembler
from risk_tube_ros.sensing.frame import Detections, Frame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.tubes.pipeline import Pipeline


def _stand_in() -> float:
    """For the paper's code."""
    import torch
    import torchvision

    networks = [torchvision.models.resnet50().eval() for _ in range(2)]
    with torch.no_grad():
        clips = [torch.rand(3, 3, 256, 900)] * 4
        return timed(lambda frames: [each(frames) for each in networks], clips)


def _with_messages(count: int) -> float:
    """ms from a PointCloud2 of so many points, all around the vehicle, to the tubes."""
    rng, pipeline = np.random.default_rng(0), Pipeline()
    ground = rng.exponential(15, count) * np.exp(2j * np.pi * rng.random(count))
    points = columns(ground.real, ground.imag, rng.uniform(-2, 2, count).clip(0))
    assembler, scan = Assembler(pipeline.settings), compose.cloud(0, points, "base_link")
    assembler.takers["tf_static"](compose.mounting(0, CAMERA.mounting, "base_link"))
    assembler.add_camera_info(compose.camera_info(0, CAMERA))

    def step(frame: Frame) -> None:
        assert frame.ego
        assembler.takers["odom"](compose.odometry(frame.stamp_ns, frame.ego, "base_link"))
        if count:
            header = compose.header(frame.stamp_ns, "base_link")
            assembler.takers["points"](replace(scan, header=header))
        pipeline.process(assembler.frame(frame.stamp_ns, frame.detections))

    return timed(step, traffic(30, 200))


def tubes() -> Iterator[Row]:
    baseline = _stand_in()
    yield "stand-in: two ResNet-50 passes over three frames", f"{baseline:.0f} ms", ""
    time.sleep(1)  # torch's threads spin for a while
    for objects, frames in (1, 400), (30, 400), (300, 100):
        ms = timed(Pipeline().process, traffic(objects, frames))
        yield f"boxes to tubes, objects: {objects}", f"{ms:.2f} ms", f"{baseline / ms:.0f}x"

    with_scans, without = (_with_messages(count) for count in (120_000, 0))
    yield "a scan of 120,000 points, 30 objects", f"{with_scans - without:.1f} ms more", ""

    pairs = zip(traffic(12, 200), cycle(pictures((900, 256), 10)))
    seen = (replace(frame, image=picture.view) for frame, picture in pairs)
    ms = timed(Pipeline(TubeSettings(model="visual")).process, seen)
    yield "the same with the visual model, 12 objects", f"{ms:.1f} ms", f"{baseline / ms:.0f}x"

    head = Extension.named(None)

    def extend(found: Detections) -> Array:
        features = box_features(found.boxes, kinds := found.kinds, found.scores, CAMERA.bounds)
        return extended(found.boxes, head.margins(features, kinds, None, None), CAMERA.bounds)

    ms = timed(extend, [frame.detections for frame in traffic(30, 500)])
    yield "extension of 30 boxes", f"{ms:.2f} ms", ""
