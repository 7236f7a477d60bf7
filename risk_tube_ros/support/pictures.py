"""JPEG, PNG and the like, within a limit on their size."""

from pathlib import Path

import cv2
import numpy as np

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

MAX_PIXELS = 64 << 20
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"}


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(
            f"an image of {width}x{height} is empty, "
            f"or over the limit of {MAX_PIXELS >> 20} megapixels: scale it down"
        )


def decode_picture(data: Array, name: str) -> Array:
    try:
        picture = cv2.imdecode(data, cv2.IMREAD_COLOR)
    except cv2.error:
        picture = None
    if picture is None:
        raise InputError(f"{name} cannot be decoded: it is damaged, too large, or no JPEG or PNG")
    check_size(*picture.shape[1::-1])
    return picture


def read_picture(path: Path) -> Array:
    return decode_picture(np.fromfile(path, np.uint8), str(path))


def scaled(picture: Array, width: int, height: int) -> Array:
    """Halving first avoids aliasing, at a fraction of the cost of a general area filter."""
    while True:
        rows, columns = picture.shape[:2]
        halved = columns >> (columns >= 2 * width), rows >> (rows >= 2 * height)
        if halved == (columns, rows):
            return cv2.resize(picture, (width, height))
        picture = cv2.resize(picture, halved)
