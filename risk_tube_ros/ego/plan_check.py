"""How closely the ego has lately followed its plans, and how much they were revised."""

from collections import deque
from enum import IntEnum
from math import exp
from typing import NamedTuple

import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.ego.motion import EgoMotion, Source
from risk_tube_ros.geometry.path import Path
from risk_tube_ros.geometry.risk import HORIZON, TICK
from risk_tube_ros.sensing.frame import Plan


class Trust(IntEnum):
    """In the ego's timed plan. Each level has its own thresholds."""

    NO_PLAN = 0
    LOOSE = 1  # new, revised or not followed closely
    FOLLOWED = 2


class PlanErrors(NamedTuple):
    """The largest recent errors in m, of a plan that is as old as the oldest that is kept."""

    watched: float = 0.0  # s for which plans have been checked
    aside: float = 0.0  # of the ego from the plan's line
    overrun: float = 0.0  # of the ego past its place; braking is always allowed for
    revision: float = 0.0  # of the newer plan from the older one, far ahead

    @property
    def trust(self) -> Trust:
        close = self.aside < tuning.FOLLOWED_ASIDE and self.revision < tuning.FOLLOWED_REVISION
        return (
            Trust.FOLLOWED if close and self.watched > tuning.PLAN_AGES[0] - TICK else Trust.LOOSE
        )


class PlanCheck:
    def __init__(self) -> None:
        self._plans: deque[tuple[float, Plan]] = deque()
        self._errors = PlanErrors()

    def update(self, plan: Plan | None, motion: EgoMotion, now: float) -> PlanErrors:
        plans, (youngest, oldest) = self._plans, tuning.PLAN_AGES
        if not plan or motion.source is not Source.ODOMETRY or motion.jumped_from:
            plans.clear()
            return self._errors
        if (dt := now - plans[-1][0] if plans else np.inf) < tuning.PLAN_SAMPLING - TICK:
            return self._errors
        plans.append((now, plan))
        while now - plans[0][0] > oldest + TICK:
            plans.popleft()
        if (age := now - plans[0][0]) > youngest - TICK:
            (watched, *before), fading = self._errors, exp(-dt / tuning.PLAN_MEMORY)
            errors = (each * oldest / age for each in _errors(plans[0][1], plan, motion, now))
            largest = (max(new, old * fading) for new, old in zip(errors, before, strict=True))
            self._errors = PlanErrors(watched + dt, *largest)
        return self._errors


def _errors(old: Plan, new: Plan, motion: EgoMotion, now: float) -> tuple[float, float, float]:
    ego = motion.ego
    line = Path.through(old.points, np.full(len(old.points), ego.heading), len(old.points))
    here = ego.position - old.lead * ego.heading
    if old.times is None or new.times is None:
        return abs(float(line.locate(np.array([here]))[1][0])), 0.0, 0.0
    far = min(now + HORIZON - tuning.PLAN_AGES[1] / 2, old.times[-1], new.times[-1])
    due, meant = np.interp([now, far], old.times, old.points)
    revised = np.interp(far, new.times, new.points)
    along, left, _ = line.locate(np.array([here, due]))
    return abs(left[0]), max(along[0] - along[1], 0), abs(revised - meant)
