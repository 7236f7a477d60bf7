"""How far the camera has moved, in its own heights, by aligning the road in two pictures.

Each picture is resampled so that a column runs along the road, and a row has one depression: the
camera's height over the distance. Moving on then only maps rows to other rows, so one product of
matrices scores every distance.
"""

import cv2
import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.ego.epipolar import rotated
from risk_tube_ros.ego.flow import Picture
from risk_tube_ros.geometry.mounting import angles_of
from risk_tube_ros.support.arrays import Array

SIDEWAYS = np.linspace(-1, 1, 128) * tuning.ROAD_HALF_WIDTH


def road_matches(
    old: Picture, new: Picture, rotation: Array, epipole: complex, distances: Array
) -> Array:
    """For each distance, how well the road matches, in standard deviations of chance."""
    pixel, nearest = 1 / old.camera.fy, old.camera.view[3] - epipole.imag
    depressions = np.arange(tuning.DEPRESSIONS[0], min(nearest, tuning.DEPRESSIONS[1]), pixel)
    if len(depressions) < tuning.FEWEST_ROWS:
        return np.zeros(len(distances))
    yaw, pitch = angles_of(epipole)
    level = depressions[:, None] * (SIDEWAYS + 1j)
    rays = rotated(rotated(level, np.array([0, yaw, 0])), np.array([pitch, 0, 0]))
    before, after = _texture(old, rays), _texture(new, rotated(rays, -rotation))

    rows = (1 / (1 / depressions + distances[:, None]) - depressions[0]) / pixel
    own = np.broadcast_to(np.arange(len(depressions), dtype=np.float32), rows.shape)
    products = np.stack([after @ before.T, after**2 @ before.T**2], axis=-1)
    along = cv2.remap(products, rows.astype(np.float32), own.copy(), cv2.INTER_CUBIC)
    match, variance = along.sum(1).T
    return match / np.sqrt(tuning.GRAIN * np.abs(variance) + 1)


def _texture(picture: Picture, rays: Array) -> Array:
    """Changes along the road, at an even contrast. Lane lines, which say nothing, have none."""
    grey, scenery = picture.sampled(rays)
    slope = cv2.Sobel(grey, cv2.CV_32F, 0, 1) / 8 * cv2.erode(scenery, np.ones((3, 3), np.uint8))
    slope -= cv2.blur(slope, (1, 9)) * (slope != 0)
    return slope / np.sqrt(cv2.blur(slope**2, (9, 9)) + tuning.FAINT_TEXTURE**2)
