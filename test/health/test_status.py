from dataclasses import replace

import numpy as np
import pytest
from scenes import CAMERA, STOPPED, Body, drive, run

from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.prediction.model import CALIBRATION, SHIPPED
from risk_tube_ros.support.quantile import LowerTail


@pytest.mark.parametrize(
    ("change", "status", "reason"),
    [
        ({"ego": None}, "degraded", "no odometry"),
        ({"camera": replace(CAMERA, assumed=True)}, "degraded", "set fov"),
        ({"camera": None}, "stale", "no camera info"),
        ({"detections": None}, "stale", "no detections"),
    ],
)
def test_missing_input_is_never_ok(make_pipeline, change, status, reason):
    record = run(
        make_pipeline(), [replace(frame, **change) for frame in drive(STOPPED, seconds=5)]
    )[-1]
    assert record["status"] == status
    assert reason in record["status_reason"]
    assert bool(record["tubes"]) == (status == "degraded")


@pytest.mark.parametrize(("speed", "reason"), [(-2, "reversing"), (40, "too fast")])
def test_speeds_at_which_the_promise_does_not_hold(make_pipeline, speed, reason):
    record = run(make_pipeline(), drive(speed=speed, seconds=0.5))[-1]
    assert record["status"] == "degraded"
    assert reason in record["status_reason"]


def test_with_too_few_samples_nothing_is_clear(make_pipeline, tmp_path):
    shipped = Calibration.load(SHIPPED / "kinematic" / CALIBRATION)
    few = shipped.samples[0].model_copy(
        update={
            "lower": {"all/all": LowerTail.of(np.zeros(8), np.arange(8))},
            "lower_by_object": {},
        }
    )
    shipped.model_copy(update={"samples": [few]}).save(tmp_path / "few.json")
    record = run(
        make_pipeline(calibration=tmp_path / "few.json"), drive(Body("car", 60 + 30j), seconds=1)
    )[-1]
    assert (record["status"], record["tubes"][0]["end"]) == ("degraded", 4)
    assert "too few samples" in record["status_reason"]


def test_a_network_that_gives_nan_is_stale_for_that_frame_only(make_pipeline, monkeypatch):
    pipeline, frames = make_pipeline(), drive(STOPPED)
    run(pipeline, frames[:20])
    with monkeypatch.context() as patch:
        patch.setattr(
            "risk_tube_ros.prediction.features.squash",
            lambda values: np.full(values.shape, np.nan, "f4"),
        )
        (failed,) = run(pipeline, frames[20:21])
    (after,) = run(pipeline, frames[21:22])
    assert (failed["status"], failed["tubes"]) == ("stale", [])
    assert "not finite" in failed["status_reason"]
    assert after["status"] == "ok" and after["tubes"]
