"""OpenCV's drawing, with RGB colours and complex points, on BGR pictures."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from risk_tube_ros.drawing.palette import BACKGROUND, Colour
from risk_tube_ros.support.arrays import Array, columns

FONT, FONT_SCALE, LINE_HEIGHT = cv2.FONT_HERSHEY_SIMPLEX, 0.48, 18
FILLED = -1


def _pixels(points: Array) -> Array:
    return columns(points.real, points.imag).clip(-1e4, 1e4).round().astype(np.int32)


def polygon(picture: Array, points: Array, colour: Colour, thickness: int = FILLED) -> None:
    if thickness == FILLED:
        cv2.fillPoly(picture, [_pixels(points)], colour[::-1], cv2.LINE_AA)
    else:
        cv2.polylines(picture, [_pixels(points)], True, colour[::-1], thickness, cv2.LINE_AA)


def rectangle(
    picture: Array, box: Array | tuple[float, ...], colour: Colour, thickness: int = FILLED
) -> None:
    x1, y1, x2, y2 = map(round, box)
    cv2.rectangle(picture, (x1, y1), (x2, y2), colour[::-1], thickness)


def text_width(words: str) -> int:
    return int(cv2.getTextSize(words, FONT, FONT_SCALE, 1)[0][0]) + 6


def shortened(words: str, width: float) -> str:
    while text_width(words) > width and len(words) > 4:
        words = words[: int(len(words) * 0.95) - 3] + "..."
    return words


def caption(
    picture: Array, words: str, x: float, top: float, colour: Colour, backdrop: Colour = BACKGROUND
) -> None:
    rectangle(picture, (x, top, x + text_width(words), top + LINE_HEIGHT), backdrop)
    origin = round(x) + 3, round(top) + LINE_HEIGHT - 5
    cv2.putText(picture, words, origin, FONT, FONT_SCALE, colour[::-1], 1, cv2.LINE_AA)


@contextmanager
def translucent(picture: Array, opacity: float) -> Iterator[Array]:
    layer = picture.copy()
    yield layer
    cv2.addWeighted(layer, opacity, picture, 1 - opacity, 0, picture)


def ribbon(line: Array, width: float) -> Array:
    """The outline of a band along a line."""
    side = 1j * np.exp(1j * np.angle(np.gradient(line))) * width / 2
    return np.concatenate([line + side, (line - side)[::-1]])
