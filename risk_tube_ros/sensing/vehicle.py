"""The vehicle's frame, and its motion from Odometry, or else from TF, a twist and an IMU."""

from collections.abc import Iterator
from dataclasses import replace
from math import atan2
from typing import Any

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.convert import frame_of, stamp_of
from risk_tube_ros.sensing.findings import Finding, Verdict
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.sensing.odometry import Odometry
from risk_tube_ros.sensing.transforms import Transforms
from risk_tube_ros.sensing.twist import TwistOdometry
from risk_tube_ros.settings import ImageSettings
from risk_tube_ros.support.arrays import Array

WORLD_NAMES = "odom", "map", "world", "earth"  # REP 105's, and Gazebo's
BASE_NAMES = "base_link", "base_footprint"


def last_name(frame: str) -> str:
    """Without a robot's prefix."""
    return frame.rpartition("/")[2]


class Vehicle:
    def __init__(self, settings: ImageSettings) -> None:
        self.settings, self.transforms = settings, Transforms()
        self.camera_frame = ""  # tells this vehicle's frames from another's
        self.odometry, self._by_tf, self._by_twist = Odometry(), Odometry(), TwistOdometry()
        self._twist_frame = ""

    @property
    def frame_id(self) -> str:
        """The frame that results are in."""
        if given := self.odometry.child_frame_id or self.settings.base_frame:
            return given
        above = self.transforms.ancestry(self.camera_frame)
        named = (frame for name in BASE_NAMES for frame in above if last_name(frame) == name)
        linked = (name for name in BASE_NAMES if name in self.transforms.links)
        moving = filter(self._moves_in_the_world, above)
        return next(iter([*named, *linked, *moving]), self._twist_frame or BASE_NAMES[0])

    def is_world(self, frame: str) -> bool:
        """Whether the frame is fixed to the ground."""
        given = self.settings.odom_frame, self.odometry.frame_id
        return bool(frame) and (frame in given or last_name(frame).startswith(WORLD_NAMES))

    def add_static_transforms(self, message: Any) -> None:
        for transform in message.transforms:
            self.transforms.add(transform, static=True)

    def add_transforms(self, message: Any) -> None:
        stamps = {self.transforms.add(each, False): stamp_of(each) for each in message.transforms}
        above = self.transforms.ancestry(base := self.frame_id)
        if (moving := next(filter(self._moves_in_the_world, above), "")) in stamps:
            world, stamp = self.transforms.links[moving].parent, stamps[moving]
            if (world, base) != (self._by_tf.frame_id, self._by_tf.child_frame_id):
                self._by_tf = Odometry()
                self._by_tf.frame_id, self._by_tf.child_frame_id = world, base
            if (pose := self.transforms.lookup(world, base, stamp)) is not None:
                yaw = atan2(pose[1, 0], pose[0, 0])
                self._by_tf.add_pose(stamp, Ego(complex(*pose[:2, 3]), yaw))

    def add_twist(self, message: Any) -> None:
        in_world = self.is_world(frame := frame_of(message))
        self._twist_frame = "" if in_world else frame
        self._by_twist.add(message, self._pose_of(message), in_world)

    def add_imu(self, message: Any) -> None:
        self._by_twist.gyro.add(message, self._pose_of(message), self._by_twist.standing)

    def at(self, stamp: int) -> Ego | None:
        """The pose and motion of the vehicle's frame."""
        return self.located(stamp)[0]

    def located(self, stamp: int) -> tuple[Ego | None, str]:
        """The same, and the frame that the pose is in. A twist alone gives none."""
        if ego := self.odometry.at(stamp):
            return ego, self.odometry.frame_id
        pose, twist = self._by_tf.at(stamp), self._by_twist.at(stamp)
        if pose and twist:
            knows_turns = self._by_twist.turns or self._by_twist.gyro.rates.stamps
            yaw_rate = twist.yaw_rate if knows_turns else pose.yaw_rate
            return replace(pose, speed=twist.speed, yaw_rate=yaw_rate), self._by_tf.frame_id
        if pose and self._by_tf.has_speed(stamp):
            return pose, self._by_tf.frame_id
        return twist, ""

    def lead(self, stamp: int) -> float:
        """How far, in s, the newest motion is ahead of `stamp`: a clock that bags have too."""
        sources = self.odometry, self._by_twist, self._by_tf
        ahead = next((each.stamps[-1] - stamp for each in sources if each.stamps), 0)
        return ahead / NANO if 0 < ahead <= tuning.LOOPED else 0.0

    def is_due(self, stamp: int) -> bool:
        if self.odometry.at(stamp):
            return self.odometry.is_due(stamp)
        return self._by_tf.is_due(stamp) or self._by_twist.is_due(stamp)

    def findings(self) -> Iterator[Finding]:
        subject, twist = "ego motion", self._by_twist
        if self.odometry.stamps:
            yield Finding(Verdict.FOUND, subject, f"Odometry of {self.frame_id}")
            if self.odometry.world_twist:
                text = f"its poses show it to be in {self.odometry.frame_id}, so it is turned"
                yield Finding(Verdict.ASSUMED, "the odometry's twist", text)
            return
        tf = f"TF from {self._by_tf.frame_id} to {self.frame_id}" * bool(self._by_tf.stamps)
        used = [tf, *(["a twist", "an IMU" * bool(twist.gyro.rates.stamps)] * bool(twist.stamps))]
        if not any(used):
            cure = "give Odometry, a TwistStamped, or TF from odom_frame to base_frame"
            yield Finding(Verdict.PROBLEM, subject, f"there is none: {cure}")
        elif not (tf or twist.turns or twist.gyro.rates.stamps):
            text = "the twist has had no yaw rate, so the vehicle goes straight: give an IMU"
            yield Finding(Verdict.ASSUMED, subject, text)
        else:
            yield Finding(Verdict.FOUND, subject, " and ".join(filter(None, used)))

    def _moves_in_the_world(self, frame: str) -> bool:
        link = self.transforms.links.get(frame)
        if not link or link.static or self.is_world(frame):
            return False
        return self.is_world(link.parent)

    def _pose_of(self, message: Any) -> Array | None:
        return self.transforms.lookup(self.frame_id, frame_of(message), stamp_of(message))
