"""Point clouds and depth images, as points in the ego frame at a camera frame's stamp."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.mounting import BODY_AXES
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.camera_info import SAME_SHAPE, camera_of
from risk_tube_ros.sensing.camera_pose import CameraPose
from risk_tube_ros.sensing.convert import frame_of, stamp_of
from risk_tube_ros.sensing.findings import Finding, Verdict
from risk_tube_ros.sensing.frame import NANO, Scan
from risk_tube_ros.sensing.history import History
from risk_tube_ros.sensing.images import decode_depth
from risk_tube_ros.sensing.vehicle import Vehicle
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

FLOATS = {7: "f4", 8: "f8"}  # by PointField's datatype
DEPTH_POINTS = 40_000  # about as many pixels of a depth image are used
REGISTERED = 0.005  # m between the frames of a depth image and its camera
MAX_POINTS = 4_000_000


class Scans:
    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self.history: History[Any] = History(8)
        self._depth_camera: Camera | None = None
        self._taken: int | None = None
        self._used = self._refused = 0
        self._fault, self._failing = "", False

    def add(self, message: Any) -> None:
        """A PointCloud2, or a depth image."""
        self.history.add(stamp_of(message), message)

    def add_depth_info(self, message: Any) -> None:
        self._depth_camera = camera_of(message, rectified=False, fov=None)

    def at(self, stamp: int, camera: Camera) -> Scan | None:
        """The nearest scan in time, unless an earlier frame has had it, or it cannot be used."""
        if not self.history.stamps:
            return None
        before, after, share = self.history.around(stamp)
        if (own := stamp_of(message := after if share > 0.5 else before)) == self._taken:
            return None
        try:
            if abs(stamp - own) > tuning.OLD_SCAN:
                raise InputError(
                    f"their stamps are {abs(stamp - own) / NANO:.1f} s from the images'"
                )
            scan = self._scan(message, stamp, camera)
        except InputError as error:
            self._taken = own if own < stamp else self._taken  # a later frame may still use it
            self._refused, self._fault, self._failing = self._refused + 1, str(error), True
            return None
        self._taken, self._used, self._failing = own, self._used + 1, False
        return scan

    def findings(self) -> Iterator[Finding]:
        if self._refused:
            verdict = Verdict.PROBLEM if self._failing else Verdict.ASSUMED
            text = f"{self._used} scans used, and {self._refused} not, since {self._fault}"
            yield Finding(verdict, "range", text)
        elif self._used:
            yield Finding(Verdict.FOUND, "range", f"{self._used} scans used")

    def _scan(self, message: Any, stamp: int, camera: Camera) -> Scan:
        vehicle, own, frame = self._vehicle, stamp_of(message), frame_of(message)
        is_cloud, to_camera = hasattr(message, "fields"), CameraPose(vehicle, own).from_frame(frame)
        if not is_cloud and frame in ("", vehicle.camera_frame):
            to_camera = np.c_[BODY_AXES.T, np.zeros(3)]
        if to_camera is None:
            raise InputError(f"no TF connects their frame {frame!r} with {vehicle.camera_frame!r}")
        if not (is_cloud or self._depth_camera) and np.abs(to_camera[:3, 3]).max() > REGISTERED:
            raise InputError("they are not registered to the images: give their camera info")
        points = cloud_points(message) if is_cloud else self._depth_points(message, camera)
        matrix = camera.mounting.axes @ to_camera[:3]
        matrix[1:, 3] += camera.left, camera.above_ground
        if now := vehicle.at(stamp):
            then = vehicle.at(own) or now.after((own - stamp) / NANO)
            turn = then.heading / now.heading
            origin = now.to_local(then.to_world(np.array(camera.ahead))) - camera.ahead
            ground = (matrix[0] + 1j * matrix[1]) * turn + [0, 0, 0, origin]
            matrix[:2] = ground.real, ground.imag
        matrix = matrix.astype(np.float32)
        with np.errstate(invalid="ignore", over="ignore"):
            x, y, z = placed = matrix[:, :3] @ points + matrix[:, 3:]
            ahead = x * camera.heading.real + (y - camera.left) * camera.heading.imag
            kept = (ahead > 0) & (np.abs(x) + np.abs(y) + np.abs(z) < tuning.FARTHEST_POINT)
        return Scan(placed.compress(kept, 1), (stamp - own) / NANO, stereo=not is_cloud)

    def _depth_points(self, message: Any, camera: Camera) -> Array:
        """(3, N) in its optical frame."""
        depth, own = decode_depth(message), self._depth_camera
        if own and own.assumed:
            raise InputError("their camera info has no usable focal length")
        (height, width), camera = depth.shape, own or camera
        if abs(width / height * camera.height / camera.width - 1) > SAME_SHAPE:
            raise InputError(f"a depth image of {width}x{height} is not of its camera's shape")
        stride = max(round((depth.size / DEPTH_POINTS) ** 0.5), 1)
        depth = depth[stride // 2 :: stride, stride // 2 :: stride].ravel()
        return (_rays(camera, width, height, stride) * depth).compress(depth > 0, 1)


def cloud_points(message: Any) -> Array:
    """(3, N) x, y and z of a PointCloud2."""
    fields = {field.name: field for field in message.fields if field.datatype in FLOATS}
    if not fields.keys() >= set("xyz"):
        raise InputError("the cloud has no fields x, y and z of floats")
    shape, step = (message.height, message.width), message.point_step
    if shape[0] * shape[1] > MAX_POINTS:
        raise InputError(f"the cloud is over the limit of {MAX_POINTS} points")
    strides, order = (max(message.row_step, shape[1] * step), step), "<>"[message.is_bigendian]
    points, data = np.empty((3, *shape), np.float32), np.frombuffer(message.data, np.uint8)
    try:
        for row, field in zip(points, map(fields.__getitem__, "xyz"), strict=True):
            if row.size:
                row[:] = np.ndarray(
                    shape, order + FLOATS[field.datatype], data, field.offset, strides
                )
    except (TypeError, ValueError):
        raise InputError("the cloud has less data than its size says") from None
    return points.reshape(3, -1)


@lru_cache(2)
def _rays(camera: Camera, width: int, height: int, stride: int) -> Array:
    """(3, N) through every `stride`th pixel of an image of this size."""
    camera = camera.resized(width, height)
    v, u = (
        np.mgrid[stride // 2 : height : stride, stride // 2 : width : stride].reshape(2, -1) + 0.5
    )
    rays = camera.undistort((u - camera.cx) / camera.fx + 1j * (v - camera.cy) / camera.fy)
    return np.array([rays.real, rays.imag, np.ones(len(rays))], np.float32)
