"""How an image is laid into a network's input, and how boxes get from one to the other."""

from dataclasses import dataclass
from itertools import pairwise
from math import sqrt

import numpy as np

from risk_tube_ros.detection import tuning
from risk_tube_ros.support.arrays import Array, clamp
from risk_tube_ros.support.pictures import scaled

GRID = 32  # pixels; backbones halve the image five times
GREY = 114  # YOLO's padding
CAMERA_INPUT = "camera_image"  # of a graph that frames the image itself

Size = tuple[int, int]  # width and height


@dataclass(frozen=True)
class Framing:
    """Each axis is a (2, K) table: pixels of the image, and where they lie in the input."""

    size: Size  # the input's
    across: Array
    down: Array
    scale: float  # the input's pixels for each of the image's, in the part that shows the road

    @classmethod
    def letterboxed(cls, image: Size, size: Size, centred: bool = True) -> "Framing":
        factor = min(np.divide(size, image))
        inner = np.maximum(np.multiply(image, factor).round().astype(int), 1)
        starts = (size - inner) // 2 * centred
        across, down = (
            np.array([[0, image[axis]], [starts[axis], starts[axis] + inner[axis]]])
            for axis in (0, 1)
        )
        return cls(size, across, down, float(inner[1] / image[1]))

    @classmethod
    def top_left(cls, image: Size, size: Size) -> "Framing":
        return cls.letterboxed(image, size, centred=False)

    @classmethod
    def stretched(cls, image: Size, size: Size) -> "Framing":
        """Fills the input. The coarser axis decides how small an object can be seen."""
        across, down = (np.array([[0, image[axis]], [0, size[axis]]]) for axis in (0, 1))
        return cls(size, across, down, float(min(np.divide(size, image))))

    @classmethod
    def squeezed(cls, image: Size, pixels: int, sky: float, size: Size | None = None) -> "Framing":
        """About `pixels` in all, of which the top share `sky` of the image gets few.

        Whatever reaches that high is near and large, and needs no detail. A crop would save
        little more, and would cut off the heights that ranges are estimated from.
        """
        width, height = image
        most = tuning.MAX_ENLARGEMENT**2 * width * height
        sky = clamp(
            (1 - pixels / most) / (1 - tuning.SKY_SCALE), 0, sky
        )  # a small image fits as it is
        shrunk = 1 - sky * (1 - tuning.SKY_SCALE)
        if size is None:
            cells = min(pixels, most) / GRID**2
            rows = max(round(sqrt(cells * height * shrunk / width)), tuning.FEWEST_ROWS)
            size = max(round(cells / rows), 2) * GRID, rows * GRID
        kink = round(sky * height), round(sky * tuning.SKY_SCALE / shrunk * size[1])
        down = np.array([(0, 0), *[kink] * all(kink), (height, size[1])]).T
        road, laid = down[:, -1] - down[:, -2]
        return cls(size, np.array([[0, width], [0, size[0]]]), down, float(laid / road))

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for framings that are."""
        return self.size, self.across.tobytes(), self.down.tobytes()

    def lay_out(self, image: Array) -> Array:
        canvas = np.full((*self.size[::-1], 3), GREY, np.uint8)
        left, right = self.across[1]
        for (first, top), (last, bottom) in pairwise(self.down.T):
            canvas[top:bottom, left:right] = scaled(image[first:last], right - left, bottom - top)
        return canvas

    def to_image(self, boxes: Array) -> Array:
        """Clipped to the image."""
        return _mapped(boxes, self.across[::-1], self.down[::-1])

    def to_input(self, boxes: Array) -> Array:
        return _mapped(boxes, self.across, self.down)


def _mapped(boxes: Array, across: Array, down: Array) -> Array:
    mapped = np.empty(boxes.shape)
    mapped[:, 0::2] = np.interp(boxes[:, 0::2], *across)
    mapped[:, 1::2] = np.interp(boxes[:, 1::2], *down)
    return mapped
