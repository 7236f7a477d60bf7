"""A single-threaded executor that takes little time between a message and its callback.

rclpy's own builds its wait set twice for each callback, with every QoS event of every publisher
and subscription in it. For the risk node, that takes about as long as the pipeline.
"""

import time
from contextlib import suppress
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.timer import Timer

POLLING = 1.0  # s between looks at the QoS events, which only log warnings


class Executor:
    """Serves one node's timers and subscriptions itself, and leaves the rest to rclpy.

    Their callbacks are plain functions, and a subscription's takes only the message.
    """

    def __init__(self, node: Node) -> None:
        self._node, self._rest = node, _RestExecutor(context=node.context)
        self._rest.add_node(node)
        self._rest_due = time.monotonic()

    def spin_once(self) -> None:
        """Wait for work, and do all that is ready, in rclpy's order."""
        timers, subscriptions, requested = self._wait()
        for timer in timers:
            if timer.is_ready():  # an earlier callback may have cancelled or reset it
                timer.handle.call_timer()
                timer.callback()
        for subscription in subscriptions:
            if taken := _take(subscription):
                subscription.callback(taken[0])
        if requested or time.monotonic() >= self._rest_due:
            worked = self._rest.spin_ready()  # which may leave more, such as a future's callback
            self._rest_due = time.monotonic() + (0 if worked else POLLING)

    def shutdown(self) -> None:
        self._rest.shutdown()

    def _wait(self) -> tuple[list[Timer], list[Subscription], bool]:
        """The timers and subscriptions that are ready, and whether a service or a client is."""
        node = self._node
        timers, subscriptions = list(node.timers), list(node.subscriptions)
        clients, services = list(node.clients), list(node.services)
        wait_set = rclpy_implementation.WaitSet(
            len(subscriptions), 0, len(timers), len(clients), len(services), 0, node.context.handle
        )
        for add, entities in (
            (wait_set.add_timer, timers),
            (wait_set.add_subscription, subscriptions),
            (wait_set.add_client, clients),
            (wait_set.add_service, services),
        ):
            for each in entities:
                add(each.handle)
        wait_set.wait(max(round((self._rest_due - time.monotonic()) * 1e9), 0))

        def ready(kind: str, entities: list[Any]) -> list[Any]:
            return [each for index, each in enumerate(entities) if wait_set.is_ready(kind, index)]

        requested = any(map(wait_set.get_ready_entities, ("client", "service")))
        return ready("timer", timers), ready("subscription", subscriptions), requested


def _take(subscription: Subscription) -> tuple[Any, Any] | None:
    """A message and its info, unless there is none or a callback destroyed the subscription."""
    with suppress(InvalidHandle), subscription.handle:
        return subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return None


class _RestExecutor(SingleThreadedExecutor):
    """For services, clients, tasks and QoS events."""

    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Timer | Subscription) and super().can_execute(entity)

    def spin_ready(self) -> bool:
        """Do all that is ready now. Returns whether there was anything."""
        worked = False
        with suppress(TimeoutException):
            while True:
                task, *_ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                task.result()  # raises what the callback raised
                worked = True
        return worked
