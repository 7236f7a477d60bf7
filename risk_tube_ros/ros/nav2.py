"""What Nav2 gets: points for its collision monitor, and a speed limit for its controller.

Humble's monitor drives on past a source that is silent, old or cannot be transformed. So whenever
nothing is known, it has to get a fresh cloud in a frame that it knows, with points in every zone.
"""

from array import array
from collections.abc import Callable
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from risk_tube_ros.geometry.risk import State
from risk_tube_ros.health.status import Reason, Status
from risk_tube_ros.sensing.convert import stamp_of
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.support.arrays import Array

POINTS = "risk_tubes/points"
OUR_LIMIT = "risk_tubes/nav2_speed_limit"
STOCK_LIMIT = "speed_limit"  # where Nav2's speed filter publishes, and its controller listens
ASSUMED_FRAME = "base_link"  # that of the tubes until there is odometry

# m. By default the monitor keeps the points from 0.05 to 0.5 m in its own base frame. One layer
# lies there, as long as that frame is within 1.8 m above or below the cloud's.
LAYERS = 0.25 + 0.4 * np.arange(-4, 5)
SPACING = 0.1  # m between near points, since a zone needs six
RESOLUTION = 0.02  # rad between far ones, which keeps the cloud small
OLDEST = 1.0  # s; the source_timeout of Nav2's stock configuration
HEADROOM = 0.15  # s in which a cloud that is about to expire is replaced
LEAST_PERCENTAGE = 0.01  # stands for a stop, since 0 means no limit
FIELDS = [
    PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
    for i, name in enumerate("xyz")
]


def _patch(length: float, width: float, spacing: float = SPACING) -> Array:
    x, y = (
        np.linspace(-side / 2, side / 2, int(np.clip(side / spacing, 3, 40)))
        for side in (length, width)
    )
    return (x[:, None] + 1j * y).ravel()


BLOCKADE = np.concatenate([_patch(2, 2), 3 + _patch(6, 3)])


def obstacle_points(tubes: Any) -> Array:
    """Each seen object's footprint now, and where it will be in each step of state `risk`."""
    patches = [np.zeros(0, complex)]
    for tube in tubes.tubes:
        if not tube.phantom and any(tube.states):
            risky = compress(tube.region_centres, np.equal(tube.states, State.RISK))
            for centre in (complex(at.x, at.y) for at in (tube.position, *risky)):
                spacing = max(SPACING, RESOLUTION * (abs(centre) - tube.size.x / 2))
                footprint = _patch(tube.size.x, tube.size.y, spacing) * np.exp(1j * tube.yaw)
                patches.append(centre + footprint)
    return np.concatenate(patches)


