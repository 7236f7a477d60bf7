"""A drive: frames in order, and the truth about them if it is known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import PATH_SECONDS, STEP, TICK, Category, Sightings, Trajectory
from risk_tube_ros.sensing.frame import Frame, Plan
from risk_tube_ros.support.arrays import Array


@dataclass(frozen=True)
class Truth:
    ego: Trajectory
    sightings: Sightings
    boxes: Array  # (rows of sightings, 4) in pixels; NaN while out of the camera's view
    hidden: Array  # (rows of sightings,) behind something else
    given: dict[int, dict[int, tuple[Array, Category]]] | None = None
    """A data set's own labels: stamp in ns -> id -> true steps and Category."""

    def rows_at(self, stamp: float) -> slice:
        return slice(*self.sightings.times.searchsorted([stamp - TICK, stamp + TICK]))

    def ego_at(self, stamp: float) -> Ego:
        at = self.ego[min(self.ego.times.searchsorted(stamp - TICK), len(self.ego) - 1)]
        return Ego(complex(at.positions), float(at.yaws), float(at.speeds))

    def plan_at(self, stamp: float) -> Plan:
        """The path that was really driven, as a timed plan."""
        ahead = self.ego.ahead(stamp, PATH_SECONDS)
        times = np.arange(stamp, ahead.times[-1] + TICK, STEP)
        return Plan(np.interp(times, ahead.times, ahead.positions), times)


@dataclass(frozen=True)
class Drive:
    name: str
    length: int | None  # frames
    frames: Callable[[], Iterator[Frame]]  # streams them anew on each call
    truth: Callable[[], Truth] | None = None
    origin: str = "recorded"  # of its labels; or "generated", or "hindsight"

    def mapped(self, change: Callable[[Frame], Frame]) -> "Drive":
        return replace(self, frames=lambda: map(change, self.frames()))
