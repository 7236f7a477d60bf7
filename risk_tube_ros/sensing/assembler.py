"""Pairs the messages of several topics into frames, by stamp. Nodes and bags share it."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.convert import camera_of, path_of, report_of, stamp_of
from risk_tube_ros.sensing.frame import Detections, Frame, ImageReport, Plan
from risk_tube_ros.sensing.history import History
from risk_tube_ros.sensing.image_check import ImageCheck, merged
from risk_tube_ros.sensing.images import decode_image, is_compressed
from risk_tube_ros.sensing.odometry import Odometry
from risk_tube_ros.settings import InputSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

IMAGE_BYTES = 256 << 20  # kept while their detections are on the way
REPORTS = 256


class Assembler:
    def __init__(self, settings: InputSettings, checks_images: bool = True) -> None:
        self.settings = settings
        self.odometry = Odometry()
        self.wants_images = False  # frames wait for theirs
        self._cameras: History[Camera | None] = History(64)
        self._images: History[Any] = History(1)
        self._plans: History[Plan | None] = History(32)
        self._check = ImageCheck() if checks_images else None
        self._own_reports: History[ImageReport] = History(REPORTS)
        self._reports: History[ImageReport] = History(REPORTS)  # the detector's
        self._measured: tuple[int, tuple[int, int]] | None = None
        self._started = False

    def add_camera_info(self, message: Any) -> None:
        camera = camera_of(message, self.settings.rectified, self.settings.fov)
        self._cameras.add(stamp_of(message), camera)

    def add_image(self, message: Any) -> None:
        stamp = stamp_of(message)
        if self._check:
            with suppress(InputError):  # the detector reports images that cannot be decoded
                decode = partial(self._decoded, stamp, message)
                self._own_reports.add(stamp, self._check.update(stamp, decode, self.ego(stamp)))
        self._images.length = min(max(IMAGE_BYTES // (len(message.data) + 1), 2), 64)
        self._images.add(stamp, message)

    def add_report(self, message: Any) -> None:
        self._reports.add(stamp_of(message), report_of(message))

    def add_plan(self, message: Any) -> None:
        """A plan counts if it is in the odometry's frame, or in the vehicle's."""
        (points, times), stamp = path_of(message), stamp_of(message)
        frame_id, odometry = message.header.frame_id, self.odometry
        usable = len(points) > 1 and np.isfinite(points).all()
        if frame_id == odometry.child_frame_id and (ego := odometry.at(stamp)):
            points = ego.to_world(points)
        elif odometry.frame_id and frame_id != odometry.frame_id:
            usable = False
        self._plans.add(stamp, Plan(points, times, self.settings.camera_x) if usable else None)

    def expects_more(self, stamp: int) -> bool:
        """Whether the frame at `stamp` would gain from waiting."""
        if not self._started:
            return True
        image_due = self.wants_images and self._images.is_due(stamp)
        others = self._reports, self._plans, self.odometry
        return image_due or any(each.is_due(stamp) for each in others)

    def frame(self, stamp: int, detections: Detections | None = None) -> Frame:
        self._started = True
        self._images.forget_before(stamp)
        image, plan = self._images.at(stamp), self._plans.at(stamp)
        decode = cache(partial(decode_image, image[1])) if image else None
        size = self._image_size(stamp, image[1], decode) if image else None
        camera, own = self._camera(stamp, size), decode if image and image[0] == stamp else None
        vehicle = self.ego(stamp), plan[1] if plan else None
        frame_id, age = self.odometry.child_frame_id, self.odometry.lead(stamp)
        report = self._report(stamp)
        return Frame(stamp, camera, detections, *vehicle, own, frame_id, report=report, age=age)

    def ego(self, stamp: int) -> Ego | None:
        base = self.odometry.at(stamp)
        return base and replace(
            base, position=base.position + self.settings.camera_x * base.heading
        )

    def _report(self, stamp: int) -> ImageReport:
        given, own = _recent(self._reports, stamp), _recent(self._own_reports, stamp)
        return merged(given or own, own) if own else given or ImageReport()

    def _decoded(self, stamp: int, message: Any) -> Array:
        image = decode_image(message)
        self._measured = stamp, (image.shape[1], image.shape[0])
        return image

    def _image_size(self, stamp: int, message: Any, decode: Any) -> tuple[int, int] | None:
        if not is_compressed(message):
            return (message.width, message.height) if message.width and message.height else None
        if (
            self.wants_images
            or not self._measured
            or abs(stamp - self._measured[0]) > tuning.MEASURING
        ):
            with suppress(InputError):
                self._measured = stamp, decode().shape[1::-1]
        return self._measured[1] if self._measured else None

    def _camera(self, stamp: int, size: tuple[int, int] | None) -> Camera | None:
        entry, size = self._cameras.at(stamp), self.settings.image_size or size
        return camera_for(entry[1] if entry else None, size, self.settings)


def _recent(reports: History[ImageReport], stamp: int) -> ImageReport | None:
    entry = reports.at(stamp)
    return entry[1] if entry and abs(stamp - entry[0]) <= tuning.OLD_REPORT else None


@lru_cache(8)  # the same Camera object each frame keeps what it has worked out
def camera_for(
    known: Camera | None, size: tuple[int, int] | None, settings: InputSettings
) -> Camera | None:
    """The mounted camera that takes images of this size."""
    if known is None:
        return Camera.from_fov(*size, settings.fov).mounted(settings) if size else None
    return (known.resized(*size) if size else known).mounted(settings)
