"""Timings through Python and through the command line. Each part yields rows of a table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from risk_tube_ros.core.arrays import Array
from risk_tube_ros.core.boxes import match
from risk_tube_ros.core.camera import Camera, clip, outlines
from risk_tube_ros.core.frames import NANO, Detections, Ego, Frame
from risk_tube_ros.core.labels import LABELS, Kind
from risk_tube_ros.core.pictures import read_picture
from risk_tube_ros.core.settings import DetectorSettings
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.detection.extension import Extension, box_features, extended
from risk_tube_ros.drives.bags import write_bag
from risk_tube_ros.drives.kitti_object import labelled_images
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import SAMPLE, open_drive
from risk_tube_ros.messages.compose import messages_of
from risk_tube_ros.scene.bodies import USUAL_SIZE
from risk_tube_ros.tubes.pipeline import Pipeline

Row = tuple[str, str, str]
CAMERA = Camera.from_fov(900, 256, 90)
SMALL = 40  # pixels of height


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
    rng, image = (
        np.random.default_rng(objects),
        np.random.default_rng(0).integers(0, 255, (256, 900, 3), np.uint8),
    )
    kinds = rng.choice([Kind.CAR, Kind.PERSON], objects)
    start, left, sizes = (
        rng.uniform(0, 60, objects),
        rng.uniform(-10, 10, objects),
        USUAL_SIZE[kinds],
    )
    for tick in range(frames):
        centres = 12 + (start - 0.8 * tick) % 60 + 1j * left
        rays = CAMERA.cuboid_boxes(
            outlines(centres, np.zeros(objects), sizes[:, 0], sizes[:, 1]), sizes[:, 2]
        )
        boxes = clip(CAMERA.to_pixels(rays) + rng.normal(0, 0.3, (objects, 4)), CAMERA.bounds)
        found = Detections(boxes, np.full(objects, 0.9), LABELS[kinds])
        yield Frame(
            (10_000 + tick) * NANO // 10,
            CAMERA,
            found,
            Ego(0.8 * tick + 0j, 0, 8),
            image=image.view,
        )


def tubes() -> Iterator[Row]:
    import torch
    import torchvision

    networks, clip_ = (
        [torchvision.models.resnet50().eval() for _ in range(2)],
        torch.rand(3, 3, 256, 900),
    )
    with torch.no_grad():
        stand_in = timed(lambda frames: [each(frames) for each in networks], [clip_] * 4)
    yield "stand-in: two ResNet-50 passes over three frames", f"{stand_in:.0f} ms", ""
    time.sleep(1)  # torch's threads spin for a while
    for objects, frames in (1, 400), (30, 400), (300, 100):
        ms = timed(Pipeline().process, traffic(objects, frames))
        yield f"boxes to tubes, {objects} objects", f"{ms:.2f} ms", f"{stand_in / ms:.0f}x"

    head, found = Extension.named(None), next(traffic(30, 1)).detections

    def extend(boxes: Detections) -> Array:
        features = box_features(boxes.boxes, kinds := boxes.kinds, boxes.scores, CAMERA.bounds)
        return extended(boxes.boxes, head.margins(features, kinds, None, None), CAMERA.bounds)

    yield "extension of 30 boxes", f"{timed(extend, [found] * 500):.2f} ms", ""


def _recall(labelled: list[tuple[Path, Array, list[str]]], found: list[Array]) -> str:
    hit = np.concatenate(
        [match(boxes, each, 0.5) >= 0 for (_, boxes, _), each in zip(labelled, found, strict=True)]
    )
    boxes = np.concatenate([boxes for _, boxes, _ in labelled])
    people = np.concatenate(
        [np.equal(np.array(names, object), "Pedestrian") for _, _, names in labelled]
    )
    small = boxes[:, 3] - boxes[:, 1] < SMALL
    parts = {
        "all": hit,
        "small": hit[small],
        "people": hit[people],
        "small people": hit[people & (boxes[:, 3] - boxes[:, 1] < 1.5 * SMALL)],
    }
    recalls = ", ".join(f"{name} {each.sum()}/{len(each)}" for name, each in parts.items())
    return f"found: {recalls}; {sum(map(len, found))} boxes"


def detector() -> Iterator[Row]:
    import transformers
    from PIL import Image

    data, ours = os.environ.get("RISK_TUBE_DATA"), Detector(DetectorSettings())
    sample = [frame.image() for frame in list(open_drive(SAMPLE, DriveSettings()).frames())[::15]]
    labelled = list(labelled_images(Path(data, "kitti_object"))) if data else []
    images = [read_picture(path) for path, _, _ in labelled] or [
        cv2.resize(each, (1242, 375)) for each in sample
    ]
    theirs = transformers.pipeline("object-detection", "facebook/detr-resnet-50", device="cpu")

    def by_transformers(image: Array) -> Array:
        return np.reshape(
            [list(each["box"].values()) for each in theirs(Image.fromarray(image[..., ::-1]))],
            (-1, 4),
        )

    baseline = 0.0
    for name, detect in (
        ("transformers' pipeline", by_transformers),
        (ours.provider, lambda image: ours.detect(image).boxes),
    ):
        found: list[Array] = []
        ms = timed(lambda image, detect=detect, found=found: found.append(detect(image)), images)
        baseline = baseline or ms
        yield (
            f"{name}, 1242x375",
            f"{ms:.0f} ms" + (f"; {_recall(labelled, found)}" if data else ""),
            f"{baseline / ms:.1f}x",
        )
    for size in (320, 240), (3840, 2160):
        yield (
            f"{ours.provider}, {size[0]}x{size[1]}",
            f"{timed(ours.detect, [cv2.resize(each, size) for each in sample]):.0f} ms",
            "",
        )


def _command(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "risk_tube_ros.cli.main", *map(str, arguments)],
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - began


def commands() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, names = (
            Path(scratch),
            {role: f"/{role}" for role in ("camera_info", "odom", "detections")},
        )
        for objects, frames in (10, 600), (10, 6000), (30, 600):
            bag, drive = (
                folder / f"{objects}-{frames}",
                (replace(frame, image=None) for frame in traffic(objects, frames)),
            )
            write_bag(
                bag,
                ((frame.stamp_ns, each) for frame in drive for each in messages_of(frame)),
                names,
            )
            seconds = _command("run", bag, "-o", folder / "tubes.jsonl")
            yield (
                f"run, {frames // 10} s with {objects} objects",
                f"{seconds:.1f} s",
                f"{frames / 10 / seconds:.0f}x real time",
            )
        drives, model = folder / "drives", folder / "model"
        steps = {
            "generate 100 drives": ("generate", "-o", drives, "--drives", 100, "--seed", 400),
            "train on 80": ("train", drives, "-o", model),
            "calibrate on 80": ("calibrate", drives / "train", "--model", model),
            "evaluate on 80": (
                "evaluate",
                drives / "train",
                "--model",
                model,
                "-o",
                folder / "report",
            ),
        }
        for name, arguments in steps.items():
            yield name, f"{_command(*arguments):.1f} s", ""
