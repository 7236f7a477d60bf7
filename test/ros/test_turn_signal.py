from dataclasses import replace
from itertools import count

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from scenes import CROSSING, START, drive
from std_msgs.msg import Int8

from risk_tube_ros.sensing.compose import messages_of


def test_a_signal_from_before_the_start_holds_until_its_publisher_goes(link):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    publisher = link.node.create_publisher(Int8, "turn_signal", latched)
    publisher.publish(Int8(data=1))
    link.start("risk_tube_node")
    reports, ticks = link.collect("/diagnostics", DiagnosticArray), count()

    def reported(text, signal=None):
        (frame,) = drive(CROSSING, times=[0], start=START + next(ticks) / 5)
        link.send(messages_of(replace(frame, turn_signal=signal)))
        link.pause(0.2)
        own = [each.status[0] for each in reports if link.namespace in each.status[0].name]
        return own and any(v.key == "turn signal" and text in v.value for v in own[-1].values)

    link.until(lambda: reported("found: published on change"))
    link.node.destroy_publisher(publisher)
    link.until(lambda: reported("gone silent"))
    link.until(lambda: reported("found: published periodically", signal=-1))
    link.until(lambda: reported("problem: not used, since a value was 3", signal=3))
