from dataclasses import fields, replace

import numpy as np
import pytest

from risk_tube_ros.conformal.buffer_zones import Group
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.thresholds import tuned
from risk_tube_ros.geometry.road_users import Kind


def table(actors, truth, vulnerable=False):
    count, vulnerable = len(actors), np.broadcast_to(vulnerable, len(actors))
    blank = Outcomes(*(np.zeros(count, int) for _ in fields(Outcomes)))
    return replace(
        blank,
        actors=np.array(actors),
        in_view=np.ones(count, bool),
        detected=np.ones(count, bool),
        phantom=np.zeros(count, bool),
        kinds=np.where(vulnerable, Kind.PERSON, Kind.CAR),
        groups=np.where(vulnerable, Group.VULNERABLE, Group.VEHICLE),
        truth=np.array(truth, bool),
        states=np.zeros((count, 8), np.int8),
    )


# One object in three frames and another in one, each with only its first step true.
ROWS = table([1, 1, 1, 2], [np.arange(8) == 0] * 4)
SCORES = np.array([[9], [8], [7], [5]]) - np.arange(8.0)


def reached(rows, scores, coverage):
    return metrics.values(metrics.object_ratios(tuned(rows, scores, coverage)))


@pytest.mark.parametrize(("coverage", "steps"), [(0.1, 1), (0.5, 6), (0.51, 13), (1, 13)])
def test_the_volume_by_hand(coverage, steps):
    assert reached(ROWS, SCORES, coverage)["volume"] == steps / 4


def test_an_object_without_a_score_cannot_be_covered():
    scores = np.vstack([SCORES[:3], np.full(8, -np.inf)])
    assert reached(ROWS, scores, 0.6)["object_coverage"] == 0.5


def test_a_group_without_risks_still_pays_for_its_false_alarms():
    rows = Outcomes.join([ROWS, table([3], [np.zeros(8)], vulnerable=True)])
    assert reached(rows, np.vstack([SCORES, np.full(8, 7)]), 0.5)["volume"] == (6 + 8) / 4


def test_each_group_just_reaches_the_object_coverage_of_the_states():
    rng = np.random.default_rng(0)
    actors, truth = rng.integers(0, 200, 2000), rng.random((2000, 8)) < 0.2
    rows = table(actors, truth, vulnerable := actors % 2 == 0)
    rows.states[rng.random(2000) < np.where(vulnerable, 0.95, 0.7)] = 1
    scores = truth + rng.normal(size=truth.shape) + 10 * vulnerable[:, None]
    own, other = (metrics.values(metrics.object_ratios(r)) for r in (rows, tuned(rows, scores)))
    for name in "vehicle_object_coverage", "vulnerable_object_coverage":
        assert -1e-9 <= other[name] - own[name] < 0.005
