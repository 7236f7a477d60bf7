"""Pictures: one in every form that cameras send, and ones that pass for a working camera's."""

from dataclasses import replace

import cv2
import numpy as np

from risk_tube_ros.sensing import compose

# Smooth colours, which every form keeps, with a sharp bar, so that the camera is not fogged.
PICTURE = cv2.resize(np.random.default_rng(0).integers(90, 215, (3, 4, 3), np.uint8), (128, 96))
PICTURE[36:60] -= 85


def scenery(width, height, seed=0):
    """Sharp tiles of any colour. Each seed gives another picture."""
    tiles = np.random.default_rng(seed).integers(0, 240, (24, 48, 3), np.uint8)
    return cv2.resize(tiles, (width, height), interpolation=cv2.INTER_NEAREST)


def raw(pixels, encoding, padding=0):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=99)
    return replace(
        compose.image(0, PICTURE),
        height=len(pixels),
        width=pixels.shape[1],
        encoding=encoding,
        step=rows.shape[1],
        data=rows.ravel(),
    )


def bayer(pattern):
    mosaic = np.empty(PICTURE.shape[:2], np.uint8)
    for index, colour in enumerate(pattern):
        cells = np.s_[index // 2 :: 2, index % 2 :: 2]
        mosaic[cells] = PICTURE[cells][..., "bgr".index(colour)]
    return mosaic


COLOUR_FORMS = {
    "bgr8": PICTURE,
    "rgb8": PICTURE[..., ::-1],
    "bgra8": cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA),
    "rgb16": PICTURE[..., ::-1].astype(np.uint16) * 257,
    "yuv422": cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_UYVY),
    "yuv422_yuy2": cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_YUY2),
    **{f"bayer_{pattern}8": bayer(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}
