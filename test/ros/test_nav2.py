"""The governor's outputs for Nav2, judged by a model of the collision monitor's rules."""

import os
import time
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Vector3
from nav2_msgs.msg import SpeedLimit as Nav2Limit
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2

from risk_tube_msgs.msg import RiskTube, RiskTubeArray, SpeedLimit
from risk_tube_ros.ros import nav2
from risk_tube_ros.ros.outputs import header
from risk_tube_ros.ros.wiring import CONFIG
from risk_tube_ros.sensing.convert import stamp_of

CHILD, BASE = "robot/base_link", "robot/base_footprint"
SMALL_ZONE = [0.3, 0.3, 0.3, -0.3, 0.0, -0.3, 0.0, 0.3]


@dataclass
class Monitor:
    """Humble's rules and defaults. Jazzy differs in stopping where this drops the cloud."""

    zone: list = field(default_factory=lambda: SMALL_ZONE)
    heights: dict = field(default_factory=lambda: {CHILD: 0.6, BASE: 0.0})  # its TF tree
    band: tuple = (0.05, 0.5)
    timeout: float = 1.0

    def accepts(self, cloud):
        """TF has nothing for a stamp in the future."""
        age = time.time() - stamp_of(cloud) / 1e9
        return 0 <= age <= self.timeout and cloud.header.frame_id in self.heights

    def stops(self, cloud):
        if not self.accepts(cloud):
            return False
        points = np.frombuffer(cloud.data, "<f4").reshape(-1, 3)
        z = points[:, 2] + self.heights[cloud.header.frame_id] - self.heights[BASE]
        kept = points[(self.band[0] <= z) & (z <= self.band[1]), :2].tolist()
        polygon = np.float32(self.zone).reshape(-1, 2)
        return sum(cv2.pointPolygonTest(polygon, each, False) > 0 for each in kept) >= 6


def tubes_with(*tubes, age=0.0, frame=CHILD, status=RiskTubeArray.OK, **fields):
    head = header(time.time_ns() - int(age * 1e9), frame)
    terms = {"valid_range": 80.0, "braking": 6.0, "reaction_time": 0.5}
    return RiskTubeArray(header=head, status=status, tubes=tubes, **terms, **fields)


def body(x, length=0.5, width=0.5, heading_for=None, **fields):
    return RiskTube(
        position=Point(x=x),
        size=Vector3(x=length, y=width),
        states=[RiskTube.RISK] * 8,
        region_centres=[Point(x=heading_for or x)] * 8,
        **fields,
    )


def cloud_with(*tubes):
    return nav2.cloud_of(nav2.obstacle_points(tubes_with(*tubes)), time.time_ns(), CHILD)


def warned(link, reports, words):
    link.until(
        lambda: any(
            each.name.startswith(link.namespace) and each.level == each.WARN
            for report in reports
            for each in report.status
            if words in each.message
        )
    )


def test_the_default_band_finds_the_points_wherever_the_frames_are():
    for height in np.linspace(-1.79, 1.79, 37):
        for heights in {CHILD: height, BASE: 0}, {CHILD: 0, BASE: height}:
            assert Monitor(heights=heights).stops(cloud_with(body(0.3)))


def test_the_cloud_holds_objects_now_and_in_their_risk_steps_but_no_phantoms():
    assert Monitor().stops(cloud_with(body(5.0, heading_for=0.3)))
    assert Monitor().stops(cloud_with(body(0.3, heading_for=5.0)))
    assert not Monitor().stops(cloud_with(body(5.0), body(0.3, phantom=True)))


def test_far_objects_fill_a_far_zone_with_few_points():
    assert Monitor(zone=[41, 1, 41, -1, 39, -1, 39, 1]).stops(cloud_with(body(40.0)))
    assert len(cloud_with(body(30.0, 4.5, 1.8)).data) < 32_000


@pytest.mark.parametrize("name", ["collision_monitor.yaml", "collision_monitor_humble.yaml"])
def test_the_shipped_stop_zones_stop_for_the_blockade_and_for_a_person(name):
    given = yaml.safe_load((CONFIG / name).read_text())["collision_monitor"]["ros__parameters"]
    zone, source = given["stop"]["points"], given["risk_tubes"]
    assert (isinstance(zone, list), source["topic"]) == ("humble" in name, nav2.POINTS)
    band = source["min_height"], source["max_height"]
    monitor = Monitor(yaml.safe_load(str(zone)), {CHILD: 3.0, BASE: 0.0}, band)
    assert monitor.stops(nav2.cloud_of(nav2.BLOCKADE, time.time_ns(), CHILD))
    assert [monitor.stops(cloud_with(body(x))) for x in (3.0, 5.0)] == [True, False]


