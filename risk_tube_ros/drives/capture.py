"""OpenCV's video reader, made to behave alike in all its versions."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from risk_tube_ros.support.arrays import Array

PATIENCE = 1000  # failed reads in a row that mean the end: OpenCV reports damage the same way


class Decoded(NamedTuple):
    seconds: float  # from the start of the stream
    pixels: Array  # (H, W, 3) BGR, upright
    lost: int  # frames so far that could not be decoded


def open_capture(path: Path) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # not the default in every version
    return capture


def decoded_frames(capture: cv2.VideoCapture) -> Iterator[Decoded]:
    """Every frame that can be decoded, also those after a damaged one."""
    lost = failures = 0
    while failures < PATIENCE:
        found, pixels = capture.read()
        if found:
            lost, failures = lost + failures, 0
            yield Decoded(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, pixels, lost)
        else:
            failures += 1
