"""Publishes any drive on the CARLA bridge's topics, with /clock."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock

from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.geometry.mounting import Mounting
from risk_tube_ros.ros.inputs import message_class
from risk_tube_ros.ros.outputs import header
from risk_tube_ros.sensing.compose import Message, messages_of, mounting, report, serialised
from risk_tube_ros.sensing.frame import NANO, Frame, ImageReport

RUN_OUT = 1.0  # s for which the clock goes on after the last frame, so that nodes turn STALE
DISCOVERY = 1.0  # s that subscribers get to match
LONGEST_PAUSE = 1.0  # s
STATIC, LATCHED = "/tf_static", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Player(Node):
    def __init__(self, topics: Mapping[str, str], frame_id: str) -> None:
        super().__init__("risk_tube_player")
        self._topics, self._frame_id, self._mounting = topics, frame_id, Mounting()
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self._outputs: dict[str, Any] = {}
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def wait(self, seconds: float, done: Callable[[], object] = bool) -> bool:
        """Serve callbacks until `done`, or for `seconds`."""
        end = time.monotonic() + seconds
        while not done() and (left := end - time.monotonic()) > 0:
            self._spinner.spin_once(timeout_sec=min(left, 0.02))
        return bool(done())

    def play(self, drive: Drive, rate: float, patience: float) -> Iterator[Frame]:
        """Yield each frame once it is sent. Waits up to `patience` s for a first subscriber."""
        last: tuple[int, float] | None = None
        for frame in drive.frames():
            detections = None if frame.image else frame.detections
            frame = replace(frame, frame_id=self._frame_id, detections=detections)
            messages = list(messages_of(frame))
            if frame.camera and frame.camera.mounting != self._mounting:
                self._mounting = frame.camera.mounting
                self.send(serialised(STATIC, mounting(0, self._mounting, self._frame_id)))
            if detections is not None and frame.report != ImageReport():
                seen = serialised("detections/report", report(frame.stamp_ns, frame.report))
                messages.insert(-1, seen)
            if last is None:
                self._connect(messages, patience)
            else:
                pause = min((frame.stamp_ns - last[0]) / NANO, LONGEST_PAUSE) / rate
                self.wait(last[1] + pause - time.monotonic())
            last = frame.stamp_ns, time.monotonic()
            self._tell_time(frame.stamp_ns)
            for message in messages:
                self.send(message)
            yield frame
        for tenth in range(1, round(RUN_OUT * 10) + 1) if last else ():
            self.wait(0.1 / rate)
            self._tell_time(frame.stamp_ns + tenth * NANO // 10)

    def send(self, message: Message) -> None:
        self._output(message).publish(message.data)

    def _connect(self, messages: list[Message], patience: float) -> None:
        if self._outputs.keys() <= {STATIC}:
            outputs = [self._output(message) for message in messages]
            self.wait(patience, lambda: any(each.get_subscription_count() for each in outputs))
            self.wait(DISCOVERY)

    def _tell_time(self, stamp_ns: int) -> None:
        self._clock_out.publish(Clock(clock=header(stamp_ns, "").stamp))

    def _output(self, message: Message) -> Any:
        if message.role not in self._outputs:
            kind = message_class(message.type)
            topic = self._topics.get(message.role, message.role)
            qos = LATCHED if message.role == STATIC else 10
            self._outputs[message.role] = self.create_publisher(kind, topic, qos)
        return self._outputs[message.role]


@contextmanager
def player(topics: Mapping[str, str], frame_id: str) -> Iterator[Player]:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Player(topics, frame_id)
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()
