"""speed_governor_node: a consumer of /risk_tubes, and the example for writing your own."""

from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float64, Header

from risk_tube_msgs.msg import RiskTubeArray, SpeedLimit
from risk_tube_ros.planning.governor import Governor, Hazard, Limit
from risk_tube_ros.ros.base import SettingsNode, Silence
from risk_tube_ros.ros.nav2 import obstacle_cloud
from risk_tube_ros.settings import GovernorSettings

COASTING = 1.0  # m/s above the limit that CARLA's agent may lose without its brake


def hazard_of(tube: Any) -> Hazard:
    return Hazard(*(getattr(tube, name) for name in Hazard._fields))


class SpeedGovernorNode(SettingsNode[GovernorSettings]):
    def __init__(self) -> None:
        super().__init__("speed_governor_node", GovernorSettings)
        self._governor = Governor(self.settings)
        self._silence = Silence(self)
        self._frame_id = "base_link"
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._limits = self.create_publisher(SpeedLimit, "risk_tubes/speed_limit", latched)
        self._targets = self.create_publisher(Float64, "target_speed", latched)
        self._clouds = self.create_publisher(PointCloud2, "risk_tubes/points", 1)
        self.listen("risk_tubes", self._on_tubes, RiskTubeArray)
        self.every(0.05, self._watch)

    def settings_changed(self) -> None:
        self._governor.settings = self.settings

    def _on_tubes(self, tubes: Any) -> None:
        dt, self._frame_id = min(self._silence.seconds, 0.5), tubes.header.frame_id
        limit = self._governor.update(tubes, map(hazard_of, tubes.tubes), dt)
        self._silence.end()
        self._publish(limit, tubes)

    def _watch(self) -> None:
        if self._silence.seconds > self.settings.silence_after:
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._frame_id)
            limit = self._governor.stop(self.inputs["risk_tubes"].why_silent())
            self._publish(limit, RiskTubeArray(header=header))

    def _publish(self, limit: Limit, tubes: Any) -> None:
        speed = float(limit.speed)
        why = {"reason": limit.reason, "track_id": limit.track_id}
        self._limits.publish(SpeedLimit(header=tubes.header, speed=speed, **why))
        # That agent never brakes in part: a lower target coasts, and only 0 brakes.
        self._targets.publish(Float64(data=speed if tubes.ego_speed < speed + COASTING else 0.0))
        if self._clouds.get_subscription_count():
            self._clouds.publish(obstacle_cloud(tubes))
