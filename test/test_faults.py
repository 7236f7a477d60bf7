from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import CAMERA, STOPPED, Body, drive, real_tubes, run

from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.prediction.model import CALIBRATION, SHIPPED
from risk_tube_ros.sensing.frame import NANO, Detections
from risk_tube_ros.support.quantile import LowerTail

ANY_NUMBER = st.one_of(st.floats(), st.floats(-100, 2000))


def stamped(*stamps):
    frames = drive(STOPPED, start=0)[15:]
    return [
        replace(frame, stamp_ns=round(stamp * NANO))
        for frame, stamp in zip(frames, stamps, strict=False)
    ]


def test_a_looping_bag_starts_new_tracks(make_pipeline):
    records = run(make_pipeline(), stamped(10.0, 10.1, 0.1))
    assert [(record["status"], record["tubes"][0]["track_id"]) for record in records] == [
        ("ok", 1),
        ("ok", 1),
        ("ok", 2),
    ]


def test_a_slightly_late_frame_is_only_dropped(make_pipeline):
    records = run(make_pipeline(), stamped(10.0, 10.1, 10.05, 10.3))
    assert [(record["stamp"], record["tubes"][0]["track_id"]) for record in records] == [
        (10, 1),
        (10.1, 1),
        (10.3, 1),
    ]


def test_stamps_that_do_not_advance_are_named(make_pipeline):
    zeros, twins = run(make_pipeline(), stamped(0, 0, 0)), run(make_pipeline(), stamped(5, 5, 5.2))
    assert [record["status"] for record in zeros[1:]] == ["stale", "stale"]
    assert "stamps are zero" in zeros[-1]["status_reason"]
    assert [record["status"] for record in twins] == ["ok", "degraded", "ok"]
    assert "stamp repeats" in twins[1]["status_reason"] and twins[1]["tubes"]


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
        update={"lower": {"all/all": LowerTail.of(np.zeros(8), np.arange(8))}}
    )
    shipped.model_copy(update={"samples": [few]}).save(tmp_path / "few.json")
    record = run(
        make_pipeline(calibration=tmp_path / "few.json"), drive(Body("car", 60 + 30j), seconds=1)
    )[-1]
    assert (record["status"], record["tubes"][0]["end"]) == ("degraded", 4)
    assert "too few samples" in record["status_reason"]


@given(st.lists(st.tuples(*[ANY_NUMBER] * 5), min_size=1, max_size=4), st.integers(0, 7))
def test_no_box_can_hide_another_or_poison_the_tracks(make_pipeline, junk, at):
    frames, junk = drive(Body("car", 22 + 0j), seconds=1), np.array(junk)
    extra = Detections.of(junk[:, :4], junk[:, 4], ["car"] * len(junk))
    frames[at] = replace(frames[at], detections=Detections.join([frames[at].detections, extra]))
    records = run(make_pipeline(), frames)
    assert all(record["status"] != "stale" and real_tubes(record) for record in records)
    assert (records[at]["status"] == "ok") <= np.isfinite(junk[:, :4]).all()
    assert records[-1]["status"] == "ok"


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


def test_of_too_many_boxes_the_nearest_stay(make_pipeline):
    crowd = [Body("person", complex(x, y)) for x in range(40, 60) for y in range(-9, 10, 3)]
    (record,) = run(make_pipeline(max_boxes=10), drive(*crowd, Body("car", 12 + 0j), seconds=0.1))
    assert "max_boxes" in record["status_reason"]
    assert "car" in [tube["label"] for tube in record["tubes"]]
