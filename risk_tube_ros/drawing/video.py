"""A video file from stamped pictures."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.containers import declared_size
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import replacing

CODECS = {".webm": "VP90", ".mp4": "mp4v", ".avi": "MJPG", ".mkv": "mp4v"}
SAMPLED = 8  # pictures whose stamps give the frame rate


@contextmanager
def video_file(path: Path) -> Iterator[Callable[[float, Array], None]]:
    """Yield a function that takes a stamp and a picture. The file appears when all is written."""
    if path.suffix.lower() not in CODECS:
        raise InputError(f"cannot write {path}: end its name in one of {', '.join(CODECS)}")
    with replacing(path) as scratch:
        video = _Video(scratch)
        try:
            yield video.add
        finally:
            video.close()
        if not _is_complete(scratch, video.count):  # OpenCV reports no write errors
            raise InputError(f"{path} could not be written whole: check the free space on its disk")


def _is_complete(path: Path, frames: int) -> bool:
    """Whether the file was finished, and holds that many frames. Its header's count is no proof."""
    if not path.exists() or declared_size(path) != path.stat().st_size:
        return False
    packets = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])  # undecoded
    return sum(iter(packets.grab, False)) == frames > 0


class _Video:
    def __init__(self, path: Path) -> None:
        self.count = 0
        self._path = path
        self._held: list[tuple[float, Array]] = []
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)

    def add(self, stamp: float, picture: Array) -> None:
        self._held.append((stamp, picture))
        self.count += 1
        if self.count >= SAMPLED:
            self._flush()

    def close(self) -> None:
        if self._held:
            self._flush()
        if self._writer:
            self._writer.release()

    def _flush(self) -> None:
        if self._writer is None:
            span, self._size = self._held[-1][0] - self._held[0][0], self._held[0][1].shape[1::-1]
            rate = min(max((len(self._held) - 1) / span, 1), 120) if span > 0 else 10
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            with _silenced():  # OpenCV calls WebM's codec tag unsupported, and then writes it
                self._writer = cv2.VideoWriter(str(self._path), codec, round(rate, 2), self._size)
        for _, picture in self._held:
            self._writer.write(cv2.resize(picture, self._size))
        self._held.clear()


@contextmanager
def _silenced() -> Iterator[None]:
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
