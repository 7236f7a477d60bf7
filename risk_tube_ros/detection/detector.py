"""An ONNX object detector: a BGR image in, boxes in its pixels out."""

import ast
from dataclasses import replace
from functools import cached_property
from math import sqrt
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path

from risk_tube_ros.core.arrays import Array
from risk_tube_ros.core.camera import clip
from risk_tube_ros.core.errors import InputError
from risk_tube_ros.core.frames import Detections
from risk_tube_ros.core.labels import COCO, OFF_THE_GROUND, label_of
from risk_tube_ros.core.sessions import gpu_present, open_session
from risk_tube_ros.core.settings import DetectorSettings
from risk_tube_ros.detection.extension import Extension, box_features, extended, pooled
from risk_tube_ros.detection.layouts import class_count, read_output
from risk_tube_ros.detection.merging import with_riders_mounted, without_duplicates

YOLO_SIZE, YOLO_GREY, YOLO_SCORE = 640, 114, 0.3
# COCO detectors also see these in people's feet and hands.
IGNORED = OFF_THE_GROUND | {
    "skis",
    "snowboard",
    "surfboard",
    "skateboard",
    "tennis racket",
    "frisbee",
}
GRID = 32  # pixels; backbones halve the image five times
MAX_ENLARGEMENT = 1.5


def cached_detector(gpu: bool = False) -> Path:
    """Where `risk-tube export-detector` writes: int8 for the CPU, and floats for a GPU."""
    return user_cache_path("risk_tube_ros") / ("detector.gpu.onnx" if gpu else "detector.onnx")


class Detector:
    """Our own exports take (1, H, W, 3) BGR bytes of any size. Other files are fed as YOLO is."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings
        self.path = settings.detector or _default_file(settings.provider)
        self._session = open_session(self.path, settings.provider, settings.threads)
        self._metadata = self._session.get_modelmeta().custom_metadata_map
        inputs = self._session.get_inputs()
        self._input, self._pixels = inputs[0], int(self._metadata.get("pixels", 0))
        if (
            len(inputs) > 1
            or len(self._input.shape) != 4
            or self._input.shape[3 if self._pixels else 1] != 3
        ):
            shapes = ", ".join(str(each.shape) for each in inputs)
            raise InputError(
                f"{self.path} takes {shapes}: export it with one input of [1, 3, height, width]"
            )
        self._names = self._class_names()
        self.features: Array | None = None  # the last image's feature map, if the file has one

    @property
    def provider(self) -> str:
        return str(self._session.get_providers()[0])

    def warm_up(self) -> None:
        """Let the provider build its kernels, and find a file's faults, before the first frame."""
        image = np.zeros((384, 640, 3), np.uint8)
        self.extended(self.detect(image), image)

    def detect(self, image: Array) -> Detections:
        height, width = image.shape[:2]
        tensor, size, scale, offset = (self._resized if self._pixels else self._letterboxed)(image)
        try:
            output, *others = self._session.run(None, {self._input.name: tensor})
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{self.path} failed on a {width}x{height} image: {error}") from None
        self.features = next((each[0] for each in others if each.ndim == 4), None)

        min_score = self.settings.min_score or float(self._metadata.get("min_score", YOLO_SCORE))
        boxes, scores, indices = read_output(
            output, size.tolist(), len(self._names) or None, min_score
        )
        boxes = clip(
            (boxes - np.tile(offset, 2)) / np.tile(scale, 2), np.array([0, 0, width, height])
        )
        names = self._names or (COCO if class_count(output) in (None, len(COCO)) else [])
        labels = [
            label_of(names[index]) if 0 <= index < len(names) else "unknown" for index in indices
        ]
        found = Detections.of(boxes, scores, labels)
        wanted = np.array([label not in IGNORED for label in labels], bool)
        found = found[wanted & (boxes[:, 2:] - boxes[:, :2] >= 1).all(1)]
        return with_riders_mounted(without_duplicates(found))

    def extended(self, found: Detections, image: Array) -> Detections:
        """The boxes that `detect` has just found in `image`, with their margins."""
        bounds, kinds = np.array([0, 0, *image.shape[1::-1]]), found.kinds
        maps = self.features if self._extension.appearance else None
        appearance = None if maps is None else pooled(maps, found.boxes, bounds)
        features = box_features(found.boxes, kinds, found.scores, bounds)
        margins = self._extension.margins(features, kinds, appearance, self.settings.containment)
        return replace(found, boxes=extended(found.boxes, margins, bounds))

    @cached_property
    def _extension(self) -> Extension:
        return Extension.named(self.settings.extension)

    def _resized(self, image: Array) -> tuple[Array, Array, Array, Array]:
        """The network's input and its size, and the scale and offset from the image's pixels."""
        source = np.array(image.shape[1::-1])
        factor = min(sqrt(self._pixels / source.prod()), MAX_ENLARGEMENT)
        size = np.maximum((source * factor / GRID).round().astype(int), 2) * GRID
        if all(isinstance(side, int) for side in self._input.shape):
            size = np.array(self._input.shape[2:0:-1])
        return _scaled(image, size)[None], size, size / source, np.zeros(2)

    def _letterboxed(self, image: Array) -> tuple[Array, Array, Array, Array]:
        source = np.array(image.shape[1::-1])
        size = np.array(
            [side if isinstance(side, int) else YOLO_SIZE for side in self._input.shape[:1:-1]]
        )
        inner = np.maximum((source * (size / source).min()).round().astype(int), 1)
        (left, top), (right, bottom) = (size - inner) // 2, (size - inner + 1) // 2
        padded = cv2.copyMakeBorder(
            _scaled(image, inner),
            top,
            bottom,
            left,
            right,
            cv2.BORDER_CONSTANT,
            value=[YOLO_GREY] * 3,
        )
        tensor = cv2.dnn.blobFromImage(padded, 1 / 255, swapRB=True)
        dtype = np.float16 if self._input.type == "tensor(float16)" else np.float32
        return tensor.astype(dtype, copy=False), size, inner / source, np.array([left, top])

    def _class_names(self) -> list[str]:
        if self.settings.classes:
            return self.settings.classes.split(",")
        try:
            names = ast.literal_eval(self._metadata.get("names", "[]"))
            return [str(names[index]) for index in range(len(names))]
        except (ValueError, SyntaxError, KeyError, TypeError):
            raise InputError(
                f"the class names in {self.path} cannot be read: set classes"
            ) from None


def _scaled(image: Array, size: Array) -> Array:
    """Halving first avoids aliasing, at a fraction of the cost of a general area filter."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, size.tolist())


def _default_file(provider: str) -> Path:
    path = cached_detector(gpu=provider != "cpu" and gpu_present())
    if not path.is_file():
        raise InputError(
            f"there is no detector in {path.parent}: run `risk-tube export-detector` once, "
            "or set detector"
        )
    return path
