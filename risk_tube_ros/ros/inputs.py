"""Subscriptions that adopt their publisher's message type and quality of service."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


def message_class(kind: str) -> Any:
    """For a name such as sensor_msgs/msg/Image."""
    package, _, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def importable(kind: str) -> bool:
    """Whether the package of such a message is installed."""
    return find_spec(kind.partition("/")[0]) is not None


@contextmanager
def survived(node: Node, consequence: str) -> Iterator[None]:
    """One bad message or one failure must not end a node."""
    try:
        yield
    except Exception as error:
        node.get_logger().warning(f"{consequence}: {error}", throttle_duration_sec=2)


class Input:
    """A subscription that `match` renews when its publishers change. A reliable one would hear
    nothing from a best-effort camera, and a best-effort one lose most of a reliable camera.
    One that is `latched` stays so. One that is `raw` gives its callback the serialised bytes."""

    def __init__(
        self,
        node: Node,
        name: str,
        types: Sequence[Any],
        callback: Callable[[Any], None],
        depth: int,
        latched: bool,
        raw: bool = False,
    ) -> None:
        self.topic: str = node.resolve_topic_name(name)
        self.count = 0
        self._node, self._name, self._callback, self._depth = node, name, callback, depth
        self._types = {f"{k.__module__.partition('.')[0]}/msg/{k.__name__}": k for k in types}
        self._publishers: list[Any] = []
        self._profile = types[0], True, latched
        self._pinned, self._raw = latched, raw
        self._subscription = self._subscribe()

    def match(self) -> None:
        self._publishers = self._node.get_publishers_info_by_topic(self._name)
        if not (fitting := [each for each in self._publishers if each.topic_type in self._types]):
            return
        offers = [each.qos_profile for each in fitting]
        profile = (
            self._types[fitting[0].topic_type],
            all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers),
            all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers),
        )
        if profile != self._profile and not self._pinned:
            self._profile = profile
            self.close()
            self._subscription = self._subscribe()

    @property
    def latched(self) -> bool:
        return self._profile[2]

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def why_silent(self) -> str:
        types = {each.topic_type for each in self._publishers}
        if not types:
            return f"nothing publishes {self.topic}: check the remapping of `{self._name}`"
        if not types & self._types.keys():
            wanted = " or ".join(self._types)
            return f"{self.topic} carries {', '.join(sorted(types))}, not {wanted}"
        return f"{self.topic} is silent"

    def _subscribe(self) -> Any:
        kind, reliable, latched = self._profile
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        return self._node.create_subscription(kind, self._name, self._receive, qos, raw=self._raw)

    def _receive(self, message: Any) -> None:
        self.count += 1
        with survived(self._node, f"dropped a message on {self.topic}"):
            self._callback(message)
