"""Videos and folders of images: pictures, and nothing else."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from mimetypes import guess_type
from pathlib import Path

import cv2

from risk_tube_ros.drives import h264
from risk_tube_ros.drives.capture import decoded_frames, open_capture
from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.drives.name_stamps import stamps_in
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.sensing.camera_info import camera_for
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.containers import declared_size, ends_in_zeros
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import files_in
from risk_tube_ros.support.pictures import SUFFIXES, check_size, read_picture

VIDEOS = {
    ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg",
    ".wmv", ".asf", ".flv", ".3gp", ".ogv", ".h264", ".264", ".h265", ".hevc", ".mjpeg", ".mjpg",
}  # fmt: skip
FOLDER_FPS = 10.0
STREAM_FPS = 25.0  # what FFmpeg reports for a stream that states no rate
FASTEST_FPS = 250.0  # a higher rate in a stream's header is its clock's
MISSING_FRAMES = 0.05  # the share by which a video may fall short of its header's count
BARE_STREAM = re.compile(rb"\x00{2,3}\x01[\x00-\x7f]|\xff\xd8")  # H.264, H.265 or JPEGs in a row
HEADER_BYTES = 1 << 20
GUESSED_RATE = "{:g} frames a second were assumed: give the true rate with --fps"


def pictures_in(folder: Path) -> list[Path]:
    return files_in(folder, SUFFIXES)


def read_folder(folder: Path, settings: DriveSettings) -> Drive:
    paths, notes = pictures_in(folder), set[str]()
    if stamps := stamps_in([path.stem for path in paths]):
        stamps, paths = sorted(stamps), [p for _, p in sorted(zip(stamps, paths, strict=True))]
    elif not settings.fps:
        notes.add(GUESSED_RATE.format(FOLDER_FPS))
    if settings.fps or not stamps:
        stamps = [round(i / (settings.fps or FOLDER_FPS) * NANO) for i in range(len(paths))]
    others = (path for path in folder.iterdir() if path.suffix.lower() not in SUFFIXES)
    if unread := sum((guess_type(path)[0] or "").startswith("image/") for path in others):
        notes.add(f"{unread} images in other formats were left out: convert them to JPEG or PNG")

    def frames() -> Iterator[Frame]:
        faults = 0
        for stamp, path in zip(stamps, paths, strict=True):
            frame = _frame(stamp, partial(read_picture, path), settings)
            faults += bool(frame.fault)
            yield frame
        if faults:
            notes.add(f"{faults} of {len(paths)} images could not be read")

    return Drive(folder.name, len(paths), frames, notes=notes)


def read_video(path: Path, settings: DriveSettings) -> Drive:
    probe, notes = open_capture(path), set[str]()
    length = max(int(probe.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
    own_fps = probe.get(cv2.CAP_PROP_FPS) or FOLDER_FPS
    size = int(probe.get(cv2.CAP_PROP_FRAME_WIDTH)), int(probe.get(cv2.CAP_PROP_FRAME_HEIGHT))
    if probe.isOpened():
        check_size(*size)
    if not next(decoded_frames(probe), None):
        raise _undecodable(path, probe)
    with path.open("rb") as file:
        head = file.read(HEADER_BYTES)
    fps = settings.fps or (_stream_rate(head, own_fps, notes) if BARE_STREAM.match(head) else None)

    def frames() -> Iterator[Frame]:
        stamp, count, lost, unstamped = -1 / own_fps, 0, 0, 0
        for own, pixels, lost in decoded_frames(open_capture(path)):
            unstamped += own <= stamp
            stamp = own if own > stamp else stamp + 1 / own_fps  # phones vary their rate
            seconds = (count + lost) / fps if fps else stamp
            count += 1
            yield _frame(round(seconds * NANO), pixels.view, settings)
        if not fps and unstamped > count / 2:
            notes.add(GUESSED_RATE.format(own_fps))
        if lost:
            notes.add(f"{lost} frames could not be decoded")
        covered = max(count + lost, stamp * own_fps)
        _check_end(path, count, length, covered + 2 < length * (1 - MISSING_FRAMES), notes)

    return Drive(path.stem, length or None, frames, notes=notes)


def _frame(stamp: int, read: Callable[[], Array], settings: DriveSettings) -> Frame:
    """A frame that says so if its picture cannot be read."""
    try:
        pixels = read()
    except InputError as error:
        return Frame(stamp, None, None, fault=str(error))
    camera = camera_for(None, (pixels.shape[1], pixels.shape[0]), settings)
    return Frame(stamp, camera, None, image=lambda: pixels)


def _undecodable(path: Path, probe: cv2.VideoCapture) -> InputError:
    if probe.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"AV01"):
        return InputError(
            f"{path} is AV1, which OpenCV {cv2.__version__} could not decode: install "
            "'opencv-python-headless>=5.1', or convert it with `ffmpeg -i IN -c:v libx264 OUT.mp4`"
        )
    return InputError(
        f"{path} is no bag, video, folder of images, KITTI or MCR sequence, or it is damaged"
    )


def _stream_rate(head: bytes, reported: float, notes: set[str]) -> float:
    """The rate of a stream without a container, whose frames have no stamps."""
    stated = h264.frame_rate(head) or (reported if reported != STREAM_FPS else 0)
    if 0 < stated <= FASTEST_FPS:
        return stated
    notes.add(GUESSED_RATE.format(STREAM_FPS))
    return STREAM_FPS


def _check_end(path: Path, count: int, length: int, short: bool, notes: set[str]) -> None:
    """A header's count includes trimmed frames, so a `short` video may still be a whole file."""
    declared = declared_size(path)
    whole = declared is not None and declared <= path.stat().st_size
    if short and (not whole or ends_in_zeros(path)):
        raise InputError(
            f"{path} breaks off after {count} of {length} frames: "
            "repair it with `ffmpeg -i IN -c copy OUT`"
        )
    if short:
        notes.add(f"the video shows {count} of the {length} frames that its header counts")
    elif declared and not whole:
        notes.add(f"the file is cut short after {count} frames")
