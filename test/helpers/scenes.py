"""Small drives with exact boxes, whose right answer can be worked out by hand."""

import json
from typing import NamedTuple

import numpy as np

from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.geometry.boxes import clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego, outlines
from risk_tube_ros.geometry.road_users import USUAL_SIZE
from risk_tube_ros.geometry.visibility import in_sight
from risk_tube_ros.sensing.compose import messages_of
from risk_tube_ros.sensing.frame import NANO, Detections, Frame
from risk_tube_ros.sensing.labels import kind_of

CAMERA = Camera.from_fov(1280, 720, 80)
START = 1000.0
TOPICS = {
    role: f"/{role}"
    for role in (
        "camera_info",
        "odom",
        "plan",
        "image",
        "detections",
        "detections/report",
        "objects",
    )
}


class Body(NamedTuple):
    label: str
    start: complex
    velocity: complex = 0j
    size: tuple | None = None  # by default the usual one


CROSSING = Body("person", 32 - 6j, 1.5j)
STOPPED = Body("car", 45 + 0j)
PARKED = Body("car", 30 + 9j)


def detect(bodies, time, ego, camera=CAMERA):
    """The boxes tremble by a thousandth of a pixel, as those of a camera that is not frozen."""
    sizes = np.reshape([body.size or USUAL_SIZE[kind_of(body.label)] for body in bodies], (-1, 3))
    centres = np.array([body.start + body.velocity * time for body in bodies], complex)
    outline = ego.to_local(outlines(centres, np.zeros(len(bodies)), sizes[:, 0], sizes[:, 1]))
    boxes = camera.to_pixels(camera.cuboid_boxes(outline, sizes[:, 2])) + 1e-3 * np.sin(9 * time)
    boxes = clip(boxes, camera.bounds)
    return Detections.of(boxes, [0.9] * len(bodies), [body.label for body in bodies])[
        in_sight(outline, boxes, camera)
    ]


def drive(*bodies, speed=8.0, seconds=3.0, rate=10, times=None, camera=CAMERA, start=START):
    frames = []
    for time in np.arange(round(seconds * rate)) / rate if times is None else times:
        ego = Ego(complex(speed * time), 0.0, speed)
        frames.append(
            Frame(round((start + time) * NANO), camera, detect(bodies, time, ego, camera), ego)
        )
    return frames


def run(pipeline, frames):
    return [result.record() for frame in frames if (result := pipeline.process(frame))]


def real_tubes(record):
    return [tube for tube in record["tubes"] if not tube["phantom"]]


def bag_of(path, frames, **options):
    write_bag(
        path,
        ((frame.stamp_ns, each) for frame in frames for each in messages_of(frame, **options)),
        TOPICS,
    )
    return path


def lines(text):
    return [json.loads(line) for line in text.splitlines()]
