"""speed_governor_node: a consumer of /risk_tubes, and the example for writing your own."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64, Header

from risk_tube_msgs.msg import RiskTubeArray, SpeedLimit
from risk_tube_ros.planning.governor import Governor, Hazard, Limit
from risk_tube_ros.ros import nav2
from risk_tube_ros.ros.base import SettingsNode, Silence
from risk_tube_ros.settings import GovernorSettings

LIMIT = "risk_tubes/speed_limit"
WATCHING = 0.05  # s between looks at the silence
ASKING = 0.5  # s between looks for a collision monitor
FAREWELL = 0.5  # s for which subscribers get to acknowledge the last messages
COASTING = 1.0  # m/s above the limit that CARLA's agent may lose without its brake


def hazard_of(tube: Any) -> Hazard:
    return Hazard(*(getattr(tube, name) for name in Hazard._fields))


class SpeedGovernorNode(SettingsNode[GovernorSettings]):
    def __init__(self) -> None:
        super().__init__("speed_governor_node", GovernorSettings)
        self._governor = Governor(self.settings)
        self._silence = Silence(self)
        self._frame_id = nav2.ASSUMED_FRAME
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._limits = self.create_publisher(SpeedLimit, LIMIT, latched)
        self._targets = self.create_publisher(Float64, "target_speed", latched)
        self._clouds = nav2.CloudPublisher(self)
        self._nav2_limits: nav2.LimitPublisher | None = None
        with suppress(ModuleNotFoundError):
            self._nav2_limits = nav2.LimitPublisher(self)
        self.listen("risk_tubes", self._on_tubes, RiskTubeArray)
        self.every(WATCHING, self._watch)
        self.every(ASKING, self._clouds.monitor.ask)

    def settings_changed(self) -> None:
        self._governor.settings = self.settings

    def health(self) -> tuple[bytes, str, Mapping[str, object]]:
        warnings = [self._misplaced_subscriber(), self._clouds.warning()]
        warnings += [self._nav2_limits.warning()] if self._nav2_limits else []
        if text := "; ".join(filter(None, warnings)):
            self.get_logger().warning(text, throttle_duration_sec=10)
            return DiagnosticStatus.WARN, text, {}
        return super().health()

    def finish(self) -> None:
        """Consumers keep the last message, so that has to be a stop."""
        self._stop("the governor has ended")
        end = time.monotonic() + FAREWELL
        for publisher in self.publishers:  # a message that is still on its way would be lost
            publisher.wait_for_all_acked(Duration(seconds=max(end - time.monotonic(), 0)))

    def _on_tubes(self, tubes: Any) -> None:
        dt, self._frame_id = min(self._silence.seconds, 0.5), tubes.header.frame_id
        limit = self._governor.update(tubes, map(hazard_of, tubes.tubes), dt)
        self._silence.end()
        self._publish(limit, tubes.header, tubes.ego_speed)
        self._clouds.publish(tubes)

    def _watch(self) -> None:
        if self._silence.seconds > self.settings.silence_after:
            self._stop(self.inputs["risk_tubes"].why_silent())
        else:
            self._clouds.watch()

    def _stop(self, reason: str) -> None:
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._frame_id)
        self._publish(self._governor.stop(reason), header, ego_speed=0.0)
        self._clouds.block()

    def _publish(self, limit: Limit, header: Any, ego_speed: float) -> None:
        speed = float(limit.speed)
        why = {"reason": limit.reason, "track_id": limit.track_id}
        self._limits.publish(SpeedLimit(header=header, speed=speed, **why))
        # That agent never brakes in part: a lower target coasts, and only 0 brakes.
        self._targets.publish(Float64(data=speed if ego_speed < speed + COASTING else 0.0))
        if self._nav2_limits:
            self._nav2_limits.publish(header, speed, self.settings.max_speed)

    def _misplaced_subscriber(self) -> str:
        """A warning, if a node waits for our limit on Nav2's topic."""
        topic, ours = self.resolve_topic_name(nav2.STOCK_LIMIT), self.resolve_topic_name(LIMIT)
        for each in self.get_subscriptions_info_by_topic(nav2.STOCK_LIMIT):
            if each.topic_type == "risk_tube_msgs/msg/SpeedLimit" and topic != ours:
                return f"{each.node_name} gets no limit on {topic}: subscribe it to {ours}"
        return ""
