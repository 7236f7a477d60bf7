"""The camera's model from a CameraInfo, as far as it can belong to the images."""

from dataclasses import replace
from functools import lru_cache
from math import atan2, degrees, isfinite
from typing import Any

import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.mounting import SETTINGS, Mounting
from risk_tube_ros.sensing.network_pixels import network_pixels
from risk_tube_ros.settings import InputSettings

FOVS = 2.0, 175.0  # degrees; a pinhole's focal length beyond them is a mistake
OFF_CENTRE = 0.15  # of the image; a principal point so far off both ways is for another size
SAME_SHAPE = 0.02  # by which the aspect ratios of a calibration and its images may differ
FISHEYES = "equidistant", "fisheye", "kannala_brandt"
PINHOLES = "", "plumb_bob", "rational_polynomial", "radtan", "brown_conrady"


def camera_of(message: Any, rectified: bool, fov: float | None) -> Camera | None:
    """None without a size. Without a usable model, `fov` stands in."""
    k, d, p = (getattr(message, name if hasattr(message, name) else name.upper()) for name in "kdp")
    roi = message.roi
    width, height = roi.width or message.width, roi.height or message.height
    if not width or not height:
        return None
    fx, cx, fy, cy = map(float, (p[0], p[2], p[5], p[6]) if rectified else (k[0], k[2], k[4], k[5]))
    model = message.distortion_model.lower()
    distortion = () if rectified or not any(d) else _coefficients(d, model)
    usable = distortion is not None and all(map(isfinite, (fx, fy, cx, cy, *distortion)))
    usable &= 0 < fx / 4 < fy < fx * 4 and 0 < cx < message.width and 0 < cy < message.height
    if usable and _fits(message, fx, cx, cy):
        lens = distortion or (), bool(distortion) and model in FISHEYES
        camera = Camera(width, height, fx, fy, cx - roi.x_offset, cy - roi.y_offset, *lens)
    else:
        camera = Camera.from_fov(width, height, fov)
    return camera.resized(
        max(width // (message.binning_x or 1), 1), max(height // (message.binning_y or 1), 1)
    )


@lru_cache(8)  # the same Camera object each frame keeps what it has worked out
def camera_for(
    known: Camera | None,
    size: tuple[int, int] | None,
    settings: InputSettings,
    mounting: Mounting | None = None,
) -> Camera | None:
    """The mounted camera that takes images of this size."""
    if known and size:
        camera = _scaled(known, size, settings)
    elif size:
        camera = Camera.from_fov(*size, settings.fov)
    elif known:
        camera = known
    else:
        return None
    if network := network_pixels(camera, settings):
        camera = replace(camera, cropped=network.cropped)
    unset = (
        name
        for name, key in zip(Mounting._fields, SETTINGS, strict=True)
        if getattr(settings, key) is None
    )
    return replace(camera.mounted(settings, mounting), guessed=() if mounting else tuple(unset))


def _fits(message: Any, fx: float, cx: float, cy: float) -> bool:
    """Whether these can be of an image of the message's size."""
    offsets = cx / message.width - 0.5, cy / message.height - 0.5
    centred = min(offsets) < OFF_CENTRE and max(offsets) > -OFF_CENTRE
    return centred and FOVS[0] < 2 * degrees(atan2(message.width / 2, fx)) < FOVS[1]


def _coefficients(given: Any, model: str) -> tuple[float, ...] | None:
    """As many as OpenCV takes, whatever zeros pad them. None for a model that it lacks."""
    values = np.trim_zeros(np.array(given, float), "b").tolist()
    counts = (4,) if model in FISHEYES else (5, 8, 12, 14) if model in PINHOLES else ()
    count = next((each for each in counts if each >= len(values)), None)
    return (*values, *[0.0] * (count - len(values))) if count else None


def _scaled(known: Camera, size: tuple[int, int], settings: InputSettings) -> Camera:
    """Images of another shape are stretched if the settings give their size.

    Otherwise nothing says how they were made. Most drivers scale and crop, which is assumed.
    """
    x, y = size[0] / known.width, size[1] / known.height
    if abs(x / y - 1) < SAME_SHAPE or settings.image_size:
        return known.resized(*size)
    if settings.fov:
        return Camera.from_fov(*size, settings.fov)
    whole = known.resized(round(known.width * max(x, y)), round(known.height * max(x, y)))
    cx, cy = whole.cx - (whole.width - size[0]) / 2, whole.cy - (whole.height - size[1]) / 2
    return replace(whole, width=size[0], height=size[1], cx=cx, cy=cy, assumed=True)
