import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from risk_tube_ros.conformal.buffer_zones import (
    CELLS,
    BufferZones,
    Group,
    nonconformity,
    precision_threshold,
)
from risk_tube_ros.conformal.calibration import Calibration, Sample
from risk_tube_ros.conformal.online import OnlineState, OnlineThresholds, Source
from risk_tube_ros.conformal.tuning import PRECISION
from risk_tube_ros.geometry.risk import Category, State
from risk_tube_ros.support.quantile import LowerTail

LOGITS = arrays(float, (1, 8), elements=st.floats(-9, 9))
CELL = np.zeros(1, int), np.zeros(1, int)


def zones(lower, upper=1.0):
    return BufferZones(np.full(CELLS, lower), np.full(CELLS, upper))


def tail(mean, tracks):
    return LowerTail.of(np.random.default_rng(0).normal(mean, 0.01, tracks), np.arange(tracks))


def calibration(*cells):
    samples = [
        Sample(origin="recorded", planned=False, lower=each, upper={}, margins={}) for each in cells
    ]
    return Calibration(model_hash="", samples=samples)


@given(LOGITS, arrays(bool, (1, 8)).filter(np.any), st.floats(-9, 9))
def test_nonconformity_is_minus_the_threshold_at_which_a_tube_covers(logits, truth, threshold):
    covered = (zones(threshold, 99).states(logits, *CELL)[truth] > State.CLEAR).all()
    assert covered == (-nonconformity(logits, truth)[0] >= threshold)


@given(LOGITS, st.floats(-9, 9), st.floats(-9, 9))
def test_thresholds_never_cross_and_tubes_have_no_holes(logits, lower, upper):
    states = zones(lower, upper).states(logits, *CELL)
    assert (logits[states == State.RISK] >= max(lower, upper)).all()
    assert (np.diff(np.flatnonzero(states)) == 1).all()


def test_four_in_five_steps_above_the_upper_threshold_are_true():
    rng = np.random.default_rng(0)
    logits = rng.normal(-2, 3, (2, 5000, 8))
    truth = rng.logistic(size=logits.shape) < logits
    assert truth[1][logits[1] >= precision_threshold(logits[0], truth[0])].mean() == pytest.approx(
        PRECISION, abs=0.015
    )


def test_a_cell_with_few_tracks_takes_its_groups_threshold():
    cells = {
        "obstacle/vehicle": tail(-1, 50),
        "collision/vehicle": tail(-2, 12),
        "all/vehicle": tail(-3, 62),
        "all/all": tail(-4, 65),
    }
    lower = calibration(cells).zones(0.9, planned=False).lower.round()
    assert lower[Category.OBSTACLE, Group.VEHICLE] == -1
    assert lower[Category.COLLISION, Group.VEHICLE] == -3
    assert lower[Category.OBSTACLE, Group.VULNERABLE] == -4


def test_the_first_sample_rules_and_the_next_fills_its_gaps():
    generated = {"all/vehicle": tail(-3, 500), "all/phantom": tail(-5, 500)}
    lower = calibration({"all/vehicle": tail(-1, 40)}, generated).zones(0.9, False).lower.round()
    assert (lower[0, Group.VEHICLE], lower[0, Group.PHANTOM]) == (-1, -5)
    few = calibration({"all/vehicle": tail(-1, 20)}, generated).zones(0.9, False)
    assert few.lower[0, Group.VEHICLE].round() == -3


def test_a_faint_risk_is_worth_more_if_its_time_is_known():
    brief, anytime = np.array([[-3.0] + [-20] * 7, [-3.0] * 8])
    assert zones(-4).states(np.array([brief, anytime]), *np.zeros((2, 2), int)).sum(1).tolist() == [
        1,
        0,
    ]


def tracked(source, shift, seed):
    """The threshold after 100 tracks of 4 s, whose scores' 10% quantile is `shift`."""
    rng = np.random.default_rng(seed)
    thresholds = OnlineThresholds(OnlineState(model_hash="", calibration_hash=""))
    for score in rng.normal(shift + 1.2816 * 2, 2, 100).repeat(8):
        thresholds.learn(
            source, CELL, np.array([score < thresholds.apply(zones(0.0)).lower[0, 0]]), 0.9, 0.5
        )
    return thresholds.apply(zones(0.0)).lower[0, 0]


@pytest.mark.parametrize("shift", [-2, 0, 0.7])
def test_feedback_finds_the_quantile_again(shift):
    assert np.mean([tracked(Source.FEEDBACK, shift, seed) for seed in range(8)]) == pytest.approx(
        shift, abs=0.35
    )


def test_hindsight_widens_but_never_narrows():
    assert tracked(Source.HINDSIGHT, -2, 0) < -0.3
    assert tracked(Source.HINDSIGHT, 5, 0) == 0
