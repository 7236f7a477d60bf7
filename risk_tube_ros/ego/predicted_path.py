"""The predicted ego path: the planner's, or else the present motion extrapolated."""

from dataclasses import dataclass, replace

import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.ego.motion import EgoMotion, Source
from risk_tube_ros.ego.plan_check import PlanErrors, Trust
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.path import Path
from risk_tube_ros.geometry.risk import PATH_SECONDS, STEP, STEP_MIDDLES, STEPS
from risk_tube_ros.sensing.frame import Plan
from risk_tube_ros.support.arrays import Array

SAMPLES = np.linspace(0, 1, 13)
NO_ERRORS = PlanErrors()


@dataclass(frozen=True)
class PredictedPath:
    line: Path  # in the ego frame
    speeds: Array  # (STEPS,) m/s, never below the present speed
    routed: bool = False  # the line is the planner's
    timed: bool = False  # and so are the speeds
    bend: float = 0.0  # 1/m: the curvature of a long bend, which other traffic follows too
    plan_fault: str = ""  # why a plan is not followed
    plan_errors: PlanErrors = NO_ERRORS  # if it is

    @property
    def trust(self) -> Trust:
        return self.plan_errors.trust if self.timed else Trust.NO_PLAN

    @property
    def driven(self) -> Array:
        """(STEPS,) distance along the path at the middle of each step."""
        return (self.speeds.cumsum() - self.speeds / 2) * STEP


def predict_path(
    motion: EgoMotion, plan: Plan | None, now: float, errors: PlanErrors = NO_ERRORS
) -> PredictedPath:
    if not plan:
        return _extrapolated(motion)
    located = motion.source is Source.ODOMETRY
    planned = _planned(motion.ego, plan, now) if located else "there is no odometry"
    if not isinstance(planned, str) and errors.aside > tuning.UNFOLLOWED:
        planned = "the vehicle has lately strayed from its plans"
    if isinstance(planned, str):
        return replace(_extrapolated(motion), plan_fault=planned)
    return replace(planned, plan_errors=errors)


def _extrapolated(motion: EgoMotion) -> PredictedPath:
    """A turn fades, but a bend that has lasted goes on."""
    ego, speed, bend = motion.ego, max(motion.ego.speed, 0.0), motion.long_bend
    length = max(speed * PATH_SECONDS, tuning.SHORTEST_TURN if bend else 1.0)
    fading = max(tuning.STRAIGHTENING * speed, tuning.SHORTEST_TURN)
    turn = (ego.yaw_rate - bend * speed) / max(speed, tuning.CRAWL) * fading
    along = SAMPLES * length
    angles = (bend * along).clip(-np.pi, np.pi) - turn * np.expm1(-along / fading)
    headings = np.exp(1j * angles)
    steps = (headings[1:] + headings[:-1]) * (length * SAMPLES[1] / 2)
    points = np.concatenate([[0], steps.cumsum()])
    return PredictedPath(Path.through(points, headings), np.full(STEPS, speed), bend=bend)


def _planned(ego: Ego, plan: Plan, now: float) -> PredictedPath | str:
    """The path, or why the plan gives none."""
    points, speed = ego.to_local(plan.points), max(ego.speed, 0.0)
    distances = np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
    if plan.times is not None:
        if plan.times[-1] < now + tuning.LEAST_PLAN:
            return f"its stamps end within {tuning.LEAST_PLAN:g} s"
        driven = np.interp(now + np.arange(0, PATH_SECONDS + STEP, STEP), plan.times, distances)
        last = np.interp(STEP_MIDDLES, [0, plan.times[-1] - now - STEP], [0, 1]) >= 1
        speeds = np.maximum(np.diff(driven)[:STEPS] / STEP, speed)
        speeds[last] = speeds[~last][-1]
        start, end = driven[[0, -1]] + plan.lead
    else:
        # A route may pass the same place twice, so only stretches that lead forward count.
        steps = np.diff(points)
        if not (forward := np.flatnonzero(steps.real > 0)).size:
            return "it leads backward"
        share = (-points[forward] / steps[forward]).real.clip(0, 1)
        nearest = np.abs(points[forward] + share * steps[forward]).argmin()
        start = distances[forward[nearest]] + share[nearest] * abs(steps[forward[nearest]])
        end, speeds = start + max(speed * PATH_SECONDS, 1.0), np.full(STEPS, speed)

    ahead = np.interp(np.linspace(start, min(end, distances[-1]), 13), distances, points)
    late = (tuning.OFF_SCHEDULE * speed + abs(plan.lead)) * (plan.times is not None)
    if abs(ahead[0].imag) > tuning.OFF_PLAN or abs(ahead[0].real) > tuning.OFF_PLAN + late:
        return "the vehicle is not on it"
    ahead -= ahead[0] * np.linspace(1, 0, len(ahead))  # from the ego, merging into the plan
    last_step = ahead[-1] - ahead[-2] if abs(ahead[-1]) > 2 else 1 + 0j
    headings = np.full(len(ahead), last_step / max(abs(last_step), 1e-9) or 1)
    return PredictedPath(Path.through(ahead, headings), speeds, True, plan.times is not None)