def test_a_blind_node_stops_humbles_monitor(link):
    monitor = Monitor(timeout=0.8)
    link.node.declare_parameters("", [("base_frame_id", BASE), ("source_timeout", 0.8)])
    node = link.start("speed_governor_node", silence_after=5)
    clouds = link.collect("risk_tubes/points", PointCloud2, qos_profile_sensor_data)
    reports = link.collect("/diagnostics", DiagnosticArray)
    link.until(lambda: clouds and monitor.stops(clouds[-1]))  # before any tube has named a frame
    publisher = link.publisher("risk_tubes", RiskTubeArray)

    def leads_to(stop, tubes):
        def holds():
            publisher.publish(tubes())
            link.pause(0.05)
            return monitor.accepts(clouds[-1]) and monitor.stops(clouds[-1]) == stop

        link.until(holds, 10)

    for blind in (
        partial(tubes_with, status=RiskTubeArray.STALE, frame="base_link", age=3),
        partial(tubes_with, status=RiskTubeArray.DEGRADED, reasons=RiskTubeArray.FROZEN_BOXES),
        partial(tubes_with, body(0.3)),
        partial(tubes_with, age=-1000),
        partial(tubes_with, age=0.7),
    ):
        leads_to(False, tubes_with)
        leads_to(True, blind)
    warned(link, reports, "s old, so risk_tubes/points stops the vehicle")

    leads_to(False, partial(tubes_with, age=-0.3))
    leads_to(False, partial(tubes_with, age=0.3))
    link.until(lambda: monitor.stops(clouds[-1]), 3)  # sooner than silence_after

    leads_to(False, tubes_with)
    node.terminate()
    link.until(lambda: node.poll() is not None and Monitor(timeout=86400).stops(clouds[-1]), 10)


def test_nav2s_limit_is_a_share_of_the_top_speed_and_never_0(link):
    node = link.start("speed_governor_node", max_speed=2, degraded_speed=0.5, release=20)
    limits = link.collect("risk_tubes/nav2_speed_limit", Nav2Limit)
    reports = link.collect("/diagnostics", DiagnosticArray)
    publisher = link.publisher("risk_tubes", RiskTubeArray)

    def leads_to(share, **fields):
        def holds():
            publisher.publish(tubes_with(**fields))
            link.pause(0.03)
            return limits and limits[-1].speed_limit == pytest.approx(share)

        link.until(holds, 10)

    leads_to(100)
    leads_to(0.01, status=RiskTubeArray.STALE)
    leads_to(25, status=RiskTubeArray.DEGRADED, reasons=RiskTubeArray.NO_ODOMETRY)
    slower = [Parameter("max_speed", value=1.0).to_parameter_msg()]
    link.call("speed_governor_node/set_parameters", SetParameters, parameters=slower)
    leads_to(50)
    assert link.node.get_publishers_info_by_topic("speed_limit") == []

    link.node.create_publisher(Nav2Limit, "speed_limit", 10)
    warned(link, reports, "nothing hears the limits of probe")
    link.node.create_publisher(Nav2Limit, "risk_tubes/nav2_speed_limit", 10)
    warned(link, reports, "overwrites the limits of probe")

    leads_to(50)
    node.terminate()
    link.until(lambda: limits[-1].speed_limit == 0.01, 5)
    assert all(each.percentage and 0 < each.speed_limit <= 100 for each in limits)


def test_the_governor_needs_no_nav2_and_warns_a_subscriber_on_nav2s_topic(link, tmp_path):
    (tmp_path / "nav2_msgs.py").write_text("raise ModuleNotFoundError(name='nav2_msgs')")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    link.start("speed_governor_node", {"env": {**os.environ, "PYTHONPATH": path}})
    limits = link.collect("risk_tubes/speed_limit", SpeedLimit)
    misplaced = link.collect("speed_limit", SpeedLimit)
    warned(link, link.collect("/diagnostics", DiagnosticArray), "probe gets no limit")
    link.until(lambda: limits)
    assert (limits[-1].speed, misplaced) == (0, [])
    assert link.node.get_publishers_info_by_topic("risk_tubes/nav2_speed_limit") == []
