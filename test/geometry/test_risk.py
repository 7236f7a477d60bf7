import numpy as np

from risk_tube_ros.geometry.path import Path
from risk_tube_ros.geometry.risk import Category, Sightings, Trajectory, true_categories, true_risks
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.settings import TubeSettings

TIMES = np.arange(61) / 10


def steps(kind, start, velocity=0j, speeds=10.0, size=(0.6, 0.6, 1.7)):
    speeds, count = np.broadcast_to(speeds, TIMES.shape), len(TIMES)
    ego = Trajectory(TIMES, (speeds.cumsum() - speeds[0]) / 10 + 0j, np.zeros(count), speeds)
    seen = Sightings(
        TIMES,
        np.ones(count, int),
        np.full(count, kind),
        start + velocity * TIMES,
        np.zeros(count),
        np.tile(size, (count, 1)),
    )
    return np.flatnonzero(true_risks(ego, seen, 0, TubeSettings()).get(1, [])).tolist()


def test_an_obstacle_is_a_risk_from_two_seconds_ahead_until_it_is_passed():
    assert steps(Kind.UNKNOWN, 33 + 0j) == [2, 3, 4, 5, 6]


def test_people_get_a_wider_margin_than_things():
    assert steps(Kind.PERSON, 15 + 2.6j) == [0, 1, 2, 3]
    assert steps(Kind.PERSON, 15 + 2.8j) == steps(Kind.UNKNOWN, 15 + 1.8j) == []


def test_a_followed_car_is_a_risk_within_two_seconds():
    assert steps(Kind.CAR, 20 + 0j, 10, size=(4, 1.8, 1.5)) == list(range(8))
    assert steps(Kind.CAR, 23 + 0j, 10, size=(4, 1.8, 1.5)) == []


def test_braking_for_a_hazard_does_not_erase_it():
    assert steps(Kind.UNKNOWN, 33 + 0j, speeds=(10 - 7 * TIMES).clip(0)) == [2, 3, 4, 5, 6]


def test_a_standing_ego_has_ten_metres_of_corridor():
    assert steps(Kind.PERSON, 9 - 5j, 1.5j, speeds=0.0) == [3, 4, 5, 6, 7]


def test_categories():
    centres, velocities = np.array([20, 20 - 3j, 20]), np.array([0, 1.5j, 10])
    expected = [Category.OBSTACLE, Category.COLLISION, Category.INTERACTION]
    assert true_categories(centres, velocities, np.ones((3, 3)), 10, 1.8).tolist() == expected


def test_path_coordinates_follow_a_corner():
    along, left, _ = Path(np.array([0, 10, 10 + 10j])).locate(np.array([4 + 1j, 12 + 5j, -2]))
    assert along.tolist() == [4, 15, -2]
    assert left.tolist() == [1, -2, 0]
