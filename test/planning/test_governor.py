import numpy as np
import pytest
from scenes import CAMERA, Body, detect

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import State
from risk_tube_ros.health.status import Status
from risk_tube_ros.planning.governor import Governor, Hazard, hazards_of, stopping_speed
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.settings import GovernorSettings

CORRIDOR = np.array([0j, 20])


def limit(gap, state=State.RISK, phantom=False, closing=10.0, left=0.0, status=Status.OK):
    hazard = Hazard(
        1, "car", phantom, np.full(8, state), gap, closing, 1.8, np.full(8, complex(gap, left))
    )
    return (
        Governor(GovernorSettings(max_speed=50)).update(status, 10, CORRIDOR, [hazard], 100).speed
    )


def test_the_stopping_speed_by_hand():
    assert stopping_speed(room=30, braking=2, delay=0.5) == pytest.approx(10)


def test_gentler_terms_for_what_moves_away_is_doubtful_or_is_beside_the_path():
    assert limit(15) < limit(15, closing=0)
    assert limit(15) < limit(15, State.AMBIGUOUS)
    assert limit(1) == 0 < limit(1, left=2.5) < limit(1, State.AMBIGUOUS, phantom=True)


def test_doubt_about_the_input_means_less_speed():
    assert limit(99, status=Status.STALE) == limit(np.nan) == 0
    assert limit(99, status=Status.DEGRADED) == 5


def test_it_reacts_at_once_and_releases_slowly():
    governor = Governor(GovernorSettings())
    speeds = [
        governor.update(status, 0, CORRIDOR, [], 0.5).speed
        for status in (Status.OK, Status.OK, Status.STALE, Status.OK)
    ]
    assert speeds == [1, 2, 0, 1]


def follow(pipeline, lead):
    governor, ego, rng = Governor(GovernorSettings(max_speed=12)), Ego(), np.random.default_rng(0)
    speeds, gaps = [], []
    for tick in range(300):
        found = detect([lead], tick / 10, ego)
        found.boxes[:] += rng.normal(0, 0.5, found.boxes.shape)
        result = pipeline.process(Frame(tick * NANO // 10, CAMERA, found, ego))
        wanted = governor.update(
            result.status, ego.speed, result.corridor, hazards_of(result.tubes), 0.1
        ).speed
        ego = Ego(ego.position, 0, ego.speed + np.clip(wanted - ego.speed, -0.7, 0.2)).after(0.1)
        speeds.append(ego.speed)
        gaps.append((lead.start + lead.velocity * tick / 10 - ego.position).real - 3.5)
    return np.array(speeds), np.array(gaps)


def test_it_closes_up_to_a_standing_car_without_oscillating(make_pipeline):
    speeds, gaps = follow(make_pipeline(), Body("car", 90 + 0j))
    assert speeds.max() > 10 and speeds[-50:].max() == 0
    assert 1 < gaps[-1] < 5
    assert np.diff(speeds[speeds.argmax() :]).clip(0).sum() < 1.5


def test_it_follows_a_slower_car_steadily(make_pipeline):
    speeds, gaps = follow(make_pipeline(), Body("car", 40 + 0j, 7))
    assert speeds[-80:] == pytest.approx(7, abs=0.5)
    assert 5 < gaps[-1] < 20
