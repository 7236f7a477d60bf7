"""Videos and folders of images: pictures, and nothing else."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import cv2

from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.sensing.assembler import camera_for
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import SUFFIXES, check_size, read_picture

FOLDER_FPS = 10.0
MISSING_FRAMES = 0.05  # the share by which a video may fall short of its header's count


def pictures_in(folder: Path) -> list[Path]:
    """In the order of their numbers: 2.jpg comes before 10.jpg."""
    paths = (p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != ".")
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(24), p.name.lower()))


def picture_frame(stamp: float, read: Callable[[], Array], settings: DriveSettings) -> Frame:
    """A frame that says so if its picture cannot be read."""
    try:
        pixels = read()
    except InputError as error:
        return Frame(round(stamp * NANO), None, None, fault=str(error))
    camera = camera_for(None, (pixels.shape[1], pixels.shape[0]), settings)
    return Frame(round(stamp * NANO), camera, None, image=lambda: pixels)


def read_folder(folder: Path, settings: DriveSettings) -> Drive:
    paths, fps = pictures_in(folder), settings.fps or FOLDER_FPS

    def frames() -> Iterator[Frame]:
        for index, path in enumerate(paths):
            yield picture_frame(index / fps, partial(read_picture, path), settings)

    return Drive(folder.name, len(paths), frames)


def read_video(path: Path, settings: DriveSettings) -> Drive:
    probe = _open(path)
    length = int(probe.get(cv2.CAP_PROP_FRAME_COUNT))
    fps = probe.get(cv2.CAP_PROP_FPS) or FOLDER_FPS
    size = int(probe.get(cv2.CAP_PROP_FRAME_WIDTH)), int(probe.get(cv2.CAP_PROP_FRAME_HEIGHT))
    if not probe.grab():
        raise InputError(
            f"{path} is no bag, video, folder of images, KITTI or MCR sequence, or it is damaged"
        )
    check_size(*size)

    def frames() -> Iterator[Frame]:
        video, stamp = _open(path), -1.0
        for index in count():
            found, pixels = video.read()
            if not found:
                break
            own = video.get(cv2.CAP_PROP_POS_MSEC) / 1000  # phones vary their rate
            own = own if own > stamp else stamp + 1 / fps
            stamp = index / settings.fps if settings.fps else own
            yield picture_frame(stamp, pixels.view, settings)
        if max(index, stamp * fps * (not settings.fps)) + 2 < length * (1 - MISSING_FRAMES):
            raise InputError(
                f"{path} breaks off after {index} of {length} frames: "
                "repair it with `ffmpeg -i IN -c copy OUT`"
            )

    return Drive(path.stem, length if length > 0 else None, frames)


def _open(path: Path) -> cv2.VideoCapture:
    return cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
