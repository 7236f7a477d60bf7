"""An ONNX object detector: a BGR image in, boxes in its pixels out."""

import logging
from dataclasses import replace
from functools import cached_property
from math import degrees
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from risk_tube_ros.detection import tuning
from risk_tube_ros.detection.extension import Extension, box_features, extended, pooled
from risk_tube_ros.detection.framing import Framing, Size
from risk_tube_ros.detection.merging import with_riders_mounted, without_duplicates
from risk_tube_ros.detection.network import Network
from risk_tube_ros.detection.trial import best_trial, verdict
from risk_tube_ros.geometry.boxes import turned, turned_picture
from risk_tube_ros.geometry.mounting import Mounting, quarter_turns
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.sensing.labels import OFF_THE_GROUND, class_names
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.providers import PROVIDERS, resolved

# COCO detectors also see these in people's feet and hands.
SPORTS_GEAR = "skis", "snowboard", "surfboard", "skateboard", "tennis racket", "frisbee"
IGNORED = OFF_THE_GROUND.union(SPORTS_GEAR)
USUAL_IMAGE = 800, 600
LEAST_TRIAL_SIZE = 448, 320  # DETR misplaces boxes in smaller inputs

log = logging.getLogger(__name__)


def cached_detector(gpu: bool = False) -> Path:
    """Where `risk-tube export-detector` writes: int8 for the CPU, and FP16 for a GPU."""
    return user_cache_path("risk_tube_ros") / ("detector.gpu.onnx" if gpu else "detector.onnx")


class Detector:
    """Making one tries it on a known picture. `doubt` says what that could not confirm, if any."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings
        self.mounting = Mounting().overridden(settings)  # it sees each image upright
        provider = resolved(settings.provider)
        self.path = settings.detector or _default_file(gpu=provider != "cpu")
        self._network = network = Network(self.path, provider, settings.threads)
        self.provider = PROVIDERS[provider]
        names = class_names(settings.classes) if settings.classes else network.class_names()
        try:
            trial = best_trial(network, self._trial_size(), names)
            self.decoder, self.doubt = trial.decoder, verdict(trial, settings.min_score)
        except InputError as error:
            raise InputError(f"the detector {self.path} is refused: {error}") from None
        if self.doubt:
            log.warning("The detector %s %s", self.path, self.doubt)

    def warm_up(self, size: Size | None = None) -> None:
        """Let the provider build its kernels, and find a file's faults, before the first frame."""
        width, height = size or self.settings.image_size or USUAL_IMAGE
        image = np.zeros((height, width, 3), np.uint8)
        self.extended(self.detect(image), image)

    def detect(self, image: Array) -> Detections:
        framing = self._framing(image)
        upright = turned_picture(image, self._turns)
        output = self._network.run_stream(upright, framing, self.decoder.preprocessing)
        found = self.decoder.detections(output, framing, self.settings.min_score)
        found = with_riders_mounted(without_duplicates(found.without(IGNORED)))
        return replace(found, boxes=turned(found.boxes, -self._turns, *self._size(image)))

    def scale(self, image: Array) -> float:
        """The network's pixels for each of the image's, down the part that shows the road."""
        return self._framing(image).scale

    def appearance(self, found: Detections, image: Array) -> Array | None:
        """The file's feature map, if any, over the boxes that `detect` has just found."""
        if (features := self._network.feature_map()) is None:
            return None
        framing = self._framing(image)
        return pooled(
            features, framing.to_input(self._upright(found, image)), np.array([0, 0, *framing.size])
        )

    def extended(self, found: Detections, image: Array) -> Detections:
        """The boxes that `detect` has just found, with their margins."""
        bounds, kinds = np.array([0, 0, *self._size(image)]), found.kinds
        boxes = self._upright(found, image)
        appearance = self.appearance(found, image) if self._extension.appearance else None
        features = box_features(boxes, kinds, found.scores, bounds)
        margins = self._extension.margins(features, kinds, appearance, self.settings.containment)
        boxes = extended(boxes, margins, bounds)
        return replace(found, boxes=turned(boxes, -self._turns, *self._size(image)))

    @property
    def _turns(self) -> int:
        return quarter_turns(self.mounting.roll)

    def _size(self, image: Array) -> Size:
        """Once it is upright."""
        height, width = image.shape[:2]
        return (height, width) if self._turns % 2 else (width, height)

    def _upright(self, found: Detections, image: Array) -> Array:
        return turned(found.boxes, self._turns, image.shape[1], image.shape[0])

    @cached_property
    def _extension(self) -> Extension:
        return Extension.named(self.settings.extension)

    def _framing(self, image: Array) -> Framing:
        source = self._size(image)
        if self._network.pixels:
            return self._squeezed(source)
        return self.decoder.preprocessing.framing(source, self._network.size)

    def _squeezed(self, source: Size) -> Framing:
        network, sky = self._network, self.settings.sky
        if sky is None:
            # In whole degrees, or a pitch that moves would have a GPU prepare for each image.
            down = round(degrees(max(self.mounting.pitch, 0)))
            sky = max(tuning.LEVEL_SKY - down / tuning.USUAL_VERTICAL_FOV, 0)
        fixed = None if network.any_size else network.size
        return Framing.squeezed(source, network.pixels, sky, fixed)

    def _trial_size(self) -> Size:
        """The input's size for the camera's images."""
        if not (self._network.pixels and self._network.any_size):
            return self._network.size
        width, height = self._squeezed(self.settings.image_size or USUAL_IMAGE).size
        return max(width, LEAST_TRIAL_SIZE[0]), max(height, LEAST_TRIAL_SIZE[1])


def _default_file(gpu: bool) -> Path:
    if not (path := cached_detector(gpu)).is_file():
        raise InputError(
            f"there is no detector{' for a GPU' * gpu} in {path.parent}: "
            "run `risk-tube export-detector` once, or set detector"
        )
    return path
