from itertools import pairwise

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
from risk_tube_ros.conformal.online import Learner, OnlineState, OnlineThresholds, Source
from risk_tube_ros.conformal.tuning import PRECISION
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.geometry.risk import Category, State
from risk_tube_ros.prediction.model import CALIBRATION, SHIPPED
from risk_tube_ros.prediction.prediction import capped_scores
from risk_tube_ros.support.quantile import LowerTail

LOGITS = arrays(float, (1, 8), elements=st.floats(-9, 9))
CELL = np.zeros(1, int), np.zeros(1, int)


def zones(lower, upper=1.0):
    return BufferZones(np.full(CELLS, lower), np.full(CELLS, upper))


def tail(mean, tracks):
    return LowerTail.of(np.random.default_rng(0).normal(mean, 0.01, tracks), np.arange(tracks))


def calibration(*cells, origins=("recorded",) * 3):
    samples = [
        Sample(origin=origin, trust=Trust.NO_PLAN, lower=each, upper={}, margins={})
        for origin, each in zip(origins, cells, strict=False)
    ]
    return Calibration(model_hash="", samples=samples)


@given(LOGITS, arrays(bool, (1, 8)).filter(np.any), st.floats(-9, 9))
def test_nonconformity_is_minus_the_threshold_at_which_a_tube_covers(logits, truth, threshold):
    covered = (zones(threshold, 99).states(logits, logits, *CELL)[truth] > State.CLEAR).all()
    assert covered == (-nonconformity(logits, truth)[0] >= threshold)


@given(LOGITS, LOGITS, st.floats(-9, 9), st.floats(-9, 9))
def test_a_tube_has_no_holes_and_holds_every_risk(logits, tube_scores, lower, upper):
    states = zones(lower, upper).states(logits, tube_scores, *CELL)
    assert ((states == State.RISK) == (logits >= upper)).all()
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
    lower = calibration(cells).zones(0.9, Trust.NO_PLAN).lower.round()
    assert lower[Category.OBSTACLE, Group.VEHICLE] == -1
    assert lower[Category.COLLISION, Group.VEHICLE] == -3
    assert lower[Category.OBSTACLE, Group.VULNERABLE] == -4


def test_the_widest_sample_rules_unless_it_is_tiny():
    generated = {"all/vehicle": tail(-3, 500), "all/phantom": tail(-5, 500)}
    for own, expected in (tail(-1, 40), -3), (tail(-4, 20), -4), (tail(-9, 3), -3):
        lower = calibration({"all/vehicle": own}, generated).zones(0.9, Trust.NO_PLAN).lower.round()
        assert (lower[0, Group.VEHICLE], lower[0, Group.PHANTOM]) == (expected, -5)


def test_a_plan_does_not_narrow_the_tubes_of_phantoms():
    both = calibration(
        *({"all/vehicle": tail(x, 90), "all/phantom": tail(x, 90)} for x in (-5, -3))
    )
    both.samples[1] = both.samples[1].model_copy(update={"trust": Trust.FOLLOWED})
    lower = both.zones(0.9, Trust.FOLLOWED).lower.round()
    assert (lower[0, Group.VEHICLE], lower[0, Group.PHANTOM]) == (-3, -5)


@pytest.mark.parametrize(
    ("origin", "tracks", "expected"),
    [("recorded", 40, -1), ("recorded", 20, -3), ("hindsight", 40, -3)],
)
def test_only_ample_true_labels_replace_a_generated_threshold(origin, tracks, expected):
    cells = {"all/vehicle": tail(-1, tracks)}, {"all/vehicle": tail(-3, 500)}
    zones = calibration(*cells, origins=(origin, "generated")).zones(0.9, Trust.NO_PLAN)
    assert zones.lower[0, Group.VEHICLE].round() == expected


NAMES = [
    f"{category}/{group}" for category in ("all", "obstacle") for group in ("vehicle", "phantom")
]
TAILS = st.builds(
    lambda seed, tracks: LowerTail.of(
        np.random.default_rng(seed).normal(seed, 2, tracks), np.arange(tracks)
    ),
    st.integers(0, 6),
    st.integers(1, 400),
)


@given(
    st.lists(st.dictionaries(st.sampled_from([*NAMES, "all/all"]), TAILS), min_size=1, max_size=3),
    st.lists(st.sampled_from(["recorded", "generated", "hindsight"]), min_size=3, max_size=3),
)
def test_a_higher_coverage_never_raises_a_threshold(cells, origins):
    fitted = calibration(*cells, origins=origins)
    lowers = np.array(
        [fitted.zones(each, Trust.NO_PLAN).lower for each in np.arange(50, 100) / 100]
    )
    assert (lowers[1:] <= lowers[:-1]).all()


@pytest.mark.parametrize("trust", Trust)
@pytest.mark.parametrize("model", ["kinematic", "visual"])
def test_that_holds_for_the_shipped_calibrations(model, trust):
    shipped = Calibration.load(SHIPPED / model / CALIBRATION)
    every = [shipped.zones(each, trust) for each in np.arange(50, 100) / 100]
    for before, after in pairwise(every):
        assert (after.lower <= before.lower).all() and (after.upper == before.upper).all()


def test_a_faint_risk_is_worth_more_if_its_time_is_known():
    brief, anytime = capped_scores(np.array([[-3.0] + [-20] * 7, [-3.0] * 8])) >= -4
    assert (brief.sum(), anytime.sum()) == (1, 0)


def tracked(source, objects):
    """The threshold after these objects, each a score and a number of frames."""
    thresholds, learner = (
        OnlineThresholds(OnlineState(model_hash="", calibration_hash="")),
        Learner(source),
    )
    for key, (score, frames) in enumerate(objects):
        for _ in range(frames):
            missed = np.array([score < thresholds.apply(zones(0.0)).lower[0, 0]])
            learner.learn(thresholds, np.array([key]), CELL, missed - 0.1, 0.5)
    return thresholds.apply(zones(0.0)).lower[0, 0]


def shifted(shift, seed):
    """100 objects of 4 s, whose scores' 10% quantile is `shift`."""
    return [(x, 8) for x in np.random.default_rng(seed).normal(shift + 1.2816 * 2, 2, 100)]


@pytest.mark.parametrize("shift", [-2, 0, 0.7])
def test_feedback_finds_the_quantile_again(shift):
    found = [tracked(Source.FEEDBACK, shifted(shift, seed)) for seed in range(8)]
    assert np.mean(found) == pytest.approx(shift, abs=0.35)


def test_hindsight_widens_but_never_narrows():
    assert tracked(Source.HINDSIGHT, shifted(-2, 0)) < -0.3
    assert tracked(Source.HINDSIGHT, shifted(5, 0)) == 0


def test_long_easy_risks_do_not_hide_that_the_brief_ones_are_missed():
    """By frame, 98% are covered from the start."""
    assert tracked(Source.FEEDBACK, [(9, 50), (-1, 1)] * 30) < -0.9
