"""One message at a time, from ROS 2 or from a ROS 1 bag."""

from math import atan2, degrees, isfinite
from typing import Any

import numpy as np

from risk_tube_ros.geometry.boxes import corners_from_centres
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import Sightings
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.sensing.frame import NANO, Detections, ImageFault, ImageReport
from risk_tube_ros.sensing.labels import label_of
from risk_tube_ros.support.arrays import Array

WIDEST_FOV, NARROWEST_FOV = 175.0, 2.0  # degrees; a focal length beyond them is a mistake
TOP_SPEED, TOP_YAW_RATE, FARTHEST = 150.0, 10.0, 1e8  # m/s, rad/s and m, likewise
# derived_object_msgs/Object's classifications
OBJECT_KINDS = {4: Kind.PERSON, 5: Kind.BICYCLE, 6: Kind.CAR, 7: Kind.TRUCK, 8: Kind.MOTORCYCLE}
OBJECT_KINDS[9] = Kind.CAR  # any other vehicle


def stamp_of(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * NANO + int(stamp.nanosec)


def detections_of(message: Any) -> Detections:
    boxes, scores, labels = [], [], []
    for each in message.detections:
        box = each.bbox
        centre = getattr(box.center, "position", box.center)
        boxes.append((centre.x, centre.y, box.size_x, box.size_y))
        guesses = (getattr(result, "hypothesis", result) for result in each.results)
        best = max(guesses, key=lambda guess: guess.score, default=None)
        scores.append(best.score if best else 1.0)
        name = "" if best is None else best.class_id if hasattr(best, "class_id") else best.id
        labels.append(label_of(str(name)))
    with np.errstate(invalid="ignore", over="ignore"):
        return Detections.of(corners_from_centres(np.reshape(boxes, (-1, 4))), scores, labels)


def report_of(message: Any) -> ImageReport:
    """A fault without a name counts as a cover, and a number that cannot be true as unknown."""
    fault = ImageFault(message.fault) if message.fault <= max(ImageFault) else ImageFault.COVERED
    scale, bonnet = float(message.detector_scale), float(message.bonnet)
    return ImageReport(fault, scale if scale > 0 else 1.0, bonnet if 0 < bonnet <= 0.6 else 0.0)


def camera_of(message: Any, rectified: bool, fov: float | None) -> Camera | None:
    """None without a size. Without a usable focal length, `fov` stands in."""
    k, d, p = (getattr(message, name if hasattr(message, name) else name.upper()) for name in "kdp")
    roi = message.roi
    width, height = roi.width or message.width, roi.height or message.height
    if not width or not height:
        return None
    fx, cx, fy, cy = map(float, (p[0], p[2], p[5], p[6]) if rectified else (k[0], k[2], k[4], k[5]))
    distortion = () if rectified or not any(d) else tuple(map(float, d))
    fisheye = bool(distortion) and message.distortion_model in ("equidistant", "fisheye")
    usable = all(map(isfinite, (fx, fy, cx, cy, *distortion))) and 0 < fx / 4 < fy < fx * 4
    usable &= len(distortion) in ((4,) if fisheye else (0, 4, 5, 8, 12, 14))
    usable &= 0 < cx < message.width and 0 < cy < message.height
    if usable and NARROWEST_FOV < 2 * degrees(atan2(message.width / 2, fx)) < WIDEST_FOV:
        cx, cy = cx - roi.x_offset, cy - roi.y_offset
        camera = Camera(width, height, fx, fy, cx, cy, distortion, fisheye)
    else:
        camera = Camera.from_fov(width, height, fov)
    return camera.resized(
        max(width // (message.binning_x or 1), 1), max(height // (message.binning_y or 1), 1)
    )


def pose_of(pose: Any) -> tuple[complex, float]:
    q = pose.orientation
    yaw = atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    return complex(pose.position.x, pose.position.y), yaw


def ego_of(message: Any) -> Ego | None:
    """The pose and motion of the odometry's child frame; None if they cannot be true."""
    twist = message.twist.twist
    ego = Ego(*pose_of(message.pose.pose), twist.linear.x, twist.angular.z)
    near = abs(ego.position.real) + abs(ego.position.imag) < FARTHEST
    slow = abs(ego.speed) < TOP_SPEED and abs(ego.yaw_rate) < TOP_YAW_RATE
    return ego if near and slow and isfinite(ego.yaw) else None


def path_of(message: Any) -> tuple[Array, Array | None]:
    """A Path's points, and their stamps in s if these advance."""
    points = np.array([pose_of(each.pose)[0] for each in message.poses])
    times = np.array([stamp_of(each) for each in message.poses]) / NANO
    return points, times if (np.diff(times) > 0).all() else None


def sightings_of(message: Any) -> Sightings:
    """The true objects in a derived_object_msgs/ObjectArray."""
    objects = message.objects
    poses = [pose_of(each.pose) for each in objects]
    return Sightings(
        np.full(len(objects), stamp_of(message) / NANO),
        np.array([each.id for each in objects], int),
        np.array([OBJECT_KINDS.get(each.classification, Kind.UNKNOWN) for each in objects], int),
        np.array([centre for centre, _ in poses], complex),
        np.array([yaw for _, yaw in poses], float),
        np.array([each.shape.dimensions[:3] for each in objects], float).reshape(-1, 3),
    )
