"""The live nodes on what a real vehicle publishes, against `risk-tube run`."""

import subprocess
import sys
from dataclasses import replace
from time import monotonic

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import DurabilityPolicy, QoSProfile
from rig import Rig, recorded, turn
from scenes import Body, lines
from tf2_msgs.msg import TFMessage

from risk_tube_msgs.msg import RiskTubeArray
from risk_tube_ros.ros.inputs import message_class
from risk_tube_ros.ros.wiring import node_process
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.convert import stamp_of
from risk_tube_ros.sensing.frame import Plan

BODIES = Body("car", 30 + 2j, size=(4, 1.5, 1.35)), Body("person", 22 - 2j, 1j)
RIG = Rig(BODIES, place=(1.5, 0.5, 1.3), angles=(12, 3, 175), yaw_rate=0.05)
LATCHED = {"durability": DurabilityPolicy.TRANSIENT_LOCAL}


def send(link, messages):
    for each in messages.items():
        link.send([compose.serialised(*each)], **(LATCHED if each[0] == "tf_static" else {}))
        link.pause(0.002)


@pytest.mark.parametrize(
    ("change", "settings", "plan"),
    [
        (
            {"motion": ("twist", "imu"), "ranging": "points"},
            {},
            "problem: not used, since no recent TF",
        ),
        (
            {"motion": ("tf",), "ranging": "depth"},
            {
                "network_width": 1280,
                "network_height": 720,
                "network_fit": "pad",
                "classes": "kitti",
            },
            "found: followed",
        ),
    ],
)
def test_live_tubes_are_those_of_run(link, tubes, cli, tmp_path, change, settings, plan):
    rig = replace(RIG, **change)
    frames = rig.drive(1.5)
    site = compose.transforms(0, ("map", "odom", (50, 0, 0), turn()))
    frames[0]["tf_static"].transforms += site.transforms
    frames[0] = {"plan": compose.path(0, Plan(np.arange(45, 99) + 0j, None))} | frames[0]
    flags = [word for name, v in settings.items() for word in (f"--{name.replace('_', '-')}", v)]
    remappings = {"__ns": link.namespace, "/tf": "tf", "/tf_static": "tf_static"}
    with node_process("risk_tube_node", remappings, settings | {"publish_all": True}):
        records = lines(cli("run", recorded(tmp_path / "bag", frames), "--all", *flags))
        reports = link.collect("/diagnostics", DiagnosticArray)
        link.until(lambda: tubes)
        for time in -99, -90:  # until every topic is matched
            send(link, frames[0] | rig.messages(time))
        link.pause(0.3)
        for messages, record in zip(frames, records, strict=True):
            send(link, messages)
            stamp = stamp_of(messages["detections"])
            live = link.until(lambda at=stamp: [each for each in tubes if stamp_of(each) == at])[0]
            assert live.ego_yaw_rate == pytest.approx(record["ego_yaw_rate"], abs=1e-4)
            assert (live.reasons, live.camera_yaw) == pytest.approx(
                (record["reasons"], 0.209), abs=1e-3
            )
            for tube, own in zip(live.tubes, record["tubes"], strict=True):
                found = tube.position.x, tube.position.y, tube.gap, *tube.box
                assert found == pytest.approx([*own["position"], own["gap"], *own["box"]], abs=0.01)
        assert live.status == RiskTubeArray.OK

        def entries():
            send(link, rig.messages(next(later)))
            link.pause(0.08)
            own = [r.status[0] for r in reports if r.status[0].name.startswith(link.namespace)]
            return (
                own
                and own[-1].level != DiagnosticStatus.ERROR
                and {v.key: v.value for v in own[-1].values}
            )

        later = iter(np.arange(1.5, 9, 0.02))
        reports.clear()
        assert link.until(entries)["plan"].startswith(plan)


@pytest.mark.parametrize("late", [False, True])
def test_doctor_listens_to_live_topics(link, late):
    """A late IMU appears once the doctor listens to the rest, and then sends every 4 s."""
    rig = replace(RIG, motion=("twist", "imu"), speed=0.5, yaw_rate=0.0)
    command = [sys.executable, "-m", "risk_tube_ros.cli.main", "doctor", "--live", "--seconds=1"]
    static = compose.serialised("tf_static", rig.static())
    link.node.create_publisher(TFMessage, "tf_static", QoSProfile(depth=1, **LATCHED)).publish(
        static.data
    )
    publishers, due = {}, 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as doctor:
        for tick in range(1200):
            for role, message in rig.messages(tick / 20).items():
                slow = late and role == "imu"
                if role not in publishers:
                    if not slow or link.node.count_subscribers(f"{link.namespace}/twist"):
                        kind = message_class(message.__msgtype__)
                        publishers[role] = link.node.create_publisher(kind, role, 9)
                elif not slow or monotonic() > due:
                    due = monotonic() + 4 if slow else due
                    publishers[role].publish(compose.serialised(role, message).data)
            link.pause(0.05)
            if doctor.poll() is not None:
                break
        text = doctor.communicate(timeout=30)[0]
    assert f"twist:={link.namespace}/twist" in text
    assert "camera_yaw 12, camera_pitch 3, camera_roll 175" in text
    assert "ego motion: a twist and an IMU" in text
