from dataclasses import replace

import numpy as np
import pytest
from scenes import STOPPED, drive

from risk_tube_ros.sensing.findings import FOLLOWED
from risk_tube_ros.sensing.frame import Plan

AHEAD = np.arange(13) / 2


def with_plans(frames, speed=8.0, veer=0.0):
    """Each plan starts at the ego, and leaves its lane by `veer` m in each s."""
    return [
        replace(
            each, plan=Plan(each.ego.position + (speed + 1j * veer) * AHEAD, each.stamp + AHEAD)
        )
        for each in frames
    ]


@pytest.mark.parametrize(
    ("speed", "veer", "expected"),
    [(8, 0, (0, 0, 0)), (8, 0.5, (1, 0, 1)), (6, 0, (0, 4, 4)), (10, 0, (0, 0, 4))],
)
def test_errors_are_those_of_a_plan_two_seconds_old(make_pipeline, speed, veer, expected):
    pipeline = make_pipeline()
    for frame in with_plans(drive(seconds=4), speed, veer):
        pipeline.process(frame)
    watched, *errors = pipeline.decision.window.now.path.plan_errors
    assert watched > 3
    assert errors == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(
    ("seconds", "speed", "veer", "trust"),
    [(4, 8, 0, "FOLLOWED"), (0.4, 8, 0, "LOOSE"), (4, 8, 0.3, "LOOSE"), (4, 9, 0, "LOOSE")],
)
def test_a_plan_is_trusted_once_it_has_been_followed(make_pipeline, seconds, speed, veer, trust):
    pipeline = make_pipeline()
    for frame in with_plans(drive(seconds=seconds), speed, veer):
        pipeline.process(frame)
    assert pipeline.decision.window.now.path.trust.name == trust


def test_plans_that_are_not_followed_are_set_aside_until_they_are_again(make_pipeline):
    """They lead around a car that the ego is driving straight at."""
    pipeline, frames = make_pipeline(), drive(STOPPED._replace(start=50 + 0j), seconds=12)
    *_, result = map(pipeline.process, with_plans(frames[:45], veer=2))
    assert "strayed" in result.plan
    assert result.tubes.states[~result.tubes.phantom].max() == 2
    *_, result = map(pipeline.process, with_plans(frames[45:]))
    assert result.plan == FOLLOWED
