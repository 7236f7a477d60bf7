"""Recent values of a topic, by stamp."""

from bisect import bisect_right
from typing import Generic, TypeVar

from risk_tube_ros.sensing import tuning

T = TypeVar("T")


class History(Generic[T]):
    def __init__(self, length: int) -> None:
        self.length = length
        self.stamps: list[int] = []
        self.values: list[T] = []

    def add(self, stamp: int, value: T) -> None:
        if self.stamps and stamp < self.stamps[-1] - tuning.REWIND:
            self.stamps, self.values = [], []
        index = bisect_right(self.stamps, stamp)
        self.stamps.insert(index, stamp)
        self.values.insert(index, value)
        del self.stamps[: -self.length], self.values[: -self.length]

    def at(self, stamp: int) -> tuple[int, T] | None:
        """The last entry up to `stamp`, or else the first one after it."""
        index = max(bisect_right(self.stamps, stamp) - 1, 0)
        return (self.stamps[index], self.values[index]) if self.stamps else None

    def around(self, stamp: int) -> tuple[T, T, float]:
        """The values on each side of `stamp`, and its share of the way. The ends are held."""
        index = bisect_right(self.stamps, stamp)
        before, after = max(index - 1, 0), min(index, len(self.stamps) - 1)
        span = self.stamps[after] - self.stamps[before]
        share = (stamp - self.stamps[before]) / span if span else 0.0
        return self.values[before], self.values[after], share

    def forget_before(self, stamp: int) -> None:
        """Keeps the last two entries up to `stamp`, which give the period."""
        old = max(bisect_right(self.stamps, stamp) - 2, 0)
        del self.stamps[:old], self.values[:old]

    def is_due(self, stamp: int) -> bool:
        """Whether, at the topic's last period, an entry for `stamp` or before should still come."""
        stamps = self.stamps
        period = stamps[-1] - stamps[-2] if len(stamps) > 1 else 0
        return bool(stamps) and 0.9 * period < stamp - stamps[-1] < tuning.PATIENCE
