"""Image and CompressedImage messages as BGR arrays."""

from typing import Any

import cv2
import numpy as np
from rosbags.image.image import ENCODINGMAP, convert_color

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import check_size, decode_picture

ENCODINGS = {name: form for name, form in ENCODINGMAP.items() if not name.startswith("nv")}


def is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def decode_image(message: Any) -> Array:
    if is_compressed(message):
        return decode_picture(np.frombuffer(message.data, np.uint8), f"a {message.format!r} image")
    encoding = message.encoding.lower()
    width = message.width
    height = message.height
    step = message.step
    if encoding not in ENCODINGS:
        raise InputError(
            f"the image encoding {message.encoding!r} is not supported: "
            "publish bgr8, rgb8, bgra8, mono, Bayer, YUV 4:2:2, JPEG or PNG"
        )
    check_size(width, height)
    bits, _, _, channels = ENCODINGS[encoding]
    row = width * channels * bits // 8
    if step < row or len(message.data) < height * step:
        raise InputError(
            f"a {width}x{height} {encoding} image with step {step} has only {len(message.data)} "
            "bytes: check the camera driver"
        )
    # rosbags-image would ignore the padding at the end of each row.
    rows = np.frombuffer(message.data, np.uint8, height * step).reshape(height, step)[:, :row]
    if bits == 16:
        order = ">u2" if message.is_bigendian else "<u2"
        rows = np.ascontiguousarray(rows).view(order).astype("=u2")
    try:
        return np.asarray(convert_color(rows.reshape(height, width, channels), encoding, "bgr8"))
    except cv2.error:
        raise InputError(
            f"a {encoding} image cannot be {width}x{height}: check the camera driver"
        ) from None
