"""A vehicle's messages, with a camera and a lidar that share no geometry with the product."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from scenes import CAMERA, START
from scipy.spatial.transform import Rotation

from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.road_users import USUAL_SIZE
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.assembler import Assembler
from risk_tube_ros.sensing.convert import detections_of, stamp_of
from risk_tube_ros.sensing.frame import NANO, Detections
from risk_tube_ros.sensing.labels import kind_of

OPTICAL = Rotation.from_euler("ZYX", [-90, 0, -90], degrees=True).as_matrix()
LIDAR = np.array([0.5, 0, 1.9])


def turn(yaw=0.0, pitch=0.0, roll=0.0):
    return Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_matrix()


@dataclass(frozen=True)
class Rig:
    """Drives along an arc among `bodies`. `clutter` has no boxes, and `dark` bodies no points."""

    bodies: tuple = ()
    place: tuple = (1.0, 0.0, 1.6)
    angles: tuple = (0, 0, 0)  # yaw, pitch and roll in degrees
    speed: float = 5.0
    yaw_rate: float = 0.0
    motion: tuple = ("odom",)  # and twist, imu or tf
    ranging: str = ""  # points or depth
    late: float = 0.0  # s, of the ranges
    clutter: tuple = ()
    dark: tuple = ()
    slope: float = 0.0

    def ego(self, time):
        yaw, rate = self.yaw_rate * time, self.yaw_rate or 1e-9
        position = self.speed / rate * (np.exp(1j * rate * time) - 1) / 1j
        return Ego(complex(position), yaw, self.speed, self.yaw_rate)

    def truth(self, time, body):
        """Its centre in base_link."""
        return self.ego(time).to_local(body.start + body.velocity * time)

    def static(self):
        return compose.transforms(
            0,
            ("base_link", "mount", self.place, turn(*self.angles)),
            ("mount", "camera", (0, 0, 0), OPTICAL),
            ("base_link", "lidar", LIDAR, turn(90)),
        )

    def messages(self, time):
        stamp, ego = round((START + time) * NANO), self.ego(time)
        link = "odom", "base_link", (ego.position.real, ego.position.imag, 0)
        wheels = replace(ego, yaw_rate=0) if "imu" in self.motion else ego
        motion = {
            "odom": compose.odometry(stamp, ego, "base_link"),
            "twist": compose.twist(stamp, wheels, "base_link"),
            "imu": compose.imu(stamp, ego.yaw_rate, "imu", up=(0, 0, -1)),
            "tf": compose.transforms(stamp, (*link, turn(np.degrees(ego.yaw)))),
        }
        sent = {"camera_info": compose.camera_info(stamp, CAMERA)}
        sent |= {role: motion[role] for role in self.motion}
        if self.ranging:
            taken = time - self.late
            sent[self.ranging] = getattr(self, self.ranging)(taken, round((START + taken) * NANO))
        return sent | {"detections": compose.detections(stamp, self.boxes(time))}

    def drive(self, seconds=2.0):
        """Each frame's messages by role."""
        frames = [self.messages(tick / 10) for tick in range(round(10 * seconds))]
        return [{"tf_static": self.static()} | frames[0], *frames[1:]]

    def boxes(self, time):
        boxes, axes = [], turn(*self.angles) @ OPTICAL
        for low, high in self._extents(time, self.bodies):
            corners = np.array(list(product(*zip(low, high, strict=True))))
            pixels = (self._to_base(time, corners) - self.place) @ axes @ CAMERA.matrix.T
            pixels = pixels[:, :2] / pixels[:, 2:] + 1e-3 * np.sin(9 * time)
            boxes.append([*pixels.min(0), *pixels.max(0)])
        return Detections.of(boxes, [0.9] * len(boxes), [each.label for each in self.bodies])

    def points(self, time, stamp):
        around, up = np.radians(np.mgrid[-50:50:0.25, -15:5:0.5].reshape(2, -1))
        rays = np.c_[np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)]
        points = rays * self._cast(time, LIDAR, rays)[:, None]
        return compose.cloud(stamp, points @ turn(90), "lidar")

    def depth(self, time, stamp):
        rays = self._pixel_rays @ (turn(*self.angles) @ OPTICAL).T
        depths = np.nan_to_num(self._cast(time, np.array(self.place), rays)).clip(0, 65) * 1000
        data = depths.astype("<u2").view(np.uint8)
        blank = compose.image(stamp, np.zeros((90, 160, 3), np.uint8))
        return replace(blank, encoding="16UC1", step=320, data=data)

    @cached_property
    def _pixel_rays(self):
        v, u = np.mgrid[4:720:8, 4:1280:8].reshape(2, -1)
        return np.c_[u, v, np.ones(len(u))] @ np.linalg.inv(CAMERA.matrix).T

    def _extents(self, time, bodies):
        for body in bodies:
            length, width, height = body.size or USUAL_SIZE[kind_of(body.label)]
            at = body.start + body.velocity * time
            low = np.array([at.real - length / 2, at.imag - width / 2, self.slope * at.real])
            yield low, low + np.array([length, width, height])

    def _to_base(self, time, points):
        ground = self.ego(time).to_local(points[:, :2] @ [1, 1j])
        return np.c_[ground.real, ground.imag, points[:, 2]]

    def _cast(self, time, eye, rays):
        """How far along each ray of base_link the first surface is, or NaN."""
        ego = self.ego(time)
        at, rays = ego.to_world(complex(*eye[:2])), rays @ turn(np.degrees(ego.yaw)).T + 1e-9
        eye = np.array([at.real, at.imag, eye[2]])
        nearest = (self.slope * eye[0] - eye[2]) / (rays[:, 2] - self.slope * rays[:, 0])
        nearest[nearest < 0] = np.inf
        solid = [each for each in (*self.bodies, *self.clutter) if each not in self.dark]
        for corners in self._extents(time, solid):
            ends = (np.array(corners)[:, None] - eye) / rays
            enter, leave = ends.min(0).max(1), ends.max(0).min(1)
            nearest = np.where((enter > 0) & (enter < leave), np.minimum(nearest, enter), nearest)
        return np.where(nearest < 90, nearest, np.nan)


def through(pipeline, frames):
    """The results of messages by role, and the assembler that paired them."""
    assembler, results = Assembler(pipeline.settings), []
    for messages in frames:
        for role in filter(assembler.takers.get, messages):
            assembler.takers[role](messages[role])
        found = detections_of(boxes := messages["detections"], pipeline.settings.classes)
        results.append(pipeline.process(assembler.frame(stamp_of(boxes), found)))
    return results, assembler


def recorded(path, frames, topics=None):
    """As a bag, in which each role's topic is its name unless `topics` has another."""
    timed = [
        (stamp_of(messages["camera_info"]) + order, compose.serialised(*each))
        for messages in frames
        for order, each in enumerate(messages.items())
    ]
    write_bag(path, iter(timed), {m.role: f"/{m.role}" for _, m in timed} | (topics or {}))
    return path


def seen(result):
    return result.tubes[~result.tubes.phantom]
