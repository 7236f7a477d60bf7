"""What the `visual` variant sees of one image. It is computed once, and kept with its frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import scaled
from risk_tube_ros.support.sessions import open_session

INPUT_SIZE = (448, 160)  # width and height that every image is scaled to
CHANNELS = 256
SCENE_SHAPE = (CHANNELS, 5, 14)
ROI = 2  # cells on each side of a box
LOOK_FEATURES = CHANNELS * ROI * ROI


@dataclass(frozen=True)
class Appearance:
    scene: Array  # SCENE_SHAPE; the 2D stages of the I3D backbone
    looks: Array  # (N, LOOK_FEATURES) by RoIAlign, for each track and phantom


class Encoder:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path, threads=0)

    def look(self, frame: Frame, boxes: Array) -> Appearance | None:
        """None without an image, or with one that cannot be decoded."""
        try:
            image = frame.upright_image() if frame.image else None
        except InputError:
            image = None
        if image is None:
            return None
        scale = np.tile(np.divide(INPUT_SIZE, image.shape[1::-1]), 2)
        # One more box than there are tracks, since RoIAlign cannot take none.
        boxes = np.vstack([boxes * scale, [0, 0, 1, 1]]).astype(np.float32)
        small = scaled(image, *INPUT_SIZE)
        scene, looks = self._session.run(None, {"image": small[None], "boxes": boxes})
        return Appearance(scene[0], looks[:-1])
