from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.calibrate import Scored, samples_of
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.simulation.planners import PlanKind


def cars(rng, count, brief=0.0, long=0.0, trust=Trust.NO_PLAN):
    """Half are a risk for one frame and half for forty. Their scores lie about these means."""
    frames = np.tile([1, 40], count // 2)
    actors = np.arange(count).repeat(frames)
    scores = (rng.normal(size=count) + np.where(frames == 1, brief, long))[actors, None] * np.ones(
        8
    )
    true, zero = np.ones(len(actors), bool), np.zeros(len(actors), int)
    blank = Outcomes(*[zero] * len(fields(Outcomes)))
    flags = {"in_view": true, "detected": true, "phantom": ~true, "blind": ~true}
    rows = {"actors": actors, "tracks": actors, "kinds": zero + 3, "trust": zero + trust}
    steps = {"truth": np.isfinite(scores), "logits": scores - 20, "tube_scores": scores}
    return replace(blank, **flags, **rows, **steps, region_errors=scores)


def coverages(scored, rows):
    zones = Calibration(model_hash="", samples=samples_of(scored)).zones(0.9, rows.trust[0])
    figures = metrics.values(
        metrics.object_ratios(rows.judged(replace(zones, upper=zones.upper + 99)))
    )
    return figures["coverage"], figures["object_coverage"]


@pytest.mark.parametrize(("brief", "long"), [(-3, 0), (0, -3), (0, 0)])
def test_the_promise_holds_by_frame_and_by_object(brief, long):
    rng = np.random.default_rng(0)
    found = [
        coverages(
            [Scored("recorded", Path(), PlanKind.NONE, cars(rng, 100, brief, long))],
            cars(rng, 100, brief, long),
        )
        for _ in range(30)
    ]
    assert 0.89 < np.mean(found, 0).min() < 0.94


def test_it_holds_for_each_folder_and_not_only_for_their_mean():
    rng = np.random.default_rng(0)
    easy = Scored("recorded", Path("easy"), PlanKind.NONE, cars(rng, 1000, 5, 5))
    hard = Scored("recorded", Path("hard"), PlanKind.NONE, cars(rng, 300))
    assert min(coverages([easy, hard], cars(rng, 1000))) > 0.87


def test_a_loose_plan_keeps_the_promise_and_costs_a_followed_one_nothing():
    rng = np.random.default_rng(0)
    driven = Scored("recorded", Path(), PlanKind.DRIVEN, cars(rng, 300, 5, 5, Trust.FOLLOWED))
    naive = Scored("recorded", Path(), PlanKind.NAIVE, cars(rng, 300, trust=Trust.LOOSE))
    for mean, trust in (0, Trust.LOOSE), (5, Trust.FOLLOWED):
        assert 0.87 < min(coverages([driven, naive], cars(rng, 1000, mean, mean, trust))) < 0.94
