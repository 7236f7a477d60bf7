"""JPEG, PNG and the like, within a limit on their size."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

MAX_PIXELS = 64 << 20
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"}
BRIGHT = 95  # the percentile that gives a picture's level; lamps and hot pixels lie above it
# The value that is shown as white, by that level. The upper half of each range is shown exactly.
WHITES = {1023: 1023, 2047: 4095, 4095: 4095, 8191: 16383, 16383: 16383, 32767: 65535}


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(
            f"an image of {width}x{height} is empty, "
            f"or over the limit of {MAX_PIXELS >> 20} megapixels: scale it down"
        )


def eight_bit(pixels: Array) -> Array:
    """16-bit pixels as 8-bit ones, whether their sensor fills 10, 12, 14 or all 16 bits.

    Nothing states that number, so it is read from the picture's bright parts. Between two numbers
    of bits the gain changes gradually, so that a scene on the boundary does not flicker.
    """
    if pixels.dtype == np.uint8:
        return pixels
    sample = np.atleast_3d(pixels)[::7, ::7, :3]  # an odd stride meets every colour of a mosaic
    white = np.interp(np.percentile(sample, BRIGHT), list(WHITES), list(WHITES.values()))
    return cv2.convertScaleAbs(pixels, alpha=255 / float(white))


def stored_pixels(data: Array, name: str) -> Array:
    """A picture file's pixels with their own type: (H, W), or (H, W, 3) BGR."""
    try:
        pixels = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError(f"{name} cannot be decoded: it is damaged, too large, or no JPEG or PNG")
    check_size(*pixels.shape[1::-1])
    return pixels


def as_bgr(pixels: Array, name: str) -> Array:
    """Stored pixels as (H, W, 3) BGR of 8 bits."""
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{name} holds {pixels.dtype} values: use pictures of 8 or 16 bits")
    pixels = eight_bit(pixels)
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def read_picture(path: Path) -> Array:
    return as_bgr(stored_pixels(np.fromfile(path, np.uint8), str(path)), str(path))


def scaled(picture: Array, width: int, height: int) -> Array:
    for size in scaling_steps(picture.shape[1::-1], (width, height)):
        picture = cv2.resize(picture, size)
    return picture


def scaling_steps(size: tuple[int, ...], target: tuple[int, int]) -> Iterator[tuple[int, ...]]:
    """Halving first avoids aliasing, at a fraction of the cost of a general area filter."""
    while (halved := tuple(n >> (n >= 2 * m) for n, m in zip(size, target, strict=True))) != size:
        yield (size := halved)
    yield target
