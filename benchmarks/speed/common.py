"""The stopwatch, and the inputs that the parts share."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2
import numpy as np

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import SAMPLE, open_drive
from risk_tube_ros.geometry.boxes import clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego, outlines
from risk_tube_ros.geometry.road_users import LABELS, USUAL_SIZE, Kind
from risk_tube_ros.sensing.frame import NANO, Detections, Frame
from risk_tube_ros.support.arrays import Array

Row = tuple[str, str, str]
CAMERA = Camera.from_fov(900, 256, 90)


def timed(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """Mean ms, after a tenth of the inputs to warm up."""
    times = []
    for each in inputs:
        began = time.perf_counter()
        work(each)
        times.append(time.perf_counter() - began)
    return 1e3 * float(np.mean(times[len(times) // 10 + 1 :]))


def traffic(objects: int, frames: int) -> Iterator[Frame]:
    """So many boxes in each frame at 10 Hz, with jitter, and with objects that come and go."""
    rng = np.random.default_rng(objects)
    kinds = rng.choice([Kind.CAR, Kind.PERSON], objects)
    start, left = rng.uniform(0, 60, objects), rng.uniform(-10, 10, objects)
    length, width, height = USUAL_SIZE[kinds].T
    for tick in range(frames):
        centres = 12 + (start - 0.8 * tick) % 60 + 1j * left
        rays = CAMERA.cuboid_boxes(outlines(centres, np.zeros(objects), length, width), height)
        boxes = clip(CAMERA.to_pixels(rays) + rng.normal(0, 0.3, (objects, 4)), CAMERA.bounds)
        found = Detections(boxes, np.full(objects, 0.9), LABELS[kinds])
        yield Frame((10_000 + tick) * NANO // 10, CAMERA, found, Ego(0.8 * tick + 0j, 0, 8))


def pictures(size: tuple[int, int], every: int) -> list[Array]:
    """Of the sample drive."""
    frames = list(open_drive(SAMPLE, DriveSettings()).frames())[::every]
    return [cv2.resize(frame.image(), size) for frame in frames]
