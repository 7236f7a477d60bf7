from dataclasses import replace

import numpy as np
import pytest
from road import trip
from scenes import CAMERA, Body


def alerted(done):
    return np.array([each.tubes.alert.any() for each in done.results])


@pytest.mark.parametrize(
    "body",
    [
        Body("car", 33.5 + 0.4j),
        Body("truck", 22 + 0j, 4.25),
        Body("person", 32 - 4.5j, 1.5j),
        Body("bicycle", 32 + 12j, -4j, (0.6, 1.75, 1.7)),
    ],
)
def test_an_alert_comes_a_second_before_the_impact_and_lasts(make_pipeline, body):
    alerts = alerted(trip(make_pipeline(), body, seconds=2.8, obeys=False))  # the impact is at 3 s
    assert not alerts[:10].any() and alerts[20:].all()


def test_an_alert_needs_neither_odometry_nor_the_true_focal_length(make_pipeline):
    def plain(_, frame):
        return replace(frame, ego=None, camera=replace(CAMERA, fx=1100, fy=1100, assumed=True))

    assert alerted(
        trip(make_pipeline(), Body("car", 33.5 + 0j), seconds=2.2, change=plain, obeys=False)
    )[-1]


@pytest.mark.parametrize(
    "body",
    [
        Body("car", 14 + 0j, 10),
        Body("car", 25 + 2.4j),
        Body("car", 55 + 3j, -10),
        Body("person", 28 - 1.9j),
        Body("person", 30 - 0.5j, 1.5j),
    ],
)
def test_a_risk_that_is_not_hit_has_no_alert(make_pipeline, body):
    assert not alerted(trip(make_pipeline(), body, seconds=3, obeys=False)).any()


def test_closing_up_gently_has_no_alert(make_pipeline):
    assert not alerted(trip(make_pipeline(), Body("car", 45 + 0j), seconds=7)).any()
