"""The vehicle's own bonnet, which hides the road, and which detectors take for a car."""

from math import tan

import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.support.arrays import Array

WIDTH = 0.5  # of the image's, at least
TOLERANCE = 0.04  # of the image's height, between the tops of its boxes
DISTANCE = 15.0  # m over which its box must stay. All three are by judgement


class BonnetFinder:
    """Finds it as a wide, low box at the image's bottom that stays there while the ego drives."""

    def __init__(self) -> None:
        self.share = 0.0  # of the image's height
        self._candidate, self._driven = 0.0, 0.0

    def update(self, boxes: Array, camera: Camera, distance: float) -> None:
        shares = _bonnet_shares(boxes, camera)
        if not shares.any():
            self._driven = max(self._driven - distance / 2, 0)
        elif abs(shares.max() - self._candidate) > TOLERANCE:
            self._candidate, self._driven = float(shares.max()), 0.0
        else:
            self._driven += distance
            self.share = round(self._candidate, 2) if self._driven > DISTANCE else self.share


def on_the_bonnet(boxes: Array, camera: Camera) -> Array:
    """Which pixel boxes show the bonnet itself, or something mirrored in it."""
    shares = _bonnet_shares(boxes, camera)
    itself = (shares > 0) & (shares < camera.bonnet + TOLERANCE)
    return itself | (boxes[:, 1] > camera.unmasked[3] - 1)


def _bonnet_shares(boxes: Array, camera: Camera) -> Array:
    """The share of the image's height that each box would mask; 0 if it cannot be a bonnet."""
    x1, y1, x2, y2 = (boxes / camera.bounds[[2, 3, 2, 3]]).T
    horizon = (camera.cy - camera.fy * tan(camera.pitch)) / camera.height
    low = (y1 > max(horizon + 0.1, 0.4)) & (y2 > 1 - TOLERANCE)
    return np.where(low & (x2 - x1 > WIDTH), 1 - y1, 0)
