"""Records the live topics that a drive would be read from, for `risk-tube doctor`."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions

from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.topics import REPORT, TYPES, TopicChoice
from risk_tube_ros.drives.video_topics import FFMPEG_PACKET, FOXGLOVE_VIDEO
from risk_tube_ros.ros.inputs import Input, message_class
from risk_tube_ros.sensing.compose import Message
from risk_tube_ros.support.errors import InputError

DISCOVERY, SAMPLING = 1.5, 1.5  # s to find the topics, and to hear each once


def record(path: Path, settings: DriveSettings, seconds: float) -> set[str]:
    """Write a bag. Returns notes on the topics that were left out."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    recorder = _Recorder()
    try:
        choice = recorder.choose(settings)
        topics = {topic: topic for topic in choice.chosen.values()}
        write_bag(path, recorder.messages(set(topics), seconds), topics)
        return choice.notes
    finally:
        recorder.destroy_node()
        rclpy.try_shutdown()


class _Recorder(Node):
    def __init__(self) -> None:
        super().__init__("risk_tube_doctor")
        self._types: dict[str, str] = {}
        self._inputs: dict[str, Input] = {}
        self._heard: dict[object, tuple[str, Any]] = {}
        self._sampling = True

    def choose(self, settings: DriveSettings) -> TopicChoice:
        list(self._spinning(DISCOVERY))
        known = {REPORT}.union(*TYPES.values()) - {FFMPEG_PACKET, FOXGLOVE_VIDEO}
        for topic, (kind, *_) in self.get_topic_names_and_types():
            if kind in known and self.count_publishers(topic):
                self._types[topic], static = kind, topic.endswith("_static")
                hear = partial(self._hear, topic)
                self._inputs[topic] = Input(self, topic, [message_class(kind)], hear, 100, static)
                self._inputs[topic].match()
        list(self._spinning(SAMPLING))
        samples = dict(self._heard.values())
        try:
            types = {topic: self._types[topic] for topic in samples}
            return TopicChoice(types, samples.__getitem__, settings, needs_images=False)
        except InputError as error:
            silent = ", ".join(sorted(self._types.keys() - samples)) or "none"
            raise InputError(f"{error}. Silent topics: {silent}. Check ROS_DOMAIN_ID too") from None

    def messages(self, topics: set[str], seconds: float) -> Iterator[tuple[int, Message]]:
        """From now on, after those that are latched."""
        for topic in self._inputs.keys() - topics:
            self._inputs.pop(topic).close()
        latched = {topic for topic, each in self._inputs.items() if each.latched}
        self._heard = {key: each for key, each in self._heard.items() if each[0] in latched}
        self._sampling = False
        for _ in self._spinning(seconds):
            heard, self._heard = self._heard, {}
            for topic, message in heard.values():
                yield time.time_ns(), Message(topic, self._types[topic], serialize_message(message))

    def _hear(self, topic: str, message: Any) -> None:
        newest_only = self._sampling and not topic.endswith("_static")
        self._heard[topic if newest_only else object()] = topic, message

    def _spinning(self, seconds: float) -> Iterator[None]:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            rclpy.spin_once(self, timeout_sec=0.05)
            yield
