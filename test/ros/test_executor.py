import time

import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Int32
from std_srvs.srv import Trigger

from risk_tube_ros.ros import executor


@pytest.fixture
def node(link):
    link.node.executor.remove_node(link.node)
    return link.node


@pytest.fixture
def until(node):
    spinner = executor.Executor(node)

    def spin(condition):
        end = time.monotonic() + 30
        while not condition():
            spinner.spin_once()
            assert time.monotonic() < end, "it did not happen in time"

    yield spin
    spinner.shutdown()


def test_messages_come_in_order_also_as_bytes(node, until):
    messages, raw = [], []
    node.create_subscription(Int32, "numbers", messages.append, 10)
    node.create_subscription(Int32, "numbers", raw.append, 10, raw=True)
    publisher = node.create_publisher(Int32, "numbers", 10)
    until(lambda: publisher.get_subscription_count() == 2)
    for number in range(5):
        publisher.publish(Int32(data=number))
    until(lambda: len(messages) == len(raw) == 5)
    assert [each.data for each in messages] == [each[4] for each in raw] == [0, 1, 2, 3, 4]


def test_what_an_earlier_callback_ends_is_not_served(node, until):
    served = []

    def end_the_others():
        served.append("first")
        timer.cancel()
        node.destroy_subscription(subscription)

    node.create_timer(0.001, end_the_others)
    timer = node.create_timer(0.001, lambda: served.append("timer"))
    subscription = node.create_subscription(Int32, "numbers", served.append, 1)
    node.create_publisher(Int32, "numbers", 1).publish(Int32())
    time.sleep(0.05)
    until(lambda: len(served) >= 3)
    assert served == ["first"] * 3


def test_services_clients_and_futures_do_not_wait_for_the_polling(node, until, monkeypatch):
    answers = []
    node.create_service(Trigger, "ask", lambda *_: Trigger.Response(message="yes"))
    client = node.create_client(Trigger, "ask")
    assert client.wait_for_service(30)
    monkeypatch.setattr(executor, "POLLING", 40)
    for count in 1, 2:
        client.call_async(Trigger.Request()).add_done_callback(answers.append)
        until(lambda count=count: len(answers) == count)
    assert answers[-1].result().message == "yes"


def test_a_services_error_is_raised(node, until):
    node.create_service(Trigger, "ask", lambda *_: 1 / 0)
    client = node.create_client(Trigger, "ask")
    assert client.wait_for_service(30)
    with pytest.raises(ZeroDivisionError):
        until(client.call_async(Trigger.Request()).done)


def test_a_subscriber_that_cannot_match_is_still_reported(node, until, capfd):
    node.create_publisher(Int32, "numbers", 1)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_subscription(Int32, "numbers", print, latched)
    until(lambda: "requesting incompatible QoS" in capfd.readouterr().err)
