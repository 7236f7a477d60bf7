"""Extension boxes: a margin for each side, so that the box contains its object.

A small head gives two sets of margins, as shares of the box's size. The balanced set takes in most
of what detectors cut off, for little IoU. The other is scaled conformally, per class, until it
holds the whole object with a chosen probability.
"""

from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import model_validator

from risk_tube_ros.geometry.boxes import OUTWARD, UPPER, clip, sides
from risk_tube_ros.geometry.road_users import ONE_HOT, Kind
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import PACKAGE, Record, Stored
from risk_tube_ros.support.quantile import LowerTail

SHIPPED = PACKAGE / "models" / "extension" / "extension.json"
BOX_FEATURES = len(Kind) + 13
SCALE = 0.1  # of the head's outputs
FLOOR = 0.02  # added to margins before they are scaled, so that none stays at 0
LARGEST_SCALE = 5.0


def extended(boxes: Array, margins: Array, bounds: Array) -> Array:
    return clip(boxes + OUTWARD * margins * sides(boxes), bounds)


def box_features(
    boxes: Array, kinds: Array, scores: Array, bounds: Array, velocities: Array | None = None
) -> Array:
    """(N, BOX_FEATURES). `bounds` is the image as a box; `velocities` are in the ego frame."""
    place, size = boxes / bounds.take(UPPER, -1), sides(boxes)
    cut = (place - [0, 0, 1, 1]) * OUTWARD > -0.005
    motion = np.zeros(len(boxes)) if velocities is None else velocities
    numbers = columns(
        np.log(size[:, 1] / bounds[..., 2] * 20), np.log(size[:, 0] / size[:, 1]),
        place[:, 0] + place[:, 2] - 1, 2 * place[:, 3] - 1,
        4 * scores - 3, np.log(1.01 - scores) / 2,
        velocities is not None, np.arcsinh(np.abs(motion)) / 2, np.arcsinh(motion.imag) / 2,
    )  # fmt: skip
    return np.concatenate([ONE_HOT[kinds], numbers, cut], axis=1)


def pooled(features: Array, boxes: Array, bounds: Array) -> Array:
    """(N, channels): the mean of a detector's (channels, rows, columns) map over each box."""
    _, rows, width = features.shape
    cells = boxes / bounds[[2, 3, 2, 3]] * [width, rows, width, rows]

    def shares(low: Array, high: Array, count: int) -> Array:
        inside = np.diff(np.arange(count + 1).clip(low[:, None], high[:, None]))
        return (inside / (high - low + 1e-9)[:, None]).astype(np.float32)

    down, across = shares(cells[:, 1], cells[:, 3], rows), shares(cells[:, 0], cells[:, 2], width)
    weights = (down[:, :, None] * across[:, None]).reshape(len(boxes), rows * width)
    return weights @ features.reshape(len(features), -1).T


class Layer(Record):
    weight: list[list[float]]  # (inputs, outputs)
    bias: list[float]

    @cached_property
    def arrays(self) -> tuple[Array, Array]:
        return np.array(self.weight), np.array(self.bias)

    def __call__(self, inputs: Array) -> Array:
        return inputs @ self.arrays[0] + self.arrays[1]


class Extension(Stored):
    origin: str
    layers: list[Layer]
    appearance: Layer | None  # from pooled features to the first layer's outputs
    offsets: list[list[float]]  # (len(Kind), 4) added to the balanced margins
    scales: dict[str, LowerTail]  # negated, by class and for "all"

    @model_validator(mode="after")
    def _fits_together(self) -> "Extension":
        self.margins(np.zeros((1, BOX_FEATURES)), np.zeros(1, int), None, 0.9)
        self.margins(np.zeros((1, BOX_FEATURES)), np.full(1, len(Kind) - 1), None, None)
        return self

    @classmethod
    def named(cls, path: Path | None) -> "Extension":
        return cls.load(path or SHIPPED)

    def head(self, features: Array, appearance: Array | None) -> tuple[Array, Array]:
        """The (N, 4) balanced margins before their offsets, and the containing ones unscaled."""
        hidden = self.layers[0](features)
        if self.appearance and appearance is not None and appearance.size:
            if appearance.shape[1] != len(self.appearance.weight):
                raise InputError(
                    "the extension was fitted to another detector: run `risk-tube fit-extension`"
                )
            hidden += self.appearance(appearance)
        for layer in self.layers[1:]:
            hidden = layer(np.maximum(hidden, 0))
        margins = SCALE * np.logaddexp(hidden, 0)
        return margins[:, :4], margins[:, 4:] + FLOOR

    def margins(
        self, features: Array, kinds: Array, appearance: Array | None, containment: float | None
    ) -> Array:
        balanced, containing = self.head(features, appearance)
        if containment is None:
            return np.maximum(balanced + self._offsets[kinds], 0)
        return containing * np.array([self._scale(kind, containment) for kind in Kind])[kinds, None]

    @cached_property
    def _offsets(self) -> Array:
        return np.array(self.offsets)

    def _scale(self, kind: Kind, containment: float) -> float:
        tail = self.scales.get(kind.name.lower(), self.scales["all"])
        return float(np.clip(-tail.bound(containment), 0, LARGEST_SCALE))
