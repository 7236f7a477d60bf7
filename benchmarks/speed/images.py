"""Images to tubes, from Python, wherever `auto` puts each network."""

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.speed.common import Row, pictures, timed
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.settings import DetectorSettings, TubeSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.pictures import read_picture
from risk_tube_ros.tubes.pipeline import Pipeline


def _frames(images: list[Array], count: int) -> Iterator[Frame]:
    """The images forth and back, at 10 Hz."""
    camera = Camera.from_fov(*images[0].shape[1::-1], 81)
    for tick, image in enumerate(islice(cycle(images + images[-2:0:-1]), count)):
        yield Frame(tick * NANO // 10, camera, None, Ego(0.8 * tick + 0j, 0, 8), image=image.view)


def _to_tubes(detector: Detector, pipeline: Pipeline, frame: Frame) -> None:
    assert pipeline.process(replace(frame, detections=detector.detect(frame.image())))


def images() -> Iterator[Row]:
    data, detector = os.environ.get("RISK_TUBE_DATA"), Detector(DetectorSettings())
    street = sorted(Path(data, "kitti_tracking/image_02/0001").iterdir()) if data else []
    clips = {
        "1242x375": [read_picture(path) for path in street] or pictures((1242, 375), 1),
        "800x600": pictures((800, 600), 1),
        "3840x2160": pictures((3840, 2160), 10),
    }
    count = 30 if "CPU" in detector.provider else 300
    for size, clip in clips.items():
        began = time.perf_counter()
        detector.warm_up(clip[0].shape[1::-1])
        yield f"{size}: warm-up on {detector.provider}", f"{time.perf_counter() - began:.1f} s", ""
        alone = timed(detector.detect, (frame.image() for frame in _frames(clip, count)))
        yield "image to boxes", f"{alone:.1f} ms", ""
        for model in "kinematic", "visual":
            pipeline = Pipeline(TubeSettings(model=model))
            ms = timed(partial(_to_tubes, detector, pipeline), _frames(clip, count))
            yield f"image to tubes, {model}", f"{ms:.1f} ms", f"{ms / alone:.2f}x the detector"
