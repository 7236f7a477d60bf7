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
from risk_tube_ros.drives.topics import REPORT, TYPES, TopicChoice, is_other_number
from risk_tube_ros.drives.video_topics import FFMPEG_PACKET, FOXGLOVE_VIDEO
from risk_tube_ros.ros.inputs import Input, importable, message_class
from risk_tube_ros.sensing.compose import Message
from risk_tube_ros.sensing.definitions import typestore
from risk_tube_ros.support.errors import InputError

KNOWN = set(filter(importable, {REPORT}.union(*TYPES.values()) - {FFMPEG_PACKET, FOXGLOVE_VIDEO}))
CAMERAS = TYPES["image"] | TYPES["detections"]
LOOKING = 0.25  # s between looks for new topics
SETTLING = 1.5  # s without a new topic, or a first message on one, after which all are known
PATIENCE = 6.0  # s instead, while there is no camera or a topic has not been heard
LONGEST_SEARCH = 30.0  # s


def record(path: Path, settings: DriveSettings, seconds: float) -> set[str]:
    """Write a bag. Returns notes on the topics that were left out."""
    typestore()  # the bag needs it, and making it must not use up the seconds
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
        self._search(settings)
        samples = dict(self._heard.values())
        try:
            types = {topic: self._types[topic] for topic in samples}
            return TopicChoice(types, samples.__getitem__, settings, needs_images=False)
        except InputError as error:
            silent = ", ".join(sorted(self._types.keys() - samples)) or "none"
            raise InputError(f"{error}. Silent topics: {silent}. Check ROS_DOMAIN_ID too") from None

    def messages(self, topics: set[str], seconds: float) -> Iterator[tuple[int, Message]]:
        """From now on, after those that are latched. A topic that is not yet among them after
        `seconds` gets PATIENCE more."""
        for topic in self._inputs.keys() - topics:
            self._inputs.pop(topic).close()
        latched = {topic for topic, each in self._inputs.items() if each.latched}
        self._heard = {key: each for key, each in self._heard.items() if each[0] in latched}
        self._sampling = False
        missing, end = set(topics), time.monotonic() + seconds
        while time.monotonic() < end + (PATIENCE if missing else 0):
            rclpy.spin_once(self, timeout_sec=0.05)
            heard, self._heard = self._heard, {}
            for topic, message in heard.values():
                missing.discard(topic)
                yield time.time_ns(), Message(topic, self._types[topic], serialize_message(message))

    def _search(self, settings: DriveSettings) -> None:
        """Listen to the topics as they are discovered, until nothing new comes."""
        began = changed = time.monotonic()
        progress, wait = (0, 0), PATIENCE
        while time.monotonic() < min(changed + wait, began + LONGEST_SEARCH):
            look = time.monotonic() + LOOKING
            while time.monotonic() < look:
                rclpy.spin_once(self, timeout_sec=0.05)
            self._subscribe(settings)
            heard = [each.count > 0 for each in self._inputs.values()]
            if progress != (len(heard), sum(heard)):
                progress, changed = (len(heard), sum(heard)), time.monotonic()
            wait = SETTLING if all(heard) and CAMERAS & set(self._types.values()) else PATIENCE

    def _subscribe(self, settings: DriveSettings) -> None:
        named = (settings.turn_signal_topic or "").strip("/")
        for topic, (kind, *_) in self.get_topic_names_and_types():
            if is_other_number(topic, kind) and topic.strip("/") != named:
                continue
            if kind in KNOWN and topic not in self._inputs and self.count_publishers(topic):
                self._types[topic], static = kind, topic.endswith("_static")
                hear = partial(self._hear, topic)
                self._inputs[topic] = Input(self, topic, [message_class(kind)], hear, 100, static)
        for each in self._inputs.values():
            each.match()

    def _hear(self, topic: str, message: Any) -> None:
        newest_only = self._sampling and not topic.endswith("_static")
        self._heard[topic if newest_only else object()] = topic, message
