"""An ONNX object detector: a BGR image in, boxes in its pixels out."""

import logging
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from risk_tube_ros.detection import tuning
from risk_tube_ros.detection.extension import Extension, box_features, extended, pooled
from risk_tube_ros.detection.framing import Framing, Size
from risk_tube_ros.detection.merging import with_riders_mounted, without_duplicates
from risk_tube_ros.detection.network import Network
from risk_tube_ros.detection.trial import best_trial, verdict
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.sensing.labels import OFF_THE_GROUND, class_names
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.sessions import gpu_present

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
        self.path = settings.detector or _default_file(settings.provider)
        self._network = network = Network(self.path, settings.provider, settings.threads)
        self.provider = network.provider
        names = class_names(settings.classes) if settings.classes else network.class_names()
        try:
            trial = best_trial(network, self._trial_size(), names)
            self.decoder, self.doubt = trial.decoder, verdict(trial, settings.min_score)
        except InputError as error:
            raise InputError(f"the detector {self.path} is refused: {error}") from None
        if self.doubt:
            log.warning("The detector %s %s", self.path, self.doubt)

    def warm_up(self) -> None:
        """Let the provider build its kernels, and find a file's faults, before the first frame."""
        width, height = self.settings.image_size or USUAL_IMAGE
        image = np.zeros((height, width, 3), np.uint8)
        self.extended(self.detect(image), image)

    def detect(self, image: Array) -> Detections:
        framing = self._framing(image)
        output = self._network.run(framing.lay_out(image), self.decoder.preprocessing)
        found = self.decoder.detections(output, framing, self.settings.min_score)
        return with_riders_mounted(without_duplicates(found.without(IGNORED)))

    def scale(self, image: Array) -> float:
        """The network's pixels for each of the image's, down the part that shows the road."""
        return self._framing(image).scale

    def appearance(self, found: Detections, image: Array) -> Array | None:
        """The file's feature map, if any, over the boxes that `detect` has just found."""
        if (features := self._network.feature_map()) is None:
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
        if self._network.pixels:
            return self._squeezed(source)
        return self.decoder.preprocessing.framing(source, self._network.size)

    def _squeezed(self, source: Size) -> Framing:
        network, sky = self._network, self.settings.sky
        if sky is None:
            sky = max(
                tuning.LEVEL_SKY - max(self.settings.camera_pitch, 0) / tuning.USUAL_VERTICAL_FOV, 0
            )
        fixed = None if network.any_size else network.size
        return Framing.squeezed(source, network.pixels, sky, fixed)

    def _trial_size(self) -> Size:
        """The input's size for the camera's images, as a GPU prepares anew for each size."""
        if not (self._network.pixels and self._network.any_size):
            return self._network.size
        width, height = self._squeezed(self.settings.image_size or USUAL_IMAGE).size
        return max(width, LEAST_TRIAL_SIZE[0]), max(height, LEAST_TRIAL_SIZE[1])


def _default_file(provider: str) -> Path:
    path = cached_detector(gpu=provider != "cpu" and gpu_present())
    if not path.is_file():
        raise InputError(
            f"there is no detector in {path.parent}: run `risk-tube export-detector` once, "
            "or set detector"
        )
    return path
