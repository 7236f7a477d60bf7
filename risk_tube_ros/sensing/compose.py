"""Frames as serialised messages, for playing and for writing bags."""

from collections.abc import Iterator
from math import cos, sin
from typing import Any, NamedTuple

import cv2
import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.mounting import BODY_AXES, Mounting
from risk_tube_ros.geometry.risk import Sightings
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.sensing.convert import OBJECT_KINDS
from risk_tube_ros.sensing.definitions import typestore
from risk_tube_ros.sensing.frame import NANO, Detections, Frame, ImageReport, Plan
from risk_tube_ros.support.arrays import Array

WORLD, OPTICAL = "map", "camera"
CLASSIFICATIONS = {kind: number for number, kind in reversed(OBJECT_KINDS.items())}
CLASSIFICATIONS[Kind.BUS] = CLASSIFICATIONS[Kind.TRUCK]


class Message(NamedTuple):
    role: str  # the name under which the nodes take it
    type: str
    data: bytes


def serialised(role: str, message: Any) -> Message:
    kind = message.__msgtype__
    return Message(role, kind, bytes(typestore().serialize_cdr(message, kind)))


def messages_of(frame: Frame, jpeg_quality: int | None = None) -> Iterator[Message]:
    """What a vehicle would publish, in order."""
    stamp, camera_x = frame.stamp_ns, frame.camera.ahead if frame.camera else 0.0
    if frame.camera and frame.scan:  # with the ego's motion taken out, as if it were on time
        at = frame.camera.mounting
        points = (frame.scan.points.T - [0, at.left, at.above_ground]) @ at.axes @ BODY_AXES.T
        yield serialised("points", cloud(stamp, points, OPTICAL))
    if frame.camera:
        yield serialised("camera_info", camera_info(stamp, frame.camera))
    if frame.ego:
        yield serialised("odom", odometry(stamp, frame.ego, frame.frame_id, camera_x))
    if frame.plan:
        yield serialised("plan", path(stamp, frame.plan))
    if frame.turn_signal is not None:
        yield serialised("turn_signal", make("std_msgs/Int8", frame.turn_signal))
    if frame.image:
        yield serialised("image", image(stamp, frame.image(), jpeg_quality))
    if frame.detections is not None:
        yield serialised("detections", detections(stamp, frame.detections))


def make(name: str, *fields: Any) -> Any:
    return typestore().types[name.replace("/", "/msg/")](*fields)


def header(stamp: int, frame_id: str) -> Any:
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, NANO)), frame_id)


def pose(position: complex = 0j, yaw: float = 0.0) -> Any:
    turn = make("geometry_msgs/Quaternion", 0.0, 0.0, sin(yaw / 2), cos(yaw / 2))
    point = make("geometry_msgs/Point", position.real, position.imag, 0.0)
    return make("geometry_msgs/Pose", point, turn)


def motion(kind: str, forward: float = 0.0, turning: float = 0.0) -> Any:
    vectors = (forward, 0.0, 0.0), (0.0, 0.0, turning)
    return make(f"geometry_msgs/{kind}", *(make("geometry_msgs/Vector3", *v) for v in vectors))


def with_covariance(value: Any) -> Any:
    return make(f"{value.__msgtype__.replace('/msg', '')}WithCovariance", value, np.zeros(36))


def camera_info(stamp: int, camera: Camera) -> Any:
    matrix = camera.matrix * (not camera.assumed)  # zeros mean "not calibrated"
    return make(
        "sensor_msgs/CameraInfo", header(stamp, OPTICAL), camera.height, camera.width,
        "equidistant" if camera.fisheye else "plumb_bob", np.array(camera.distortion, float),
        matrix.ravel(), np.eye(3).ravel(), np.c_[matrix, np.zeros(3)].ravel(), 0, 0,
        make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
    )  # fmt: skip


def odometry(stamp: int, ego: Ego, frame_id: str, camera_x: float = 0.0) -> Any:
    where = pose(ego.position - camera_x * ego.heading, ego.yaw)
    twist = motion("Twist", ego.speed, ego.yaw_rate)
    parts = with_covariance(where), with_covariance(twist)
    return make("nav_msgs/Odometry", header(stamp, WORLD), frame_id, *parts)


def twist(stamp: int, ego: Ego, frame_id: str) -> Any:
    moving = motion("Twist", ego.speed, ego.yaw_rate)
    return make("geometry_msgs/TwistStamped", header(stamp, frame_id), moving)


