"""What all our nodes share: parameters from settings, matching inputs, and diagnostics."""

import sys
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any, Generic

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from risk_tube_ros.ros.executor import Executor
from risk_tube_ros.ros.inputs import Input, survived
from risk_tube_ros.ros.memory import frozen_heap, keep_freed_memory
from risk_tube_ros.ros.shutdown import limit_teardown, start_deadline, stop_requested
from risk_tube_ros.settings import LIVE, SettingsT, checked
from risk_tube_ros.support.errors import InputError

MATCHING = 0.25  # s between looks at the publishers
REPORTING = 1.0  # s between diagnostics


class SettingsNode(Node, Generic[SettingsT]):
    OPTIONAL: Collection[str] = ()  # inputs whose rate is reported only once they have come

    def __init__(self, name: str, kind: type[SettingsT]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        given = {
            key: parameter.value
            for key, parameter in self.get_parameters_by_prefix("").items()
            if not key.startswith(("qos_", "start_type_"))
        }
        self.settings = checked(kind, given)
        self._declare(given)
        self.add_on_set_parameters_callback(self._on_parameters)

        self.inputs: dict[str, Input] = {}
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._reported: tuple[float, dict[str, int]] = time.monotonic(), {}
        self.every(MATCHING, self._match)
        self.every(REPORTING, self._report)

    def listen(
        self,
        name: str,
        callback: Callable[[Any], None],
        *types: Any,
        depth: int = 1,
        latched: bool = False,
        raw: bool = False,
    ) -> None:
        self.inputs[name] = Input(self, name, types, callback, depth, latched, raw)

    def every(self, seconds: float, callback: Callable[[], None]) -> Any:
        """A timer on the wall clock, which also runs while simulated time stands still."""

        def guarded() -> None:
            with survived(self, f"the timer {callback.__name__} failed"):
                callback()

        return self.create_timer(seconds, guarded, clock=self._steady)

    def now(self) -> tuple[bool, float]:
        """Whether it is simulated, and the time in s that silence is measured in.

        A paused simulation is not silence. One that has ended, or never began, is.
        """
        clock = self.get_clock()
        simulated = clock.ros_time_is_active and self.count_publishers("/clock")
        if simulated and (now := clock.now().nanoseconds):
            return True, now / 1e9
        return False, time.monotonic()

    def timings(self, began: float, stamp_ns: int) -> dict[str, float]:
        """For /diagnostics, of a frame whose work began at this time.perf_counter()."""
        age = self.get_clock().now().nanoseconds - stamp_ns
        return {
            "processing (ms)": round((time.perf_counter() - began) * 1e3, 1),
            "latency since capture (ms)": round(age / 1e6, 1),
        }

    def settings_changed(self) -> None:
        """Hand self.settings on to whatever uses them."""

    def finish(self) -> None:
        """The node's last work, while it can still publish."""

    def health(self) -> tuple[bytes, str, Mapping[str, object]]:
        """Level, message and values for /diagnostics."""
        return DiagnosticStatus.OK, "running", {}

    def _declare(self, given: Mapping[str, object]) -> None:
        for name, field in type(self.settings).model_fields.items():
            if name in given:
                self.undeclare_parameter(name)
            value = getattr(self.settings, name)
            descriptor = ParameterDescriptor(description=field.description, dynamic_typing=True)
            descriptor.read_only = LIVE not in field.metadata
            value = str(value) if isinstance(value, Path) else value
            self.declare_parameter(name, value, descriptor, ignore_override=True)

    def _on_parameters(self, parameters: list[Any]) -> Any:
        changes = {parameter.name: parameter.value for parameter in parameters}
        try:
            self.settings = checked(type(self.settings), {**dict(self.settings), **changes})
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings_changed()
        return SetParametersResult(successful=True)

    def _match(self) -> None:
        for each in self.inputs.values():
            each.match()

    def _report(self) -> None:
        (then, before), now = self._reported, time.monotonic()
        self._reported = now, {name: each.count for name, each in self.inputs.items()}
        rates = {
            f"{each.topic} (Hz)": round((each.count - before.get(name, 0)) / (now - then), 1)
            for name, each in self.inputs.items()
            if each.count or name not in self.OPTIONAL
        }
        level, text, values = self.health()
        pairs = [KeyValue(key=key, value=str(value)) for key, value in {**rates, **values}.items()]
        name = self.get_fully_qualified_name()
        own = DiagnosticStatus(level=level, name=name, message=text, hardware_id=name, values=pairs)
        message = DiagnosticArray(status=[own])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


class Silence:
    """A watchdog: the time since an input last came."""

    def __init__(self, node: SettingsNode[Any]) -> None:
        self._node = node
        self._since: tuple[bool, float] | None = None

    def end(self) -> None:
        self._since = self._node.now()

    @property
    def seconds(self) -> float:
        """inf if it has never come, or if the clock is another one now."""
        simulated, now = self._node.now()
        if self._since is None or simulated != self._since[0]:
            return float("inf")
        self._since = simulated, min(self._since[1], now)  # a bag that loops turns the clock back
        return now - self._since[1]


def run(*kinds: Callable[[], SettingsNode[Any]]) -> None:
    """Spin the nodes until a stop signal or an error, then destroy them, and the context last.

    Each has a thread of its own, since rclpy's MultiThreadedExecutor can stall.
    """
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"the ROS arguments or a parameter file are wrong: {error}") from None
    keep_freed_memory()
    nodes: list[SettingsNode[Any]] = []
    try:
        for kind in kinds:
            if stop_requested():
                return
            nodes.append(kind())
        ended = Event()
        with frozen_heap(), ThreadPoolExecutor() as threads:
            others = [threads.submit(_spin, node, ended) for node in nodes[1:]]
            _spin(nodes[0], ended)
        for other in others:
            other.result()
    finally:
        start_deadline()
        for node in nodes:
            node.finish()
        limit_teardown(code=1 if sys.exc_info()[0] else 0)
        for node in nodes:
            node.destroy_node()
        rclpy.shutdown()


def _spin(node: Node, ended: Event) -> None:
    """An idle node sees a stop within MATCHING, since that timer wakes its executor."""
    executor = Executor(node)
    try:
        while not (stop_requested() or ended.is_set()):
            executor.spin_once()
    finally:
        ended.set()
        executor.shutdown()
