import numpy as np
import pytest

from risk_tube_ros.support.quantile import LowerTail


def test_nine_scores_give_a_finite_threshold_at_ninety_percent_and_eight_do_not():
    assert LowerTail.of(np.arange(8.0), np.arange(8)).bound(0.9) == -np.inf
    assert LowerTail.of(np.arange(9.0), np.arange(9)).bound(0.9) == 0


def test_many_frames_of_few_tracks_are_still_too_few():
    assert LowerTail.of(np.arange(800.0), np.arange(800) % 8).bound(0.9) == -np.inf


@pytest.mark.parametrize(("size", "coverage"), [(9, 0.9), (25, 0.9), (60, 0.95), (300, 0.8)])
def test_the_bound_keeps_its_promise_and_little_more(size, coverage):
    rng = np.random.default_rng(size)
    bounds = [LowerTail.of(rng.random(size), np.arange(size)).bound(coverage) for _ in range(2000)]
    assert coverage - 0.008 <= 1 - np.mean(bounds) <= coverage + 2 / size + 0.01
