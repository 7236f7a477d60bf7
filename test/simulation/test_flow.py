from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scenes import drive

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import Trajectory
from risk_tube_ros.simulation.generate import flowing_scenario, generated_drive
from risk_tube_ros.simulation.planners import PlanKind, Planner
from risk_tube_ros.simulation.world import World


@cache
def driven(index):
    world, room = World(flowing_scenario(np.random.default_rng([6, index]), 0.1)), np.inf
    while not world.over:
        room = min(room, world.clearances()[0].min())
        world.step(world.drivers_speed())
    return world, room


def test_the_ego_turns_stops_and_sets_off_among_traffic_that_it_does_not_touch():
    worlds = [driven(index)[0] for index in range(16)]
    assert sum(np.ptp(each.trajectory.yaws) > 1 for each in worlds) >= 3
    assert sum(each.trajectory.speeds.min() < 0.3 < 4 < each.speed for each in worlds) >= 2
    assert all(driven(index)[1] > 0 for index in range(16) if not worlds[index].scenario.hazards)


def test_a_turn_signal_points_the_way_that_the_ego_then_goes():
    agree = []
    for made in map(generated_drive, ([7, index] for index in range(24))):
        truth = made.truth()
        for frame in (each for each in made.frames() if each.turn_signal):
            ego = truth.ego_at(frame.stamp)
            left = ego.to_local(truth.ego.positions[-1]).imag
            agree += [np.sign(left) == frame.turn_signal] * int(abs(left) > 2)
    assert len(agree) > 20
    assert np.mean(agree) > 0.7  # but not to leave a roundabout, or in a bend


@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [(PlanKind.DRIVEN, 0, 1e-6), (PlanKind.PLANNED, 0.01, 15), (PlanKind.NAIVE, 15, 40)],
)
def test_each_kind_of_plan_misses_a_corner_as_it_should(kind, least, most):
    times = np.arange(100) / 10
    yaws = ((times - 3) / 2).clip(0, np.pi / 2)
    ego = Trajectory(times, (0.8 * np.exp(1j * yaws)).cumsum(), yaws, np.full(100, 8.0))
    frame = drive(seconds=3, start=0)[20]
    misses = []
    for rng in map(np.random.default_rng, range(10)):
        plan = (
            Planner.random(rng, kind)
            .following(ego, 0)(replace(frame, ego=Ego(ego.positions[20])))
            .plan
        )
        assert plan.times[0] <= frame.stamp
        misses.append(abs(np.interp(7, plan.times, plan.points) - ego.positions[70]))
    assert least <= np.mean(misses) < most
