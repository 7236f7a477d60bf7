"""The vehicle's own turn signal, from a std_msgs/Int8 or Autoware's TurnIndicatorsReport."""

from collections import deque
from collections.abc import Iterator
from math import inf
from typing import Any

from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.findings import Finding, Verdict
from risk_tube_ros.sensing.frame import NANO

PLAIN = "std_msgs/msg/Int8"
REPORTS = (
    "autoware_vehicle_msgs/msg/TurnIndicatorsReport",
    "autoware_auto_vehicle_msgs/msg/TurnIndicatorsReport",
)
LEFT, OFF, RIGHT = 1, 0, -1  # as in Frame, and in the plain message
REPORT_SIDES = {1: OFF, 2: LEFT, 3: RIGHT}
BACKLOG = 64  # messages between two frames


class TurnSignal:
    """A message counts from the first frame after it has come. An Int8 has no stamp, and a report's
    may be on a control unit's clock. Times are in s, and advance with the frames' stamps."""

    def __init__(self) -> None:
        self._arrived = deque[int | None](maxlen=BACKLOG)
        self._stamp: int | None = None
        self._now = self._heard = 0.0
        self._value: int | None = None  # of the last message
        self._side, self._dark_since = OFF, -inf  # of the lamp that was last lit
        self._switches = deque([-inf, -inf], 2)  # when that changed to the other side
        self._gaps = deque[float](maxlen=tuning.SIGNAL_REPEATS)  # between repeats of the value
        self._period = inf  # while it seems to be published only on change
        self._fault, self._other_numbering, self._published = "", False, True

    def add(self, message: Any) -> None:
        self._published = True
        if hasattr(message, "report"):
            if (side := REPORT_SIDES.get(message.report)) is None:
                self._fault = f"a report was {message.report}: give 1 (off), 2 (left) or 3 (right)"
            self._arrived.append(side)
            return
        if message.data not in (LEFT, OFF, RIGHT):  # then its 1 may not mean left either
            self._other_numbering = True
            self._fault = (
                f"a value was {message.data}: give 1 (left), -1 (right), "
                "or 0 (off, or hazard lights)"
            )
        self._arrived.append(None if self._other_numbering else int(message.data))

    def set_published(self, published: bool) -> None:
        """Whether the live topic has a publisher. The next one is trusted afresh."""
        self._published = published
        self._other_numbering &= published

    def at(self, stamp: int) -> int | None:
        """The value for Frame.turn_signal. Call it for each frame, in order."""
        if self._stamp is not None:
            self._now += max(stamp - self._stamp, 0) / NANO
        self._stamp = stamp
        while self._arrived:
            self._take(self._arrived.popleft())
        if self._value is None or self._silent:
            return None
        hazard_lights = self._now - self._switches[0] <= 2 * tuning.BLINK
        return self._side if self._lit and not hazard_lights else OFF

    def findings(self) -> Iterator[Finding]:
        """Nothing for a vehicle that has published none."""
        subject = "turn signal"
        if self._value is None:
            if self._fault:
                yield Finding(Verdict.PROBLEM, subject, f"not used, since {self._fault}")
        elif self._silent:
            yield Finding(Verdict.ASSUMED, subject, "unknown, since it has gone silent")
        elif self._fault:
            yield Finding(Verdict.ASSUMED, subject, f"unknown for a time, since {self._fault}")
        else:
            manner = "on change" if self._period == inf else "periodically"
            yield Finding(Verdict.FOUND, subject, f"published {manner}")

    @property
    def _silent(self) -> bool:
        patience = max(tuning.SIGNAL_SILENCE, tuning.SIGNAL_PERIODS * self._period)
        return not self._published or self._now - self._heard > patience

    @property
    def _lit(self) -> bool:
        """Also between two flashes."""
        return self._now - self._dark_since <= tuning.BLINK

    def _take(self, value: int | None) -> None:
        if self._silent:
            self._dark_since = -inf
        if value != self._value:
            self._gaps.clear()
        elif self._now > self._heard:
            self._gaps.append(self._now - self._heard)
        if len(self._gaps) == self._gaps.maxlen:
            self._period = max(self._gaps)

        if value:
            if value == -self._side and self._lit:
                self._switches.append(self._now)
            self._side, self._dark_since = value, inf
        else:
            self._dark_since = min(self._dark_since, self._now)
        self._value, self._heard = value, self._now
