"""Pairs the messages of several topics into frames, by stamp. Nodes and bags share it."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.convert import camera_of, path_of, stamp_of
from risk_tube_ros.sensing.frame import Detections, Frame, Plan
from risk_tube_ros.sensing.history import History
from risk_tube_ros.sensing.images import decode_image, is_compressed
from risk_tube_ros.sensing.odometry import Odometry
from risk_tube_ros.settings import InputSettings
from risk_tube_ros.support.errors import InputError

IMAGE_BYTES = 256 << 20  # kept while their detections are on the way


class Assembler:
    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self.odometry = Odometry()
        self.wants_images = False  # frames wait for theirs
        self._cameras: History[Camera | None] = History(64)
        self._images: History[Any] = History(1)
        self._plans: History[Plan | None] = History(32)
        self._measured: tuple[int, tuple[int, int]] | None = None
        self._started = False

    def add_camera_info(self, message: Any) -> None:
        camera = camera_of(message, self.settings.rectified, self.settings.fov)
        self._cameras.add(stamp_of(message), camera)

    def add_image(self, message: Any) -> None:
        self._images.length = min(max(IMAGE_BYTES // (len(message.data) + 1), 2), 64)
        self._images.add(stamp_of(message), message)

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
        return image_due or self._plans.is_due(stamp) or self.odometry.is_due(stamp)

    def frame(self, stamp: int, detections: Detections | None = None) -> Frame:
        self._started = True
        self._images.forget_before(stamp)
        image, plan = self._images.at(stamp), self._plans.at(stamp)
        decode = cache(partial(decode_image, image[1])) if image else None
        size = self._image_size(stamp, image[1], decode) if image else None
        camera, own = self._camera(stamp, size), decode if image and image[0] == stamp else None
        vehicle = self.ego(stamp), plan[1] if plan else None
        frame_id, age = self.odometry.child_frame_id, self.odometry.lead(stamp)
        return Frame(stamp, camera, detections, *vehicle, own, frame_id, age=age)

    def ego(self, stamp: int) -> Ego | None:
        base = self.odometry.at(stamp)
        return base and replace(
            base, position=base.position + self.settings.camera_x * base.heading
        )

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


@lru_cache(8)  # the same Camera object each frame keeps what it has worked out
def camera_for(
    known: Camera | None, size: tuple[int, int] | None, settings: InputSettings
) -> Camera | None:
    """The mounted camera that takes images of this size."""
    if known is None:
        return Camera.from_fov(*size, settings.fov).mounted(settings) if size else None
    return (known.resized(*size) if size else known).mounted(settings)
