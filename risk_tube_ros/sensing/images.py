"""Image and CompressedImage messages as BGR arrays, or as depth in metres."""

import re
import struct
from typing import Any

import cv2
import numpy as np
from rosbags.image.image import ENCODINGMAP, convert_color

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import as_bgr, check_size, eight_bit, stored_pixels

# What cv_bridge calls an OpenCV image whose encoding it was not told.
GENERIC = {"8uc1": "mono8", "8uc3": "bgr8", "8uc4": "bgra8", "16uc3": "bgr16", "16uc4": "bgra16"}
# A plane of luma and one of interleaved chroma: the bytes for each pixel.
SEMI_PLANAR = {"nv12": 1.5, "nv21": 1.5, "nv24": 3.0}
DEPTH_TYPES = {"16uc1": "u2", "32fc1": "f4", "64fc1": "f8"}
DEPTH_HEADER = struct.Struct("<4x2f")  # of compressedDepth: depth = a / (value - b)
# image_transport's `format`: "<the image's encoding>; <codec> compressed <the stored encoding>"
FORMAT = re.compile(r"(\w+); *\w+ compressed *(\w*)")
FEWEST_LEVELS = 20  # a JPEG keeps the top 8 of 16 bits, which leaves 16 levels of a 12-bit image
REPUBLISH = (
    "turn it into raw images with `ros2 run image_transport republish` and that transport's plugin"
)


def is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def is_depth(message: Any) -> bool:
    """Whether the message says that it holds depth. mono16 counts as a picture."""
    described = _described(message).lower()
    return "compresseddepth" in described or described.partition(";")[0].strip() in DEPTH_TYPES


def raw_size(message: Any) -> tuple[int, int]:
    """The width and height of an Image's picture. Some drivers count chroma rows in `height`."""
    share = SEMI_PLANAR.get(message.encoding.lower(), 1)
    stacked = len(message.data) == message.height * message.step
    stacked &= message.step != share * message.width and message.height % share == 0
    return message.width, int(message.height / share) if stacked else message.height


def decode_image(message: Any) -> Array:
    """(H, W, 3) BGR of 8 bits."""
    if is_depth(message):
        raise InputError(
            f"a {_described(message)!r} image holds depth: use the camera's colour topic "
            "(a grey picture of 16 bits must be published as mono16)"
        )
    try:
        return _decompressed(message) if is_compressed(message) else _converted(message)
    except cv2.error:
        raise InputError(
            f"a {_described(message)!r} image cannot have that size: check the camera driver"
        ) from None


def decode_depth(message: Any) -> Array:
    """(H, W) float32 in m, NaN where unknown. Whole numbers, mono16 included, are in mm."""
    encoding = _described(message).lower().partition(";")[0].strip().replace("mono16", "16uc1")
    if is_compressed(message):
        values = _decompressed_depth(message, encoding)
    elif encoding in DEPTH_TYPES:
        values = _pixels(message, DEPTH_TYPES[encoding], 1)[..., 0]
    else:
        values = None
    if values is None or values.ndim != 2 or values.dtype == np.uint8:
        raise InputError(f"a {_described(message)!r} image holds no depth: publish 16UC1 or 32FC1")
    with np.errstate(over="ignore", invalid="ignore"):
        metres = values.astype(np.float32) / np.float32(1000 if values.dtype.kind == "u" else 1)
    return np.where(np.isfinite(metres) & (metres > 0), metres, np.float32("nan"))


def _described(message: Any) -> str:
    return message.format if is_compressed(message) else message.encoding


def _converted(message: Any) -> Array:
    encoding = message.encoding.lower()
    encoding = GENERIC.get(encoding, encoding)
    if encoding in SEMI_PLANAR:
        return _from_planes(message, encoding)
    if encoding not in ENCODINGMAP:
        raise InputError(
            f"the image encoding {message.encoding!r} is not supported: "
            "publish bgr8, rgb8, bgra8, mono, Bayer, YUV 4:2:2, nv12, JPEG or PNG"
        )
    bits, _, _, channels = ENCODINGMAP[encoding]
    return _to_bgr(_pixels(message, f"u{bits // 8}", channels), encoding)


