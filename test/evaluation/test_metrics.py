import numpy as np
import pytest

from benchmarks.saocp import Saocp
from risk_tube_ros.evaluation import metrics

TRUTH, LATE = np.array([[0, 0, 1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1, 1, 1]], bool)


def test_the_papers_metrics_by_hand():
    weights = np.exp(-np.abs(np.arange(8) - np.array([[2], [4]])) / 2)
    alignment = (weights[:, [0, 1, 3, 4]].sum(1) / weights.sum(1)).mean()
    assert metrics.temporal_consistency(LATE, TRUTH) == pytest.approx(6 / 7)
    assert metrics.boundary_alignment(LATE, TRUTH) == pytest.approx(alignment)
    assert metrics.risk_iou(LATE, TRUTH) == pytest.approx(2 / 6 * (alignment + 6 / 7) / 2)
    assert metrics.risk_iou(TRUTH, TRUTH) == 1


def test_intervals_resample_drives_and_not_frames():
    ratios = {"share": (np.repeat([0, 1, 1, 1], 1000), np.ones(4000))}
    low, high = metrics.intervals(ratios, np.arange(4).repeat(1000))["share"]
    assert low <= 0.5 and high == 1


def test_saocp_covers_after_a_shift():
    rng, tracker, covered = np.random.default_rng(0), Saocp(0.9, 1.0), []
    for score in np.concatenate([rng.uniform(0, 0.2, 500), rng.uniform(0.3, 0.8, 1500)]):
        covered.append(score <= tracker.radius)
        tracker.update(score)
    assert np.mean(covered[600:]) == pytest.approx(0.9, abs=0.04)