def cloud_of(points: Array, stamp_ns: int, frame_id: str) -> Any:
    """The points on the ground, repeated in each layer."""
    header = Header(stamp=Time(nanoseconds=stamp_ns).to_msg(), frame_id=frame_id)
    xyz = np.stack(np.broadcast_arrays(points.real, points.imag, LAYERS[:, None]), axis=-1)
    data = array("B", xyz.astype("<f4").tobytes())
    shape = {"height": 1, "width": len(data) // 12, "point_step": 12, "row_step": len(data)}
    return PointCloud2(header=header, fields=FIELDS, data=data, is_dense=True, **shape)


class MonitorSettings:
    """The collision monitor's base frame and time-out, asked of whoever subscribes to the cloud."""

    def __init__(self, node: Node) -> None:
        self.base_frame, self.timeout = "", OLDEST
        self._node = node
        self._clients: dict[str, Any] = {}
        self._answers: dict[str, Any] = {}  # futures

    def ask(self) -> None:
        names = {
            f"{each.node_namespace.rstrip('/')}/{each.node_name}"
            for each in self._node.get_subscriptions_info_by_topic(POINTS)
        }
        for name in self._clients.keys() - names:
            self._node.destroy_client(self._clients.pop(name))
            self._answers.pop(name, None)
        for name in names - self._clients.keys():
            self._clients[name] = self._node.create_client(GetParameters, f"{name}/get_parameters")
        for name, client in self._clients.items():
            answer = self._answers.get(name)
            if client.service_is_ready() and not (answer and answer.done()):
                if answer:  # one can get lost during discovery
                    client.remove_pending_request(answer)
                request = GetParameters.Request(names=["base_frame_id", "source_timeout"])
                self._answers[name] = client.call_async(request)
                self._answers[name].add_done_callback(self._on_answer)

    def _on_answer(self, answer: Any) -> None:
        with suppress(ValueError):  # a viewer or a recorder has no such parameters
            frame, timeout = answer.result().values
            if frame.string_value:
                self.base_frame = frame.string_value
                self.timeout = min(timeout.double_value or OLDEST, OLDEST)


class CloudPublisher:
    """Publishes the tubes' points while the monitor would accept them, and else the blockade."""

    def __init__(self, node: Node) -> None:
        self.monitor = MonitorSettings(node)
        self._clock = node.get_clock()
        self._publisher = node.create_publisher(PointCloud2, POINTS, 1)
        self._frame_id = ASSUMED_FRAME
        self._stamp_ns = 0  # of the last cloud
        self._refused_age: float | None = None

    def publish(self, tubes: Any) -> None:
        frame_id, now = tubes.header.frame_id, self._clock.now().nanoseconds
        if frame_id not in ("", ASSUMED_FRAME):
            self._frame_id = frame_id
        blind = tubes.status == Status.STALE or tubes.reasons & Reason.FROZEN_BOXES
        age = (now - stamp_of(tubes)) / NANO
        self._refused_age = None if blind or self._is_fresh(age) else age
        if blind or self._refused_age:
            self.block()
        else:  # TF has nothing yet for a stamp in the future
            self._send(lambda: obstacle_points(tubes), min(stamp_of(tubes), now), frame_id)

    def block(self) -> None:
        frame_id = self.monitor.base_frame or self._frame_id
        self._send(lambda: BLOCKADE, self._clock.now().nanoseconds, frame_id)

    def watch(self) -> None:
        """Block before the last cloud expires."""
        if not self._is_fresh((self._clock.now().nanoseconds - self._stamp_ns) / NANO):
            self.block()

    def warning(self) -> str:
        if not (self._refused_age and self._publisher.get_subscription_count()):
            return ""
        return (
            f"the tubes' stamps are {self._refused_age:.1f} s old, so {POINTS} stops the vehicle: "
            "speed the detector up, or check the camera's clock and use_sim_time"
        )

    def _send(self, points: Callable[[], Array], stamp_ns: int, frame_id: str) -> None:
        if self._publisher.get_subscription_count():
            self._publisher.publish(cloud_of(points(), stamp_ns, frame_id))
        self._stamp_ns = stamp_ns

    def _is_fresh(self, age: float) -> bool:
        return abs(age) < self.monitor.timeout - HEADROOM


class LimitPublisher:
    """Publishes nav2_msgs/SpeedLimit, and needs that package.

    The limit is a percentage. One in m/s above the robot's top speed would speed RPP and MPPI up,
    and DWB would ignore it and keep the last lower one.
    """

    def __init__(self, node: Node) -> None:
        from nav2_msgs.msg import SpeedLimit

        self._node, self._kind, self._top_speed = node, SpeedLimit, 0.0
        self._publisher = node.create_publisher(SpeedLimit, OUR_LIMIT, 1)

    def publish(self, header: Any, speed: float, max_speed: float) -> None:
        self._top_speed = max(self._top_speed, max_speed)  # so that lowering it slows the robot
        share = max(LEAST_PERCENTAGE, min(100 * speed / self._top_speed, 100.0))
        self._publisher.publish(self._kind(header=header, percentage=True, speed_limit=share))

    def warning(self) -> str:
        """The controller listens on one topic, and keeps the last limit that came from anyone."""
        if not self._publisher.get_subscription_count():
            return ""
        cure = "feed the controller the lower of both limits, or use the collision monitor alone"
        if rival := self._other_publisher(OUR_LIMIT):
            topic = self._node.resolve_topic_name(OUR_LIMIT)
            return f"the governor overwrites the limits of {rival} on {topic}: {cure}"
        rival = self._other_publisher(STOCK_LIMIT)
        if rival and not self._node.get_subscriptions_info_by_topic(STOCK_LIMIT):
            return f"nothing hears the limits of {rival} on {STOCK_LIMIT}: {cure}"
        return ""

    def _other_publisher(self, topic: str) -> str:
        publishers = self._node.get_publishers_info_by_topic(topic)
        return min({each.node_name for each in publishers} - {self._node.get_name()}, default="")