def imu(stamp: int, yaw_rate: float, frame_id: str, up: tuple[float, ...] = (0, 0, 1)) -> Any:
    turning, force = (make("geometry_msgs/Vector3", *np.multiply(up, k)) for k in (yaw_rate, 9.8))
    values = pose().orientation, np.zeros(9), turning, np.zeros(9), force, np.zeros(9)
    return make("sensor_msgs/Imu", header(stamp, frame_id), *values)


def transforms(stamp: int, *links: tuple[str, str, Array, Array]) -> Any:
    """A TFMessage. Each link has a parent, a child, and the child's position and axes."""
    items = []
    for parent, child, position, axes in links:
        turn = cv2.Rodrigues(np.array(axes, float))[0].ravel()
        half = np.linalg.norm(turn) / 2
        rotation = make("geometry_msgs/Quaternion", *turn * np.sinc(half / np.pi) / 2, cos(half))
        shift = make("geometry_msgs/Vector3", *map(float, position))
        transform = make("geometry_msgs/Transform", shift, rotation)
        items.append(
            make("geometry_msgs/TransformStamped", header(stamp, parent), child, transform)
        )
    return make("tf2_msgs/TFMessage", items)


def mounting(stamp: int, at: Mounting, frame_id: str) -> Any:
    return transforms(stamp, (frame_id, OPTICAL, np.array(at[:3]), at.axes @ BODY_AXES.T))


def cloud(stamp: int, points: Array, frame_id: str) -> Any:
    """From (N, 3) points."""
    data = np.ascontiguousarray(points, "<f4").view(np.uint8).ravel()
    fields = [make("sensor_msgs/PointField", name, 4 * i, 7, 1) for i, name in enumerate("xyz")]
    layout = 1, len(points), fields, False, 12, len(data)
    return make("sensor_msgs/PointCloud2", header(stamp, frame_id), *layout, data, True)


def path(stamp: int, plan: Plan) -> Any:
    times = np.zeros(len(plan.points)) if plan.times is None else plan.times
    poses = [
        make("geometry_msgs/PoseStamped", header(round(time * NANO), WORLD), pose(point))
        for time, point in zip(times.tolist(), plan.points.tolist(), strict=True)
    ]
    return make("nav_msgs/Path", header(stamp, WORLD), poses)


def image(stamp: int, pixels: Array, jpeg_quality: int | None = None) -> Any:
    if jpeg_quality:
        options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        data = cv2.imencode(".jpg", pixels, options)[1].ravel()
        return make("sensor_msgs/CompressedImage", header(stamp, OPTICAL), "jpeg", data)
    height, width, _ = pixels.shape
    layout = height, width, "bgr8", 0, 3 * width
    return make("sensor_msgs/Image", header(stamp, OPTICAL), *layout, pixels.ravel())


def detections(stamp: int, found: Detections) -> Any:
    head, nowhere, items = header(stamp, OPTICAL), with_covariance(pose()), []
    for (x1, y1, x2, y2), score, label in zip(
        found.boxes.tolist(), found.scores, found.labels, strict=True
    ):
        middle = make("vision_msgs/Point2D", (x1 + x2) / 2, (y1 + y2) / 2)
        centre = make("vision_msgs/Pose2D", middle, 0.0)
        guess = make("vision_msgs/ObjectHypothesis", label, score)
        results = [make("vision_msgs/ObjectHypothesisWithPose", guess, nowhere)]
        box = make("vision_msgs/BoundingBox2D", centre, x2 - x1, y2 - y1)
        items.append(make("vision_msgs/Detection2D", head, results, box, ""))
    return make("vision_msgs/Detection2DArray", head, items)


def report(stamp: int, seen: ImageReport) -> Any:
    fields = int(seen.fault), seen.detector_scale, seen.bonnet
    return make("risk_tube_msgs/ImageReport", header(stamp, OPTICAL), *fields)


def objects(stamp: int, seen: Sightings) -> Any:
    """Ground truth, as the CARLA bridge publishes it."""
    head, no_outline = header(stamp, WORLD), make("geometry_msgs/Polygon", [])
    rows = zip(seen.ids, seen.kinds, seen.centres, seen.yaws, seen.sizes, strict=True)
    items = [
        make(
            "derived_object_msgs/Object", head, int(key), 1, True, pose(centre, yaw),
            motion("Twist"), motion("Accel"), no_outline,
            make("shape_msgs/SolidPrimitive", 1, size, no_outline),
            CLASSIFICATIONS.get(kind, 0), 255, 0,
        )
        for key, kind, centre, yaw, size in rows
    ]  # fmt: skip
    return make("derived_object_msgs/ObjectArray", head, items)
