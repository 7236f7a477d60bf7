"""Images to boxes, from Python, beside transformers' pipeline."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed.common import Row, pictures, timed
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.drives.kitti import labelled_images
from risk_tube_ros.geometry.boxes import match
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.pictures import read_picture

SMALL, SMALL_PERSON = 40, 60  # pixels of height


def _transformers() -> Callable[[Array], Array]:
    import transformers
    from PIL import Image

    pipeline = transformers.pipeline("object-detection", "facebook/detr-resnet-50", device="cpu")

    def detect(image: Array) -> Array:
        found = pipeline(Image.fromarray(image[..., ::-1]))
        return np.reshape([list(each["box"].values()) for each in found], (-1, 4))

    return detect


def _recall(labelled: list[tuple[Path, Array, list[str]]], found: list[Array]) -> str:
    _, boxes, classes = zip(*labelled, strict=True)
    hit = np.concatenate([match(*pair, 0.5) >= 0 for pair in zip(boxes, found, strict=True)])
    heights = np.diff(np.concatenate(boxes)[:, 1::2])[:, 0]
    people = np.concatenate(classes) == "Pedestrian"
    parts = {
        "all": hit,
        "small": hit[heights < SMALL],
        "people": hit[people],
        "small people": hit[people & (heights < SMALL_PERSON)],
    }
    recalls = ", ".join(f"{name} {each.sum()}/{len(each)}" for name, each in parts.items())
    return f"{recalls}, of {sum(map(len, found))} boxes"


def detector() -> Iterator[Row]:
    data, ours = os.environ.get("RISK_TUBE_DATA"), Detector(DetectorSettings())
    labelled = list(labelled_images(Path(data, "kitti_object"))) if data else []
    images = [read_picture(path) for path, _, _ in labelled] or pictures((1242, 375), 10)
    rivals = {
        "transformers' pipeline": _transformers(),
        ours.provider: lambda image: ours.detect(image).boxes,
    }
    baseline = 0.0
    for name, detect in rivals.items():
        found: list[Array] = []
        ms = timed(lambda image, detect=detect, found=found: found.append(detect(image)), images)
        baseline = baseline or ms
        yield f"{name}, 1242x375", f"{ms:.0f} ms", f"{baseline / ms:.1f}x"
        if labelled:
            yield "and what it finds", _recall(labelled, found), ""
    for width, height in (320, 240), (3840, 2160):
        ms = timed(ours.detect, pictures((width, height), 15))
        yield f"{ours.provider}, {width}x{height}", f"{ms:.0f} ms", ""