def _to_bgr(pixels: Array, encoding: str) -> Array:
    return np.asarray(convert_color(eight_bit(pixels), encoding.replace("16", "8"), "bgr8"))


def _pixels(message: Any, number: str, channels: int) -> Array:
    """(H, W, channels) in this machine's byte order."""
    check_size(message.width, message.height)
    stored = np.dtype(number).newbyteorder(">" if message.is_bigendian else "<")
    rows = _rows(message, message.height, message.step, message.width * channels * stored.itemsize)
    if stored.itemsize > 1:
        rows = np.ascontiguousarray(rows).view(stored).astype(number, copy=False)
    return rows.reshape(message.height, message.width, channels)


def _rows(message: Any, count: int, step: int, length: int, offset: int = 0) -> Array:
    """(count, length) bytes, without the padding at the end of each row."""
    if step < length or len(message.data) < offset + count * step:
        raise InputError(
            f"a {message.width}x{message.height} {message.encoding} image with step {message.step} "
            f"has only {len(message.data)} bytes: check the camera driver"
        )
    return np.frombuffer(message.data, np.uint8, count * step, offset).reshape(-1, step)[:, :length]


def _from_planes(message: Any, encoding: str) -> Array:
    (width, height), step = raw_size(message), message.step
    check_size(width, height)
    if len(message.data) == height * step and step == SEMI_PLANAR[encoding] * width:
        step = width  # the driver divided all the bytes by the height
    luma = _rows(message, height, step, width)
    if encoding == "nv24":
        full = _rows(message, height, 2 * step, 2 * width, height * step)
        chroma = full.reshape(height, width, 2)[::2, ::2].reshape((height + 1) // 2, -1)
    else:
        chroma = _rows(message, height // 2, step, width, height * step)
    if width % 2 or height % 2:
        raise InputError(f"a {encoding} image cannot be {width}x{height}: check the camera driver")
    order = cv2.COLOR_YUV2BGR_NV21 if encoding == "nv21" else cv2.COLOR_YUV2BGR_NV12
    return cv2.cvtColor(np.vstack([luma, chroma]), order)


def _stored(message: Any, offset: int = 0) -> Array:
    name = f"a {message.format!r} image"
    try:
        return stored_pixels(np.frombuffer(message.data, np.uint8)[offset:], name)
    except InputError:
        if re.search(r"jpe?g|png|tif|depth$|^$", message.format.lower().strip()):
            raise
        raise InputError(f"{name} is in a format that is not supported: {REPUBLISH}") from None


def _decompressed(message: Any) -> Array:
    pixels, name = _stored(message), f"a {message.format!r} image"
    parts = FORMAT.match(message.format.lower())
    source, stored = (parts[1], parts[2] or parts[1]) if parts else ("", "")
    if source.endswith("16") and pixels.dtype == np.uint8:
        if pixels.max() < FEWEST_LEVELS:
            raise InputError(
                f"{name} is black: uncover the camera, or compress its images as PNG, "
                "since JPEG drops the bits that a 10- or 12-bit camera fills"
            )
        pixels = pixels.astype(np.uint16) * 257
    picture = as_bgr(pixels, name)
    if stored.startswith("bayer") and stored in ENCODINGMAP and pixels.ndim == 2:
        return _to_bgr(picture[..., 0], stored)
    return _to_bgr(picture, "rgb8") if stored.startswith("rgb") else picture


def _decompressed_depth(message: Any, encoding: str) -> Array:
    if "compresseddepth" not in message.format.lower():
        return _stored(message)
    values = _stored(message, DEPTH_HEADER.size)
    if encoding != "32fc1":
        return values
    a, b = DEPTH_HEADER.unpack_from(message.data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, a / (values.astype(np.float32) - b), 0)
