"""Synthetic camera faults and hard light, for the monitors' table and the image check's tests."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing.frame import NANO, ImageFault, ImageReport
from risk_tube_ros.sensing.image_check import ImageCheck
from risk_tube_ros.support.arrays import Array

Change = Callable[[Array], Array]
Speeds = Array | float | None
SIZE = 384, 160
DOWN, ACROSS = np.mgrid[0 : 1 : SIZE[1] * 1j, 0 : 1 : SIZE[0] * 1j][..., None]
NOISE = np.random.default_rng(0).normal(size=(13, *SIZE[::-1], 3))
BLOTS = cv2.resize(np.random.default_rng(1).normal(size=(4, 8)), SIZE, interpolation=2)[..., None]
MUD = [35, 55, 75]
REAL_CLIPS = "*/*.mp4", "clips/[ck]*", "kitti_tracking/image_02/*", "kitti_object/image_2"

FAULTS: dict[str, tuple[ImageFault, Change]] = {
    "black": (ImageFault.COVERED, lambda scene: scene * 0),
    "grey cloth": (ImageFault.COVERED, lambda scene: scene * 0 + 120),
    "red cloth": (ImageFault.COVERED, lambda _: (0.6 + 0.4 * spot(0.6)) * [40, 50, 170]),
    "mud": (ImageFault.COVERED, lambda scene: np.where(BLOTS < 0.6, MUD, scene)),
    "tape": (ImageFault.COVERED, lambda scene: scene * (ACROSS > 0.7)),
    "white": (ImageFault.DAZZLED, lambda scene: scene * 0 + 255),
    "overexposure": (ImageFault.DAZZLED, lambda scene: scene * 6.0),
    "sun": (ImageFault.DAZZLED, lambda scene: scene + 500 * spot(0.3, 0.4)),
    "haze": (ImageFault.FOGGED, lambda scene: scene * 0.3 + 140),
    "blur": (ImageFault.FOGGED, lambda scene: cv2.GaussianBlur(scene, (0, 0), 3)),
}
MILDER: dict[str, Change] = {  # near the check's limits, on either side
    "mud on 65% of the lens": lambda scene: np.where(np.quantile(BLOTS, 0.65) > BLOTS, MUD, scene),
    "overexposed 4 times": lambda scene: scene * 4.0,
    "overexposed 1.5 times": lambda scene: scene * 1.5,
    "light haze": lambda scene: scene * 0.6 + 80,
}
HARMLESS: dict[str, Change] = {
    "day": lambda scene: scene,
    "night": lambda scene: scene * 0.15,
    "headlights": lambda scene: scene * (0.05 + 0.7 * spot(0.25, 0.75)),
    "white sky": lambda scene: np.where(DOWN < 0.45, 255, scene),
    "tunnel's entrance": lambda scene: scene * np.where(spot(0.25) > 0.37, 0.05, 1),
    "tunnel's exit": lambda scene: scene * np.where(spot(0.25) > 0.37, 4, 0.2),
}


def real_clips(data: Path) -> list[Path]:
    """The videos and folders of pictures under $RISK_TUBE_DATA."""
    return [path for pattern in REAL_CLIPS for path in sorted(data.glob(pattern))]


def shrunk(picture: Array) -> Array:
    return cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA)


def spot(radius: float, down: float = 0.5) -> Array:
    return np.exp(-((ACROSS - 0.5) ** 2 + (DOWN - down) ** 2) / radius**2)


def filmed(scenes: Iterable[Array], noise: float = 2) -> list[Array]:
    """With a sensor's noise, in grey levels, and clipped to its range."""
    noisy = (scene + noise * NOISE[n % len(NOISE)] for n, scene in enumerate(scenes))
    return [each.round().clip(0, 255).astype(np.uint8) for each in noisy]


def stopping(scene: Array) -> tuple[list[Array], Array]:
    """Pictures and speeds at 10 Hz, of braking for 2 s and then waiting for 4 s."""
    left = np.maximum(2 - np.arange(60) / 10, 0)  # s until the stop, at 2 m/s^2
    zooms = (cv2.getRotationMatrix2D((192, 80), 0, 1.2 - time**2 / 20) for time in left)
    return [cv2.warpAffine(scene, zoom, SIZE) for zoom in zooms], 2 * left


def reports(pictures: Sequence[Array], speeds: Speeds = None, rate: int = 10) -> list[ImageReport]:
    """The image check's, on a stream. Without speeds there is no odometry."""
    check, each = ImageCheck(), np.broadcast_to(speeds, len(pictures))
    return [
        check.update(n * NANO // rate, picture.view, None if speed is None else Ego(speed=speed))
        for n, (picture, speed) in enumerate(zip(pictures, each, strict=True))
    ]


def faults(pictures: Sequence[Array], speeds: Speeds = None, rate: int = 10) -> list[ImageFault]:
    return [report.fault for report in reports(pictures, speeds, rate)]
