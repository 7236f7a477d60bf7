"""An ONNX object detector: a BGR image in, boxes in its pixels out."""

import ast
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path

from risk_tube_ros.detection import tuning
from risk_tube_ros.detection.extension import Extension, box_features, extended, pooled
from risk_tube_ros.detection.framing import Framing
from risk_tube_ros.detection.layouts import class_count, read_output
from risk_tube_ros.detection.merging import with_riders_mounted, without_duplicates
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.sensing.labels import COCO, OFF_THE_GROUND, label_of
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.sessions import BoundSession, gpu_present, open_session

YOLO_SIZE = 640
# COCO detectors also see these in people's feet and hands.
SPORTS_GEAR = "skis", "snowboard", "surfboard", "skateboard", "tennis racket", "frisbee"
IGNORED = OFF_THE_GROUND.union(SPORTS_GEAR)
USUAL_IMAGE = 800, 600


def cached_detector(gpu: bool = False) -> Path:
    """Where `risk-tube export-detector` writes: int8 for the CPU, and FP16 for a GPU."""
    return user_cache_path("risk_tube_ros") / ("detector.gpu.onnx" if gpu else "detector.onnx")


class Detector:
    """Our own exports take (1, H, W, 3) BGR bytes of any size. Other files are fed as YOLO is."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings
        self.path = settings.detector or _default_file(settings.provider)
        session = open_session(self.path, settings.provider, settings.threads)
        self.provider = str(session.get_providers()[0])
        self._metadata = session.get_modelmeta().custom_metadata_map
        inputs = session.get_inputs()
        self._input, self._pixels = inputs[0], int(self._metadata.get("pixels", 0))
        shape = self._input.shape
        if len(inputs) > 1 or len(shape) != 4 or shape[3 if self._pixels else 1] != 3:
            shapes = ", ".join(str(each.shape) for each in inputs)
            raise InputError(
                f"{self.path} takes {shapes}: export it with one input of [1, 3, height, width]"
            )
        self._session, self._names = BoundSession(session), self._class_names()

    def warm_up(self) -> None:
        """Let the provider build its kernels, and find a file's faults, before the first frame."""
        width, height = self.settings.image_size or USUAL_IMAGE
        image = np.zeros((height, width, 3), np.uint8)
        self.extended(self.detect(image), image)

    def detect(self, image: Array) -> Detections:
        framing = self._framing(image)
        try:
            output = self._session.run(self._tensor(framing.lay_out(image)))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            height, width = image.shape[:2]
            raise InputError(f"{self.path} failed on a {width}x{height} image: {error}") from None

        min_score = self.settings.min_score or float(
            self._metadata.get("min_score", tuning.MIN_SCORE)
        )
        boxes, scores, classes = read_output(
            output, framing.size, len(self._names) or None, min_score
        )
        names = self._names or (COCO if class_count(output) in (None, len(COCO)) else [])
        labels = [label_of(names[at]) if 0 <= at < len(names) else "unknown" for at in classes]
        found = Detections.of(framing.to_image(boxes), scores, labels).without(IGNORED)
        found = found[(found.boxes[:, 2:] - found.boxes[:, :2] >= 1).all(1)]
        return with_riders_mounted(without_duplicates(found))

    def scale(self, image: Array) -> float:
        """The network's pixels for each of the image's, down the part that shows the road."""
        return self._framing(image).scale

    def appearance(self, found: Detections, image: Array) -> Array | None:
        """The file's feature map, if any, over the boxes that `detect` has just found."""
        if (features := self._session.feature_map()) is None:
            return None
        framing = self._framing(image)
        return pooled(features, framing.to_input(found.boxes), np.array([0, 0, *framing.size]))

    def extended(self, found: Detections, image: Array) -> Detections:
        """The boxes that `detect` has just found, with their margins."""
        bounds, kinds = np.array([0, 0, *image.shape[1::-1]]), found.kinds
        appearance = self.appearance(found, image) if self._extension.appearance else None
        features = box_features(found.boxes, kinds, found.scores, bounds)
        margins = self._extension.margins(features, kinds, appearance, self.settings.containment)
        return replace(found, boxes=extended(found.boxes, margins, bounds))

    @cached_property
    def _extension(self) -> Extension:
        return Extension.named(self.settings.extension)

    def _framing(self, image: Array) -> Framing:
        source = image.shape[1], image.shape[0]
        height, width = self._input.shape[1:3] if self._pixels else self._input.shape[2:]
        if not self._pixels:
            width, height = (n if isinstance(n, int) else YOLO_SIZE for n in (width, height))
            return Framing.letterboxed(source, (width, height))
        fixed = (width, height) if isinstance(width, int) and isinstance(height, int) else None
        sky = self.settings.sky
        if sky is None:
            sky = max(
                tuning.LEVEL_SKY - max(self.settings.camera_pitch, 0) / tuning.USUAL_VERTICAL_FOV, 0
            )
        return Framing.squeezed(source, self._pixels, sky, fixed)

    def _tensor(self, canvas: Array) -> Array:
        if self._pixels:
            return canvas[None]
        dtype = np.float16 if self._input.type == "tensor(float16)" else np.float32
        return cv2.dnn.blobFromImage(canvas, 1 / 255, swapRB=True).astype(dtype, copy=False)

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


def _default_file(provider: str) -> Path:
    path = cached_detector(gpu=provider != "cpu" and gpu_present())
    if not path.is_file():
        raise InputError(
            f"there is no detector in {path.parent}: run `risk-tube export-detector` once, "
            "or set detector"
        )
    return path
