"""Boxes that another detector gives in its network's pixels."""

from typing import NamedTuple

import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.settings import InputSettings
from risk_tube_ros.support.arrays import Array


class NetworkPixels(NamedTuple):
    """(2,) each: network pixel = image pixel x scale + shift."""

    scale: Array
    shift: Array
    size: Array

    @property
    def cropped(self) -> tuple[float, float]:
        """The shares of the image's width and height that the network does not see."""
        lost = -2 * np.minimum(self.shift, 0)
        x, y = (lost / (lost + self.size)).tolist()
        return x, y

    def to_image(self, boxes: Array) -> Array:
        return (boxes - np.tile(self.shift, 2)) / np.tile(self.scale, 2)


def network_pixels(camera: Camera, settings: InputSettings) -> NetworkPixels | None:
    """None if the boxes are in the image's own pixels."""
    if not (width := settings.network_width):
        return None
    size, fit = np.array([width, settings.network_height or width]), settings.network_fit
    scale = size / camera.bounds[2:]
    if fit != "stretch":
        scale[:] = scale.max() if fit == "crop" else scale.min()
    shift = (size - scale * camera.bounds[2:]) / 2 * (fit != "pad")
    return NetworkPixels(scale, shift.round(6), size)
