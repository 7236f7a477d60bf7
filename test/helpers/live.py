"""A test's own end of the topics, to real nodes in processes of their own."""

import itertools
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile

from risk_tube_ros.ros.wiring import node_process
from risk_tube_ros.sensing.compose import messages_of
from risk_tube_ros.sensing.convert import stamp_of

NUMBERS = itertools.count()


class Link:
    def __init__(self, stack):
        self.namespace, self._stack, self._publishers = f"/test{next(NUMBERS)}", stack, {}
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def start(self, name, options=(), **parameters):
        return self._stack.enter_context(
            node_process(name, {"__ns": self.namespace}, parameters, **dict(options))
        )

    def collect(self, topic, kind, qos=100):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def until(self, condition, seconds=30):
        end = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < end, "it did not happen in time"
            self._executor.spin_once(timeout_sec=0.005)
        return value

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + 30)

    def publisher(self, topic, kind, **qos):
        """Once somebody listens."""
        if topic not in self._publishers:
            publisher = self._publishers[topic] = self.node.create_publisher(
                kind, topic, QoSProfile(depth=10, **qos)
            )
            self.until(publisher.get_subscription_count)
            self.pause(0.3)
        return self._publishers[topic]

    def drop(self, topic):
        self.node.destroy_publisher(self._publishers.pop(topic))

    def send(self, messages, **qos):
        def kind(name):
            return getattr(import_module(name.split("/")[0] + ".msg"), name.split("/")[2])

        for publisher, data in [
            (self.publisher(role, kind(name), **qos), data) for role, name, data in messages
        ]:
            publisher.publish(data)

    def answer(self, frame, inbox, **qos):
        """Send a frame, and wait for the message with its stamp."""
        self.send(messages_of(frame), **qos)
        return self.until(
            lambda: next((each for each in inbox[::-1] if stamp_of(each) == frame.stamp_ns), None)
        )

    def warm_up(self, frame, inbox, **options):
        """Discovery can finish later for a subscriber than for its publisher, and lose messages.

        Each try is a drive of its own, or its repeated pose would contradict its twist.
        """
        for earlier in range(900, 100, -8):
            stamp = frame.stamp_ns - earlier * 10**9
            self.send(messages_of(replace(frame, stamp_ns=stamp), **options))
            self.pause(0.3)
            if any(each.status == each.OK for each in inbox):
                return
        raise AssertionError("the node never turned OK")

    def neighbour(self):
        """Another link, in a namespace of its own."""
        return Link(self._stack)

    def call(self, service, kind, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        self.pause(0.2)
        future = client.call_async(kind.Request(**fields))
        return self.until(future.result)


@contextmanager
def linked():
    rclpy.init()
    try:
        with ExitStack() as stack:
            yield Link(stack)
    finally:
        rclpy.shutdown()
