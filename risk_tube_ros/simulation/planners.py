"""Timed plans as planners make them, for a drive whose future is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from math import floor, inf

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.risk import PATH_SECONDS, STEP, TICK, Trajectory
from risk_tube_ros.sensing.frame import Frame, Plan
from risk_tube_ros.simulation.lines import waves

DT = 0.1  # s
AHEAD = np.arange(0, PATH_SECONDS + TICK, DT)
RATE_BASELINE = 0.3  # s over which a yaw rate is taken


class PlanKind(str, Enum):
    NONE = "none"
    DRIVEN = "driven"  # the path that was really driven
    PLANNED = "planned"  # late, re-planned, and not followed exactly
    NAIVE = "naive"  # the present motion, continued


@dataclass(frozen=True)
class Planner:
    foresight: float = inf  # s for which it knows the drive; from there it extrapolates
    period: float = 0.0  # s between plans
    latency: float = 0.0  # s
    error: float = 0.0  # m to the side after 4 s, and tenths of the speed
    fading: float = 2.0  # s in which it expects a turn to end

    @classmethod
    def random(cls, rng: Generator, kind: PlanKind) -> "Planner":
        if kind is PlanKind.DRIVEN:
            return cls()
        fading = float(np.exp(rng.uniform(0, 2.5)))
        if kind is PlanKind.NAIVE:
            return cls(0, fading=fading)
        period, latency = rng.choice([0.1, 0.2, 0.5, 1]), rng.uniform(0, 0.4)
        return cls(rng.uniform(1.5, 7), period, latency, rng.exponential(0.35), fading)

    def following(self, ego: Trajectory, seed: int) -> Callable[[Frame], Frame]:
        """What gives each frame that has odometry the newest plan, in the odometry's frame."""
        plan_at = lru_cache(1)(lambda made: self._plan(ego, made, seed))

        def planned(frame: Frame) -> Frame:
            if frame.plan or not frame.ego:
                return frame
            age = frame.stamp - self.latency - ego.times[0]
            age = floor(age / self.period + TICK) * self.period if self.period else age
            plan = plan_at(ego.times[0] + max(age, 0))
            drift = frame.ego.position - np.interp(frame.stamp, ego.times, ego.positions)
            return replace(frame, plan=replace(plan, points=plan.points + drift))

        return planned

    def _plan(self, ego: Trajectory, made: float, seed: int) -> Plan:
        times, known = made + AHEAD, min(made + self.foresight, ego.times[-1])
        before, yaw = np.interp([known - RATE_BASELINE, known], ego.times, np.unwrap(ego.yaws))
        beyond = (times - known).clip(0)
        turned = (before - yaw) / RATE_BASELINE * self.fading * np.expm1(-beyond / self.fading)
        headings, speed = np.exp(1j * (yaw + turned)), np.interp(known, ego.times, ego.speeds)
        points = np.interp(np.minimum(times, known), ego.times, ego.positions)
        points += (speed * headings * np.diff(beyond, prepend=0)).cumsum()
        if self.error:
            rng, steps = np.random.default_rng(seed), np.diff(points, prepend=points[0])
            faster, aside = (self.error * waves(rng, np.array(made), 8) for _ in range(2))
            veer = aside / max(4 * speed, 12)
            points += (steps * (faster / 10 + 1j * veer) * AHEAD / 2).cumsum()
        every = round(STEP / DT)
        return Plan(points[::every], times[::every])
