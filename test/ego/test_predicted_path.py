from dataclasses import replace

import numpy as np
import pytest
from road import trip
from scenes import START, STOPPED, Body, drive, real_tubes, run

from risk_tube_ros.geometry.risk import State
from risk_tube_ros.sensing.frame import Plan


def turning_left(timed, since=0.0):
    along = np.arange(0, 80.0, 2)
    points = np.append(0, (2 * np.exp(1j * ((along - 18) / 10).clip(0, np.pi / 2))).cumsum()[:-1])
    return Plan(points, START + since + along / 8 if timed else None)


@pytest.mark.parametrize("timed", [True, False])
def test_the_corridor_follows_the_plan(make_pipeline, timed):
    frames = [
        replace(frame, plan=turning_left(timed))
        for frame in drive(STOPPED, Body("person", 29 + 14j), seconds=1.6)
    ]
    assert [tube["label"] for tube in real_tubes(run(make_pipeline(), frames)[-1])] == ["person"]


@pytest.mark.parametrize(
    "plan",
    [
        turning_left(True, since=-20),
        replace(turning_left(False), points=turning_left(False).points + 6j),
    ],
)
def test_an_old_plan_falls_back_to_odometry(make_pipeline, plan):
    frames = drive(STOPPED, seconds=1.6)
    assert run(make_pipeline(), [replace(frame, plan=plan) for frame in frames]) == run(
        make_pipeline(), frames
    )


@pytest.mark.parametrize("bend", [1 / 50, -1 / 120])
def test_in_a_long_bend_a_stopped_car_is_seen_in_time(make_pipeline, bend):
    done = trip(make_pipeline(), Body("car", 110 + 0j), bend=bend, obeys=False)
    for gap, state in (40, State.AMBIGUOUS), (16.6, State.RISK):
        tubes = done.results[np.argmax(done.gaps < gap)].tubes
        assert tubes.states[~tubes.phantom].max() >= state
        assert tubes.clearance[~tubes.phantom] < -1
