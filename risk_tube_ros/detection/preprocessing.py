"""How each family of detectors expects its image."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2

from risk_tube_ros.detection.framing import Framing, Size
from risk_tube_ros.support.arrays import Array


@dataclass(frozen=True)
class Preprocessing:
    framing: Callable[[Size, Size], Framing]  # from the image's size and the input's
    rgb: bool = True
    gain: float = 1 / 255
    mean_and_std: tuple[tuple[float, float], ...] = ()  # by channel, after the gain

    def tensor(self, canvas: Array) -> Array:
        """[1, 3, height, width] floats from BGR bytes."""
        tensor = cv2.dnn.blobFromImage(canvas, self.gain, swapRB=self.rgb)
        for channel, (mean, std) in enumerate(self.mean_and_std):
            tensor[0, channel] = (tensor[0, channel] - mean) / std
        return tensor


YOLO = Preprocessing(Framing.letterboxed)
YOLOX = Preprocessing(Framing.top_left, rgb=False, gain=1)
RT_DETR = Preprocessing(Framing.stretched)
IMAGENET = Preprocessing(
    Framing.stretched, mean_and_std=((0.485, 0.229), (0.456, 0.224), (0.406, 0.225))
)
PREPROCESSINGS = YOLO, YOLOX, RT_DETR, IMAGENET
